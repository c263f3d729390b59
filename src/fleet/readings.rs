//! What was read of the fleet, from files, a repository or clusters.

use std::collections::{BTreeSet, HashMap};

use serde::Deserialize;
use serde_json::Value;

use crate::monitor::{ANNOTATION_PREFIX, Exports, Monitor, ObjectKey};
use crate::unseen::Unseen;

/// One look at all the sources.
#[derive(Default)]
pub struct Readings {
    pub inventories: Vec<Inventory>,
    /// The sources as people know them, such as `context prod`.
    pub sources: Vec<String>,
    /// What could not be read. With any, whatever is shown is partial.
    pub unseen: Vec<Unseen>,
}

/// The monitors of one cluster, or of some files, and their runtimes.
#[derive(Default)]
pub struct Inventory {
    /// The context that it was read through.
    pub cluster: Option<String>,
    pub monitors: Vec<ListedMonitor>,
    /// `None` if there was nothing to observe.
    pub runtimes: Option<Runtimes>,
}

pub struct ListedMonitor {
    pub monitor: Monitor,
    /// Its file or application. `None` for a stored one.
    pub defined_in: Option<String>,
}

#[derive(Default)]
pub struct Runtimes {
    pub exports: Exports,
    /// The Deployments that have one of riskgate's annotations, and so are runtimes even if no monitor names them.
    pub(super) annotated: BTreeSet<ObjectKey>,
    /// By their Deployment. A Deployment's own status stops counting a pod as soon as it is told to terminate.
    pub(super) pods: HashMap<ObjectKey, PodCount>,
    /// Why the pods could not be listed, if they could not.
    pub pods_error: Option<String>,
    /// Whether the controller is known to be keeping statuses current, or else why not. `None` if it was not asked.
    pub controller: Option<Result<(), String>>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct PodCount {
    pub all: usize,
    pub terminating: usize,
}

/// The few fields that are read of a Pod.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Pod {
    metadata: PodMetadata,
    status: PodStatus,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PodMetadata {
    namespace: Option<String>,
    deletion_timestamp: Option<String>,
    owner_references: Vec<Owner>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Owner {
    kind: String,
    name: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PodStatus {
    phase: String,
}

impl Runtimes {
    /// Adds a Deployment, a ConfigMap or a Pod, and ignores other kinds.
    pub fn add(&mut self, object: Value, default_namespace: &str) -> Result<(), String> {
        match object["kind"].as_str() {
            Some("Pod") => {
                let pod = Pod::deserialize(&object).map_err(|error| error.to_string())?;
                self.add_pod(&pod, default_namespace);
            }
            Some("Deployment") => {
                let metadata = &object["metadata"];
                let mut annotations = metadata["annotations"].as_object().into_iter().flatten();
                if annotations.any(|(key, _)| key.starts_with(ANNOTATION_PREFIX)) {
                    self.annotated
                        .insert(ObjectKey::in_metadata(metadata, default_namespace));
                }
            }
            _ => {}
        }
        self.exports.add(object, default_namespace)
    }

    pub fn add_pod(&mut self, pod: &Pod, default_namespace: &str) {
        let metadata = &pod.metadata;
        let has_ended = ["Succeeded", "Failed"].contains(&pod.status.phase.as_str());
        let replica_set = metadata
            .owner_references
            .iter()
            .find(|owner| owner.kind == "ReplicaSet");
        // A Deployment names each of its ReplicaSets NAME-HASH.
        if let Some((deployment, _hash)) = replica_set.and_then(|owner| owner.name.rsplit_once('-'))
            && !has_ended
        {
            let namespace = metadata.namespace.as_deref().unwrap_or(default_namespace);
            let count = self
                .pods
                .entry(ObjectKey::new(namespace, deployment))
                .or_default();
            count.all += 1;
            count.terminating += usize::from(metadata.deletion_timestamp.is_some());
        }
    }

    /// The namespaces that have an annotated Deployment.
    pub fn namespaces(&self) -> impl Iterator<Item = &str> {
        self.annotated.iter().map(|key| key.namespace.as_str())
    }

    /// Whether only the controller can know what some runtime states.
    pub fn has_version_urls(&self) -> bool {
        let mut workloads = self
            .annotated
            .iter()
            .filter_map(|key| self.exports.workload(key));
        workloads.any(|workload| workload.marks.version_url.is_some() && workload.has_pods)
    }
}
