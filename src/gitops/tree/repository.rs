//! The members that a repository renders.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail};

use super::input::{Input, Member};
use crate::gitops::discovery::{App, Explorer, Forest, Roots, independent, stored_definitions};
use crate::gitops::model::Definition;
use crate::gitops::plan::Revision;
use crate::gitops::render::Job;
use crate::gitops::secrets::Collector;
use crate::gitops::stop::Stop;
use crate::monitor::{KIND, ObjectKey};
use crate::unseen::Unseen;

impl Input {
    /// Adds what the repository renders. From `given`, it removes those that a build turns into a member of another name or namespace.
    pub(super) fn add_rendered(
        &mut self,
        given: &mut Vec<Definition>,
        roots: &Roots,
        explorer: Explorer<'_>,
    ) -> Result<()> {
        let revision = explorer.revision;
        let mut tops = roots.find(explorer)?;
        let mut forest = explorer.grow(&tops)?;
        let (renamed, mut unreached): (Vec<_>, Vec<_>) = outside(&forest, given)
            .into_iter()
            .partition(|definition| is_renamed(definition, &forest, revision));
        // What was given and no root leads to may be a root itself, and one that can be rendered.
        unreached.dedup_by(|first, second| first.identity() == second.identity());
        if !unreached.is_empty() {
            tops.extend(independent(&unreached, explorer)?);
            let with_all_tops = explorer.grow(&tops)?;
            forest = explorer.grow(&without_children(&tops, &with_all_tops))?;
        }
        if given.is_empty() && roots.are_given() {
            self.warn_of_strays(&forest, revision);
        }
        self.unseen
            .extend(revision.unreadable.iter().cloned().map(Unseen::from));
        given.retain(|definition| {
            !renamed
                .iter()
                .any(|other| other.object.json == definition.object.json)
        });
        self.add_forest(&forest, roots)
    }

    fn warn_of_strays(&mut self, forest: &Forest, revision: &Revision<'_>) {
        let read = forest.manifests();
        for definition in outside(forest, &stored_definitions(revision)) {
            let is_read = definition
                .object
                .file()
                .is_some_and(|file| read.contains(file));
            if definition.kind.is_in_trees() && !is_read {
                self.warnings.push(stray_warning(&definition));
            }
        }
    }

    /// The members get the indexes that their applications have in the forest.
    fn add_forest(&mut self, forest: &Forest, roots: &Roots) -> Result<()> {
        for app in &forest.apps {
            let mut member = Member::new(app.definition.clone());
            member.rendered_by.extend(app.parent);
            member.cluster = Some(app.root);
            member.is_rendered = app.is_rendered();
            member.is_incidental = !roots.are_given();
            member.not_rendered = why_not_rendered(app)?;
            for (key, _) in app.resources().filter(|(key, _)| key.kind == KIND) {
                member
                    .monitors
                    .insert(ObjectKey::new(&key.namespace, &key.name).to_string());
            }
            self.push(member);
            for Definition { kind, key, .. } in app
                .objects()
                .filter_map(|object| Definition::of(object, None))
            {
                if !kind.is_in_trees() {
                    self.warnings.push(format!(
                        "what the {kind} {} installs is not rendered",
                        key.name
                    ));
                }
            }
        }
        for (index, app) in forest.apps.iter().enumerate() {
            for &other in app.also_renders.iter().filter(|&&other| other != index) {
                self.members[other].rendered_by.push(index);
            }
        }
        Ok(())
    }
}

/// The `candidates` that are not in the `forest`.
fn outside(forest: &Forest, candidates: &[Definition]) -> Vec<Definition> {
    let known: HashSet<_> = forest
        .apps
        .iter()
        .map(|app| app.definition.identity())
        .collect();
    let names: HashSet<_> = known.iter().map(|(kind, key)| (*kind, &key.name)).collect();
    let is_known = |candidate: &Definition| match candidate.object.namespace() {
        Some(_) => known.contains(&candidate.identity()),
        None => names.contains(&(candidate.kind, &candidate.key.name)),
    };
    candidates
        .iter()
        .filter(|candidate| !is_known(candidate))
        .cloned()
        .collect()
}

/// Whether a kustomize build reads the file of `definition`, and yields it with a prefix, a suffix or another namespace.
fn is_renamed(definition: &Definition, forest: &Forest, revision: &Revision<'_>) -> bool {
    let stored = revision
        .stored
        .iter()
        .filter(|object| object.json == definition.object.json);
    let files: Vec<_> = stored.filter_map(|object| object.file()).collect();
    let builds_it = |job: &Job| {
        matches!(job, Job::Kustomize(_))
            && job
                .manifests()
                .any(|file| files.contains(&file.origin.as_str()))
    };
    forest.apps.iter().any(|app| {
        let Some(parent) = app.parent else {
            return false;
        };
        app.definition.kind == definition.kind
            && app.definition.key.name.contains(&definition.key.name)
            && forest.apps[parent]
                .plan
                .jobs
                .iter()
                .any(|job| builds_it(job))
    })
}

/// The `tops` that the `forest` grown from them does not also have as a child of another.
fn without_children(tops: &[Definition], forest: &Forest) -> Vec<Definition> {
    let children = forest.apps.iter().filter(|app| app.parent.is_some());
    let root_above: HashMap<_, _> = children
        .map(|app| (app.definition.identity(), &tops[app.root]))
        .collect();
    // If the root above it is a child too, they are in a loop, and both stay so that the loop is reported.
    let is_a_child = |top: &Definition| {
        root_above
            .get(&top.identity())
            .is_some_and(|root| !root_above.contains_key(&root.identity()))
    };
    tops.iter()
        .filter(|top| !is_a_child(top))
        .cloned()
        .collect()
}

pub(super) fn stray_warning(definition: &Definition) -> String {
    format!(
        "{} {} is stored in {}, but no root renders it",
        definition.kind,
        definition.key,
        definition.object.file().unwrap_or("the repository")
    )
}

/// With secrets masked. A missing tool is an error, since it says nothing about the application.
fn why_not_rendered(app: &App) -> Result<Option<String>> {
    let Some(stop) = app.stop() else {
        return Ok(None);
    };
    if let Stop::MissingTool(why) = stop {
        bail!("{why}");
    }
    let mut collector = Collector::default();
    collector.add_application(&[(app, app.rendered.as_ref())]);
    Ok(Some(collector.finish().mask(&stop.to_string())))
}
