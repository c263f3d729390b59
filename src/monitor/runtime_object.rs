//! A Deployment or a ConfigMap, as one half of a runtime.

use serde::Deserialize;
use serde_json::Value;

use super::field::Field;
use super::marks::{Annotations, Marks, is_a_reason};
use super::names::{ANNOTATION_PREFIX, CONFIG_MAP, DEPLOYMENT, RETIRE};
use super::observed::Target;
use super::stored_config::StoredConfig;
use super::unavailable::Problem;
use super::values::Values;
use super::workload::Workload;
use crate::manifest::FieldPath;
use crate::schema::Violation;

/// Only the fields that are compared. A ConfigMap's other keys are never kept.
#[derive(Clone, Debug, PartialEq)]
pub enum RuntimeObject {
    Deployment(Workload),
    ConfigMap(ConfigMap),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ConfigMap {
    data: Values,
    marks: Marks,
    is_retired: bool,
}

impl ConfigMap {
    /// One of which only the `data` is known.
    pub fn with_data(data: Values) -> Self {
        Self {
            data,
            ..Self::default()
        }
    }

    fn read(object: &Value) -> serde_json::Result<Self> {
        let annotations = Option::<Annotations>::deserialize(&object["metadata"]["annotations"])?;
        let annotations = annotations.unwrap_or_default();
        Ok(Self {
            data: StoredConfig::read(object)?.values,
            marks: Marks::read(&annotations),
            is_retired: annotations.get(RETIRE).is_some_and(|why| is_a_reason(why)),
        })
    }
}

impl RuntimeObject {
    /// `kind` is Deployment or ConfigMap.
    pub fn read(kind: &str, object: &Value) -> serde_json::Result<Self> {
        if kind == DEPLOYMENT {
            Workload::from_deployment(object).map(Self::Deployment)
        } else {
            ConfigMap::read(object).map(Self::ConfigMap)
        }
    }

    pub fn kind(&self) -> &'static str {
        match self {
            Self::Deployment(_) => DEPLOYMENT,
            Self::ConfigMap(_) => CONFIG_MAP,
        }
    }

    pub fn marks(&self) -> &Marks {
        match self {
            Self::Deployment(workload) => &workload.marks,
            Self::ConfigMap(config_map) => &config_map.marks,
        }
    }

    /// Whether its annotations say that it is part of some site's runtime.
    pub fn is_marked(&self) -> bool {
        !self.marks().is_empty()
    }

    /// The site that it claims to be of.
    pub fn site(&self) -> Option<&str> {
        match self {
            Self::Deployment(workload) => workload.marks.claims.site(),
            Self::ConfigMap(ConfigMap { data, marks, .. }) => data.site().or(marks.claims.site()),
        }
    }

    /// Whether it is a ConfigMap that is not marked and has no key that riskgate reads.
    pub fn states_nothing(&self) -> bool {
        match self {
            Self::Deployment(_) => false,
            Self::ConfigMap(config_map) => config_map.data.is_empty() && !self.is_marked(),
        }
    }

    pub fn is_retired(&self) -> bool {
        match self {
            Self::Deployment(workload) => workload.is_retired,
            Self::ConfigMap(config_map) => config_map.is_retired,
        }
    }

    /// Whether it is a Deployment that asks for no pods.
    pub fn is_stopped(&self) -> bool {
        matches!(self, Self::Deployment(workload) if workload.replicas == Some(0))
    }

    /// Whether Kubernetes' controller is about to replace its pod template with an old one.
    pub fn awaits_rollback(&self) -> bool {
        matches!(self, Self::Deployment(workload) if workload.awaits_rollback)
    }

    /// What the policy is asked about: this object's own values, once for each container that may be the runtime's.
    /// They leave out the replicas, and there is at least one.
    pub fn statements(&self, container: Option<&str>) -> Vec<Values> {
        match self {
            Self::Deployment(workload) => workload.statements(container),
            Self::ConfigMap(ConfigMap { data, marks, .. }) => vec![data.or(&marks.claims)],
        }
    }

    /// The same, for the runtime that is made of this object and the `other` one.
    pub fn statements_with(&self, other: Option<&Self>, container: Option<&str>) -> Vec<Values> {
        match (self, other) {
            (Self::Deployment(workload), Some(Self::ConfigMap(config_map)))
            | (Self::ConfigMap(config_map), Some(Self::Deployment(workload))) => {
                let own = workload.statements(container);
                own.iter().map(|own| config_map.data.or(own)).collect()
            }
            _ => self.statements(container),
        }
    }

    /// What a monitor with this `target` observes, with this object and the `other` one if that is known.
    pub fn observed_with(&self, other: Option<&Self>, target: &Target<'_>) -> Values {
        match (self, other) {
            (Self::Deployment(workload), Some(Self::ConfigMap(config_map)))
            | (Self::ConfigMap(config_map), Some(Self::Deployment(workload))) => {
                workload.states(config_map.data.or(&workload.marks.claims), target)
            }
            // The ConfigMap that is not known may override any annotation.
            (Self::Deployment(workload), _) if target.config_map.is_some() => {
                workload.states(Values::default(), target)
            }
            (Self::Deployment(workload), _) => {
                workload.states(workload.marks.claims.clone(), target)
            }
            (Self::ConfigMap(config_map), _) => config_map.data.clone(),
        }
    }

    /// An annotation that seems meant to state a value, and that no rule reads.
    pub fn misspelling(&self) -> Option<Violation> {
        let Self::Deployment(workload) = self else {
            return None;
        };
        let problem = workload.misspelling()?;
        let Problem::UnknownAnnotation { key, .. } = &problem else {
            return None;
        };
        let field = FieldPath::of(["metadata", "annotations", key]).name_itself();
        Some(Violation::new(field, format!("the Deployment {problem}")))
    }

    /// Where this object gives `field`, in the one of its [`Self::statements`] that has this `position`.
    pub fn path_of(&self, field: Field, container: Option<&str>, position: usize) -> FieldPath {
        let names = field.names();
        if let Self::Deployment(workload) = self
            && field == Field::DesiredImageTag
            && let Some(container) = workload.containers.judged(container).get(position)
        {
            return container.image_path();
        }
        match (self, names.annotation) {
            (Self::ConfigMap(config_map), _) if config_map.data.get(field).is_some() => {
                FieldPath::of(["data", names.key])
            }
            (_, Some(annotation)) => FieldPath::of(["metadata", "annotations"])
                .key([ANNOTATION_PREFIX, annotation].concat()),
            (_, None) => FieldPath::of(["spec", names.key]),
        }
    }
}
