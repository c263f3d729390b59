//! The limits of a rollout channel.

use schemars::JsonSchema;
use serde::Deserialize;

use super::enforcement::Enforcement;
use super::pattern::ReferencePattern;
use super::range::Range;
use super::shapes::{Rate, Score, Text};

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
#[schemars(deny_unknown_fields)]
pub struct Channel {
    /// How this channel's own limits are enforced.
    pub enforcement: Option<Enforcement>,
    pub threshold: Range,
    pub max_step: MaxStep,
    /// Whether a monitor must match one of the releases.
    pub require_release: bool,
    /// Whether a new threshold must come with a new desiredPolicyVersion.
    pub require_policy_version_change: bool,
    /// Image tags that this channel refuses.
    #[schemars(with = "Vec<Text>")]
    pub forbid_image_tags: Vec<String>,
    /// A regular expression that the whole change-ref annotation must match.
    #[schemars(with = "Option<Text>")]
    pub change_ref_pattern: Option<ReferencePattern>,
    /// The least sensitivity, from 0 to 1, that the release's operating points must show.
    #[schemars(with = "Option<Score>")]
    pub min_sensitivity: Option<f64>,
    /// The most alerts per 100 patient-days that the release's operating points may show.
    #[schemars(with = "Option<Rate>")]
    pub max_alerts_per_100_patient_days: Option<f64>,
    /// Whether deleting a monitor, stopping it or taking it off this channel needs the retire annotation.
    pub protect: bool,
}

impl Channel {
    pub fn enforcement(&self) -> Enforcement {
        self.enforcement.unwrap_or(Enforcement::Deny)
    }
}

/// How far one update may move the threshold.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct MaxStep {
    /// Raising the threshold flags fewer patients.
    #[schemars(with = "Option<Score>")]
    pub up: Option<f64>,
    /// Lowering the threshold flags more patients.
    #[schemars(with = "Option<Score>")]
    pub down: Option<f64>,
}
