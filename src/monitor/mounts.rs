//! The ConfigMaps that a container reads as files.

use std::collections::HashMap;
use std::path::Path;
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

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Mounts(Box<[Mount]>);

#[derive(Clone, Debug, PartialEq)]
struct Mount {
    /// Those of its volume, which all its mounts share.
    config_maps: Arc<[Projected]>,
    how: Consumed,
    /// Empty for the whole volume, and for a `subPathExpr`.
    sub_path: Box<str>,
}

/// A ConfigMap in a volume.
#[derive(Debug, PartialEq, Deserialize)]
struct Projected {
    name: Option<Box<str>>,
    /// With none, each key is a file of its name.
    items: Option<Box<[Item]>>,
}

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
struct Item {
    key: Box<str>,
    path: Box<str>,
}

/// Those of a pod's volumes that hold a ConfigMap, by their names.
#[derive(Default, Deserialize)]
#[serde(from = "Option<Vec<VolumeJson>>")]
pub(super) struct Volumes(HashMap<String, Arc<[Projected]>>);

impl Mounts {
    pub fn new(mounts: &[MountJson], volumes: &Volumes) -> Self {
        let read = |mount: &MountJson| {
            let mut paths = mount.sub_path.iter().chain(&mount.sub_path_expr);
            Some(Mount {
                config_maps: volumes.0.get(&mount.name)?.clone(),
                how: match paths.all(String::is_empty) {
                    true => Consumed::Mounted,
                    false => Consumed::AtStart,
                },
                sub_path: mount.sub_path.as_deref().unwrap_or_default().into(),
            })
        };
        Self(mounts.iter().filter_map(read).collect())
    }

    fn each(&self) -> impl Iterator<Item = (&Mount, &Projected)> {
        let mounts = self.0.iter();
        mounts.flat_map(|mount| mount.config_maps.iter().map(move |it| (mount, it)))
    }

    pub fn config_maps(&self) -> impl Iterator<Item = (&str, Consumed)> {
        self.each()
            .map(|(mount, config_map)| (config_map.name(), mount.how))
    }

    /// The ConfigMaps whose `key`, if they have one, is a file in the container.
    pub fn giving(&self, key: &str) -> impl Iterator<Item = &str> {
        let gives_it = move |(mount, config_map): &(&Mount, &Projected)| {
            let is_mounted = |path: &str| Path::new(path).starts_with(&*mount.sub_path);
            match config_map.items() {
                [] => is_mounted(key),
                items => (items.iter()).any(|item| *item.key == *key && is_mounted(&item.path)),
            }
        };
        self.each()
            .filter(gives_it)
            .map(|(_, config_map)| config_map.name())
    }

    /// Roughly the bytes that this holds on the heap.
    pub fn weight(&self) -> usize {
        let of_one = |(mount, config_map): (&Mount, &Projected)| {
            let items = config_map.items().iter();
            let items = items.map(|item| size_of::<Item>() + item.key.len() + item.path.len());
            size_of::<Projected>()
                + config_map.name().len()
                + mount.sub_path.len()
                + items.sum::<usize>()
        };
        size_of_val(&*self.0)
            + self
                .each()
                .map(of_one)
                .map(weight::allocation)
                .sum::<usize>()
    }
}

impl Projected {
    fn name(&self) -> &str {
        self.name.as_deref().unwrap_or_default()
    }

    fn items(&self) -> &[Item] {
        self.items.as_deref().unwrap_or_default()
    }
}

impl From<Option<Vec<VolumeJson>>> for Volumes {
    fn from(volumes: Option<Vec<VolumeJson>>) -> Self {
        let mut by_name = HashMap::new();
        for volume in volumes.unwrap_or_default() {
            let sources = volume.projected.and_then(|projected| projected.sources);
            let projected = sources.into_iter().flatten();
            let projected = projected.filter_map(|source| source.config_map);
            let mut config_maps = Vec::from_iter(projected.chain(volume.config_map));
            config_maps.retain(|config_map| config_map.name() != ROOT_CERTIFICATE);
            if !config_maps.is_empty() {
                by_name.insert(volume.name, config_maps.into());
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

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct VolumeJson {
    name: String,
    config_map: Option<Projected>,
    projected: Option<Projection>,
}

#[derive(Deserialize)]
struct Projection {
    sources: Option<Vec<ProjectedSource>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ProjectedSource {
    config_map: Option<Projected>,
}
