//! Go's values, and how Go prints them.

use std::sync::Arc;

use gotmpl::Value as Go;
use serde_json::{Value, json};

use crate::manifest::number;
use crate::text::go_float;

/// As Go decodes JSON, in which every number is a float.
pub fn from_json(value: &Value) -> Go {
    match value {
        Value::Null => Go::Nil,
        Value::Bool(value) => Go::Bool(*value),
        Value::Number(number) => number.as_f64().map_or(Go::Nil, Go::Float),
        Value::String(text) => Go::String(text.as_str().into()),
        Value::Array(items) => Go::List(items.iter().map(from_json).collect()),
        Value::Object(fields) => map(fields
            .iter()
            .map(|(key, field)| (key.as_str(), from_json(field)))),
    }
}

pub fn to_json(value: &Go) -> Value {
    match value {
        Go::Bool(value) => json!(value),
        Go::Int(value) => json!(value),
        Go::Uint(value) => json!(value),
        Go::Float(value) => number(*value).into(),
        Go::String(text) => json!(**text),
        Go::List(items) => items.iter().map(to_json).collect(),
        Go::Map(fields) => fields
            .iter()
            .map(|(key, field)| (&**key, to_json(field)))
            .collect(),
        Go::Nil | Go::Function(_) => Value::Null,
    }
}

pub fn map<K: Into<Arc<str>>>(entries: impl IntoIterator<Item = (K, Go)>) -> Go {
    Go::Map(Arc::new(
        entries
            .into_iter()
            .map(|(key, value)| (key.into(), value))
            .collect(),
    ))
}

/// `fmt.Sprintf("%v", value)`.
pub fn print(value: &Go) -> String {
    match value {
        Go::Float(number) => go_float(*number),
        Go::List(items) => format!(
            "[{}]",
            items.iter().map(print).collect::<Vec<_>>().join(" ")
        ),
        Go::Map(fields) => {
            let entries: Vec<_> = fields
                .iter()
                .map(|(key, field)| format!("{key}:{}", print(field)))
                .collect();
            format!("map[{}]", entries.join(" "))
        }
        other => other.to_string(),
    }
}
