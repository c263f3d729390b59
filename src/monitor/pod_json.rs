//! The fields that are read of a Pod, as Kubernetes writes them. All others are skipped without being copied.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Deserialize;

use super::environment::{EnvFromJson, EnvJson, Environment};
use super::marks::Annotations;

/// Go writes an empty list as `null`, or leaves it out.
type List<T> = Option<Vec<T>>;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct PodJson {
    pub metadata: Metadata,
    pub spec: Spec,
    pub status: Option<Status>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Metadata {
    pub name: Box<str>,
    pub labels: Option<BTreeMap<String, String>>,
    pub annotations: Option<Annotations>,
    pub owner_references: List<Owner>,
    pub creation_timestamp: Option<Timestamp>,
    pub deletion_timestamp: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Owner {
    pub kind: Box<str>,
    pub name: Box<str>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Spec {
    pub containers: List<Container>,
    init_containers: List<Container>,
    ephemeral_containers: List<Container>,
    volumes: List<Volume>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Container {
    pub name: String,
    pub image: String,
    env: List<EnvJson>,
    env_from: List<EnvFromJson>,
    volume_mounts: List<Mount>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Source {
    config_map: Option<Reference>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Reference {
    name: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Mount {
    name: String,
    sub_path: String,
    sub_path_expr: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Volume {
    name: String,
    config_map: Option<Reference>,
    projected: Option<Projection>,
}

#[derive(Deserialize)]
struct Projection {
    sources: List<Source>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Status {
    pub phase: Option<String>,
    pub start_time: Option<Timestamp>,
    container_statuses: List<ContainerStatus>,
    init_container_statuses: List<ContainerStatus>,
    ephemeral_container_statuses: List<ContainerStatus>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct ContainerStatus {
    name: String,
    #[serde(rename = "imageID")]
    pub image_id: Option<String>,
    state: State,
}

#[derive(Default, Deserialize)]
struct State {
    #[serde(alias = "terminated")]
    running: Option<Run>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Run {
    started_at: Option<Timestamp>,
}

/// How a pod comes by the content of a ConfigMap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Consumed {
    /// As files that the kubelet keeps current.
    Mounted,
    /// Through `env`, `envFrom` or `subPath`, which no later edit reaches.
    AtStart,
}

impl Spec {
    pub fn containers(&self) -> impl Iterator<Item = &Container> {
        let lists = [
            &self.containers,
            &self.init_containers,
            &self.ephemeral_containers,
        ];
        lists.into_iter().flatten().flatten()
    }
}

impl Container {
    pub fn environment(&self) -> Environment {
        Environment::new(
            self.env.as_deref().unwrap_or_default(),
            self.env_from.as_deref().unwrap_or_default(),
        )
    }

    /// Each use that it makes of a ConfigMap through a volume of its `pod`.
    pub fn mounted_config_maps<'a>(&'a self, pod: &'a Spec) -> Vec<(&'a str, Consumed)> {
        let mut uses = Vec::new();
        for mount in self.volume_mounts.iter().flatten() {
            let how = if mount.sub_path.is_empty() && mount.sub_path_expr.is_empty() {
                Consumed::Mounted
            } else {
                Consumed::AtStart
            };
            let volume = pod
                .volumes
                .iter()
                .flatten()
                .find(|volume| volume.name == mount.name);
            uses.extend(
                volume
                    .into_iter()
                    .flat_map(Volume::config_maps)
                    .map(|name| (name, how)),
            );
        }
        uses
    }
}

impl Volume {
    fn config_maps(&self) -> impl Iterator<Item = &str> {
        let sources = self
            .projected
            .iter()
            .flat_map(|projected| &projected.sources);
        let projected = sources.flatten().flat_map(|source| &source.config_map);
        projected
            .chain(&self.config_map)
            .map(|reference| reference.name.as_str())
    }
}

impl Status {
    pub fn of_container(&self, name: &str) -> Option<&ContainerStatus> {
        let lists = [
            &self.container_statuses,
            &self.init_container_statuses,
            &self.ephemeral_container_statuses,
        ];
        lists
            .into_iter()
            .flatten()
            .flatten()
            .find(|status| status.name == name)
    }
}

impl ContainerStatus {
    pub fn started_at(&self) -> Option<Timestamp> {
        self.state.running.as_ref()?.started_at
    }
}
