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
                reading.lose(Unknown {
                    field,
                    why: format!("the ConfigMap has no value under {}", shown(key)),
                    awaits_a_config_map: false,
                });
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
        if own.is_empty() && !environment.has_imports() {
            return self;
        }
        for field in Field::stated() {
            let Some(variable) = environment.variable_for(field, own, config) else {
                continue;
            };
            match value_of(field, &variable, environment, config) {
                Ok(value) => {
                    self.unknown.retain(|unknown| unknown.field != field);
                    self.values.set(field, Some(value));
                }
                Err(unknown) => self.lose(unknown),
            }
        }
        if let Some(config) = config {
            for field in Field::stated() {
                if let Some(unknown) = overridable(field, environment, own, config) {
                    self.doubt(unknown);
                }
            }
        }
        self
    }

    fn lose(&mut self, unknown: Unknown) {
        self.values.set(unknown.field, None);
        self.doubt(unknown);
    }

    /// The value stays, as it may well run: it can still be refused, but not cleared.
    /// The first reason that is found stands, as the later ones follow from it.
    fn doubt(&mut self, unknown: Unknown) {
        if self
            .unknown
            .iter()
            .all(|earlier| earlier.field != unknown.field)
        {
            self.unknown.push(unknown);
        }
    }
}

/// A later source in `envFrom` may have the same key as the ConfigMap.
fn overridable(
    field: Field,
    environment: &Environment,
    own: &Keys,
    config: NamedConfig<'_>,
) -> Option<Unknown> {
    config.stored.values.get(field)?;
    let (variable, later) = environment.contested(field, own, config)?;
    let kind = if later.is_a_secret {
        "Secret"
    } else {
        "ConfigMap"
    };
    Some(Unknown {
        field,
        why: format!(
            "the {kind} {} may override the variable {}; put the monitor's ConfigMap last in envFrom",
            shown(&later.name),
            shown(&variable)
        ),
        awaits_a_config_map: false,
    })
}

/// What the `variable` of `environment` that gives `field` holds.
fn value_of(
    field: Field,
    variable: &Variable<'_>,
    environment: &Environment,
    config: Option<NamedConfig<'_>>,
) -> Result<Arc<str>, Unknown> {
    let Variable { name, entry } = variable;
    let unknown = |how: &str, awaits_a_config_map| Unknown {
        field,
        why: format!("the variable {} {how}", shown(name)),
        awaits_a_config_map,
    };
    // Only this key of only this ConfigMap is kept, and judged when it is edited.
    let follow = |config_map: &str, key: &str| {
        let config = config
            .filter(|config| config.name == config_map && config.stored.keys.key_of(field) == key);
        config?.stored.values.get(field).map(Arc::from)
    };
    match entry {
        Some((_, Source::Literal(value))) => Ok(value.clone()),
        Some((_, Source::Unreadable(how))) => Err(unknown(how, false)),
        Some((_, Source::ConfigMapKey(from))) => follow(&from.name, &from.key).ok_or_else(|| {
            let how = format!(
                "is the key {} of the ConfigMap {}, which the monitor does not read for that",
                shown(&from.key),
                shown(&from.name)
            );
            unknown(&how, true)
        }),
        None if !environment.has_imports() => Err(unknown("is not in the container's env", false)),
        None => {
            let how = "is not in the container's env, nor the monitor's ConfigMap's key for that";
            environment
                .imports()
                .find_map(|import| follow(&import.name, name.strip_prefix(&*import.prefix)?))
                .ok_or_else(|| unknown(how, true))
        }
    }
}
