//! The fields that are read of a Pod, as Kubernetes writes them. All others are skipped without being copied.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Deserialize;

use super::environment::{EnvFromJson, EnvJson, Environment};
use super::marks::Annotations;
use super::mounts::{MountJson, Mounts, Volumes};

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
    pub init_containers: List<Container>,
    ephemeral_containers: List<Container>,
    volumes: Volumes,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Container {
    pub name: String,
    pub image: String,
    env: List<EnvJson>,
    env_from: List<EnvFromJson>,
    volume_mounts: List<MountJson>,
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
    /// `pod` is the spec that it is in.
    pub fn environment(&self, pod: &Spec) -> Environment {
        let mounts = self.volume_mounts.as_deref().unwrap_or_default();
        Environment::new(
            self.env.as_deref().unwrap_or_default(),
            self.env_from.as_deref().unwrap_or_default(),
            Mounts::new(mounts, &pod.volumes),
        )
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
