//! What a leader leaves in the Lease at each renewal. From it the next leader, and a command, know until when somebody
//! looked, with no other write while nothing changes.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::record::{Look, Namespaces};
use crate::text::shown;

const TIME: &str = "samd.tirosh.ai/last-look";
const NAMESPACES: &str = "samd.tirosh.ai/last-look-namespaces";
const RECORD: &str = "samd.tirosh.ai/record";

/// Statuses and the record are written apart, so either may be the later.
#[derive(Clone, Debug, Default)]
pub struct Notes {
    pub statuses: Option<LastLook>,
    pub record: Option<RecordLook>,
}

/// When a leader last found every status current, by its own clock.
#[derive(Clone, Debug)]
pub struct LastLook {
    pub time: Timestamp,
    /// Those that the leader watched. Empty means all.
    pub namespaces: Vec<String>,
}

/// The look that the record's leader is at, which no entry has in full yet.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RecordLook {
    /// The record's id.
    pub cluster: String,
    /// How many entries the record had by then.
    pub length: u64,
    pub look: Look,
}

impl Notes {
    pub fn from_annotations(annotations: &BTreeMap<String, String>) -> Self {
        Self {
            statuses: LastLook::from_annotations(annotations),
            record: (annotations.get(RECORD)).and_then(|json| serde_json::from_str(json).ok()),
        }
    }

    pub fn to_annotations(&self) -> BTreeMap<&'static str, String> {
        let mut annotations = BTreeMap::new();
        if let Some(look) = &self.statuses {
            annotations.insert(TIME, format!("{:.3}", look.time));
            annotations.insert(NAMESPACES, look.namespaces.join(","));
        }
        if let Some(look) = &self.record {
            annotations.insert(RECORD, json!(look).to_string());
        }
        annotations
    }
}

impl RecordLook {
    /// No chain shows that its own end was cut off. The error says that a record of this `length` was.
    pub fn check_length(&self, length: u64) -> Result<(), String> {
        if length >= self.length {
            return Ok(());
        }
        Err(format!(
            "the record {} has {length} of the {} entries that the Lease knows of",
            shown(&self.cluster),
            self.length
        ))
    }
}

impl LastLook {
    fn from_annotations(annotations: &BTreeMap<String, String>) -> Option<Self> {
        let namespaces = annotations.get(NAMESPACES)?;
        Some(Self {
            time: annotations.get(TIME)?.parse().ok()?,
            namespaces: namespaces
                .split_terminator(',')
                .map(str::to_owned)
                .collect(),
        })
    }

    pub fn namespaces(&self) -> Namespaces {
        if self.namespaces.is_empty() {
            return Namespaces::of([None]);
        }
        Namespaces::of(self.namespaces.iter().map(|name| Some(name.as_str())))
    }
}
