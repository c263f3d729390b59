//! Where a Deployment that riskgate has never seen keeps each of its values.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::objects::Objects;
use crate::monitor::{Consumer, Field, Keys, ObjectKey, Source, Workload};
use crate::text::{listed, quoted, shown};

/// What the user says of all runtimes.
pub struct Hints<'a> {
    pub keys: &'a Keys,
    pub container: Option<&'a str>,
}

pub(super) struct Placement {
    /// The container that scores patients, if the monitor is to name it.
    pub container: Option<String>,
    /// Its name, if it is one of several and nothing shows that it is the right one.
    pub guessed_container: Option<String>,
    /// The entries of its `env`.
    pub variables: BTreeMap<Field, String>,
    /// The ConfigMap's name, and its keys.
    pub config_map: Option<(String, BTreeMap<Field, String>)>,
}

impl Placement {
    pub fn has(&self, field: Field) -> bool {
        self.variables.contains_key(&field)
            || (self.config_map.iter()).any(|(_, keys)| keys.contains_key(&field))
    }
}

/// Where one container has one value.
struct Place {
    variable: Option<String>,
    /// A ConfigMap's name, and its key.
    stored: Option<(String, String)>,
}

impl Place {
    fn is_found(&self) -> bool {
        self.variable.is_some() || self.stored.is_some()
    }
}

pub(super) struct Finder<'a> {
    pub key: &'a ObjectKey,
    pub workload: &'a Workload,
    pub objects: &'a Objects,
    pub hints: &'a Hints<'a>,
}

impl Finder<'_> {
    /// An error says why this cannot be told.
    pub fn place(&self, containers: &[Consumer]) -> Result<Placement, String> {
        let (container, is_certain) = self.choose(containers)?;
        let is_default = container.name == containers[0].name;
        let mut placement = Placement {
            container: (containers.len() > 1 && (is_certain || !is_default))
                .then(|| container.name.clone()),
            guessed_container: (!is_certain).then(|| container.name.clone()),
            variables: BTreeMap::new(),
            config_map: None,
        };
        for field in Field::stated() {
            let Place { variable, stored } = self.find(field, container)?;
            placement
                .variables
                .extend(variable.map(|name| (field, name)));
            let Some((name, key)) = stored else { continue };
            let (first, keys) =
                (placement.config_map).get_or_insert_with(|| (name.clone(), BTreeMap::new()));
            if *first != name {
                return Err(format!(
                    "its values are in the ConfigMaps {} and {}, and a monitor can name only one",
                    shown(first),
                    shown(&name)
                ));
            }
            keys.insert(field, key);
        }
        Ok(placement)
    }

    /// The container that scores patients, and whether that is certain. The default one is first.
    fn choose<'c>(&self, containers: &'c [Consumer]) -> Result<(&'c Consumer, bool), String> {
        if let Some(wanted) = self.hints.container {
            let found = containers.iter().find(|container| container.name == wanted);
            return found.map(|container| (container, true)).ok_or_else(|| {
                let names = listed(containers.iter().map(|container| &container.name));
                format!("it has no container {}; it has {names}", quoted(wanted))
            });
        }
        let has_a_value = |container: &&Consumer| {
            Field::stated().any(|field| match self.find(field, container) {
                Ok(place) => place.is_found(),
                Err(_) => true,
            })
        };
        let with_values = Vec::from_iter(containers.iter().filter(has_a_value));
        let first = with_values.first().copied().or(containers.first());
        let first = first.ok_or("it has no containers")?;
        Ok((first, containers.len() == 1 || with_values.len() == 1))
    }

    /// A fleet may have sites that use riskgate's own key, beside those that `--key` is for.
    fn find(&self, field: Field, container: &Consumer) -> Result<Place, String> {
        let named = (self.workload.marks.keys.name_of(field)).or(self.hints.keys.name_of(field));
        match named
            .map(|name| self.find_as(name, field, container))
            .transpose()?
        {
            Some(place) if place.is_found() => Ok(place),
            _ => self.find_as(field.names().key, field, container),
        }
    }

    /// As the kubelet would: `env` counts over `envFrom`, and there a later source over an earlier one.
    fn find_as(&self, name: &str, field: Field, container: &Consumer) -> Result<Place, String> {
        match container.environment.entry(name) {
            Some((_, Source::Unreadable(how))) => {
                return Err(format!("its variable {} {how}", shown(name)));
            }
            Some((_, source)) => {
                return Ok(Place {
                    variable: Some(name.to_owned()),
                    stored: match source {
                        Source::ConfigMapKey(from) => {
                            Some((from.name.to_string(), from.key.to_string()))
                        }
                        _ => None,
                    },
                });
            }
            None => {}
        }
        let mut unread = None;
        for import in container.environment.imports().rev() {
            let key = name.strip_prefix(&*import.prefix);
            match self.key_in(&import.name, field, key)? {
                Lookup::Has(key) => {
                    return match unread {
                        // With the variable named too, no later edit can take it from elsewhere unnoticed.
                        None => Ok(Place {
                            variable: Some(format!("{}{key}", import.prefix)),
                            stored: Some((import.name.to_string(), key)),
                        }),
                        Some(later) => Err(format!(
                            "the ConfigMap {} may override its {}, and was not among the objects",
                            shown(later),
                            shown(name)
                        )),
                    };
                }
                Lookup::NotGiven if key.is_some() => unread = Some(&*import.name),
                Lookup::NotGiven | Lookup::Lacks => {}
            }
        }
        let mut mounted = BTreeSet::new();
        for config_map in container.environment.mounted() {
            if let Lookup::Has(key) = self.key_in(config_map, field, Some(name))? {
                mounted.insert((config_map, key));
            }
        }
        if mounted.len() > 1 {
            let names = listed(mounted.iter().map(|(config_map, _)| config_map));
            return Err(format!("the ConfigMaps {names} each have {}", shown(name)));
        }
        Ok(Place {
            variable: None,
            stored: (mounted.pop_first()).map(|(config_map, key)| (config_map.to_owned(), key)),
        })
    }

    /// A key that the ConfigMap already names for `field` counts over the `expected` one.
    fn key_in(
        &self,
        config_map: &str,
        field: Field,
        expected: Option<&str>,
    ) -> Result<Lookup, String> {
        let Some(object) = self.objects.config_map(&self.key.namespace, config_map)? else {
            return Ok(match self.objects.has_all_that_exist {
                true => Lookup::Lacks,
                false => Lookup::NotGiven,
            });
        };
        let own = Keys::of(object);
        let has = |key: &&str| !matches!(object["data"][key], Value::Null);
        let key = own.name_of(field).or(expected.filter(has));
        Ok(key.map_or(Lookup::Lacks, |key| Lookup::Has(key.to_owned())))
    }
}

enum Lookup {
    Has(String),
    Lacks,
    /// The ConfigMap may exist, and was not exported.
    NotGiven,
}
