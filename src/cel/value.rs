//! The values that an expression's variables are bound to. Their text is borrowed, not copied.

use std::collections::HashMap;

use cel::Context;
use cel::common::types::{
    CelBool, CelDouble, CelInt, CelList, CelMap, CelMapKey, CelNull, CelString, CelTimestamp,
};
use cel::common::value::Val;
use jiff::Timestamp;
use serde_json::Value as Json;

use super::runtime::ENVIRONMENT;
use super::types::Type;

pub struct Value<'v>(Box<dyn Val + 'v>);

impl<'v> Value<'v> {
    pub fn null() -> Self {
        Self(Box::new(CelNull))
    }

    /// Zero, false or nothing, as suits the type. An object has all its fields.
    pub fn empty(of: &'v Type) -> Self {
        match of.non_null() {
            Type::Bool => false.into(),
            Type::Int => Self(Box::new(CelInt::from(0))),
            Type::Double => 0.0.into(),
            Type::String => "".into(),
            Type::Timestamp => Timestamp::UNIX_EPOCH.into(),
            Type::List(_) => Self::list([""; 0]),
            Type::Map(_) => Self::map([("", ""); 0]),
            Type::Object(fields) => Self::map(
                fields
                    .iter()
                    .map(|(name, field)| (name.as_str(), Self::empty(field))),
            ),
            _ => Self::null(),
        }
    }

    pub fn list(items: impl IntoIterator<Item = impl Into<Self>>) -> Self {
        let items: Vec<_> = items.into_iter().map(|item| item.into().0).collect();
        Self(Box::new(CelList::from(items)))
    }

    pub fn map(entries: impl IntoIterator<Item = (&'v str, impl Into<Self>)>) -> Self {
        let entries: HashMap<_, _> = entries
            .into_iter()
            .map(|(key, value)| (CelMapKey::from(key), value.into().0))
            .collect();
        Self(Box::new(CelMap::from(entries)))
    }
}

impl From<bool> for Value<'_> {
    fn from(value: bool) -> Self {
        Self(Box::new(CelBool::from(value)))
    }
}

impl From<f64> for Value<'_> {
    fn from(value: f64) -> Self {
        Self(Box::new(CelDouble::from(value)))
    }
}

impl<'v> From<&'v str> for Value<'v> {
    fn from(text: &'v str) -> Self {
        Self(Box::new(CelString::from(text)))
    }
}

impl From<Timestamp> for Value<'_> {
    fn from(time: Timestamp) -> Self {
        let time =
            chrono::DateTime::UNIX_EPOCH + chrono::Duration::microseconds(time.as_microsecond());
        Self(Box::new(CelTimestamp::from(time.fixed_offset())))
    }
}

impl<'v, T: Into<Self>> From<Option<T>> for Value<'v> {
    fn from(value: Option<T>) -> Self {
        value.map_or_else(Self::null, Into::into)
    }
}

/// Not through serde, which would make a positive number a `uint` that no `int` can be added to.
impl<'v> From<&'v Json> for Value<'v> {
    fn from(json: &'v Json) -> Self {
        match json {
            Json::Null => Self::null(),
            Json::Bool(value) => (*value).into(),
            Json::Number(number) => match number.as_i64() {
                Some(whole) => Self(Box::new(CelInt::from(whole))),
                None => number.as_f64().into(),
            },
            Json::String(text) => text.as_str().into(),
            Json::Array(items) => Self::list(items),
            Json::Object(fields) => {
                Self::map(fields.iter().map(|(key, value)| (key.as_str(), value)))
            }
        }
    }
}

/// Variables by name. Bind them once, and evaluate any number of expressions with them.
pub struct Variables<'v>(pub(super) Context<'v, 'v>);

impl<'v> Variables<'v> {
    pub fn new() -> Self {
        Self(Context::with_env(ENVIRONMENT.clone()))
    }

    pub fn bind(&mut self, name: &str, value: impl Into<Value<'v>>) {
        self.0.add_variable_as_val(name, value.into().0);
    }
}
