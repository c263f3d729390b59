//! One side of a change: its files, and the Argo CD and Flux objects stored in them.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use anyhow::Result;
use parking_lot::Mutex;

use super::settings::{ClusterFile, Settings};
use crate::files;
use crate::git::Snapshot;
use crate::gitops::model::Object;
use crate::gitops::model::flux::{Reference, sources_in};
use crate::gitops::repository::Checkout;
use crate::gitops::stop::Stop;
use crate::manifest::FileError;

/// A file without any of these holds no application and no source.
const GROUPS: [&str; 3] = ["argoproj.io/", ".fluxcd.io/", "fluxcd.controlplane.io/"];

pub struct Revision<'a> {
    pub checkout: &'a Checkout,
    pub settings: &'a Settings,
    /// `None` for the working tree.
    pub commit: Option<String>,
    pub snapshot: Arc<Snapshot>,
    /// The Argo CD and Flux objects that are stored as plain YAML or JSON.
    pub stored: Vec<Arc<Object>>,
    /// Files that look as if they held such objects, but cannot be read.
    pub unreadable: Vec<FileError>,
    /// The cluster Secrets in the files of `--clusters`.
    pub clusters: Vec<Arc<Object>>,
    /// The sources among the `stored`, by kind and name.
    sources: HashMap<(String, String), Vec<Arc<Object>>>,
    derived: Mutex<HashMap<String, Arc<Snapshot>>>,
}

impl<'a> Revision<'a> {
    /// Of `commit`, or else of the working tree.
    pub fn new(
        checkout: &'a Checkout,
        settings: &'a Settings,
        commit: Option<&str>,
    ) -> Result<Self> {
        let snapshot = match commit {
            Some(commit) => Snapshot::of_commit(&checkout.repository, commit)?,
            None => Snapshot::of_working_tree(&checkout.repository)?,
        };
        let (mut stored, mut unreadable) = (Vec::new(), Vec::new());
        for path in snapshot.files() {
            if !files::is_manifest(path) || is_a_chart_template(path, &snapshot) {
                continue;
            }
            match read_if_relevant(path, &snapshot) {
                Ok(objects) => stored.extend(objects),
                Err(error) => unreadable.push(error),
            }
        }
        let mut sources = HashMap::<_, Vec<_>>::new();
        for object in &stored {
            for (kind, name) in sources_in(object) {
                let key = (kind.to_owned(), name.to_owned());
                sources.entry(key).or_default().push(object.clone());
            }
        }
        let mut clusters = Vec::new();
        for file in &settings.cluster_files {
            match file {
                ClusterFile::Outside(secrets) => clusters.extend_from_slice(secrets),
                // The change may be the one that adds the file.
                ClusterFile::Inside(path) if !snapshot.is_file(path) => {}
                ClusterFile::Inside(path) => {
                    clusters.extend(ClusterFile::secrets(snapshot.source(path)?)?)
                }
            }
        }
        Ok(Self {
            checkout,
            settings,
            commit: commit.map(str::to_owned),
            snapshot: Arc::new(snapshot),
            stored,
            unreadable,
            clusters,
            sources,
            derived: Mutex::default(),
        })
    }

    /// Each stored source that `reference` may mean.
    pub fn stored_sources(&self, reference: &Reference) -> impl Iterator<Item = &Arc<Object>> {
        let key = (reference.kind.clone(), reference.name.clone());
        let named = self.sources.get(&key).into_iter().flatten();
        named.filter(|object| {
            object
                .namespace()
                .is_none_or(|own| own == reference.namespace)
        })
    }

    /// Those of `paths` that differ from the same path in `other`.
    pub fn differing(&self, other: &Self, paths: Vec<String>) -> BTreeSet<String> {
        paths
            .into_iter()
            .filter(|path| !self.snapshot.agrees_with(&other.snapshot, path))
            .collect()
    }

    /// The file that `path` leads to, and the links on the way.
    pub fn paths_behind(&self, path: &str) -> Vec<String> {
        self.snapshot.paths_behind(&self.snapshot, path)
    }

    /// A snapshot that is made from `parts` as `recipe` says. Many applications share one, so it is made only once.
    pub(super) fn derive(
        &self,
        parts: &[&Arc<Snapshot>],
        recipe: &str,
        make: impl FnOnce() -> Result<Snapshot, Stop>,
    ) -> Result<Arc<Snapshot>, Stop> {
        // Every part is kept for as long as this revision, so its address identifies it.
        let addresses: Vec<_> = parts.iter().map(|part| Arc::as_ptr(part)).collect();
        let key = format!("{addresses:?} {recipe}");
        let mut derived = self.derived.lock();
        if let Some(snapshot) = derived.get(&key) {
            return Ok(snapshot.clone());
        }
        let snapshot = Arc::new(make()?);
        derived.insert(key, snapshot.clone());
        Ok(snapshot)
    }
}

fn is_a_chart_template(path: &str, snapshot: &Snapshot) -> bool {
    path.match_indices("templates/").any(|(start, _)| {
        let chart = &path[..start];
        (chart.is_empty() || chart.ends_with('/'))
            && snapshot.is_file(&format!("{chart}Chart.yaml"))
    })
}

fn read_if_relevant(path: &str, snapshot: &Snapshot) -> Result<Vec<Arc<Object>>, FileError> {
    let source = snapshot.lossy_source(path)?;
    if !GROUPS.iter().any(|group| source.text().contains(group)) {
        return Ok(Vec::new());
    }
    Object::read(snapshot.source(path)?)
}

/// What to say of one of a revision's `unreadable` files.
pub fn unreadable_warning(error: &FileError) -> String {
    format!("this file may define applications, but cannot be read: {error}")
}
