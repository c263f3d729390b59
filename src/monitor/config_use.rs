//! Which of a ConfigMap's keys the container that scores reads.
//!
//! A ConfigMap that it never read may be one that it writes. One that it has stopped reading says nothing of it.

use super::environment::Environment;
use super::field::Field;
use super::keys::Keys;
use super::names::KEYS;
use super::reading::{Reading, Unknown};
use super::stored_config::NamedConfig;
use super::unavailable::Problem;
use crate::text::{listed, shown};

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct ConfigUse {
    /// The fields that the ConfigMap states, and whose keys the container gets.
    pub read: Vec<Field>,
    /// Those for which the ConfigMap is believed all the same, as the Deployment names no variable for them.
    unread: Vec<Field>,
    /// Why the container's variables may not hold what the ConfigMap states.
    pub doubt: Option<Problem>,
}

impl ConfigUse {
    /// `own` are the keys that the Deployment names.
    pub fn new(environment: &Environment, own: &Keys, config: NamedConfig<'_>) -> Self {
        let mut found = Self::default();
        for field in Field::stated().filter(|&field| config.stored.values.get(field).is_some()) {
            if environment.reads(config, field) {
                found.read.push(field);
            } else if own.name_of(field).is_none() {
                found.unread.push(field);
            }
            if found.doubt.is_none() && environment.contradicts(config, field, own) {
                found.doubt = Some(contradiction(config, field));
            }
        }
        found
    }

    /// Adds any doubt in the `reading` of the same container.
    pub fn with_doubt_of(mut self, reading: &Reading) -> Self {
        self.doubt = (reading.unknown.first().map(Unknown::problem)).or(self.doubt);
        self
    }

    /// Says which keys it does not read, of the fields for which `was_read` holds.
    pub fn dropped(
        &self,
        config: NamedConfig<'_>,
        was_read: impl Fn(Field) -> bool,
    ) -> Option<String> {
        let dropped = self.unread.iter().filter(|&&field| was_read(field));
        let keys = Vec::from_iter(dropped.map(|&field| config.stored.keys.key_of(field)));
        (!keys.is_empty()).then(|| {
            format!(
                "no longer reads {} from the ConfigMap {}; restore that, or name its variables in {KEYS}",
                listed(keys),
                shown(config.name)
            )
        })
    }
}

fn contradiction(config: NamedConfig<'_>, field: Field) -> Problem {
    let why = format!(
        "the variable {} does not come from the ConfigMap {}; if that variable counts, name it in {KEYS}",
        shown(config.stored.keys.key_of(field)),
        shown(config.name)
    );
    Problem::UnknownValue { field, why }
}
