//! Unique strings in place of values, which show what Helm's merge lets through.

use serde_json::Value;

use super::layers::{Layers, ValueRef};
use crate::gitops::model::{map_scalars, scalars};
use crate::gitops::render::{Release, ValuesInput};

const PREFIX: &str = "riskgate-tag-";

/// For each tag, where it was put and what was there.
pub(super) struct Tags(Vec<(ValueRef, Value)>);

impl Tags {
    /// Leaves alone whatever steers the merge itself: mappings, nulls, the shape of lists, and subchart switches.
    pub fn plant(layers: &Layers<'_>) -> (Self, Release) {
        let indexes_a_list = |input: &ValuesInput| match input {
            ValuesInput::Parameter { name, .. } | ValuesInput::FileParameter { name, .. } => {
                name.contains('[')
            }
            _ => false,
        };
        let empty_lists_matter = layers.release.inputs.iter().any(indexes_a_list);
        let mut tags = Self(Vec::new());
        let release = layers.rewrite(|place, value| {
            let is_a_switch = layers
                .paths(place)
                .iter()
                .any(|path| layers.switches.contains(path));
            match value {
                _ if is_a_switch => None,
                Value::Null | Value::Object(_) => None,
                Value::Array(_) if !scalars(value).is_empty() => Some(tags.cover(place, value)),
                Value::Array(_) if empty_lists_matter => None,
                _ => Some(tags.issue(place, value)),
            }
        });
        (tags, release)
    }

    /// `value` with a tag in place of each scalar in it.
    fn cover(&mut self, place: &ValueRef, value: &Value) -> Value {
        map_scalars(value, &mut |scalar| match scalar {
            Value::Null => Value::Null,
            scalar => self.issue(place, scalar),
        })
    }

    fn issue(&mut self, place: &ValueRef, value: &Value) -> Value {
        self.0.push((place.clone(), value.clone()));
        format!("{PREFIX}{}", self.0.len() - 1).into()
    }

    /// The strongest place among the tags in `tagged`, if swapping them back gives `actual`.
    pub fn origin(&self, tagged: &Value, actual: &Value) -> Option<&ValueRef> {
        if !same(&self.restore(tagged), actual) {
            return None;
        }
        scalars(tagged)
            .into_iter()
            .filter_map(|tag| self.find(tag))
            .map(|(place, _)| place)
            .max()
    }

    fn find(&self, tag: &Value) -> Option<&(ValueRef, Value)> {
        self.0
            .get(tag.as_str()?.strip_prefix(PREFIX)?.parse::<usize>().ok()?)
    }

    fn restore(&self, tagged: &Value) -> Value {
        map_scalars(tagged, &mut |scalar| {
            let found = self.find(scalar);
            found.map_or(scalar, |(_, original)| original).clone()
        })
    }
}

/// Equality as Helm has it, which reads every number in a file as a float.
pub(super) fn same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) => a.as_f64() == b.as_f64(),
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.keys().eq(b.keys()) && a.values().zip(b.values()).all(|(a, b)| same(a, b))
        }
        _ => a == b,
    }
}
