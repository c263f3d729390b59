//! The ConfigMaps that a container reads as files.

use std::collections::HashMap;
use std::sync::Arc;

use serde::Deserialize;

use super::weight;

/// Kubernetes mounts it in every pod.
const ROOT_CERTIFICATE: &str = "kube-root-ca.crt";

/// How a container comes by the content of a ConfigMap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Consumed {
    /// As files that the kubelet keeps current.
    Mounted,
    /// Through `env`, `envFrom` or `subPath`, which no later edit reaches.
    AtStart,
}

/// The names of the ConfigMaps in one volume. All its mounts share them.
type ConfigMaps = Arc<[Box<str>]>;

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Mounts(Box<[(ConfigMaps, Consumed)]>);

/// Those of a pod's volumes that hold a ConfigMap, by their names.
#[derive(Default, Deserialize)]
#[serde(from = "Option<Vec<VolumeJson>>")]
pub(super) struct Volumes(HashMap<String, ConfigMaps>);

impl Mounts {
    pub fn new(mounts: &[MountJson], volumes: &Volumes) -> Self {
        let read = |mount: &MountJson| Some((volumes.0.get(&mount.name)?.clone(), mount.how()));
        Self(mounts.iter().filter_map(read).collect())
    }

    pub fn config_maps(&self) -> impl Iterator<Item = (&str, Consumed)> {
        let mounts = self.0.iter();
        mounts.flat_map(|(names, how)| names.iter().map(|name| (&**name, *how)))
    }

    /// Roughly the bytes that this holds on the heap.
    pub fn weight(&self) -> usize {
        let names = (self.config_maps()).map(|entry| size_of_val(&entry) + entry.0.len());
        size_of_val(&*self.0) + names.map(weight::allocation).sum::<usize>()
    }
}

impl From<Option<Vec<VolumeJson>>> for Volumes {
    fn from(volumes: Option<Vec<VolumeJson>>) -> Self {
        let mut by_name = HashMap::new();
        for volume in volumes.unwrap_or_default() {
            let sources = volume.projected.and_then(|projected| projected.sources);
            let projected = sources.into_iter().flatten();
            let references = projected.filter_map(|source| source.config_map);
            let names = (references.chain(volume.config_map))
                .filter_map(|reference| reference.name)
                .filter(|name| **name != *ROOT_CERTIFICATE);
            let names = Vec::from_iter(names);
            if !names.is_empty() {
                by_name.insert(volume.name, names.into());
            }
        }
        Self(by_name)
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct MountJson {
    name: String,
    sub_path: Option<String>,
    sub_path_expr: Option<String>,
}

impl MountJson {
    fn how(&self) -> Consumed {
        let mut paths = self.sub_path.iter().chain(&self.sub_path_expr);
        if paths.all(String::is_empty) {
            Consumed::Mounted
        } else {
            Consumed::AtStart
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct VolumeJson {
    name: String,
    config_map: Option<Reference>,
    projected: Option<Projection>,
}

#[derive(Deserialize)]
struct Projection {
    sources: Option<Vec<ProjectedSource>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ProjectedSource {
    config_map: Option<Reference>,
}

#[derive(Deserialize)]
struct Reference {
    name: Option<Box<str>>,
}
