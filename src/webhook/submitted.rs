//! The object in a request, read in one pass that skips what `Monitor` would drop anyway.

use std::cell::Cell;
use std::fmt;

use serde::de::{
    self, Deserialize, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor,
};
use serde_json::{Map, Value};

use crate::manifest::number;
use crate::monitor::Monitor;

/// A monitor has about thirty. Without a bound, 8 MiB of `[0,0,…]` would take 128 MiB to hold.
const MAX_VALUES: usize = 50_000;
/// The only part of a status that changes a prediction.
const LOADED: &str = "loaded";

#[derive(Default)]
pub(super) struct Submitted(pub Value);

impl<'de> Deserialize<'de> for Submitted {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Reader {
            level: Level::Top,
            values_left: &Cell::new(MAX_VALUES),
        }
        .deserialize(deserializer)
        .map(Self)
    }
}

/// Which mapping of the object is being read.
#[derive(Clone, Copy, PartialEq)]
enum Level {
    Top,
    Metadata,
    Status,
    Elsewhere,
}

impl Level {
    /// Where `key` leads, unless it is skipped.
    fn enter(self, key: &str) -> Option<Self> {
        match (self, key) {
            // A writer cannot vouch for its own runtime.
            (Self::Top, "runtimeState") => None,
            (Self::Top, "status") => Some(Self::Status),
            (Self::Status, _) if key != LOADED => None,
            (Self::Top, "metadata") => Some(Self::Metadata),
            (Self::Metadata, _) if !Monitor::reads_metadata(key) => None,
            _ => Some(Self::Elsewhere),
        }
    }
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    level: Level,
    values_left: &'a Cell<usize>,
}

impl<'de> DeserializeSeed<'de> for Reader<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        let Some(values_left) = self.values_left.get().checked_sub(1) else {
            return Err(de::Error::custom(format_args!(
                "more than the limit of {MAX_VALUES} values"
            )));
        };
        self.values_left.set(values_left);
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Reader<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(number(value).into())
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        let item_reader = Self {
            level: Level::Elsewhere,
            ..self
        };
        let mut list = Vec::new();
        while let Some(item) = items.next_element_seed(item_reader)? {
            list.push(item);
        }
        Ok(list.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let mut map = Map::new();
        while let Some(key) = entries.next_key::<String>()? {
            let Some(level) = self.level.enter(&key) else {
                entries.next_value::<IgnoredAny>()?;
                continue;
            };
            let value = entries.next_value_seed(Self { level, ..self })?;
            if level != Level::Status || value.get(LOADED).is_some() {
                map.insert(key, value);
            }
        }
        Ok(map.into())
    }
}
