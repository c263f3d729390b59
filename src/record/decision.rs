//! The line for each verdict on a monitor.

use std::fmt;

use jiff::Timestamp;
use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::values::{self, NEW, OLD};
use crate::monitor::{Key, Values};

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
#[derive(Default, Serialize)]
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
    #[serde(flatten, serialize_with = "values::write_old")]
    pub old: Values,
    #[serde(flatten, serialize_with = "values::write_new")]
    pub new: Values,
}

/// A line, read as a decision whatever it is.
///
/// Nearly every line of a log is one. Derived, `flatten` would copy each, and go through it five times.
#[derive(Default)]
pub(super) struct DecisionLine {
    pub decision: Box<Decision>,
    pub timestamp: Option<Timestamp>,
    pub level: String,
    pub message: String,
    /// It has a field that only the record's entries have.
    pub is_linked: bool,
}

impl<'de> Deserialize<'de> for Decision {
    fn deserialize<D: Deserializer<'de>>(line: D) -> Result<Self, D::Error> {
        Ok(*DecisionLine::deserialize(line)?.decision)
    }
}

impl<'de> Deserialize<'de> for DecisionLine {
    fn deserialize<D: Deserializer<'de>>(line: D) -> Result<Self, D::Error> {
        line.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for DecisionLine {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a decision")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut line: A) -> Result<Self, A::Error> {
        let decision = &mut self.decision;
        while let Some(Key(key)) = line.next_key()? {
            match &*key {
                "timestamp" => self.timestamp = line.next_value()?,
                "level" => self.level = line.next_value()?,
                "message" => self.message = line.next_value()?,
                "cluster" | "seq" | "prev" => {
                    self.is_linked |= line.next_value::<Option<IgnoredAny>>()?.is_some()
                }
                "uid" => decision.answer.uid = line.next_value()?,
                "user" => decision.answer.user = line.next_value()?,
                "operation" => decision.answer.operation = line.next_value()?,
                "object" => decision.answer.object = line.next_value()?,
                "dry_run" => decision.answer.dry_run = line.next_value()?,
                "allowed" => decision.answer.allowed = line.next_value()?,
                "policy_name" => decision.policy_name = line.next_value()?,
                "policy_digest" => decision.policy_digest = line.next_value()?,
                "rules" => decision.rules = line.next_value()?,
                "exceptions" => decision.exceptions = line.next_value()?,
                "change_ref" => decision.change_ref = line.next_value()?,
                "predicted_ready" => decision.predicted_ready = line.next_value()?,
                "predicted_action" => decision.predicted_action = line.next_value()?,
                "version" => decision.version = line.next_value()?,
                "site" => decision.site = line.next_value()?,
                key => match (values::field_of(OLD, key), values::field_of(NEW, key)) {
                    (Some(field), _) => decision.old.set_published(field, &line.next_value()?)?,
                    (_, Some(field)) => decision.new.set_published(field, &line.next_value()?)?,
                    (None, None) => {
                        line.next_value::<IgnoredAny>()?;
                    }
                },
            }
        }
        Ok(self)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_field_is_read_back() {
        let line = json!({
            "uid": "u", "user": "a", "operation": "UPDATE", "object": "n/m", "dry_run": true, "allowed": true,
            "policy_name": "p", "policy_digest": "d", "rules": "r", "exceptions": "e", "change_ref": "c",
            "predicted_ready": "False", "predicted_action": "none", "version": 1, "site": "s",
            "old_model_version": "m-1", "old_threshold": 0.8, "new_channel": "prod", "new_replicas": 2,
        });
        assert_eq!(json!(Decision::deserialize(&line).unwrap()), line);
        let error = Decision::deserialize(json!({"new_threshold": "0.8"})).err();
        assert_eq!(
            error.unwrap().to_string(),
            "highRiskThreshold has the wrong type"
        );
    }
}
