//! Changed files that no rendered application reads.
//!
//! Which files an unrendered application would read cannot be known. So the burden is the other
//! way round: each changed file has to be accounted for, or it is reported.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::str::FromStr;
use std::sync::Arc;

use globset::{GlobBuilder, GlobMatcher};
use serde::Serialize;
use serde_json::Value;

use super::pairing::Pair;
use crate::check::Outline;
use crate::files;
use crate::git::Snapshot;
use crate::gitops::model::{Definition, Object};
use crate::gitops::stop::Stop;
use crate::manifest::{DataLoss, FileError, Node};

/// Files and folders at the top of a repository that define CI jobs.
const CI_DEFINITIONS: [&str; 16] = [
    ".buildkite",
    ".circleci",
    ".drone.yml",
    ".forgejo",
    ".gitea",
    ".github",
    ".gitlab",
    ".gitlab-ci.yml",
    ".travis.yml",
    ".woodpecker",
    ".woodpecker.yml",
    "Jenkinsfile",
    "appveyor.yml",
    "azure-pipelines.yml",
    "bitbucket-pipelines.yml",
    "cloudbuild.yaml",
];

/// A glob of `--not-deployed`. `*` stops at `/`, `**` does not, and a folder stands for all that is in it.
#[derive(Clone, Debug)]
pub struct NotDeployed(GlobMatcher);

impl FromStr for NotDeployed {
    type Err = globset::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let pattern = text.trim_start_matches("./").trim_matches('/');
        let glob = GlobBuilder::new(pattern).literal_separator(true).build()?;
        Ok(Self(glob.compile_matcher()))
    }
}

impl NotDeployed {
    fn covers(&self, path: &str) -> bool {
        let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
        self.0.is_match(path) || folders.any(|folder| self.0.is_match(folder))
    }
}

/// The files that differ between the two sides, and those that are known not to be deployed.
pub struct ChangedFiles<'a> {
    pub paths: BTreeSet<String>,
    /// The policy's file, any links on the way to it, and its old path. Empty if it is not in the repository.
    pub policy: Vec<String>,
    pub not_deployed: &'a [NotDeployed],
}

#[derive(Debug, Default, Serialize)]
pub struct Unread {
    #[serde(rename = "unread")]
    pub files: Vec<String>,
    /// Those of the files that matter even if every application is rendered.
    #[serde(rename = "unreadConcerns")]
    pub concerns: BTreeMap<String, Concern>,
}

/// Why an unread file cannot be taken for one that is not deployed.
#[derive(Debug, Serialize)]
#[serde(tag = "concern", content = "error", rename_all = "kebab-case")]
pub enum Concern {
    Monitor,
    Application,
    Unreadable(FileError),
}

impl ChangedFiles<'_> {
    pub fn include_the_policy(&self) -> bool {
        self.policy.iter().any(|path| self.paths.contains(path))
    }

    pub(super) fn unread(&self, pairs: &[Pair<'_>], base: &Snapshot, head: &Snapshot) -> Unread {
        let mut read = HashSet::new();
        let mut root_files = HashSet::new();
        for app in pairs.iter().flat_map(Pair::apps) {
            if app.parent.is_none() {
                root_files.extend(app.definition.object.file());
            }
            // The files of a failed application do count as read, since its failure is reported.
            if matches!(
                app.stop(),
                Some(Stop::NotRendered(_) | Stop::MissingTool(_))
            ) {
                continue;
            }
            read.extend(app.plan.reads.iter().map(String::as_str));
        }

        let mut unread = Unread::default();
        for path in &self.paths {
            if read.contains(path.as_str()) || self.is_left_out(path) {
                continue;
            }
            let (old, new) = (objects(base, path), objects(head, path));
            let is_accounted_for = match (&old, &new) {
                (Ok(old), Ok(new)) if root_files.contains(path.as_str()) => {
                    other_than_definitions(old) == other_than_definitions(new)
                }
                (Ok(old), Ok(new)) => are_policy_cases(old.iter().chain(new)),
                _ => false,
            };
            if is_accounted_for {
                continue;
            }
            unread.files.push(path.clone());
            if let Some(concern) = concern(new).or_else(|| concern(old)) {
                unread.concerns.insert(path.clone(), concern);
            }
        }
        unread
    }

    fn is_left_out(&self, path: &str) -> bool {
        let lower_case = path.to_lowercase();
        let top = path.split('/').next().unwrap_or(path);
        lower_case.ends_with(".md")
            || lower_case.ends_with(".markdown")
            || CI_DEFINITIONS.contains(&top)
            || self.policy.iter().any(|policy| policy == path)
            || self.not_deployed.iter().any(|glob| glob.covers(path))
    }
}

/// The documents of a YAML or JSON file. Any other file has none, and nor has one that is absent.
fn objects(snapshot: &Snapshot, path: &str) -> Result<Vec<Arc<Object>>, FileError> {
    if !files::is_manifest(path) || !snapshot.is_file(path) {
        return Ok(Vec::new());
    }
    let documents = snapshot.source(path)?.objects(DataLoss::Imitate)?;
    Ok(documents
        .iter()
        .map(Node::to_json)
        .map(Object::generated)
        .collect())
}

/// The report shows the definitions in a root's file, but nothing else that is in it.
fn other_than_definitions(objects: &[Arc<Object>]) -> Vec<&Value> {
    objects
        .iter()
        .filter(|object| Definition::of(object, None).is_none())
        .map(|object| &object.json)
        .collect()
}

/// Whether there are documents, and all are for `riskgate policy test`.
fn are_policy_cases<'a>(documents: impl Iterator<Item = &'a Arc<Object>>) -> bool {
    let has_cases = |document: &Arc<Object>| {
        document.kind().is_empty() && document.json["cases"][0]["expect"].is_object()
    };
    let mut documents = documents.peekable();
    documents.peek().is_some() && documents.all(has_cases)
}

fn concern(objects: Result<Vec<Arc<Object>>, FileError>) -> Option<Concern> {
    let objects = match objects {
        Ok(objects) => objects,
        Err(error) => return Some(Concern::Unreadable(error)),
    };
    if objects
        .iter()
        .any(|object| Outline::from(&object.json).resembles_a_monitor())
    {
        Some(Concern::Monitor)
    } else if objects
        .iter()
        .any(|object| Definition::of(object, None).is_some())
    {
        Some(Concern::Application)
    } else {
        None
    }
}
