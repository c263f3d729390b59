//! A value as a runtime states it.

use std::sync::Arc;

use serde_json::Value;

use crate::text::clip;

/// Longer than any value that a spec can hold, so that a clipped value is still a drift.
const MAX_STATED_CHARS: usize = 512;

/// The trimmed value. A blank one states nothing.
pub(super) fn stated(value: &str) -> Option<Arc<str>> {
    let value = value.trim();
    (!value.is_empty()).then(|| clip(value, MAX_STATED_CHARS).into())
}

/// A version URL may give a number, and so may a manifest that the API server has yet to refuse.
pub(super) fn stated_in_json(value: &Value) -> Option<Arc<str>> {
    match value {
        Value::Null => None,
        Value::String(text) => stated(text),
        other => stated(&other.to_string()),
    }
}
