//! A hospital's own rule, as it is written.

use schemars::JsonSchema;
use serde::Deserialize;

use super::enforcement::Enforcement;
use super::shapes::Text;
use crate::monitor::DnsLabel;
use crate::schema::vocabulary;

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(deny_unknown_fields)]
pub struct CustomRule {
    /// Findings, exceptions and test cases call this rule custom/ID.
    #[schemars(with = "DnsLabel")]
    pub id: String,
    /// A CEL expression that must be true.
    #[schemars(with = "Text")]
    pub expression: String,
    /// What to tell whoever breaks the rule.
    #[schemars(with = "Text")]
    pub message: String,
    /// A CEL expression that gives a better message. If it fails, message is used.
    #[schemars(with = "Option<Text>")]
    pub message_expression: Option<String>,
    /// The field that a finding points at, such as spec.desiredReplicas or metadata.labels[owner].
    #[schemars(with = "Option<Text>")]
    pub field: Option<String>,
    /// The rule is for monitors that are on one of these channels, or leave one. Left out, any.
    #[schemars(with = "Option<Vec<DnsLabel>>", length(min = 1))]
    pub channels: Option<Vec<String>>,
    /// The rule is for these sites. Left out, any.
    #[schemars(with = "Option<Vec<DnsLabel>>", length(min = 1))]
    pub sites: Option<Vec<String>>,
    /// How this rule is enforced. A channel's enforcement does not cover it.
    pub enforcement: Option<Enforcement>,
    /// What the rule judges. Left out, create and update.
    #[serde(default = "writes")]
    #[schemars(length(min = 1))]
    pub operations: Vec<RuleOperation>,
}

vocabulary! {
    RuleOperation {
        Create = "create",
        Update = "update",
        Delete = "delete",
    }
}

fn writes() -> Vec<RuleOperation> {
    vec![RuleOperation::Create, RuleOperation::Update]
}
