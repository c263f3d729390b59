//! [`Values`] as fields of a line, each under its name in the log after a prefix. A missing one is left out.

use serde::ser::SerializeMap;
use serde::{Deserializer, Serializer};

use crate::monitor::{Field, Values};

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
    for field in fields() {
        if let Some(value) = values.scalar(field) {
            map.serialize_entry(&[prefix, field.names().in_log].concat(), &value)?;
        }
    }
    // A decision's image is a tag or a digest, and never both.
    if let (Some(digest), "") = (values.image_digest(), prefix) {
        map.serialize_entry(DIGEST, digest)?;
    }
    map.end()
}

fn read<'de, D: Deserializer<'de>>(prefix: &str, line: D) -> Result<Values, D::Error> {
    let field_of = |key: &str| {
        let name = key.strip_prefix(prefix)?;
        fields().find(|field| field.names().in_log == name)
    };
    Values::read_published(line, field_of, DIGEST)
}

/// A module for `#[serde(flatten, with = "…")]`.
macro_rules! with_prefix {
    ($module:ident, $prefix:literal) => {
        pub(super) mod $module {
            use super::*;

            pub fn serialize<S: Serializer>(values: &Values, line: S) -> Result<S::Ok, S::Error> {
                write($prefix, values, line)
            }

            pub fn deserialize<'de, D: Deserializer<'de>>(line: D) -> Result<Values, D::Error> {
                read($prefix, line)
            }
        }
    };
}

with_prefix!(plain, "");
with_prefix!(old, "old_");
with_prefix!(new, "new_");
