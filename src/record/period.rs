//! The line for a period, which always holds all of it.

use jiff::Timestamp;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::json;

use crate::monitor::{ObjectKey, Period, Unobserved, Values};

#[derive(Clone, Serialize, Deserialize)]
pub struct LoggedPeriod {
    #[serde(default)]
    pub(super) version: u32,
    namespace: String,
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uid: Option<String>,
    site: String,
    from: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    until: Option<Timestamp>,
    #[serde(flatten, with = "super::values")]
    running: Values,
    #[serde(skip_serializing_if = "Option::is_none")]
    release: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    change_ref: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    source_revision: Option<String>,
    #[serde(default)]
    policy_digest: String,
    #[serde(
        default,
        serialize_with = "to_json_text",
        deserialize_with = "from_json_text"
    )]
    unobserved: Vec<Unobserved>,
    /// Of the monitor's change that asked for these values, if one did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub generation: Option<i64>,
    /// It was copied from a status, so no look of the record saw it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub taken_over: bool,
}

impl LoggedPeriod {
    pub fn new(monitor: ObjectKey, uid: Option<&str>, period: Period) -> Self {
        Self {
            version: super::VERSION,
            namespace: monitor.namespace,
            name: monitor.name,
            uid: uid.map(str::to_owned),
            site: period.site,
            from: period.from,
            until: period.until,
            running: period.running,
            release: period.release,
            change_ref: period.change_ref,
            source_revision: period.source_revision,
            policy_digest: period.policy_digest,
            unobserved: period.unobserved,
            generation: None,
            taken_over: false,
        }
    }

    pub fn monitor(&self) -> ObjectKey {
        ObjectKey::new(&self.namespace, &self.name)
    }

    /// The monitor, and its period.
    pub fn into_parts(self) -> (ObjectKey, Period) {
        let period = Period {
            site: self.site,
            from: self.from,
            until: self.until,
            running: self.running,
            release: self.release,
            change_ref: self.change_ref,
            source_revision: self.source_revision,
            policy_digest: self.policy_digest,
            unobserved: self.unobserved,
        };
        let (namespace, name) = (self.namespace, self.name);
        (ObjectKey { namespace, name }, period)
    }
}

/// A line is flat, so a list is JSON in a string.
fn to_json_text<S: Serializer>(gaps: &[Unobserved], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&json!(gaps))
}

fn from_json_text<'de, D: Deserializer<'de>>(text: D) -> Result<Vec<Unobserved>, D::Error> {
    serde_json::from_str(&String::deserialize(text)?).map_err(D::Error::custom)
}
