//! The fields that a monitor desires and a runtime states, and what each is called where.

use crate::manifest::FieldPath;
use crate::schema::vocabulary;

vocabulary! {
    /// A field of the spec that is compared with the runtime.
    Field {
        DesiredModelVersion = "desiredModelVersion",
        DesiredImageTag = "desiredImageTag",
        DesiredPolicyVersion = "desiredPolicyVersion",
        DesiredPreprocessingVersion = "desiredPreprocessingVersion",
        HighRiskThreshold = "highRiskThreshold",
        RolloutChannel = "rolloutChannel",
        SiteId = "siteId",
        DesiredReplicas = "desiredReplicas",
    }
}

/// What a field is called outside a monitor's spec.
pub struct Names {
    /// In a ConfigMap, a version URL's answer, a period and a report's JSON.
    pub key: &'static str,
    /// On a Deployment, after `samd.tirosh.ai/`. With `None`, only the Deployment's spec states the field.
    pub annotation: Option<&'static str>,
    pub in_log: &'static str,
    pub for_people: &'static str,
}

impl Field {
    /// What a release lists. A runtime must state each to be Ready.
    pub const VERSIONS: [Self; 4] = [
        Self::DesiredModelVersion,
        Self::DesiredImageTag,
        Self::DesiredPolicyVersion,
        Self::DesiredPreprocessingVersion,
    ];

    /// What decides which patients are flagged, and so makes a period.
    pub const RECORDED: &[Self] = &[
        Self::DesiredModelVersion,
        Self::DesiredImageTag,
        Self::DesiredPreprocessingVersion,
        Self::DesiredPolicyVersion,
        Self::HighRiskThreshold,
    ];

    /// Those that annotations, a ConfigMap, `env` and a version URL can state.
    pub fn stated() -> impl Iterator<Item = Self> + Clone {
        let all = Self::ALL.iter().copied();
        all.filter(|field| field.names().annotation.is_some())
    }

    pub const fn names(self) -> Names {
        match self {
            Self::DesiredModelVersion => Names {
                key: "modelVersion",
                annotation: Some("model-version"),
                in_log: "model_version",
                for_people: "model",
            },
            Self::DesiredImageTag => Names {
                key: "imageTag",
                annotation: None,
                in_log: "image_tag",
                for_people: "image",
            },
            Self::DesiredPolicyVersion => Names {
                key: "policyVersion",
                annotation: Some("policy-version"),
                in_log: "policy_version",
                for_people: "policy version",
            },
            Self::DesiredPreprocessingVersion => Names {
                key: "preprocessingVersion",
                annotation: Some("preprocessing-version"),
                in_log: "preprocessing_version",
                for_people: "preprocessing",
            },
            Self::HighRiskThreshold => Names {
                key: "highRiskThreshold",
                annotation: Some("high-risk-threshold"),
                in_log: "threshold",
                for_people: "threshold",
            },
            Self::RolloutChannel => Names {
                key: "rolloutChannel",
                annotation: Some("rollout-channel"),
                in_log: "channel",
                for_people: "channel",
            },
            Self::SiteId => Names {
                key: "siteId",
                annotation: Some("site-id"),
                in_log: "site",
                for_people: "site",
            },
            Self::DesiredReplicas => Names {
                key: "replicas",
                annotation: None,
                in_log: "replicas",
                for_people: "replicas",
            },
        }
    }

    pub fn path(self) -> FieldPath {
        FieldPath::of(["spec", self.name()])
    }

    /// The field that has this `path` in a monitor.
    pub fn at(path: &FieldPath) -> Option<Self> {
        Self::ALL
            .iter()
            .copied()
            .find(|field| field.path() == *path)
    }
}
