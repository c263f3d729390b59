//! Estimates of heap use, by which the cache keeps to its limit.

use serde_json::Value;

/// A JSON object is a B-tree. Each of its nodes takes this much, however few entries it has.
const NODE_BYTES: usize = 640;
/// A node that is split keeps about this many entries.
const ENTRIES_PER_NODE: usize = 6;

/// What the allocator hands out when it is asked for `bytes`.
pub(super) fn allocation(bytes: usize) -> usize {
    (bytes + bytes / 8).next_multiple_of(16)
}

pub(super) fn of_json(value: &Value) -> usize {
    match value {
        Value::Null | Value::Bool(_) | Value::Number(_) => 0,
        Value::String(text) => allocation(text.capacity()),
        Value::Array(items) => {
            allocation(items.capacity() * size_of::<Value>())
                + items.iter().map(of_json).sum::<usize>()
        }
        Value::Object(fields) => {
            let content = fields
                .iter()
                .map(|(key, value)| allocation(key.capacity()) + of_json(value));
            fields.len().div_ceil(ENTRIES_PER_NODE) * NODE_BYTES + content.sum::<usize>()
        }
    }
}
