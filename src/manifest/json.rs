//! One JSON document. serde_json checks the syntax and decodes scalars; this adds the spans.

use std::sync::Arc;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Deserializer, Value};

use super::Fault;
use super::node::{Content, Member, Node, Span, number};
use super::tree::{MapBuilder, Reading};

/// Checks that a whole JSON value starts at `offset`.
pub(super) fn check_syntax(text: &str, offset: usize) -> Result<(), Fault> {
    parse::<IgnoredAny>(text, offset).map(drop)
}

/// Reads the value at `offset`, which passed [`check_syntax`], and says where it ends.
pub(super) fn read(offset: usize, reading: &mut Reading<'_>) -> Result<(Node, usize), Fault> {
    let mut cursor = Cursor {
        text: reading.source.text(),
        offset,
        reading,
    };
    Ok((cursor.node(0)?, cursor.offset))
}

fn parse<T: DeserializeOwned>(text: &str, offset: usize) -> Result<(T, usize), Fault> {
    let rest = &text[offset..];
    let mut stream = Deserializer::from_str(rest).into_iter();
    match stream.next() {
        Some(Ok(value)) => Ok((value, offset + stream.byte_offset())),
        Some(Err(error)) => {
            let lines_before: usize = rest
                .split_inclusive('\n')
                .take(error.line().saturating_sub(1))
                .map(str::len)
                .sum();
            let at =
                text.floor_char_boundary(offset + lines_before + error.column().saturating_sub(1));
            let message = error.to_string();
            Err(Fault::at(
                at,
                format!(
                    "invalid JSON: {}",
                    message.split(" at line ").next().unwrap_or_default()
                ),
            ))
        }
        None => Err(Fault::at(offset, "invalid JSON: a value was expected")),
    }
}

struct Cursor<'a, 'r> {
    text: &'a str,
    offset: usize,
    reading: &'r mut Reading<'a>,
}

impl Cursor<'_, '_> {
    /// Moves to the next token. The syntax is known to be right, so punctuation says nothing.
    fn peek(&mut self) -> Option<u8> {
        let rest = &self.text.as_bytes()[self.offset..];
        self.offset += rest.iter().position(|byte| !b" \t\r\n,:".contains(byte))?;
        Some(self.text.as_bytes()[self.offset])
    }

    fn take(&mut self, token: u8) -> bool {
        let found = self.peek() == Some(token);
        self.offset += usize::from(found);
        found
    }

    fn scalar<T: DeserializeOwned>(&mut self) -> Result<(T, Span), Fault> {
        let start = self.offset;
        let (value, end) = parse(self.text, start)?;
        self.offset = end;
        Ok((value, (start..end).into()))
    }

    /// One with no escape is its own text, and needs no decoding.
    fn string(&mut self) -> Result<(Arc<str>, Span), Fault> {
        let start = self.offset;
        let inside = &self.text[start + 1..];
        if let Some(length) = memchr::memchr2(b'"', b'\\', inside.as_bytes())
            && inside[length..].starts_with('"')
        {
            self.offset += length + 2;
            return Ok((inside[..length].into(), (start..self.offset).into()));
        }
        let (text, span) = self.scalar::<String>()?;
        Ok((text.into(), span))
    }

    fn node(&mut self, depth: usize) -> Result<Node, Fault> {
        self.peek();
        let start = self.offset;
        self.reading.count_value(depth, start)?;
        let content = if self.take(b'[') {
            let mut items = Vec::new();
            while !self.take(b']') {
                items.push(self.node(depth + 1)?);
            }
            Content::List(items.into())
        } else if self.take(b'{') {
            let mut map = MapBuilder::default();
            while !self.take(b'}') {
                let (key, key_span) = self.string()?;
                let value = self.node(depth + 1)?;
                map.insert(
                    Member {
                        key,
                        key_span,
                        value,
                    },
                    self.reading,
                )?;
            }
            map.finish()
        } else if self.peek() == Some(b'"') {
            Content::String(self.string()?.0)
        } else {
            match self.scalar()?.0 {
                Value::Bool(value) => Content::Bool(value),
                Value::Number(value) if value.is_f64() => {
                    Content::Number(value.as_f64().and_then(number).unwrap_or(value))
                }
                Value::Number(value) => Content::Number(value),
                _ => Content::Null,
            }
        };
        Ok(Node {
            span: (start..self.offset).into(),
            content,
        })
    }
}
