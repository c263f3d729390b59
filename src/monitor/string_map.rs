//! Labels and annotations, packed tightly enough to cache.
//!
//! A monitor may have tens of thousands of annotations. An ordinary map would spend over a hundred
//! bytes on each, however short it is.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

/// A map of strings that cannot change, in the order of its keys.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StringMap {
    /// Every key and value, one after the other.
    text: Box<str>,
    entries: Box<[Offsets]>,
}

/// Offsets into the text. No file or request that riskgate reads comes near 4 GiB.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Offsets {
    key_start: u32,
    value_start: u32,
    end: u32,
}

impl StringMap {
    /// The entries of a JSON object that hold a string. Any other is a schema error, and is left out.
    pub(super) fn from_json(object: &Map<String, Value>) -> Self {
        // serde_json keeps an object's keys in order.
        Self::from_sorted(
            object
                .iter()
                .filter_map(|(key, value)| Some((key.as_str(), value.as_str()?))),
        )
    }

    pub(super) fn from_map(map: &BTreeMap<String, String>) -> Self {
        Self::from_sorted(
            map.iter()
                .map(|(key, value)| (key.as_str(), value.as_str())),
        )
    }

    fn from_sorted<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)> + Clone) -> Self {
        // Growing by doubling would briefly hold a huge value twice.
        let lengths = pairs.clone().map(|(key, value)| key.len() + value.len());
        let mut entries = Vec::with_capacity(lengths.clone().count());
        let mut text = String::with_capacity(lengths.sum());
        for (key, value) in pairs {
            let key_start = text.len() as u32;
            text.push_str(key);
            let value_start = text.len() as u32;
            text.push_str(value);
            entries.push(Offsets {
                key_start,
                value_start,
                end: text.len() as u32,
            });
        }
        Self {
            text: text.into(),
            entries: entries.into(),
        }
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        let index = self
            .entries
            .binary_search_by(|entry| self.key(entry).cmp(key))
            .ok()?;
        Some(self.value(&self.entries[index]))
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.entries
            .iter()
            .map(|entry| (self.key(entry), self.value(entry)))
    }

    /// The entries whose keys start with `prefix`.
    pub fn with_prefix(&self, prefix: &str) -> impl Iterator<Item = (&str, &str)> {
        let first = self
            .entries
            .partition_point(|entry| self.key(entry) < prefix);
        self.entries[first..]
            .iter()
            .map(|entry| (self.key(entry), self.value(entry)))
            .take_while(move |(key, _)| key.starts_with(prefix))
    }

    pub(super) fn heap_bytes(&self) -> usize {
        self.text.len() + size_of_val(&*self.entries)
    }

    fn key(&self, entry: &Offsets) -> &str {
        &self.text[entry.key_start as usize..entry.value_start as usize]
    }

    fn value(&self, entry: &Offsets) -> &str {
        &self.text[entry.value_start as usize..entry.end as usize]
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn it_finds_keys_and_prefixes_whatever_order_they_came_in() {
        let map = StringMap::from_json(
            json!({"b/y": "", "한": "글", "b/x": "1", "a": "2", "c": 3})
                .as_object()
                .unwrap(),
        );
        assert_eq!(map.get("한"), Some("글"));
        assert_eq!(map.get("b/y"), Some(""));
        assert_eq!(map.get("b"), None);
        assert_eq!(map.get("c"), None);
        assert_eq!(
            map.with_prefix("b/").collect::<Vec<_>>(),
            [("b/x", "1"), ("b/y", "")]
        );
    }
}
