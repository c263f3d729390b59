//! A Deployment or a ConfigMap, as one half of a runtime.

use serde_json::Value;

use super::field::Field;
use super::names::{ANNOTATION_PREFIX, CONFIG_MAP, DEPLOYMENT};
use super::observed::Target;
use super::values::Values;

use super::unavailable::Problem;
use super::workload::Workload;
use crate::manifest::FieldPath;
use crate::schema::Violation;
use crate::text::quoted;

/// Only the fields that are compared. A ConfigMap's other keys are never kept.
#[derive(Clone, Debug, PartialEq)]
pub enum RuntimeObject {
    Deployment(Workload),
    ConfigMap(Values),
}

impl RuntimeObject {
    /// `kind` is Deployment or ConfigMap.
    pub fn read(kind: &str, object: &Value) -> serde_json::Result<Self> {
        if kind == DEPLOYMENT {
            Workload::from_deployment(object).map(Self::Deployment)
        } else {
            Values::from_config_map(object).map(Self::ConfigMap)
        }
    }

    pub fn kind(&self) -> &'static str {
        match self {
            Self::Deployment(_) => DEPLOYMENT,
            Self::ConfigMap(_) => CONFIG_MAP,
        }
    }

    /// What this object says by itself to the monitor that has this `target`.
    pub fn states(&self, target: &Target<'_>) -> Values {
        match self {
            Self::Deployment(workload) => workload.states(workload.claims.clone(), target),
            Self::ConfigMap(values) => values.clone(),
        }
    }

    /// What the runtime says with this object and the `other` one, if that is known.
    pub fn states_with(&self, other: Option<&Self>, target: &Target<'_>) -> Values {
        match (self, other) {
            (Self::Deployment(_), Some(Self::ConfigMap(values))) => values.or(&self.states(target)),
            (Self::ConfigMap(values), Some(deployment)) => values.or(&deployment.states(target)),
            // The ConfigMap that is not known may override any annotation.
            (Self::Deployment(workload), _) if target.config_map.is_some() => {
                workload.states(Values::default(), target)
            }
            _ => self.states(target),
        }
    }

    /// What it seems meant to state, and no rule can read.
    pub fn not_understood(&self, target: &Target<'_>) -> Vec<Violation> {
        let mut found = Vec::new();
        if let Self::Deployment(workload) = self
            && let Some(problem @ Problem::UnknownAnnotation { key, .. }) = &workload.misspelling()
        {
            let field = FieldPath::of(["metadata", "annotations", key]).name_itself();
            found.push(Violation::new(field, format!("the Deployment {problem}")));
        }
        if let Some(text) = self.states(target).unreadable_threshold() {
            let message = format!(
                "the runtime's threshold {} is no number, so it was held to no range",
                quoted(text)
            );
            found.push(Violation::new(
                self.path_of(Field::HighRiskThreshold, target),
                message,
            ));
        }
        found
    }

    /// Where this object states what a monitor's spec has in `field`.
    pub fn path_of(&self, field: Field, target: &Target<'_>) -> FieldPath {
        let names = field.names();
        match (self, names.annotation) {
            (Self::ConfigMap(_), _) => FieldPath::of(["data", names.key]),
            (Self::Deployment(_), Some(annotation)) => FieldPath::of(["metadata", "annotations"])
                .key([ANNOTATION_PREFIX, annotation].concat()),
            (Self::Deployment(workload), None) if field == Field::DesiredImageTag => {
                FieldPath::of(["spec", "template", "spec", "containers"])
                    .index(workload.position_of(target.container))
                    .key("image")
            }
            (Self::Deployment(_), None) => FieldPath::of(["spec", names.key]),
        }
    }
}
