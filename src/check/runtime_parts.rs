//! The Deployments and ConfigMaps among the inputs, and the monitors that each belongs to.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;

use super::defined_in::DefinedIn;
use crate::monitor::{CONFIG_MAP, DEPLOYMENT, Monitor, ObjectKey, RuntimeObject};

/// A Deployment or a ConfigMap on one side of a change.
pub struct RuntimePart {
    pub kind: &'static str,
    pub key: ObjectKey,
    pub defined_in: DefinedIn,
    /// An error says why it cannot be read.
    pub object: Result<RuntimeObject, String>,
}

impl RuntimePart {
    /// Deployment or ConfigMap, if an object with this `apiVersion` and `kind` is one.
    pub fn kind_of(api_version: Option<&str>, kind: Option<&str>) -> Option<&'static str> {
        match (api_version?, kind?) {
            ("apps/v1", DEPLOYMENT) => Some(DEPLOYMENT),
            ("v1", CONFIG_MAP) => Some(CONFIG_MAP),
            _ => None,
        }
    }

    /// `None` for an object of another kind, or with no name.
    pub fn read(json: &Value, default_namespace: &str, defined_in: &DefinedIn) -> Option<Self> {
        let kind = Self::kind_of(json["apiVersion"].as_str(), json["kind"].as_str())?;
        let key = ObjectKey::in_metadata(&json["metadata"], default_namespace);
        (!key.name.is_empty()).then(|| Self {
            kind,
            key,
            defined_in: defined_in.clone(),
            object: RuntimeObject::read(kind, json).map_err(|error| error.to_string()),
        })
    }
}

/// The parts that one monitor targets, before and after a change. `W` says where each new one was written.
pub struct RuntimeChange<'a, W> {
    pub old: Vec<&'a RuntimePart>,
    pub new: Vec<(&'a RuntimePart, W)>,
}

impl<W> RuntimeChange<'_, W> {
    /// Whether a part is added or deleted, or a compared field differs, or cannot be read.
    pub fn is_an_edit(&self) -> bool {
        let is_as_before = |new: &RuntimePart| {
            new.object.is_ok() && self.old.iter().any(|old| old.object == new.object)
        };
        self.old.len() != self.new.len() || !self.new.iter().all(|(new, _)| is_as_before(new))
    }
}

/// A kind, a namespace and name, and a file or folder.
type TargetInFolder = (&'static str, ObjectKey, String);

type ByFolder<Id> = HashMap<TargetInFolder, Vec<(Id, DefinedIn)>>;

/// Finds the monitors that target a part. `Id` identifies a monitor to the caller.
///
/// With a folder for each site, thousands of monitors may target one name.
pub struct Targets<Id> {
    /// For new parts, which are named as the monitors are.
    by_name: ByFolder<Id>,
    /// For old parts, which share only the path by which two versions of a file are matched.
    by_path: ByFolder<Id>,
}

impl<Id: Copy + Ord> Targets<Id> {
    pub fn new() -> Self {
        Self {
            by_name: HashMap::new(),
            by_path: HashMap::new(),
        }
    }

    pub fn add(&mut self, id: Id, monitor: &Monitor, defined_in: &DefinedIn) {
        let target = monitor.target();
        for (kind, name) in [
            (DEPLOYMENT, Some(target.workload)),
            (CONFIG_MAP, target.config_map),
        ] {
            let Some(name) = name else { continue };
            for (index, path) in [
                (&mut self.by_name, defined_in.name.as_str()),
                (&mut self.by_path, pairing_path(defined_in)),
            ] {
                for folder in enclosing_paths(path) {
                    let key = (
                        kind,
                        ObjectKey::new(target.namespace, name),
                        folder.to_owned(),
                    );
                    index.entry(key).or_default().push((id, defined_in.clone()));
                }
            }
        }
    }

    /// Gives each part to its nearest monitors.
    pub fn assign<'a, W: Copy>(
        &self,
        old: &'a [RuntimePart],
        new: impl IntoIterator<Item = (&'a RuntimePart, W)>,
    ) -> BTreeMap<Id, RuntimeChange<'a, W>> {
        let mut changes = BTreeMap::new();
        let empty = || RuntimeChange {
            old: Vec::new(),
            new: Vec::new(),
        };
        for part in old {
            for id in nearest(&self.by_path, part, pairing_path(&part.defined_in)) {
                changes.entry(id).or_insert_with(empty).old.push(part);
            }
        }
        for (part, written) in new {
            for id in nearest(&self.by_name, part, &part.defined_in.name) {
                changes
                    .entry(id)
                    .or_insert_with(empty)
                    .new
                    .push((part, written));
            }
        }
        changes
    }
}

/// The monitors in the part's own file or application, or else in the innermost folder that has any.
fn nearest<Id: Copy>(index: &ByFolder<Id>, part: &RuntimePart, path: &str) -> Vec<Id> {
    for folder in enclosing_paths(path) {
        let monitors = index.get(&(part.kind, part.key.clone(), folder.to_owned()));
        let ids: Vec<_> = monitors
            .into_iter()
            .flatten()
            .filter(|(_, defined_in)| defined_in.may_share_a_cluster(&part.defined_in))
            .map(|(id, _)| *id)
            .collect();
        if !ids.is_empty() {
            return ids;
        }
    }
    Vec::new()
}

fn pairing_path(defined_in: &DefinedIn) -> &str {
    defined_in.path.as_deref().unwrap_or(&defined_in.name)
}

/// `a/b/c.yaml`, then `a/b`, `a`, and the empty path.
fn enclosing_paths(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| match path.rsplit_once('/') {
        Some((parent, _)) => Some(parent),
        None if path.is_empty() => None,
        None => Some(""),
    })
}
