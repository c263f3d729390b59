//! The few facts that riskgate keeps of a Deployment, from a file or a cluster alike.

use std::collections::HashMap;

use serde::{Deserialize, Deserializer};

use super::field::Field;
use super::image::Image;
use super::names::{ANNOTATION_PREFIX, MONITOR_ANNOTATIONS};
use super::observed::{Rollout, Target};
use super::stated::stated;
use super::unavailable::Problem;
use super::values::Values;
use crate::text::{clip, nearest};

const READINESS_URL: &str = "readiness-url";
const VERSION_URL: &str = "version-url";

/// A Deployment, reduced to what reconciling reads.
#[derive(Clone, Debug, PartialEq)]
pub struct Workload {
    /// Tells apart two pod templates that differ only in what is not kept here.
    generation: i64,
    /// What its annotations say.
    pub(super) claims: Values,
    containers: Box<[NamedImage]>,
    replicas: Option<i64>,
    pub(super) rollout: Rollout,
    pub(super) available: bool,
    /// It asks for pods, or its status still counts some.
    pub has_pods: bool,
    pub readiness_url: Option<String>,
    pub version_url: Option<String>,
    /// The first of its annotations that has riskgate's prefix and means nothing.
    unknown_annotation: Option<Box<str>>,
}

/// A container of the pod template.
#[derive(Clone, Debug, PartialEq)]
struct NamedImage {
    name: String,
    image: Image,
}

impl Workload {
    pub fn from_deployment<'de, D: Deserializer<'de>>(deployment: D) -> Result<Self, D::Error> {
        let deployment = Deployment::deserialize(deployment)?;
        let (available, rollout) = deployment.progress();
        let has_pods = deployment.spec.replicas != Some(0)
            || available
            || deployment
                .status
                .as_ref()
                .is_some_and(|status| status.replicas > 0);
        let annotations = deployment.metadata.annotations.unwrap_or_default();
        let annotation = |name: &str| annotations.get(&[ANNOTATION_PREFIX, name].concat());
        let mut claims = Values::default();
        for &field in Field::ALL {
            let claim = field.names().annotation.and_then(annotation);
            claims.set(field, claim.and_then(|value| stated(value)));
        }
        let url = |name| {
            annotation(name)
                .map(|url| url.trim().to_owned())
                .filter(|url| !url.is_empty())
        };
        let containers = deployment.spec.template.spec.containers.into_iter();
        Ok(Self {
            generation: deployment.metadata.generation,
            claims,
            containers: containers
                .map(|container| NamedImage {
                    image: Image::parse(&container.image),
                    name: container.name,
                })
                .collect(),
            replicas: deployment.spec.replicas,
            rollout,
            available,
            has_pods,
            readiness_url: url(READINESS_URL),
            version_url: url(VERSION_URL),
            unknown_annotation: annotations
                .keys()
                .filter(|key| is_unknown(key))
                .min()
                .map(|key| clip(key, 320).into()),
        })
    }

    pub(super) fn misspelling(&self) -> Option<Problem> {
        let key = self.unknown_annotation.as_deref()?;
        let name = &key[ANNOTATION_PREFIX.len()..];
        Some(Problem::UnknownAnnotation {
            key: key.to_owned(),
            nearest: nearest(name, known_annotations()),
        })
    }

    /// The image of the container with this name, or without a name of the first.
    pub(super) fn image_of(&self, container: Option<&str>) -> Result<&Image, Problem> {
        let Some(wanted) = container else {
            return self
                .containers
                .first()
                .map(|first| &first.image)
                .ok_or(Problem::NoContainers);
        };
        match self
            .containers
            .iter()
            .find(|container| container.name == wanted)
        {
            Some(container) => Ok(&container.image),
            None => Err(Problem::NoSuchContainer {
                wanted: wanted.to_owned(),
                present: self
                    .containers
                    .iter()
                    .map(|container| container.name.clone())
                    .collect(),
            }),
        }
    }

    /// Adds to `values` what only a Deployment's spec states.
    pub(super) fn states(&self, mut values: Values, target: &Target<'_>) -> Values {
        let replicas = self.replicas.map(|count| count.to_string().into());
        values.set(Field::DesiredReplicas, replicas);
        match self.image_of(target.container) {
            Ok(image) => values.with_image(image),
            Err(_) => values,
        }
    }

    /// Where the container with this name is among the others. The first stands in for a missing one.
    pub(super) fn position_of(&self, container: Option<&str>) -> usize {
        self.containers
            .iter()
            .position(|other| Some(other.name.as_str()) == container)
            .unwrap_or(0)
    }

    /// This Deployment as `kubectl scale` would leave it.
    pub fn with_replicas(&self, replicas: i64) -> Self {
        Self {
            replicas: Some(replicas),
            ..self.clone()
        }
    }

    /// Whether its status counts no pod of an older template.
    pub fn has_rolled_out(&self) -> bool {
        self.rollout == Rollout::Finished
    }

    /// Whether its annotations say that it is some site's runtime.
    pub fn is_marked(&self) -> bool {
        self.claims != Values::default() || self.has_urls()
    }

    pub fn has_urls(&self) -> bool {
        self.readiness_url.is_some() || self.version_url.is_some()
    }

    /// An unavailable workload is not asked anything.
    pub fn has_urls_to_call(&self) -> bool {
        self.available && self.has_urls()
    }

    /// Roughly the bytes that this holds on the heap.
    pub fn weight(&self) -> usize {
        let containers = self.containers.iter().map(|container| {
            size_of_val(container) + container.name.len() + container.image.weight()
        });
        let urls = [&self.readiness_url, &self.version_url]
            .into_iter()
            .flatten()
            .map(String::len);
        self.claims.weight()
            + self.unknown_annotation.as_deref().map_or(0, str::len)
            + containers.chain(urls).sum::<usize>()
    }
}

/// Without their prefix. A monitor's own are among them, since `commonAnnotations` puts those on every object.
fn known_annotations() -> impl Iterator<Item = &'static str> {
    let of_values = Field::ALL
        .iter()
        .filter_map(|field| field.names().annotation);
    let of_monitors = MONITOR_ANNOTATIONS.map(|key| &key[ANNOTATION_PREFIX.len()..]);
    of_values
        .chain([READINESS_URL, VERSION_URL])
        .chain(of_monitors)
}

fn is_unknown(key: &str) -> bool {
    key.strip_prefix(ANNOTATION_PREFIX)
        .is_some_and(|name| known_annotations().all(|known| known != name))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Deployment {
    metadata: Metadata,
    spec: DeploymentSpec,
    status: Option<DeploymentStatus>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata {
    generation: i64,
    annotations: Option<HashMap<String, String>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct DeploymentSpec {
    replicas: Option<i64>,
    paused: bool,
    template: PodTemplate,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PodTemplate {
    spec: PodSpec,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PodSpec {
    containers: Vec<Container>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Container {
    name: String,
    image: String,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct DeploymentStatus {
    observed_generation: Option<i64>,
    replicas: i64,
    updated_replicas: i64,
    available_replicas: i64,
    conditions: Vec<DeploymentCondition>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct DeploymentCondition {
    r#type: String,
    status: String,
    reason: String,
}

impl Deployment {
    /// Whether any pod serves, and whether all that do are of the current template.
    fn progress(&self) -> (bool, Rollout) {
        let Some(status) = &self.status else {
            return (false, Rollout::Finished);
        };
        let condition = |name| {
            status
                .conditions
                .iter()
                .find(|condition| condition.r#type == name)
        };
        let serving = status.available_replicas > 0;
        let Some(observed_generation) = status.observed_generation else {
            // No controller wrote this status, so it has no rollout to tell of.
            return (
                serving
                    || condition("Available").is_some_and(|condition| condition.status == "True"),
                Rollout::Finished,
            );
        };
        // A real controller says Available=True even with no pod ready, so that is not asked here.
        let unfinished = observed_generation < self.metadata.generation
            || status.updated_replicas < status.replicas;
        let overdue = condition("Progressing")
            .is_some_and(|condition| condition.reason == "ProgressDeadlineExceeded");
        let rollout = match (overdue || (unfinished && self.spec.paused), unfinished) {
            (true, _) => Rollout::Stalled,
            (false, true) => Rollout::Unfinished,
            (false, false) => Rollout::Finished,
        };
        (serving, rollout)
    }
}
