//! The line for each verdict on a monitor.

use serde::{Deserialize, Serialize};

use crate::monitor::Values;

/// Who asked for what, and whether it was allowed.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Answer {
    pub uid: String,
    pub user: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operation: Option<String>,
    pub object: String,
    pub dry_run: bool,
    pub allowed: bool,
}

/// A line of 0.1.0 has no version, site or values.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Decision {
    #[serde(flatten)]
    pub answer: Answer,
    pub policy_name: String,
    pub policy_digest: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rules: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exceptions: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change_ref: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub predicted_ready: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub predicted_action: Option<String>,
    pub version: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub site: Option<String>,
    #[serde(flatten, with = "super::values::old")]
    pub old: Values,
    #[serde(flatten, with = "super::values::new")]
    pub new: Values,
}
