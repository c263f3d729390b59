//! What a ConfigMap states, and when that was last written.

use std::collections::HashMap;

use jiff::Timestamp;
use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::field::Field;
use super::keys::Keys;
use super::stated::stated_in_json;
use super::values::Values;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct StoredConfig {
    pub values: Values,
    pub keys: Keys,
    /// None of its values has changed since. Kubernetes keeps one time for all that a manager has set, so a write to
    /// any other key of that manager moves it too. kubectl leaves these times out unless it is asked for them.
    pub(super) written: Option<Timestamp>,
}

impl StoredConfig {
    pub fn read<'de, D: Deserializer<'de> + Copy>(config_map: D) -> Result<Self, D::Error> {
        let ConfigMap { metadata, data } = ConfigMap::deserialize(config_map)?;
        let metadata = metadata.unwrap_or_default();
        let keys = metadata.annotations.and_then(|all| all.keys);
        let keys = keys.map_or_else(Keys::default, |text| Keys::parse(&text));
        let mut values = data.map(|data| data.0).unwrap_or_default();
        if !keys.is_empty() {
            // Its data may come before the annotation that says which of it to keep.
            let data = WholeData::deserialize(config_map)?.data.unwrap_or_default();
            for (field, key) in keys.iter() {
                values.set(field, data.get(key).and_then(stated_in_json));
            }
        }
        let managers = metadata.managed_fields.iter().flatten();
        let of_values = managers.filter(|manager| manager.has_set_a_value(&keys));
        Ok(Self {
            written: of_values.filter_map(|manager| manager.time).max(),
            values,
            keys,
        })
    }

    /// Roughly the bytes that this holds on the heap.
    pub fn weight(&self) -> usize {
        self.values.weight() + self.keys.weight()
    }

    /// Tells its values from any others.
    pub(super) fn digest(&self) -> String {
        let mut hasher = Sha256::new();
        for &field in Field::ALL {
            if let Some(value) = self.values.get(field) {
                hasher.update(format!("{}:{}:{value}", field.names().key, value.len()));
            }
        }
        format!("{:.16x}", hasher.finalize())
    }
}

/// The ConfigMap that a monitor names.
#[derive(Clone, Copy)]
pub(super) struct NamedConfig<'a> {
    pub name: &'a str,
    pub stored: &'a StoredConfig,
}

impl<'a> NamedConfig<'a> {
    /// The key under which `config` states `field`. One that is not known is taken to use riskgate's own.
    pub fn key_of(config: Option<Self>, field: Field) -> &'a str {
        config.map_or(field.names().key, |config| config.stored.keys.key_of(field))
    }
}

#[derive(Deserialize)]
struct ConfigMap {
    metadata: Option<Metadata>,
    data: Option<Data>,
}

#[derive(Deserialize)]
struct Data(#[serde(deserialize_with = "Values::read_stated")] Values);

#[derive(Deserialize)]
struct WholeData {
    data: Option<HashMap<String, Value>>,
}

#[derive(Deserialize)]
struct Annotations {
    #[serde(rename = "samd.tirosh.ai/keys")]
    keys: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metadata {
    annotations: Option<Annotations>,
    managed_fields: Option<Vec<Manager>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Manager {
    time: Option<Timestamp>,
    fields_v1: Option<ManagedFields>,
}

#[derive(Deserialize)]
struct ManagedFields {
    #[serde(default, rename = "f:data")]
    data: HashMap<String, IgnoredAny>,
}

impl Manager {
    fn has_set_a_value(&self, keys: &Keys) -> bool {
        let managed = self.fields_v1.iter().flat_map(|fields| fields.data.keys());
        managed
            .filter_map(|key| key.strip_prefix("f:"))
            .any(|key| Field::stated().any(|field| keys.key_of(field) == key))
    }
}
