//! What riskgate's annotations on a Deployment or a ConfigMap say.

use std::collections::HashMap;

use serde_json::Value;

use super::field::Field;
use super::keys::Keys;
use super::names::{ANNOTATION_PREFIX, KEYS, MONITOR_ANNOTATIONS};
use super::stated::stated;
use super::values::Values;
use crate::text::visible;

const READINESS_URL: &str = "readiness-url";
const VERSION_URL: &str = "version-url";

pub(super) type Annotations = HashMap<String, String>;

/// The annotations that make an object some site's runtime. `change-ref` and `retire` are not among them, since
/// `commonAnnotations` puts those on everything. The chart's `matchConditions` list the same ones.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Marks {
    pub(super) claims: Values,
    pub readiness_url: Option<String>,
    pub version_url: Option<String>,
    pub keys: Keys,
}

impl Marks {
    pub(super) fn read(annotations: &Annotations) -> Self {
        let annotation = |name: &str| annotations.get(&[ANNOTATION_PREFIX, name].concat());
        let mut claims = Values::default();
        for &field in Field::ALL {
            let claim = field.names().annotation.and_then(annotation);
            claims.set(field, claim.and_then(|value| stated(value)));
        }
        let text = |name| {
            annotation(name)
                .map(|text| text.trim().to_owned())
                .filter(|text| !text.is_empty())
        };
        Self {
            claims,
            readiness_url: text(READINESS_URL),
            version_url: text(VERSION_URL),
            keys: (annotations.get(KEYS)).map_or_else(Keys::default, |text| Keys::parse(text)),
        }
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Roughly the bytes that this holds on the heap.
    pub(super) fn weight(&self) -> usize {
        let texts = [&self.readiness_url, &self.version_url];
        self.claims.weight()
            + self.keys.weight()
            + texts.into_iter().flatten().map(String::len).sum::<usize>()
    }
}

/// Whether the value of a `retire` annotation gives a reason.
pub(super) fn is_a_reason(text: &str) -> bool {
    !visible(text).trim().is_empty()
}

/// Those that a Deployment may have, without their prefix. A monitor's own are among them, since `commonAnnotations`
/// puts those on every object.
pub(super) fn known_annotations() -> impl Iterator<Item = &'static str> {
    let of_values = Field::ALL
        .iter()
        .filter_map(|field| field.names().annotation);
    let others = MONITOR_ANNOTATIONS.into_iter().chain([KEYS]);
    of_values
        .chain([READINESS_URL, VERSION_URL])
        .chain(others.map(|key| &key[ANNOTATION_PREFIX.len()..]))
}

/// By the names of its annotations alone, for an object that may be unreadable or have one misspelt.
pub fn seems_marked(json: &Value) -> bool {
    let annotations = json["metadata"]["annotations"].as_object();
    annotations.into_iter().flatten().any(|(key, _)| {
        key.starts_with(ANNOTATION_PREFIX) && !MONITOR_ANNOTATIONS.contains(&key.as_str())
    })
}
