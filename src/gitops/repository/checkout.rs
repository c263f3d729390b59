//! Which URLs and revisions mean the files under review, and where other sources are on this machine.

use std::collections::HashMap;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;

use anyhow::{Context, ensure};
use parking_lot::Mutex;

use super::url::host_and_path;
use crate::git::{Repository, Snapshot};
use crate::gitops::stop::{Result, not_rendered};

/// A git checkout, and the names by which applications refer to it.
pub struct Checkout {
    pub repository: Repository,
    urls: Vec<String>,
    /// The revisions that mean its newest files.
    branches: Vec<String>,
    /// What Argo CD's `$ARGOCD_APP_REVISION` stands for. It is the same on both sides, or it would be a change.
    pub commit: String,
    pinned: Mutex<HashMap<String, Result<Arc<Snapshot>>>>,
}

impl Checkout {
    pub fn new(
        repository: Repository,
        more_urls: &[String],
        more_branches: impl IntoIterator<Item = String>,
    ) -> Self {
        let remotes = repository.remote_urls();
        let usual_branches = ["", "HEAD", "main", "master"].map(String::from);
        Self {
            urls: remotes
                .iter()
                .chain(more_urls)
                .map(|url| host_and_path(url))
                .collect(),
            branches: usual_branches.into_iter().chain(more_branches).collect(),
            // A repository may have no commit yet.
            commit: repository.commit("HEAD").unwrap_or_default(),
            repository,
            pinned: Mutex::default(),
        }
    }

    pub fn is_at(&self, url: &str) -> bool {
        self.urls.contains(&host_and_path(url))
    }

    pub fn follows(&self, revision: &str) -> bool {
        let name = revision.trim_start_matches("refs/heads/");
        self.branches.iter().any(|branch| branch == name)
    }

    /// The files of a tag, a commit or another branch.
    pub fn pinned(&self, revision: &str) -> Result<Arc<Snapshot>> {
        let mut pinned = self.pinned.lock();
        pinned
            .entry(revision.to_owned())
            .or_insert_with(|| self.load(revision))
            .clone()
    }

    fn load(&self, revision: &str) -> Result<Arc<Snapshot>> {
        let on_the_remote = format!("origin/{}", revision.trim_start_matches("refs/heads/"));
        let commit = self
            .repository
            .commit(&on_the_remote)
            .or_else(|_| self.repository.commit(revision));
        let Ok(commit) = commit else {
            not_rendered!(
                "it is pinned to {revision}, which this checkout does not have (if that follows the change, give --branch)"
            );
        };
        match Snapshot::of_commit(&self.repository, &commit) {
            Ok(snapshot) => Ok(Arc::new(snapshot)),
            Err(error) => {
                not_rendered!("it is pinned to {revision}, which cannot be read: {error:#}")
            }
        }
    }
}

/// `NAME_OR_URL=DIR`, as `--source` takes it.
#[derive(Clone, Debug)]
pub struct SourceArgument {
    name_or_url: String,
    folder: PathBuf,
}

impl FromStr for SourceArgument {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.rsplit_once('=') {
            Some((name, folder)) if !name.is_empty() && !folder.is_empty() => Ok(Self {
                name_or_url: name.to_owned(),
                folder: folder.into(),
            }),
            _ => Err("expected NAME_OR_URL=DIR"),
        }
    }
}

/// A source whose files are in a folder of this checkout, or of another.
pub struct LocalSource {
    name_or_url: String,
    /// The checkout and its working tree, unless it is the one under review.
    pub other: Option<(Checkout, Arc<Snapshot>)>,
    /// From the top of that checkout.
    pub folder: String,
}

impl LocalSource {
    pub fn open(argument: &SourceArgument, under_review: &Repository) -> anyhow::Result<Self> {
        let SourceArgument {
            name_or_url,
            folder,
        } = argument;
        ensure!(
            folder.is_dir(),
            "--source: {} is not a folder",
            folder.display()
        );
        let repository = Repository::containing(folder).context("--source")?;
        let inside = folder
            .canonicalize()?
            .strip_prefix(&repository.root)?
            .to_string_lossy()
            .into_owned();
        let mut other = None;
        if repository.root != under_review.root {
            let working_tree = Arc::new(Snapshot::of_working_tree(&repository)?);
            let branch = repository.branch_name("HEAD");
            other = Some((Checkout::new(repository, &[], branch), working_tree));
        }
        Ok(Self {
            name_or_url: name_or_url.clone(),
            other,
            folder: inside,
        })
    }

    pub fn is_named(&self, namespace: &str, name: &str) -> bool {
        self.name_or_url == name || self.name_or_url == format!("{namespace}/{name}")
    }

    pub fn is_at(&self, url: &str) -> bool {
        host_and_path(&self.name_or_url) == host_and_path(url)
    }
}
