//! [`Values`] in the JSON that riskgate reads and publishes. Each format is only a choice of fields and keys.

use std::borrow::Cow;
use std::fmt;

use schemars::{Schema, SchemaGenerator, json_schema};
use serde::de::{Error, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Map, Value, json};

use super::field::Field;
use super::stated::stated_in_json;
use super::values::{Values, text_of};

/// The key of the image's digest, which is no field of a monitor.
const DIGEST_KEY: &str = "imageDigest";

/// One value, with the type that JSON gives it.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Scalar<'a> {
    Text(&'a str),
    Number(f64),
    Count(i64),
}

impl Values {
    pub fn scalar(&self, field: Field) -> Option<Scalar<'_>> {
        match field {
            Field::HighRiskThreshold => self.threshold().map(Scalar::Number),
            Field::DesiredReplicas => self.replicas().map(Scalar::Count),
            _ => self.get(field).map(Scalar::Text),
        }
    }

    /// Those that a runtime can state, as a monitor's spec has them. One that lacks its type stays text, for the schema to
    /// refuse. The rest are Kubernetes' own fields.
    pub fn stated_as_a_spec(&self) -> Map<String, Value> {
        let member = |field: Field| {
            let value = self.scalar(field).unwrap_or(Scalar::Text(self.get(field)?));
            Some((field.name().to_owned(), json!(value)))
        };
        Field::stated().filter_map(member).collect()
    }

    /// Reads an object that riskgate wrote. `field_of` gives each key's field, and other keys are passed over.
    pub fn read_published<'de, D: Deserializer<'de>>(
        object: D,
        field_of: impl Fn(&str) -> Option<Field>,
        digest_key: &'static str,
    ) -> Result<Self, D::Error> {
        object.deserialize_map(ValuesVisitor {
            field_of,
            digest_key: Some(digest_key),
            takes_any_type: false,
        })
    }

    /// Sets `field` to a `value` that riskgate wrote.
    pub fn set_published<E: Error>(&mut self, field: Field, value: &Value) -> Result<(), E> {
        let text = text_of(field, value);
        if text.is_none() && !value.is_null() {
            return Err(E::custom(format_args!(
                "{} has the wrong type",
                field.names().key
            )));
        }
        self.set(field, text);
        Ok(())
    }

    /// Reads a ConfigMap's `data`, or a version URL's answer, which may give its threshold as a number.
    pub fn read_stated<'de, D: Deserializer<'de>>(object: D) -> Result<Self, D::Error> {
        object.deserialize_map(ValuesVisitor {
            field_of: stated_by_key,
            digest_key: None,
            takes_any_type: true,
        })
    }

    /// As a status stores them: a value that is missing is left out.
    pub(super) fn serialize_stored<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let entry = |field: &Field| Some((field.names().key, self.scalar(*field)?));
        let entries = Field::RECORDED.iter().filter_map(entry);
        serializer.collect_map(entries.chain(self.digest_entry()))
    }

    fn digest_entry(&self) -> Option<(&'static str, Scalar<'_>)> {
        Some((DIGEST_KEY, Scalar::Text(self.image_digest()?)))
    }

    pub(super) fn stored_schema(_: &mut SchemaGenerator) -> Schema {
        let mut properties = Map::new();
        for &field in Field::RECORDED {
            let schema = match field {
                Field::HighRiskThreshold => json!({"type": "number", "format": "double"}),
                _ => json!({"type": "string"}),
            };
            properties.insert(field.names().key.to_owned(), schema);
        }
        properties.insert(DIGEST_KEY.to_owned(), json!({"type": "string"}));
        json_schema!({"type": "object", "properties": properties, "additionalProperties": false})
    }
}

/// As reports give them: the recorded fields, each null if it is missing, and the image's digest if it is known.
impl Serialize for Values {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let entry = |field: &Field| (field.names().key, self.scalar(*field));
        let digest = self.digest_entry().map(|(key, digest)| (key, Some(digest)));
        serializer.collect_map(Field::RECORDED.iter().map(entry).chain(digest))
    }
}

impl<'de> Deserialize<'de> for Values {
    fn deserialize<D: Deserializer<'de>>(object: D) -> Result<Self, D::Error> {
        Self::read_published(object, |key| with_key(Field::RECORDED, key), DIGEST_KEY)
    }
}

/// The field that a ConfigMap or a version URL states under `key`.
pub(super) fn stated_by_key(key: &str) -> Option<Field> {
    Field::stated().find(|field| field.names().key == key)
}

fn with_key(fields: &[Field], key: &str) -> Option<Field> {
    fields
        .iter()
        .copied()
        .find(|field| field.names().key == key)
}

/// An object's key, which is copied only if it has an escape.
#[derive(Deserialize)]
#[serde(transparent)]
pub struct Key<'a>(#[serde(borrow)] pub Cow<'a, str>);

/// Copies only the values that it keeps, since a ConfigMap may hold a megabyte of others.
struct ValuesVisitor<F> {
    field_of: F,
    digest_key: Option<&'static str>,
    takes_any_type: bool,
}

impl<'de, F: Fn(&str) -> Option<Field>> Visitor<'de> for ValuesVisitor<F> {
    type Value = Values;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Values, A::Error> {
        let mut values = Values::default();
        let mut digest: Option<String> = None;
        while let Some(Key(key)) = map.next_key()? {
            if self.digest_key == Some(&key) {
                digest = map.next_value()?;
                continue;
            }
            let Some(field) = (self.field_of)(&key) else {
                map.next_value::<IgnoredAny>()?;
                continue;
            };
            if self.takes_any_type {
                values.set(field, stated_in_json(&map.next_value()?));
            } else {
                values.set_published(field, &map.next_value()?)?;
            }
        }
        Ok(match digest {
            Some(digest) => values.with_digest(&digest),
            None => values,
        })
    }
}
