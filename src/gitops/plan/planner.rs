//! Builds a plan job by job, with a record of what was read on the way.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::Value;

use super::catalog::{Catalog, Need};
use super::installation::Installation;
use super::revision::Revision;
use super::settings::Settings;
use crate::git::{File, Files, Snapshot, join};
use crate::gitops::model::flux::Reference;
use crate::gitops::model::{Definition, Object, parse};
use crate::gitops::render::{Job, Renderer, Resource};
use crate::gitops::repository::{Checkout, LocalSource, without_credentials};
use crate::gitops::stop::{Result, Stop, not_rendered};

/// How one definition is rendered.
#[derive(Default)]
pub struct Plan {
    pub jobs: Vec<Arc<Job>>,
    pub warnings: Vec<String>,
    /// A revision that it reads and that does not follow the change.
    pub pinned: Option<String>,
    /// The files and links that it reads, of those that are under review.
    pub reads: BTreeSet<String>,
    /// What it looked for among other applications' objects, and may yet get.
    pub needs: Vec<Need>,
    /// For a HelmRelease.
    pub installation: Option<Installation>,
}

impl Plan {
    /// The paths of the files whose objects end up in its output, or shape those that do.
    pub fn manifests(&self) -> impl Iterator<Item = &str> {
        self.jobs
            .iter()
            .flat_map(|job| job.manifests())
            .map(|file| file.origin.as_str())
    }

    /// Whether the two give the same output, or have none for the same reasons and from the same inputs.
    pub fn has_same_inputs(&self, other: &Self) -> bool {
        self.jobs == other.jobs && self.warnings == other.warnings && self.pinned == other.pinned
    }
}

pub struct Planner<'a> {
    pub revision: &'a Revision<'a>,
    pub settings: &'a Settings,
    pub renderer: &'a Renderer,
    /// What a source that follows the change has. It is the revision's, unless a chart is read as of an older commit.
    pub newest: Arc<Snapshot>,
    definition: &'a Definition,
    catalog: &'a dyn Catalog,
    plan: Plan,
    /// What the job being planned has read so far.
    inputs: Files,
    /// The first reason for which that job cannot run.
    stop: Option<Stop>,
}

impl<'a> Planner<'a> {
    pub fn new(
        definition: &'a Definition,
        catalog: &'a dyn Catalog,
        revision: &'a Revision<'a>,
        renderer: &'a Renderer,
    ) -> Self {
        Self {
            revision,
            settings: revision.settings,
            renderer,
            newest: revision.snapshot.clone(),
            definition,
            catalog,
            plan: Plan::default(),
            inputs: Files::new(),
            stop: None,
        }
    }

    pub fn finish(self) -> Plan {
        self.plan
    }

    /// Adds a job, or in its place the reason why there is none.
    pub fn add(&mut self, plan_job: impl FnOnce(&mut Self) -> Result<Job>) {
        let planned = plan_job(self);
        let inputs = std::mem::take(&mut self.inputs);
        let job = match (self.stop.take(), planned) {
            (Some(stop), _) | (None, Err(stop)) => {
                Job::Stopped(self.definition.qualify(stop), inputs)
            }
            (None, Ok(job)) => job,
        };
        self.plan.jobs.push(Arc::new(job));
    }

    /// Stops the job being planned but not its planning, so that a change to any of its other inputs still shows.
    pub fn stop_later(&mut self, stop: Stop) {
        self.stop.get_or_insert(stop);
    }

    pub fn warn(&mut self, warning: impl Into<String>) {
        let warning = warning.into();
        if !self.plan.warnings.contains(&warning) {
            self.plan.warnings.push(warning);
        }
    }

    pub fn installs(&mut self, installation: Installation) {
        self.plan.installation = Some(installation);
    }

    /// Whether it has read this file, and that is under review.
    pub fn has_read(&self, path: &str) -> bool {
        self.plan.reads.contains(path)
    }

    /// The files that `url` has at `revision`.
    pub fn repository(&mut self, url: &str, revision: &str) -> Result<Arc<Snapshot>> {
        if let Some(local) = self.settings.sources.iter().find(|local| local.is_at(url)) {
            return self.local_source(local, revision);
        }
        if !self.revision.checkout.is_at(url) {
            let url = without_credentials(url);
            not_rendered!(
                "its source is another repository, {url} (if that is this one, give --repo-url; if you have a checkout of it, give --source)"
            );
        }
        self.at_revision(self.revision.checkout, &self.newest.clone(), revision)
    }

    /// The source that `--source` gives this name.
    pub fn local_source_named(&self, reference: &Reference) -> Option<&'a LocalSource> {
        self.settings
            .sources
            .iter()
            .find(|local| local.is_named(&reference.namespace, &reference.name))
    }

    /// The files that a source given with `--source` has at `revision`.
    pub fn local_source(&mut self, local: &LocalSource, revision: &str) -> Result<Arc<Snapshot>> {
        let whole = match &local.other {
            Some((checkout, working_tree)) => self.at_revision(checkout, working_tree, revision)?,
            None => self.at_revision(self.revision.checkout, &self.newest.clone(), revision)?,
        };
        if local.folder.is_empty() {
            return Ok(whole);
        }
        self.revision
            .derive(&[&whole], &format!("folder {}", local.folder), || {
                Ok(whole.subfolder(&local.folder))
            })
    }

    fn at_revision(
        &mut self,
        checkout: &Checkout,
        newest: &Arc<Snapshot>,
        revision: &str,
    ) -> Result<Arc<Snapshot>> {
        if checkout.follows(revision) {
            return Ok(newest.clone());
        }
        self.plan.pinned = Some(revision.to_owned());
        checkout.pinned(revision)
    }

    /// An object that another application renders.
    pub fn find_rendered(&mut self, reference: &Reference) -> Option<Resource> {
        let found = self.catalog.find(reference);
        match &found {
            Some(resource) => self.consult(&resource.object),
            None => self.need(Need::Object(reference.clone())),
        }
        found
    }

    /// A Flux source that another application renders, or else one that is only stored.
    pub fn find_source(&mut self, reference: &Reference) -> Option<Arc<Object>> {
        if let Some(resource) = self.find_rendered(reference) {
            return Some(resource.object);
        }
        let stored = self.revision.stored_sources(reference);
        // A repository may hold one of this name for each cluster, and patches to it. The nearest whole one is this cluster's.
        let nearest = stored.max_by_key(|object| {
            (
                object.json["spec"]["url"].is_string(),
                object.nearness(&self.definition.object),
            )
        })?;
        self.consult(nearest);
        Some(nearest.clone())
    }

    /// Those of `--clusters`, then those that applications render. `None` if neither says what clusters there are.
    pub fn cluster_secrets(&mut self) -> Option<Vec<Arc<Object>>> {
        self.need(Need::Clusters);
        let mut secrets = self.revision.clusters.clone();
        secrets.extend(self.catalog.cluster_secrets());
        for secret in &secrets {
            self.consult(secret);
        }
        let are_known = !secrets.is_empty() || !self.settings.cluster_files.is_empty();
        are_known.then_some(secrets)
    }

    fn need(&mut self, need: Need) {
        if !self.plan.needs.contains(&need) {
            self.plan.needs.push(need);
        }
    }

    pub fn read(&mut self, snapshot: &Snapshot, path: &str) -> Result<File> {
        let file = snapshot.file(path)?;
        self.inputs.insert(path.to_owned(), file.clone());
        self.note_links(snapshot, path);
        Ok(file)
    }

    /// The first document of a file. Null if it has none.
    pub fn read_json(&mut self, snapshot: &Snapshot, path: &str) -> Result<Value> {
        let file = self.read(snapshot, path)?;
        Ok(parse(&file.origin, &file.content)?)
    }

    /// Counts as read the links on the way to `path`, and the file there if it is one.
    pub fn note_links(&mut self, snapshot: &Snapshot, path: &str) {
        self.plan
            .reads
            .extend(self.revision.snapshot.paths_behind(snapshot, path));
    }

    /// Takes `object` for an input, and counts the file that it is stored in as read.
    fn consult(&mut self, object: &Object) {
        let name = format!("{} {}", object.kind(), object.name());
        self.inputs
            .insert(name.clone(), File::new(name, object.json.to_string()));
        self.plan.reads.extend(object.file().map(str::to_owned));
    }

    /// Takes a whole folder for an input of a job that will not run, so that a change to it shows.
    pub fn note_folder(&mut self, snapshot: &Snapshot, folder: &str) {
        self.note(snapshot, snapshot.files_under(folder).into_iter().flatten());
    }

    /// The same, for the files that fit a glob as seen from `folder`.
    pub fn note_matching(&mut self, snapshot: &Snapshot, folder: &str, glob: &str) {
        let paths = join(folder, glob).and_then(|glob| snapshot.matching(&glob));
        self.note(snapshot, paths.into_iter().flatten());
    }

    /// These are guesses, so one that cannot be read is no error. If it changed, it is reported as unread.
    fn note(&mut self, snapshot: &Snapshot, paths: impl Iterator<Item = String>) {
        for path in paths {
            if let Ok(file) = snapshot.file(&path) {
                self.inputs.insert(path, file);
            }
        }
    }
}
