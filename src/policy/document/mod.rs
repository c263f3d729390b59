//! The policy file. The comments on its types and fields are the descriptions in its JSON Schema.

mod alert_rate;
mod approval;
mod channel;
mod custom_rule;
mod enforcement;
mod exception;
mod key;
mod operating_points;
mod pattern;
mod range;
mod recall;
mod release;
mod shapes;
mod site;
mod sorted_list;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

pub use alert_rate::AlertRate;
pub use approval::{Approval, Approvers, Person};
pub use channel::{Channel, MaxStep};
pub use custom_rule::{CustomRule, RuleOperation};
pub use enforcement::Enforcement;
pub use exception::Exception;
pub use key::ApproverKey;
pub use operating_points::{OperatingPoints, Row};
pub use pattern::{MAX_REFERENCE_BYTES, ReferencePattern};
pub use range::Range;
pub use recall::{ListedVersions, Recall};
pub use release::{Release, Soak};
pub use shapes::MIDNIGHT;
pub use site::Site;

use crate::monitor::ApiVersion;
use crate::schema::shape;
use shapes::Text;

shape!(Kind, { "type": "string", "const": "ThresholdPolicy" });
/// Says which RiskMonitors, and which changes to them, are allowed.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(deny_unknown_fields)]
pub struct ThresholdPolicy {
    #[serde(rename = "apiVersion")]
    #[schemars(with = "Option<ApiVersion>")]
    _api_version: Option<String>,
    #[serde(rename = "kind")]
    #[schemars(with = "Option<Kind>")]
    _kind: Option<String>,
    pub(super) metadata: Option<Metadata>,
    pub(super) spec: PolicySpec,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub(super) struct Metadata {
    /// The name that logs and reports give this policy.
    #[schemars(with = "Option<Text>")]
    pub name: Option<String>,
    #[serde(rename = "labels")]
    _labels: Option<BTreeMap<String, String>>,
    #[serde(rename = "annotations")]
    _annotations: Option<BTreeMap<String, String>>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(deny_unknown_fields)]
pub(super) struct PolicySpec {
    /// The most that any rule but schema may do. Use warn or audit to try a policy out.
    pub enforcement: Option<Enforcement>,
    /// The rollout channels that a monitor may be on, by name.
    #[schemars(extend("minProperties" = 1))]
    pub channels: BTreeMap<String, Channel>,
    /// The sites that a monitor may serve, by siteId. Left out, any site is allowed.
    pub sites: Option<BTreeMap<String, Site>>,
    /// Combinations that were validated together. The first match counts.
    #[serde(default)]
    pub releases: Vec<Release>,
    /// Versions that must no longer be used, on any channel or site.
    #[serde(default)]
    pub recalls: Vec<Recall>,
    /// The hospital's own rules.
    #[serde(default)]
    pub rules: Vec<CustomRule>,
    /// Approved departures from the rules, each for a limited time.
    #[serde(default)]
    pub exceptions: Vec<Exception>,
    /// How `riskgate alerts` compares a site's alerts with its release's validation. It decides no write.
    #[serde(default)]
    pub alert_rate: AlertRate,
    /// Who must sign this policy before it is in force. Left out, nobody.
    pub approvers: Option<Approvers>,
    /// The signatures, which `riskgate policy approve` writes.
    #[serde(default)]
    #[schemars(length(max = 64))]
    pub approvals: Vec<Approval>,
}
