//! A runtime's values, as each source in turn overrides the last: annotations, the ConfigMap, `env`, the version URL.

use std::sync::Arc;

use super::environment::{Environment, Source, Variable};
use super::field::Field;
use super::keys::Keys;
use super::stored_config::{NamedConfig, StoredConfig};
use super::unavailable::Problem;
use super::values::Values;
use crate::text::shown;

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Reading {
    pub values: Values,
    /// No lesser source may stand in for these, so `values` lacks them.
    pub unknown: Vec<Unknown>,
}

/// A field whose place is known, and whose value is not.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Unknown {
    pub field: Field,
    why: String,
    /// An edit to the ConfigMap or to the monitor could make it known.
    pub awaits_a_config_map: bool,
}

impl Unknown {
    pub fn problem(&self) -> Problem {
        Problem::UnknownValue {
            field: self.field,
            why: self.why.clone(),
        }
    }
}

impl Reading {
    pub fn of(claims: &Values) -> Self {
        Self {
            values: claims.clone(),
            unknown: Vec::new(),
        }
    }

    /// These values count over all that came before.
    pub fn with(mut self, values: &Values) -> Self {
        self.values.take_from(values);
        self.unknown
            .retain(|unknown| values.get(unknown.field).is_none());
        self
    }

    pub fn with_config_map(self, stored: Option<&StoredConfig>) -> Self {
        let Some(stored) = stored else { return self };
        let mut reading = self.with(&stored.values);
        for (field, key) in stored.keys.iter() {
            if stored.values.get(field).is_none() {
                let why = format!("the ConfigMap has no value under {}", shown(key));
                reading.lose(field, why, false);
            }
        }
        reading
    }

    /// `own` are the keys that the Deployment names.
    pub fn with_environment(
        mut self,
        environment: &Environment,
        own: &Keys,
        config: Option<NamedConfig<'_>>,
    ) -> Self {
        if own.is_empty() && environment.imports().is_empty() {
            return self;
        }
        for field in Field::stated() {
            let key = NamedConfig::key_of(config, field);
            let Some(Variable { name, entry }) = environment.variable_for(field, own, config)
            else {
                continue;
            };
            // Only this key of only this ConfigMap is kept, and judged when it is edited.
            let follow = |config_map: &str, its_key: &str| {
                let config = config.filter(|config| config.name == config_map && key == its_key);
                config?.stored.values.get(field).map(Arc::<str>::from)
            };
            let (value, how, awaits_a_config_map) = match entry {
                Some((_, Source::Literal(value))) => (Some(value.clone()), String::new(), false),
                Some((_, Source::Unreadable(how))) => (None, (*how).to_owned(), false),
                Some((_, Source::ConfigMapKey(from))) => {
                    let how = format!(
                        "is the key {} of the ConfigMap {}, which the monitor does not read for that",
                        shown(&from.key),
                        shown(&from.name)
                    );
                    (follow(&from.name, &from.key), how, true)
                }
                None if environment.imports().is_empty() => {
                    (None, "is not in the container's env".to_owned(), false)
                }
                None => {
                    let imported = environment.imports().iter().find_map(|import| {
                        follow(&import.config_map, name.strip_prefix(&*import.prefix)?)
                    });
                    let how =
                        "is not in the container's env, nor the monitor's ConfigMap's key for that";
                    (imported, how.to_owned(), true)
                }
            };
            match value {
                Some(value) => {
                    self.unknown.retain(|unknown| unknown.field != field);
                    self.values.set(field, Some(value));
                }
                None => {
                    let why = format!("the variable {} {how}", shown(&name));
                    self.lose(field, why, awaits_a_config_map);
                }
            }
        }
        self
    }

    /// The first reason that is found stands, as the later ones follow from it.
    fn lose(&mut self, field: Field, why: String, awaits_a_config_map: bool) {
        self.values.set(field, None);
        if self.unknown.iter().all(|unknown| unknown.field != field) {
            self.unknown.push(Unknown {
                field,
                why,
                awaits_a_config_map,
            });
        }
    }
}
