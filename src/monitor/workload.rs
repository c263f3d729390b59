//! The few facts that riskgate keeps of a Deployment, from a file or a cluster alike.

use std::sync::Arc;

use serde::{Deserialize, Deserializer};

use super::containers::{Container, Containers, PodTemplate};
use super::environment::Source;
use super::field::Field;
use super::marks::{Annotations, Marks, is_a_reason, known_annotations};
use super::names::{ANNOTATION_PREFIX, RETIRE};
use super::observed::{Rollout, Target};
use super::pod::Pod;
use super::pod_selector::PodSelector;
use super::reading::Reading;
use super::stored_config::NamedConfig;
use super::unavailable::Problem;
use super::values::Values;
use crate::text::{clip, nearest};

/// Makes Kubernetes' controller restore an old template, and do nothing else until it has.
const ROLLBACK_TO: &str = "deprecated.deployment.rollback.to";

/// A Deployment, reduced to what reconciling and judging read.
#[derive(Clone, Debug, PartialEq)]
pub struct Workload {
    /// Tells apart two pod templates that differ only in what is not kept here.
    generation: i64,
    pub marks: Marks,
    /// Only an export that was cut down has none.
    pub selector: Option<Arc<PodSelector>>,
    pub(super) containers: Containers,
    pub(super) replicas: Option<i64>,
    pub(super) rollout: Rollout,
    pub(super) available: bool,
    /// It asks for pods, or its status still counts some.
    pub has_pods: bool,
    pub(super) is_retired: bool,
    pub(super) awaits_rollback: bool,
    /// The first of its annotations that has riskgate's prefix and means nothing.
    unknown_annotation: Option<Box<str>>,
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
        let marks = Marks::read(&annotations);
        Ok(Self {
            generation: deployment.metadata.generation,
            selector: deployment.spec.selector.map(Arc::new),
            containers: Containers::new(deployment.spec.template, &marks.keys),
            marks,
            replicas: deployment.spec.replicas,
            rollout,
            available,
            has_pods,
            is_retired: annotations.get(RETIRE).is_some_and(|why| is_a_reason(why)),
            awaits_rollback: annotations.contains_key(ROLLBACK_TO),
            unknown_annotation: annotations
                .keys()
                .filter(|key| is_unknown(key))
                .min()
                .map(|key| clip(key, 320).into()),
        })
    }

    /// An annotation that seems meant to state a value, and that cannot be read.
    pub(super) fn misspelling(&self) -> Option<Problem> {
        if let Some(mistake) = self.marks.keys.mistake() {
            return Some(Problem::UnreadableKeys(mistake.to_owned()));
        }
        let key = self.unknown_annotation.as_deref()?;
        let name = &key[ANNOTATION_PREFIX.len()..];
        Some(Problem::UnknownAnnotation {
            key: key.to_owned(),
            nearest: nearest(name, known_annotations()),
        })
    }

    /// Adds to `values` what only a Deployment's spec states.
    pub(super) fn states(&self, mut values: Values, target: &Target<'_>) -> Values {
        let replicas = self.replicas.map(|count| count.to_string().into());
        values.set(Field::DesiredReplicas, replicas);
        match self.containers.compared(target.container) {
            Ok(container) => values.with_image(&container.image),
            Err(_) => values,
        }
    }

    /// What its annotations, the ConfigMap and the environment of `container` state together.
    pub(super) fn reading(
        &self,
        container: Option<&Container>,
        config: Option<NamedConfig<'_>>,
    ) -> Reading {
        let stored = config.map(|config| config.stored);
        let reading = Reading::of(&self.marks.claims).with_config_map(stored);
        match container {
            Some(container) => {
                reading.with_environment(&container.environment, &self.marks.keys, config)
            }
            None => reading,
        }
    }

    /// The container whose environment is judged. Its monitor may not be there yet to give the `name`, so without one
    /// it is the first that may have a value there.
    pub(super) fn configured_container(
        &self,
        name: Option<&str>,
        config: Option<NamedConfig<'_>>,
    ) -> Option<&Container> {
        let mut judged = self
            .containers
            .judged(name)
            .iter()
            .filter(|container| !container.is_init);
        let first = judged.clone().next();
        let may_have_a_value = |container: &&Container| {
            container.environment.has_imports()
                || Field::stated().any(|field| self.entry_for(field, container, config).is_some())
        };
        judged.find(may_have_a_value).or(first)
    }

    /// The entry of the container's `env` that gives `field`, with its position.
    pub(super) fn entry_for<'a>(
        &'a self,
        field: Field,
        container: &'a Container,
        config: Option<NamedConfig<'_>>,
    ) -> Option<(usize, &'a Source)> {
        let variable = (container.environment).variable_for(field, &self.marks.keys, config);
        variable?.entry
    }

    /// What is written in the Deployment itself. The ConfigMap only tells which entries of `env` shadow its keys.
    pub(super) fn own_values(&self, name: Option<&str>, config: Option<NamedConfig<'_>>) -> Values {
        let mut values = self.marks.claims.clone();
        if let Some(container) = self.configured_container(name, config) {
            for field in Field::stated() {
                if let Some((_, Source::Literal(value))) = self.entry_for(field, container, config)
                {
                    values.set(field, Some(value.clone()));
                }
            }
        }
        values
    }

    /// `values`, once with the image of each container that may be the runtime's. Never empty.
    pub(super) fn with_each_image(&self, values: Values, name: Option<&str>) -> Vec<Values> {
        match self.containers.judged(name) {
            [] => vec![values],
            judged => judged
                .iter()
                .map(|container| values.clone().with_image(&container.image))
                .collect(),
        }
    }

    /// What it states where no monitor says more of it.
    pub fn statements(&self) -> Vec<Values> {
        self.with_each_image(self.own_values(None, None), None)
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
        !self.marks.is_empty()
    }

    /// The repository of each of its containers' images.
    pub fn repositories(&self) -> impl Iterator<Item = &Arc<str>> {
        self.containers
            .iter()
            .map(|container| container.image.repository())
    }

    /// Whether a `pod` that its selector matches is plainly of another workload, as a chart's database may be.
    pub(super) fn disowns(&self, name: &str, pod: &Pod) -> bool {
        let mut theirs = pod.containers.iter();
        pod.owner.is_some()
            && pod.deployment() != Some(name)
            && !theirs.any(|theirs| self.repositories().any(|ours| ours == theirs.repository()))
    }

    pub fn has_urls(&self) -> bool {
        self.marks.readiness_url.is_some() || self.marks.version_url.is_some()
    }

    /// An unavailable workload is not asked anything.
    pub fn has_urls_to_call(&self) -> bool {
        self.available && self.has_urls()
    }

    /// Roughly the bytes that this holds on the heap.
    pub fn weight(&self) -> usize {
        self.marks.weight()
            + self.selector.as_deref().map_or(0, PodSelector::weight)
            + self.containers.weight()
            + self.unknown_annotation.as_deref().map_or(0, str::len)
    }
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
    annotations: Option<Annotations>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct DeploymentSpec {
    replicas: Option<i64>,
    paused: bool,
    selector: Option<PodSelector>,
    template: PodTemplate,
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
