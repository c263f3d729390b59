//! One YAML document, built from parser events. The only file that knows the parser.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use granit_parser::{ErrorKind, Event, Parser, ScalarStyle, ScanError, StrInput, Tag};

use super::node::{Content, Member, Node, Span};
use super::tree::{BYTES_PER_VALUE, MapBuilder, Reading};
use super::{Fault, scalar};
use crate::text::{escape, every_byte};

/// What `!!` stands for.
const STANDARD_TAGS: &str = "tag:yaml.org,2002:";

/// Reads the document in `range`, the text between two `---` lines.
pub(super) fn read(range: Range<usize>, reading: &mut Reading<'_>) -> Result<Option<Node>, Fault> {
    let text = &reading.source.text()[range.clone()];
    check_characters(text, range.start, reading)?;
    let options = granit_parser::options! { disallow_directives: true, emit_comments: false };
    let parser = Parser::new_from_str_with_options(text, options);
    Builder {
        parser,
        base: range.start,
        anchors: HashMap::new(),
        reading,
    }
    .document()
}

fn check_characters(text: &str, base: usize, reading: &Reading<'_>) -> Result<(), Fault> {
    let is_usual = |c: char| matches!(c, ' '..='~' | '\n' | '\r' | '\t');
    if every_byte(text, |byte| is_usual(byte.into())) {
        return Ok(());
    }
    for (at, c) in text.char_indices().filter(|(_, c)| !is_usual(*c)) {
        let name = || escape(c.encode_utf8(&mut [0; 4])).into_owned();
        if matches!(c, '\u{85}' | '\u{2028}' | '\u{2029}') {
            reading.lose(base + at, || {
                format!(
                    "kubectl would read the invisible character {} as a line break; remove it",
                    name()
                )
            })?;
        } else if c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}') {
            return Err(Fault::at(
                base + at,
                format!("the control character {} is not allowed in YAML", name()),
            ));
        }
    }
    Ok(())
}

/// A node, with what it would cost to expand an alias of it.
#[derive(Clone)]
struct Measured {
    node: Node,
    cost: Cost,
}

#[derive(Clone, Copy)]
struct Cost {
    values: usize,
    height: usize,
}

impl Cost {
    const EMPTY: Self = Self {
        values: 1,
        height: 0,
    };

    fn add_child(&mut self, child: Self) {
        self.values += child.values;
        self.height = self.height.max(child.height + 1);
    }
}

struct Builder<'a, 'r> {
    parser: Parser<'a, StrInput<'a>>,
    base: usize,
    anchors: HashMap<usize, Measured>,
    reading: &'r mut Reading<'a>,
}

impl<'a> Builder<'a, '_> {
    fn document(mut self) -> Result<Option<Node>, Fault> {
        let Some((event, span)) = self.next_content()? else {
            return Ok(None);
        };
        let document = self.node(event, span, 0)?.node;
        let more = match self.next_content() {
            Ok(more) => more.map(|(_, span)| span.start()),
            // A block collection has no end of its own, so kubectl trips over what follows too.
            Err(fault) if !self.ends_before(&document, fault.offset) => return Err(fault),
            Err(fault) => Some(fault.offset),
        };
        if let Some(offset) = more {
            self.reading.lose(offset, || {
                "kubectl would silently ignore everything from here on; put a `---` line before it".into()
            })?;
        }
        Ok(Some(document))
    }

    fn ends_before(&self, document: &Node, offset: usize) -> bool {
        let text = self.reading.source.text();
        let between = text.get(document.span.start()..offset).unwrap_or_default();
        between.starts_with(['{', '[']) || between.contains("\n...")
    }

    /// The next event that is not a boundary of the stream or of a document.
    fn next_content(&mut self) -> Result<Option<(Event<'a>, Span)>, Fault> {
        loop {
            match self.next()? {
                (Event::StreamEnd { .. }, _) => return Ok(None),
                (
                    Event::StreamStart { .. }
                    | Event::DocumentStart { .. }
                    | Event::DocumentEnd { .. },
                    _,
                ) => {}
                content => return Ok(Some(content)),
            }
        }
    }

    fn next(&mut self) -> Result<(Event<'a>, Span), Fault> {
        let Some(next) = self.parser.next_event() else {
            return Ok((Event::stream_end(), Span::default()));
        };
        let (event, span) = next.map_err(|error| self.fault(&error))?;
        let range = span.byte_range().unwrap_or_default();
        Ok((
            event,
            (self.base + range.start..self.base + range.end).into(),
        ))
    }

    fn fault(&self, error: &ScanError) -> Fault {
        let offset = self.base + error.marker().byte_offset().unwrap_or_default();
        match error.kind() {
            ErrorKind::RecursionLimitExceeded => Reading::too_deep(offset),
            _ => Fault::at(
                offset,
                format!(
                    "invalid YAML: {}{}",
                    error.info(),
                    self.false_space_near(offset)
                ),
            ),
        }
    }

    /// Text pasted from a document or a web page has spaces that YAML takes for letters.
    fn false_space_near(&self, offset: usize) -> String {
        let source = self.reading.source;
        let before = source.text().get(..offset).unwrap_or_default();
        let found = before
            .char_indices()
            .rev()
            .take(200)
            .find(|(_, c)| c.is_whitespace() && !c.is_ascii());
        let hint = |(at, c): (usize, char)| {
            format!(
                "; line {} has U+{:04X}, which only looks like a space",
                source.line_number(at),
                u32::from(c)
            )
        };
        found.map(hint).unwrap_or_default()
    }

    fn node(&mut self, event: Event<'a>, span: Span, depth: usize) -> Result<Measured, Fault> {
        self.reading.count_value(depth, span.start())?;
        let anchor = event.anchor_id();
        let (content, cost) = match event {
            Event::Scalar {
                value, style, tag, ..
            } => {
                let content = resolve(&value, style, tag.as_deref())
                    .map_err(|why| Fault::at(span.start(), why))?;
                (
                    content,
                    Cost {
                        values: 1 + value.len() / BYTES_PER_VALUE,
                        height: 0,
                    },
                )
            }
            Event::SequenceStart { .. } => self.list(depth)?,
            Event::MappingStart { .. } => self.map(depth)?,
            Event::Alias { anchor_id, .. } => {
                let target = self.anchors.get(&anchor_id).cloned();
                let Measured { node, cost } = target.ok_or_else(|| {
                    Fault::at(span.start(), "this alias is inside its own anchor")
                })?;
                self.reading.count_alias(cost.values, span.start())?;
                self.reading
                    .count_value(depth + cost.height, span.start())?;
                (node.content, cost)
            }
            _ => {
                return Err(Fault::at(
                    span.start(),
                    "invalid YAML: a value was expected",
                ));
            }
        };
        let measured = Measured {
            node: Node { span, content },
            cost,
        };
        if let Some(anchor) = anchor {
            self.anchors.insert(anchor, measured.clone());
        }
        Ok(measured)
    }

    fn child(
        &mut self,
        (event, span): (Event<'a>, Span),
        depth: usize,
        parent: &mut Cost,
    ) -> Result<Node, Fault> {
        let Measured { node, cost } = self.node(event, span, depth + 1)?;
        parent.add_child(cost);
        Ok(node)
    }

    fn list(&mut self, depth: usize) -> Result<(Content, Cost), Fault> {
        let (mut items, mut cost) = (Vec::new(), Cost::EMPTY);
        loop {
            match self.next()? {
                (Event::SequenceEnd { .. }, _) => return Ok((Content::List(items.into()), cost)),
                item => items.push(self.child(item, depth, &mut cost)?),
            }
        }
    }

    fn map(&mut self, depth: usize) -> Result<(Content, Cost), Fault> {
        let (mut map, mut cost, mut merged) = (MapBuilder::default(), Cost::EMPTY, false);
        loop {
            let key = self.next()?;
            if matches!(key.0, Event::MappingEnd { .. }) {
                return Ok((map.finish(), cost));
            }
            let is_merge = is_merge_key(&key.0);
            let key = self.child(key, depth, &mut cost)?;
            let value = self.next()?;
            let value = self.child(value, depth, &mut cost)?;
            if !is_merge {
                map.insert(
                    Member {
                        key: key_text(&key)?,
                        key_span: key.span,
                        value,
                    },
                    self.reading,
                )?;
                continue;
            }
            if std::mem::replace(&mut merged, true) {
                self.reading.lose(key.span.start(), || {
                    "duplicate key \"<<\"; merge several mappings with `<<: [*a, *b]`".into()
                })?;
            }
            map.merge(key.span, &value, self.reading)?;
        }
    }
}

/// A plain `<<`, or one tagged `!!merge` as yq writes it.
fn is_merge_key(event: &Event<'_>) -> bool {
    match (event.scalar(), event.tag()) {
        (Some(("<<", style)), None) => matches!(style, ScalarStyle::Plain { .. }),
        (Some(("<<", _)), Some(tag)) => tag
            .suffix_in_namespace(STANDARD_TAGS)
            .is_some_and(|name| name == "merge"),
        _ => false,
    }
}

fn resolve(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Result<Content, String> {
    match tag.map(|tag| tag.suffix_in_namespace(STANDARD_TAGS)) {
        Some(Some(name)) => scalar::tagged(&name, text),
        None if matches!(style, ScalarStyle::Plain { .. }) => scalar::plain(text),
        _ => Ok(Content::String(text.into())),
    }
}

/// JSON keys are strings, so `on` becomes "true" and `1.10` becomes "1.1".
fn key_text(key: &Node) -> Result<Arc<str>, Fault> {
    match &key.content {
        Content::String(text) => Ok(text.clone()),
        Content::Bool(value) => Ok(value.to_string().into()),
        Content::Number(value) => Ok(value.to_string().into()),
        Content::Null => Err(Fault::at(key.span.start(), "a key cannot be null")),
        Content::List(_) | Content::Map(_) => Err(Fault::at(
            key.span.start(),
            "a key cannot be a list or a mapping; is this a template that was not rendered?",
        )),
    }
}
