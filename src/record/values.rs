//! [`Values`] as fields of a line, each under its name in the log after a prefix. A missing one is left out.

use serde::ser::SerializeMap;
use serde::{Deserializer, Serializer};

use crate::monitor::{Field, Values};

pub(super) const OLD: &str = "old_";
pub(super) const NEW: &str = "new_";
const DIGEST: &str = "image_digest";

/// A line gives the site once, and not with each set of values.
fn fields() -> impl Iterator<Item = Field> {
    Field::ALL
        .iter()
        .copied()
        .filter(|field| *field != Field::SiteId)
}

fn write<S: Serializer>(prefix: &str, values: &Values, serializer: S) -> Result<S::Ok, S::Error> {
    let mut map = serializer.serialize_map(None)?;
    let mut key = String::with_capacity(32);
    for field in fields() {
        if let Some(value) = values.scalar(field) {
            key.clear();
            key.extend([prefix, field.names().in_log]);
            map.serialize_entry(&key, &value)?;
        }
    }
    // A decision's image is a tag or a digest, and never both.
    if let (Some(digest), "") = (values.image_digest(), prefix) {
        map.serialize_entry(DIGEST, digest)?;
    }
    map.end()
}

pub(super) fn field_of(prefix: &str, key: &str) -> Option<Field> {
    let name = key.strip_prefix(prefix)?;
    fields().find(|field| field.names().in_log == name)
}

pub(super) fn write_old<S: Serializer>(values: &Values, line: S) -> Result<S::Ok, S::Error> {
    write(OLD, values, line)
}

pub(super) fn write_new<S: Serializer>(values: &Values, line: S) -> Result<S::Ok, S::Error> {
    write(NEW, values, line)
}

/// With no prefix, for `#[serde(flatten, with = "values")]`.
pub(super) fn serialize<S: Serializer>(values: &Values, line: S) -> Result<S::Ok, S::Error> {
    write("", values, line)
}

pub(super) fn deserialize<'de, D: Deserializer<'de>>(line: D) -> Result<Values, D::Error> {
    Values::read_published(line, |key| field_of("", key), DIGEST)
}
