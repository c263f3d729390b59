//! Reads the arguments of template functions. As in Go, nothing is converted from one type to another.

use std::collections::BTreeMap;
use std::sync::Arc;

use gotmpl::Value;

pub type Function = fn(&[Value]) -> Option<Value>;

pub fn text(value: &Value) -> Option<&str> {
    match value {
        Value::String(text) => Some(text),
        _ => None,
    }
}

pub fn integer(value: &Value) -> Option<i64> {
    match value {
        Value::Int(number) => Some(*number),
        _ => None,
    }
}

pub fn size(value: &Value) -> Option<usize> {
    usize::try_from(integer(value)?).ok()
}

pub fn list(value: &Value) -> Option<&[Value]> {
    match value {
        Value::List(items) => Some(items),
        _ => None,
    }
}

pub fn map(value: &Value) -> Option<&BTreeMap<Arc<str>, Value>> {
    match value {
        Value::Map(fields) => Some(fields),
        _ => None,
    }
}

/// The arguments, if there are `N` of them.
pub fn exactly<const N: usize>(arguments: &[Value]) -> Option<&[Value; N]> {
    arguments.try_into().ok()
}

/// The arguments, if they are `N` strings.
pub fn texts<const N: usize>(arguments: &[Value]) -> Option<[&str; N]> {
    let all: Option<Vec<_>> = arguments.iter().map(text).collect();
    all?.try_into().ok()
}

pub fn string(text: impl AsRef<str>) -> Value {
    Value::String(text.as_ref().into())
}

pub fn strings<'a>(texts: impl IntoIterator<Item = &'a str>) -> Value {
    Value::List(texts.into_iter().map(string).collect())
}
