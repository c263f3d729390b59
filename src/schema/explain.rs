//! A validator's error as the field, what it holds, and what would be accepted.

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind as Kind;
use serde_json::Value;

use super::Violation;
use crate::manifest::FieldPath;
use crate::text::{listed, nearest, quoted};

/// Unknown fields named for one mapping. More would only bury the other findings.
const MAX_UNKNOWN: usize = 50;

pub(super) fn explain(
    error: &ValidationError<'_>,
    root_schema: &Value,
    root: &Value,
) -> Vec<Violation> {
    let (field, schema, value) = follow(error.instance_path().as_str(), root_schema, root);
    match error.kind() {
        Kind::Required { property } => {
            let name = property.as_str().unwrap_or_default();
            vec![Violation::new(
                field.key(name),
                format!(
                    "is required; expected {}",
                    accepted(&schema["properties"][name])
                ),
            )]
        }
        Kind::AdditionalProperties { unexpected } => unknown_fields(field, schema, unexpected),
        _ => vec![Violation::new(
            field,
            format!(
                "is {}; expected {}{}",
                describe(value),
                accepted(schema),
                hint(value, schema)
            ),
        )],
    }
}

/// A violation for each of the `names` that the mapping at `field` has, and its `schema` lacks.
fn unknown_fields(field: FieldPath, schema: &Value, names: &[String]) -> Vec<Violation> {
    let known = || {
        schema["properties"]
            .as_object()
            .into_iter()
            .flat_map(|fields| fields.keys().map(String::as_str))
    };
    let mut violations = Vec::new();
    for name in names.iter().take(MAX_UNKNOWN) {
        let message = match nearest(name, known()) {
            Some(suggestion) => format!("unknown field; did you mean {suggestion}?"),
            None => format!("unknown field; the known ones are {}", listed(known())),
        };
        violations.push(Violation::new(
            field.clone().key(name).name_itself(),
            message,
        ));
    }
    if names.len() > MAX_UNKNOWN {
        let message = format!("has {} more unknown fields", names.len() - MAX_UNKNOWN);
        violations.push(Violation::new(field, message));
    }
    violations
}

/// Follows a JSON Pointer through a value and its schema at once.
fn follow<'a>(
    pointer: &str,
    mut schema: &'a Value,
    mut value: &'a Value,
) -> (FieldPath, &'a Value, &'a Value) {
    let mut field = FieldPath::default();
    for token in pointer.split('/').skip(1) {
        if value.is_array()
            && let Ok(index) = token.parse::<usize>()
        {
            schema = &schema["items"];
            value = &value[index];
            field = field.index(index);
        } else {
            let key = token.replace("~1", "/").replace("~0", "~");
            schema = schema["properties"]
                .get(&key)
                .unwrap_or(&schema["additionalProperties"]);
            value = &value[&key];
            field = field.key(key);
        }
    }
    (field, schema, value)
}

fn describe(value: &Value) -> String {
    match value {
        Value::Null => "empty".into(),
        Value::Bool(value) => format!("the boolean {value}"),
        Value::Number(value) => format!("the number {value}"),
        Value::String(text) => quoted(text),
        Value::Array(items) if items.is_empty() => "an empty list".into(),
        Value::Array(_) => "a list".into(),
        Value::Object(fields) if fields.is_empty() => "an empty mapping".into(),
        Value::Object(_) => "a mapping".into(),
    }
}

fn accepted(schema: &Value) -> String {
    let options = options(schema);
    if let [only] = options[..] {
        return quoted(only);
    } else if !options.is_empty() {
        return format!("one of {}", options.join(", "));
    }
    let phrase = match (schema["title"].as_str(), schema["type"].as_str()) {
        (Some(title), _) if schema.get("$schema").is_none() => return title.into(),
        (_, Some("object")) if schema.get("minProperties").is_some() => {
            "a mapping with at least one entry"
        }
        (_, Some("object")) => "a mapping",
        (_, Some("array")) if schema.get("minItems").is_some() => "a list with at least one item",
        (_, Some("array")) => "a list",
        (_, Some("boolean")) => "true or false",
        (_, Some("integer")) => "a whole number",
        (_, Some("number")) => "a number",
        _ => "a string",
    };
    match bounds(schema) {
        bounds if bounds.is_empty() => phrase.into(),
        bounds => format!("{phrase} ({})", bounds.join(", ")),
    }
}

fn bounds(schema: &Value) -> Vec<String> {
    let keywords = [
        ("minimum", "at least", ""),
        ("exclusiveMinimum", "above", ""),
        ("maximum", "at most", ""),
        ("maxItems", "at most", " items"),
        ("maxLength", "at most", " characters"),
    ];
    let bound = |(keyword, words, unit)| Some(format!("{words} {}{unit}", schema.get(keyword)?));
    keywords.into_iter().filter_map(bound).collect()
}

fn options(schema: &Value) -> Vec<&str> {
    schema["enum"]
        .as_array()
        .into_iter()
        .flatten()
        .chain(schema.get("const"))
        .filter_map(Value::as_str)
        .collect()
}

fn hint(value: &Value, schema: &Value) -> &'static str {
    match (value, schema["type"].as_str()) {
        (Value::Number(_) | Value::Bool(_), Some("string")) if options(schema).is_empty() => {
            "; put the value in quotes"
        }
        (Value::String(text), Some("number" | "integer"))
            if text.parse().is_ok_and(f64::is_finite) =>
        {
            "; remove the quotes"
        }
        (Value::Null, Some("object"))
            if schema.get("required").is_none() && schema.get("minProperties").is_none() =>
        {
            "; write {} if it is meant to be empty"
        }
        _ => "",
    }
}
