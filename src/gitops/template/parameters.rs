//! What a generator yields for one application.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::go;
use crate::gitops::stop::{Result, not_rendered};

#[derive(Clone, Default)]
pub struct Parameters {
    pub values: Map<String, Value>,
    /// The paths of those that Argo CD holds as a `map[string]string`, which templates treat differently.
    pub string_maps: Vec<&'static [&'static str]>,
}

impl From<Map<String, Value>> for Parameters {
    fn from(values: Map<String, Value>) -> Self {
        Self {
            values,
            string_maps: Vec::new(),
        }
    }
}

impl Parameters {
    pub fn set(&mut self, key: impl Into<String>, value: impl Into<Value>) {
        self.values.insert(key.into(), value.into());
    }

    /// Whether a placeholder in `template` has the name of one of these.
    pub fn are_read_by(&self, template: &str) -> bool {
        let placeholders = template
            .split("{{")
            .skip(1)
            .filter_map(|rest| rest.split("}}").next());
        let ends_a_name = |c: char| !c.is_alphanumeric() && !"_-.[]".contains(c);
        let mut words = placeholders.flat_map(|inside| inside.split(ends_a_name));
        words.any(|word| {
            // `.site.name` in a Go template, or `site.name` in a flat one.
            let first_field = word
                .strip_prefix('.')
                .and_then(|path| path.split('.').next());
            self.values.contains_key(first_field.unwrap_or(word))
        })
    }

    /// Nested values as text under dotted keys.
    pub fn flattened(&self) -> BTreeMap<String, String> {
        fn add(key: String, value: &Value, flat: &mut BTreeMap<String, String>) {
            match value {
                Value::Object(fields) => {
                    for (name, field) in fields {
                        add(format!("{key}.{name}"), field, flat);
                    }
                }
                Value::Array(items) => {
                    for (index, item) in items.iter().enumerate() {
                        add(format!("{key}.{index}"), item, flat);
                    }
                }
                scalar => {
                    flat.insert(key, go::print(&go::from_json(scalar)));
                }
            }
        }
        let mut flat = BTreeMap::new();
        for (key, value) in &self.values {
            add(key.clone(), value, &mut flat);
        }
        flat
    }

    /// Lays `stronger` over these, as mergo does: mappings merge, and anything else replaces, even a null.
    pub fn merge(&mut self, stronger: &Self) -> Result<()> {
        for path in self.string_maps.iter().chain(&stronger.string_maps) {
            let key = path[0];
            let is_in_both = self.values.contains_key(key) && stronger.values.contains_key(key);
            if is_in_both && self.string_maps.contains(path) != stronger.string_maps.contains(path)
            {
                not_rendered!(
                    "two of its generators give {key} in different Go types, which riskgate cannot merge"
                );
            }
        }
        self.string_maps.extend(&stronger.string_maps);
        merge_fields(&mut self.values, &stronger.values)
    }
}

fn merge_fields(fields: &mut Map<String, Value>, stronger: &Map<String, Value>) -> Result<()> {
    for (key, new) in stronger {
        let old = fields.entry(key).or_insert(Value::Null);
        match (&mut *old, new) {
            (Value::Object(old), Value::Object(new)) => merge_fields(old, new)?,
            (Value::Array(_), Value::Array(_)) | (Value::Null, _) | (_, Value::Null) => {
                *old = new.clone()
            }
            (Value::Object(_) | Value::Array(_), _) | (_, Value::Object(_) | Value::Array(_)) => {
                not_rendered!(
                    "two of its generators give {key} different shapes, which riskgate cannot merge"
                )
            }
            _ => *old = new.clone(),
        }
    }
    Ok(())
}
