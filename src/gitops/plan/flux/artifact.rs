//! The files that Flux's source controller makes of a source.

use std::sync::Arc;

use anyhow::Context;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde_json::Value;

use super::generator;
use crate::git::{Snapshot, join, parent};
use crate::gitops::model::flux::{ArtifactGeneratorSpec, Reference, SourceSpec};
use crate::gitops::model::typed;
use crate::gitops::plan::planner::Planner;
use crate::gitops::stop::{Result, fail, not_rendered};

const IGNORE_FILE: &str = ".sourceignore";
const ALWAYS_IGNORED: &str = ".git/ .gitignore .gitmodules .gitattributes";
/// Any pattern of the source's own switches all of these off.
const IGNORED_BY_DEFAULT: &str = "*.jpg *.jpeg *.gif *.png *.wmv *.flv *.tar.gz *.zip .github/ .circleci/ .travis.yml \
    .gitlab-ci.yml appveyor.yml .drone.yml cloudbuild.yaml codeship-services.yml codeship-steps.yml .goreleaser.yml .sops.yaml .flux.yaml";
/// Sources that include sources. More than a few can only be a loop.
const MAX_INCLUDE_DEPTH: usize = 5;

/// The artifact of the source that `reference` names. Its namespace must be filled in.
pub fn of(reference: &Reference, planner: &mut Planner<'_>) -> Result<Arc<Snapshot>> {
    with_includes(reference, planner, 0)
}

fn with_includes(
    reference: &Reference,
    planner: &mut Planner<'_>,
    depth: usize,
) -> Result<Arc<Snapshot>> {
    if depth > MAX_INCLUDE_DEPTH {
        fail!("the {reference} includes itself");
    }
    let object = planner.find_source(reference);
    if let Some(generator) = object
        .as_ref()
        .filter(|object| object.kind() == "ArtifactGenerator")
        && planner.local_source_named(reference).is_none()
    {
        return generated(reference, &generator.json["spec"], planner, depth);
    }
    let written = object
        .as_ref()
        .map(|object| object.json["spec"].clone())
        .unwrap_or_default();
    let spec: SourceSpec = typed(&written, &format!("the {reference}"))?;
    if written["suspend"] == true {
        planner.warn(format!("its {reference} has suspend: true, so Flux takes no new commit from it until it is resumed"));
    }
    let checked_out = check_out(reference, object.is_some(), &spec, planner)?;

    let mut included = Vec::new();
    for include in &spec.include {
        let other = Reference::new(
            "GitRepository",
            &reference.namespace,
            &include.repository.name,
        );
        included.push(with_includes(&other, planner, depth + 1)?);
    }
    let parts: Vec<_> = included.iter().chain([&checked_out]).collect();
    let artifact = planner.revision.derive(&parts, &written.to_string(), || {
        assemble(&checked_out, &included, &spec)
    })?;
    // Thousands of releases may share a source, so its files are searched only once.
    let ignore_files = planner.revision.derive(&[&checked_out], IGNORE_FILE, || {
        let mut files = checked_out.subfolder("");
        files.retain(is_ignore_file);
        Ok(files)
    })?;
    for path in ignore_files.files() {
        planner.read(&checked_out, path)?;
    }
    Ok(artifact)
}

/// The ExternalArtifact `reference`, from the spec of the ArtifactGenerator that makes it.
fn generated(
    reference: &Reference,
    written: &Value,
    planner: &mut Planner<'_>,
    depth: usize,
) -> Result<Arc<Snapshot>> {
    let spec: ArtifactGeneratorSpec = typed(written, "its ArtifactGenerator")?;
    let artifacts = spec
        .artifacts
        .into_iter()
        .filter(|artifact| artifact.name == reference.name);
    let operations: Vec<_> = artifacts.flat_map(|artifact| artifact.copy).collect();
    let mut sources = Vec::new();
    for operation in &operations {
        let alias = operation.source().map(|(alias, _)| alias);
        let Some(source) = spec
            .sources
            .iter()
            .find(|source| Some(source.alias.as_str()) == alias)
        else {
            fail!("its ArtifactGenerator has no source for {}", operation.from);
        };
        sources.push(with_includes(
            &source.reference.or_in(&reference.namespace),
            planner,
            depth + 1,
        )?);
    }
    let recipe = format!("{operations:?}");
    planner
        .revision
        .derive(&Vec::from_iter(&sources), &recipe, || {
            generator::copy_all(&operations, &sources)
        })
}

/// The source's files before any is left out.
fn check_out(
    reference: &Reference,
    is_defined: bool,
    spec: &SourceSpec,
    planner: &mut Planner<'_>,
) -> Result<Arc<Snapshot>> {
    let Reference { kind, name, .. } = reference;
    let revision = match spec.revision.strongest() {
        "latest" if kind == "OCIRepository" => "",
        revision => revision,
    };
    let at_its_url = || {
        planner
            .settings
            .sources
            .iter()
            .find(|local| local.is_at(&spec.url))
    };
    if let Some(local) = planner.local_source_named(reference).or_else(at_its_url) {
        return planner.local_source(local, revision);
    }
    match (kind.as_str(), is_defined) {
        ("GitRepository", true) => planner.repository(&spec.url, revision),
        // `flux bootstrap` gives this name to the repository that it bootstraps from.
        ("GitRepository", false) if name == "flux-system" => Ok(planner.newest.clone()),
        ("GitRepository", false) => not_rendered!(
            "its {reference} is not defined in this repository; give --source {name}=DIR"
        ),
        _ => not_rendered!(
            "its source is the {kind} {name}, which only a cluster can resolve; if it is made from a checkout, give --source {name}=DIR"
        ),
    }
}

fn assemble(
    checked_out: &Snapshot,
    included: &[Arc<Snapshot>],
    spec: &SourceSpec,
) -> Result<Snapshot> {
    let mut artifact = checked_out.subfolder("");
    if !spec.sparse_checkout.is_empty() {
        let folders: Vec<_> = spec
            .sparse_checkout
            .iter()
            .map(|folder| join("", folder))
            .collect::<anyhow::Result<_>>()?;
        artifact.retain(|path| folders.iter().any(|folder| path.starts_with(folder)));
    }
    for (include, other) in spec.include.iter().zip(included) {
        let from = join("", &include.from_path)?;
        if !other.is_file(&from) && !other.is_folder(&from) {
            fail!(
                "the GitRepository {} has no {from} to include",
                include.repository.name
            );
        }
        let to = if include.to_path.is_empty() {
            &include.repository.name
        } else {
            &include.to_path
        };
        artifact.graft(&join("", to)?, other, &from)?;
    }

    let rules = ignore_rules(&artifact, &spec.ignore)?;
    // Links never get into an artifact.
    artifact.retain(|path| {
        let is_left_out = checked_out.is_link(path)
            || (checked_out.is_submodule(path) && !spec.recurse_submodules);
        let deciding_rule = rules.iter().rfind(|rule| rule.matches(path));
        !is_left_out && deciding_rule.is_none_or(|rule| rule.is_negated)
    });
    Ok(artifact)
}

/// One line of an ignore file. Unlike in git, the last that matches a file or any folder above it decides.
struct IgnoreRule {
    /// The folder of the file that it is in, with a slash.
    prefix: String,
    pattern: Gitignore,
    is_negated: bool,
}

impl IgnoreRule {
    fn matches(&self, path: &str) -> bool {
        path.strip_prefix(&self.prefix).is_some_and(|path| {
            self.pattern
                .matched_path_or_any_parents(path, false)
                .is_ignore()
        })
    }
}

fn is_ignore_file(path: &str) -> bool {
    path.strip_suffix(IGNORE_FILE)
        .is_some_and(|folder| folder.is_empty() || folder.ends_with('/'))
}

/// From the weakest to the strongest.
fn ignore_rules(files: &Snapshot, from_spec: &str) -> Result<Vec<IgnoreRule>> {
    let mut ignore_files: Vec<_> = files.files().filter(|path| is_ignore_file(path)).collect();
    ignore_files.sort_by_key(|path| parent(path).len());
    let mut own = Vec::new();
    for path in ignore_files {
        let text = String::from_utf8_lossy(&files.read(path)?).into_owned();
        own.extend(parse_rules(
            path.trim_end_matches(IGNORE_FILE),
            text.lines(),
        )?);
    }
    own.extend(parse_rules("", from_spec.lines())?);

    let mut rules = parse_rules("", ALWAYS_IGNORED.split(' '))?;
    if own.is_empty() {
        own = parse_rules("", IGNORED_BY_DEFAULT.split(' '))?;
    }
    rules.extend(own);
    Ok(rules)
}

fn parse_rules<'a>(prefix: &str, lines: impl Iterator<Item = &'a str>) -> Result<Vec<IgnoreRule>> {
    let mut rules = Vec::new();
    for line in lines.filter(|line| !line.starts_with('#') && !line.trim().is_empty()) {
        let negated = line.strip_prefix('!');
        // Flux has no choices in braces.
        let pattern = negated
            .unwrap_or(line)
            .replace('{', r"\{")
            .replace('}', r"\}");
        let mut builder = GitignoreBuilder::new("");
        let pattern = builder
            .add_line(None, &pattern)
            .and_then(|builder| builder.build());
        rules.push(IgnoreRule {
            prefix: prefix.to_owned(),
            pattern: pattern.with_context(|| format!("the ignore pattern {line}"))?,
            is_negated: negated.is_some(),
        });
    }
    Ok(rules)
}
