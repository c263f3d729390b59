//! A parsed document that remembers where each part was written.

use std::ops::Range;
use std::sync::Arc;

use serde_json::{Number, Value};

use super::path::{FieldPath, Segment};

/// A range of bytes in a [`Source`](super::Source).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    start: u32,
    end: u32,
}

impl Span {
    pub fn start(self) -> usize {
        self.start as usize
    }

    pub fn end(self) -> usize {
        self.end as usize
    }
}

impl From<Range<usize>> for Span {
    fn from(range: Range<usize>) -> Self {
        let narrow = |offset| u32::try_from(offset).unwrap_or(u32::MAX);
        Self {
            start: narrow(range.start),
            end: narrow(range.end.max(range.start)),
        }
    }
}

/// A value and its place. Clones share their content, which makes aliases cheap.
#[derive(Clone, Debug)]
pub struct Node {
    pub span: Span,
    pub(super) content: Content,
}

#[derive(Clone, Debug)]
pub(super) enum Content {
    Null,
    Bool(bool),
    Number(Number),
    String(Arc<str>),
    List(Arc<[Node]>),
    /// Sorted by key.
    Map(Arc<[Member]>),
}

#[derive(Clone, Debug)]
pub(super) struct Member {
    pub key: Arc<str>,
    pub key_span: Span,
    pub value: Node,
}

impl Node {
    pub fn get(&self, key: &str) -> Option<&Self> {
        self.entry(key).map(|entry| &entry.value)
    }

    /// The string under `key`.
    pub fn text(&self, key: &str) -> Option<&str> {
        match &self.get(key)?.content {
            Content::String(text) => Some(text),
            _ => None,
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.content, Content::Null)
    }

    pub fn items(&self) -> Option<&[Self]> {
        match &self.content {
            Content::List(items) => Some(items),
            _ => None,
        }
    }

    /// The span to underline for `path`: a scalar's value, a collection's key, or, if the field
    /// is missing, the key of the deepest part of the path that exists.
    pub fn locate(&self, path: &FieldPath) -> Span {
        let (mut node, mut label) = (self, Span::from(self.span.start()..self.span.start()));
        for segment in &path.segments {
            let child = match segment {
                Segment::Key(key) => node.entry(key).map(|entry| (&entry.value, entry.key_span)),
                Segment::Index(index) => node
                    .items()
                    .and_then(|items| items.get(*index))
                    .map(|item| (item, item.span)),
            };
            let Some(child) = child else { return label };
            (node, label) = child;
        }
        let is_scalar = matches!(
            node.content,
            Content::Bool(_) | Content::Number(_) | Content::String(_)
        );
        if is_scalar && !path.names_the_key {
            node.span
        } else {
            label
        }
    }

    pub fn to_json(&self) -> Value {
        match &self.content {
            Content::Null => Value::Null,
            Content::Bool(value) => Value::Bool(*value),
            Content::Number(value) => Value::Number(value.clone()),
            Content::String(value) => Value::from(&**value),
            Content::List(items) => items.iter().map(Self::to_json).collect(),
            Content::Map(entries) => entries
                .iter()
                .map(|entry| (&*entry.key, entry.value.to_json()))
                .collect(),
        }
    }

    /// The path of each string in it whose span `is_wanted`. Few are, so its own `path` is made only on demand.
    pub fn strings_where(
        &self,
        is_wanted: &dyn Fn(Span) -> bool,
        path: &dyn Fn() -> FieldPath,
    ) -> Vec<FieldPath> {
        match &self.content {
            Content::String(_) if is_wanted(self.span) => vec![path()],
            Content::List(items) => (items.iter().enumerate())
                .flat_map(|(index, item)| item.strings_where(is_wanted, &|| path().index(index)))
                .collect(),
            Content::Map(entries) => (entries.iter())
                .flat_map(|entry| {
                    entry
                        .value
                        .strings_where(is_wanted, &|| path().key(&*entry.key))
                })
                .collect(),
            _ => Vec::new(),
        }
    }

    pub(super) fn entries(&self) -> Option<&[Member]> {
        match &self.content {
            Content::Map(entries) => Some(entries),
            _ => None,
        }
    }

    fn entry(&self, key: &str) -> Option<&Member> {
        let entries = self.entries()?;
        entries
            .binary_search_by(|entry| (*entry.key).cmp(key))
            .ok()
            .map(|index| &entries[index])
    }
}

/// A float as Go writes it in JSON, where `1.0` is `1`. Infinity and NaN have no JSON form.
pub fn number(value: f64) -> Option<Number> {
    const EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
    if value.fract() == 0.0 && value.abs() <= EXACT {
        Some((value as i64).into())
    } else {
        Number::from_f64(value)
    }
}
