//! A container's `env`, `envFrom` and mounts, as far as they tell where a value comes from.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use super::field::Field;
use super::generated_name::have_one_stem;
use super::keys::Keys;
use super::mounts::{Consumed, Mounts};
use super::stated::stated_in_json;
use super::stored_config::NamedConfig;
use super::weight;

/// Any entry may turn out to be named by a ConfigMap's `keys`, so all are kept. Only those that are named are ever shown.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Environment {
    entries: Box<[(Box<str>, Source)]>,
    env_from: Box<[Import]>,
    mounts: Mounts,
}

/// Where a variable gets its value.
#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    Literal(Arc<str>),
    ConfigMapKey(Box<KeyReference>),
    /// The text completes "the variable NAME".
    Unreadable(&'static str),
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct KeyReference {
    pub name: Box<str>,
    pub key: Box<str>,
}

/// A ConfigMap or a Secret in `envFrom`.
#[derive(Clone, Debug, PartialEq)]
pub struct Import {
    pub name: Box<str>,
    pub prefix: Box<str>,
    pub is_a_secret: bool,
}

/// The variable that gives a container one field.
pub(super) struct Variable<'a> {
    pub name: &'a str,
    /// Its position in `env`, and its source. `None` if `env` has no such entry.
    pub entry: Option<(usize, &'a Source)>,
}

impl Environment {
    pub(super) fn new(env: &[EnvJson], env_from: &[EnvFromJson], mounts: Mounts) -> Self {
        let import = |source: &EnvFromJson| {
            let reference = source
                .config_map_ref
                .as_ref()
                .or(source.secret_ref.as_ref())?;
            Some(Import {
                name: reference.name.clone(),
                is_a_secret: source.config_map_ref.is_none(),
                prefix: source.prefix.as_deref().unwrap_or_default().into(),
            })
        };
        Self {
            entries: (env.iter())
                .map(|entry| (entry.name.clone(), entry.source()))
                .collect(),
            env_from: env_from.iter().filter_map(import).collect(),
            mounts,
        }
    }

    /// For a Deployment that names no variable. Unless some come from a ConfigMap, none can give a value then.
    pub(super) fn forget_what_states_nothing(&mut self) {
        if !self.has_imports() && self.key_references().next().is_none() {
            (self.entries, self.env_from) = Default::default();
        }
    }

    /// The ConfigMaps in `envFrom`.
    pub fn imports(&self) -> impl DoubleEndedIterator<Item = &Import> {
        self.env_from.iter().filter(|import| !import.is_a_secret)
    }

    pub fn has_imports(&self) -> bool {
        self.imports().next().is_some()
    }

    /// Of several entries with one name, the kubelet takes the last.
    pub fn entry(&self, name: &str) -> Option<(usize, &Source)> {
        let position = (self.entries.iter()).rposition(|(its_name, _)| **its_name == *name)?;
        Some((position, &self.entries[position].1))
    }

    fn key_references(&self) -> impl Iterator<Item = &KeyReference> {
        self.entries.iter().filter_map(|(_, source)| match source {
            Source::ConfigMapKey(reference) => Some(&**reference),
            Source::Literal(_) | Source::Unreadable(_) => None,
        })
    }

    /// The ConfigMaps in its volumes.
    pub fn mounted(&self) -> impl Iterator<Item = &str> {
        self.mounts.config_maps().map(|(name, _)| name)
    }

    /// Each use that it makes of a ConfigMap, in whole or in part.
    pub(super) fn uses(&self) -> impl Iterator<Item = (&str, Consumed)> {
        let in_part = self.key_references().map(|reference| &*reference.name);
        let in_whole = self.imports().map(|import| &*import.name);
        let as_variables = (in_part.chain(in_whole)).map(|name| (name, Consumed::AtStart));
        as_variables.chain(self.mounts.config_maps())
    }

    /// The ConfigMaps whose `key`, if they have one, it gets as a variable or as a file.
    pub(super) fn giving(&self, key: &str) -> impl Iterator<Item = &str> {
        let references = self.key_references().filter(move |to| *to.key == *key);
        let in_part = references.map(|reference| &*reference.name);
        let in_whole = self.imports().map(|import| &*import.name);
        in_part.chain(in_whole).chain(self.mounts.giving(key))
    }

    /// Whether it gets the key that `config` has for `field`.
    pub(super) fn reads(&self, config: NamedConfig<'_>, field: Field) -> bool {
        let key = config.stored.keys.key_of(field);
        self.giving(key).any(|name| name == config.name)
    }

    /// Whether `env` has an entry by the name of the key that `config` has for `field`, which may hold another value, and
    /// which does not count in that key's place.
    pub(super) fn contradicts(&self, config: NamedConfig<'_>, field: Field, own: &Keys) -> bool {
        let (key, stated) = (config.stored.keys.key_of(field), &config.stored.values);
        let may_differ = self.entry(key).is_some_and(|(_, source)| match source {
            Source::Literal(value) => {
                (stated.with(field, Some(value)).differing(field, stated)).is_some()
            }
            Source::ConfigMapKey(from) => (&*from.name, &*from.key) != (config.name, key),
            Source::Unreadable(_) => true,
        });
        may_differ && self.variable_for(field, own, Some(config)).is_none()
    }

    /// The variable that the Deployment's `own` keys name for `field`, or else the entry that shadows the ConfigMap's key.
    pub(super) fn variable_for<'a>(
        &'a self,
        field: Field,
        own: &'a Keys,
        config: Option<NamedConfig<'_>>,
    ) -> Option<Variable<'a>> {
        if let Some(name) = own.name_of(field) {
            return Some(Variable {
                name,
                entry: self.entry(name),
            });
        }
        self.imports_of(config).find_map(|import| {
            let key = NamedConfig::key_of(config, field);
            let is_it = |name: &str| name.strip_suffix(key) == Some(&*import.prefix);
            let position = self.entries.iter().rposition(|(name, _)| is_it(name))?;
            let (name, source) = &self.entries[position];
            Some(Variable {
                name,
                entry: Some((position, source)),
            })
        })
    }

    /// The variable that `config` gives for `field` through `envFrom`, if a later source there could give it too, and that source.
    pub(super) fn contested(
        &self,
        field: Field,
        own: &Keys,
        config: NamedConfig<'_>,
    ) -> Option<(String, &Import)> {
        let variable_of =
            |import: &Import| [&import.prefix, config.stored.keys.key_of(field)].concat();
        let gives_it = |import: &Import| {
            !import.is_a_secret
                && *import.name == *config.name
                && own
                    .name_of(field)
                    .is_none_or(|name| name == variable_of(import))
        };
        let position = self.env_from.iter().rposition(gives_it)?;
        let later = &self.env_from[position + 1..];
        if later.is_empty() {
            return None;
        }
        let variable = variable_of(&self.env_from[position]);
        if self.entry(&variable).is_some() {
            return None;
        }
        let rival = (later.iter()).rfind(|source| variable.starts_with(&*source.prefix))?;
        Some((variable, rival))
    }

    /// Those of `config`. If it has none, any with no prefix may be its successor, which the monitor has yet to name.
    fn imports_of(&self, config: Option<NamedConfig<'_>>) -> impl Iterator<Item = &Import> {
        let is_of_it = move |import: &Import| {
            config.is_some_and(|config| have_one_stem(config.name, &import.name))
        };
        let has_it = self.imports().any(is_of_it);
        self.imports().filter(move |import| match has_it {
            true => is_of_it(import),
            false => import.prefix.is_empty(),
        })
    }

    /// Roughly the bytes that this holds on the heap.
    pub(super) fn weight(&self) -> usize {
        let entries = self.entries.iter().map(|entry| {
            let source = match &entry.1 {
                Source::Literal(value) => value.len(),
                Source::ConfigMapKey(to) => size_of_val(&**to) + to.name.len() + to.key.len(),
                Source::Unreadable(_) => 0,
            };
            size_of_val(entry) + weight::allocation(entry.0.len()) + weight::allocation(source)
        });
        let imports = (self.env_from.iter())
            .map(|import| size_of_val(import) + import.name.len() + import.prefix.len());
        entries.chain(imports).sum::<usize>() + self.mounts.weight()
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct EnvJson {
    name: Box<str>,
    value: Value,
    value_from: Option<ValueFromJson>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ValueFromJson {
    config_map_key_ref: Option<KeyReference>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct EnvFromJson {
    config_map_ref: Option<KeyReference>,
    secret_ref: Option<KeyReference>,
    prefix: Option<String>,
}

impl EnvJson {
    fn source(&self) -> Source {
        match (stated_in_json(&self.value), &self.value_from) {
            (Some(text), _) if text.contains("$(") => {
                Source::Unreadable("is made of other variables")
            }
            (Some(text), _) => Source::Literal(text),
            (None, None) => Source::Unreadable("is empty"),
            (None, Some(from)) => match &from.config_map_key_ref {
                Some(reference) => Source::ConfigMapKey(Box::new(reference.clone())),
                None => Source::Unreadable("has a valueFrom that is no ConfigMap's key"),
            },
        }
    }
}
