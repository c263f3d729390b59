//! The name by which findings, exceptions and statuses refer to a rule.

use std::borrow::Cow;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The id of a rule, such as threshold-range.
// Any text is an id, so that a status that names a later version's rule still reads.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
pub struct RuleId(Cow<'static, str>);

impl RuleId {
    /// No policy can switch it off.
    pub const SCHEMA: Self = Self::built_in("schema");

    pub const RUNTIME_RECALLED: Self = Self::built_in("runtime-recalled");

    // These two judge a change to the policy, and not a monitor, so they take no exception either.
    pub const RECALL_DROPPED: Self = Self::built_in("recall-dropped");
    pub const POLICY_UNAPPROVED: Self = Self::built_in("policy-unapproved");

    pub const fn built_in(id: &'static str) -> Self {
        Self(Cow::Borrowed(id))
    }

    /// The prefix keeps a hospital's ids apart from any that a later version may build in.
    pub fn custom(id: &str) -> Self {
        Self(format!("custom/{id}").into())
    }

    pub fn is_custom(&self) -> bool {
        self.0.starts_with("custom/")
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for RuleId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
