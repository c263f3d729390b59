//! A part of the raw document that knows its own path.

use serde_json::Value;

use crate::manifest::FieldPath;
use crate::schema::Violation;

/// Looking into a part that is missing, or has the wrong type, finds nothing. The schema reports that.
#[derive(Clone)]
pub(in crate::policy) struct Part<'a> {
    pub path: FieldPath,
    pub value: &'a Value,
}

impl<'a> Part<'a> {
    pub fn root(value: &'a Value) -> Self {
        Self {
            path: FieldPath::default(),
            value,
        }
    }

    pub fn get(&self, key: &str) -> Self {
        Self {
            path: self.path.clone().key(key),
            value: &self.value[key],
        }
    }

    pub fn has(&self, key: &str) -> bool {
        self.value.get(key).is_some()
    }

    pub fn text(&self) -> Option<&'a str> {
        self.value.as_str()
    }

    pub fn items(&self) -> Vec<Self> {
        let items = self.value.as_array().into_iter().flatten().enumerate();
        items
            .map(|(index, value)| Self {
                path: self.path.clone().index(index),
                value,
            })
            .collect()
    }

    pub fn keys(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.value
            .as_object()
            .into_iter()
            .flat_map(|fields| fields.keys().map(String::as_str))
    }

    /// The values of a mapping.
    pub fn values(&self) -> Vec<Self> {
        self.keys().map(|key| self.get(key)).collect()
    }

    pub fn mistake(&self, message: impl Into<String>) -> Violation {
        Violation::new(self.path.clone(), message)
    }
}
