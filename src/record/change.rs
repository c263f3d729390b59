//! The entries for a monitor that was stored with other clinical fields, and for who stored it.

use serde::{Deserialize, Serialize};

use super::VERSION;
use crate::monitor::{CHANGE_REF, Field, Monitor, ObjectKey, Values};
use crate::text::recorded;

/// One generation of a monitor, or its deletion.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub(super) version: u32,
    #[serde(flatten)]
    pub monitor: ObjectKey,
    pub uid: String,
    pub generation: i64,
    /// The other fields are then those of its last change.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub deleted: bool,
    pub site: String,
    #[serde(flatten, with = "super::values")]
    pub desired: Values,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change_ref: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_revision: Option<String>,
}

/// A replica admitted this user's write, and then saw it stored.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Author {
    pub(super) version: u32,
    #[serde(flatten)]
    pub monitor: ObjectKey,
    pub uid: String,
    pub generation: i64,
    pub user: String,
}

impl Change {
    pub fn to(monitor: &Monitor) -> Self {
        let text = |text: &str| recorded(text).into_owned();
        Self {
            version: VERSION,
            monitor: ObjectKey::new(&recorded(monitor.namespace()), &recorded(monitor.name())),
            uid: text(monitor.uid().unwrap_or_default()),
            generation: monitor.generation().unwrap_or_default(),
            deleted: false,
            site: text(monitor.desired().site().unwrap_or_default()),
            desired: monitor.desired().with(Field::SiteId, None).clipped(),
            change_ref: monitor.annotation(CHANGE_REF).map(text),
            source_revision: monitor.source_revision().map(text),
        }
    }

    pub fn has_the_clinical_fields_of(&self, other: &Self) -> bool {
        self.site == other.site && self.desired == other.desired
    }

    /// Whether both are one write of one monitor. An annotation may have been edited since.
    pub fn is_the_same_write_as(&self, other: &Self) -> bool {
        (&self.uid, self.generation) == (&other.uid, other.generation)
            && self.monitor == other.monitor
            && self.source_revision == other.source_revision
            && self.has_the_clinical_fields_of(other)
    }

    pub fn made_by(&self, user: &str) -> Author {
        Author {
            version: VERSION,
            monitor: self.monitor.clone(),
            uid: self.uid.clone(),
            generation: self.generation,
            user: recorded(user).into_owned(),
        }
    }
}
