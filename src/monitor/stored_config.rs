//! What a ConfigMap states, and when that was last written.

use std::collections::HashMap;

use jiff::Timestamp;
use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};
use sha2::{Digest, Sha256};

use super::field::Field;
use super::values::Values;
use super::values_json::stated_by_key;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct StoredConfig {
    pub values: Values,
    /// None of its values has changed since. Kubernetes keeps one time for all that a manager has set, so a write to
    /// any other key of that manager moves it too. kubectl leaves these times out unless it is asked for them.
    pub(super) written: Option<Timestamp>,
}

impl StoredConfig {
    pub fn read<'de, D: Deserializer<'de>>(config_map: D) -> Result<Self, D::Error> {
        let ConfigMap { metadata, data } = ConfigMap::deserialize(config_map)?;
        let managers = metadata.and_then(|metadata| metadata.managed_fields);
        let of_values = managers
            .iter()
            .flatten()
            .filter(|manager| manager.has_set_a_value());
        Ok(Self {
            values: data.map(|data| data.0).unwrap_or_default(),
            written: of_values.filter_map(|manager| manager.time).max(),
        })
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

#[derive(Deserialize)]
struct ConfigMap {
    metadata: Option<Metadata>,
    data: Option<Data>,
}

#[derive(Deserialize)]
struct Data(#[serde(deserialize_with = "Values::read_stated")] Values);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metadata {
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
    fn has_set_a_value(&self) -> bool {
        let mut keys = self.fields_v1.iter().flat_map(|fields| fields.data.keys());
        keys.any(|key| key.strip_prefix("f:").and_then(stated_by_key).is_some())
    }
}
