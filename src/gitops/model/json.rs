//! Reads JSON that has no fixed shape: values, templates, and objects of any kind.

use serde_json::Value;

use crate::manifest::{DataLoss, FileError, Node, Source};

/// Lenient access, in which a field of the wrong type is one that is not there.
pub trait Fields {
    /// The string, unless it is empty.
    fn text(&self) -> Option<&str>;

    /// A string, number or boolean as text. Anything else is empty.
    fn as_text(&self) -> String;

    fn items(&self) -> std::slice::Iter<'_, Value>;

    fn entries(&self) -> impl Iterator<Item = (&String, &Value)>;

    /// Whether it says anything that leaving it out would not.
    fn is_set(&self) -> bool;

    fn texts(&self) -> impl Iterator<Item = &str> {
        self.items().filter_map(Value::text)
    }
}

impl Fields for Value {
    fn text(&self) -> Option<&str> {
        self.as_str().filter(|text| !text.is_empty())
    }

    fn as_text(&self) -> String {
        match self {
            Self::String(text) => text.clone(),
            Self::Bool(_) | Self::Number(_) => self.to_string(),
            Self::Null | Self::Array(_) | Self::Object(_) => String::new(),
        }
    }

    fn items(&self) -> std::slice::Iter<'_, Value> {
        self.as_array().map_or(&[][..], Vec::as_slice).iter()
    }

    fn entries(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.as_object().into_iter().flatten()
    }

    fn is_set(&self) -> bool {
        match self {
            Self::Null => false,
            Self::Bool(set) => *set,
            Self::Number(_) => true,
            Self::String(text) => !text.is_empty(),
            Self::Array(items) => !items.is_empty(),
            Self::Object(fields) => fields.values().any(Self::is_set),
        }
    }
}

/// Calls `visit` with each value that has no fields, lists included, and the keys that lead to it.
pub fn each_leaf<'a>(value: &'a Value, visit: &mut impl FnMut(&[&'a str], &'a Value)) {
    fn walk<'a>(
        value: &'a Value,
        path: &mut Vec<&'a str>,
        visit: &mut impl FnMut(&[&'a str], &'a Value),
    ) {
        for (key, child) in value.entries() {
            path.push(key);
            if child.entries().next().is_some() {
                walk(child, path, visit);
            } else {
                visit(path, child);
            }
            path.pop();
        }
    }
    walk(value, &mut Vec::new(), visit);
}

/// Every string, number and boolean in `value`, at any depth.
pub fn scalars(value: &Value) -> Vec<&Value> {
    match value {
        Value::Null => Vec::new(),
        Value::Array(items) => items.iter().flat_map(scalars).collect(),
        Value::Object(fields) => fields.values().flat_map(scalars).collect(),
        scalar => vec![scalar],
    }
}

/// `value` with each null, string, number and boolean in it replaced by what `change` makes of that.
pub fn map_scalars(value: &Value, change: &mut impl FnMut(&Value) -> Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(|item| map_scalars(item, change)).collect(),
        Value::Object(fields) => fields
            .iter()
            .map(|(key, field)| (key, map_scalars(field, change)))
            .collect(),
        scalar => change(scalar),
    }
}

/// The value that `keys` lead to.
pub fn at<'a>(value: &'a Value, keys: &[impl AsRef<str>]) -> Option<&'a Value> {
    keys.iter()
        .try_fold(value, |value, key| value.get(key.as_ref()))
}

/// JSON text as Go writes it, which escapes the characters that are special in HTML.
pub fn with_go_escapes(json: &str) -> String {
    json.replace('&', r"\u0026")
        .replace('<', r"\u003c")
        .replace('>', r"\u003e")
}

/// The first document of `content`. Null if it has none.
pub fn parse(name: &str, content: &[u8]) -> Result<Value, FileError> {
    Ok(Source::decode(name, content)?
        .documents(DataLoss::Imitate)?
        .first()
        .map(Node::to_json)
        .unwrap_or_default())
}
