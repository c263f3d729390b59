//! The API server's checks of `metadata` that a JSON Schema cannot state.

use jiff::Timestamp;
use serde_json::Value;

use crate::manifest::FieldPath;
use crate::schema::Violation;
use crate::text::quoted;

const MAX_ANNOTATION_BYTES: usize = 256 << 10;
const QUALIFIED_NAME: &str =
    "an optional DNS prefix and a slash, then at most 63 letters, digits, and inner hyphens, underscores and dots";

pub(super) fn violations(metadata: &Value) -> Vec<Violation> {
    let field = |name: &str| FieldPath::of(["metadata", name]);
    let entries = |name| metadata[name].as_object().into_iter().flatten();
    let items = |name| metadata[name].as_array().into_iter().flatten();
    let mut found = Vec::new();

    // Only in an annotation's key may the prefix have capitals.
    for (name, capitals) in [("labels", false), ("annotations", true)] {
        for (key, _) in entries(name).filter(|(key, _)| !is_qualified_name(key, capitals)) {
            found.push(Violation::new(
                field(name).key(key).name_itself(),
                format!("is not a valid key; expected {QUALIFIED_NAME}"),
            ));
        }
    }
    let bytes: usize = entries("annotations").map(|(key, value)| key.len() + value.as_str().map_or(0, str::len)).sum();
    if bytes > MAX_ANNOTATION_BYTES {
        found.push(Violation::new(
            field("annotations"),
            format!("hold {bytes} bytes; expected at most {MAX_ANNOTATION_BYTES}"),
        ));
    }
    for (index, finalizer) in items("finalizers").enumerate() {
        if let Some(name) = finalizer.as_str().filter(|name| !is_qualified_name(name, false)) {
            found.push(Violation::new(
                field("finalizers").index(index),
                format!("is {}; expected {QUALIFIED_NAME}", quoted(name)),
            ));
        }
    }
    if ["orphan", "foregroundDeletion"].iter().all(|name| items("finalizers").any(|finalizer| finalizer == name)) {
        found.push(Violation::new(
            field("finalizers"),
            "holds both orphan and foregroundDeletion; expected at most one",
        ));
    }
    if items("ownerReferences").filter(|owner| owner["controller"] == true).count() > 1 {
        found.push(Violation::new(field("ownerReferences"), "has several controllers; expected at most one"));
    }
    for name in ["creationTimestamp", "deletionTimestamp"] {
        if let Some(time) = metadata[name].as_str().filter(|time| time.parse::<Timestamp>().is_err()) {
            found.push(Violation::new(
                field(name),
                format!("is {}; expected a time such as 2026-01-05T10:00:00Z", quoted(time)),
            ));
        }
    }
    found
}

fn is_qualified_name(key: &str, capitals_in_prefix: bool) -> bool {
    let (prefix, name) = key.split_once('/').map_or((None, key), |(prefix, name)| (Some(prefix), name));
    let is_dns = |prefix: &str| {
        prefix.len() <= 253
            && (capitals_in_prefix || !prefix.bytes().any(|byte| byte.is_ascii_uppercase()))
            && prefix.split('.').all(|label| is_word(label, b"-"))
    };
    name.len() <= 63 && is_word(name, b"-_.") && prefix.is_none_or(is_dns)
}

/// Letters and digits, with `inner` allowed anywhere but at the ends.
fn is_word(word: &str, inner: &[u8]) -> bool {
    let bytes = word.as_bytes();
    [bytes.first(), bytes.last()].iter().all(|end| end.is_some_and(u8::is_ascii_alphanumeric))
        && bytes.iter().all(|byte| byte.is_ascii_alphanumeric() || inner.contains(byte))
}
