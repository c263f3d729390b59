//! Adds an entry to a list of flat mappings, and removes others, in the text that a person wrote.
//!
//! It knows the usual layouts of YAML and JSON, and not every one. So the caller must read the result again, and
//! compare it with what was meant.

use std::ops::Range;

use serde_json::Value;

use super::emit::yaml_scalar;
use super::node::Node;
use crate::text::inert_json;

pub struct ListEdit<'a> {
    /// The mapping that has the list, or is to get it.
    pub parent: &'a Node,
    pub key: &'a str,
    /// The key of `parent` below which a new list goes.
    pub after: &'a str,
    /// For each entry that the list has, whether it stays.
    pub keep: &'a [bool],
    pub entry: &'a [(&'a str, &'a str)],
}

/// A part of the text, and what takes its place.
type Splice = (Range<usize>, String);

impl ListEdit<'_> {
    /// `text` is what `parent` was read from. `None` for a layout that this does not know.
    pub fn apply(&self, text: &str) -> Option<String> {
        let opens_with = |node: &Node, bracket| text[node.span.start()..].starts_with(bracket);
        let splices = match self.parent.get(self.key) {
            Some(list) if opens_with(list, '[') => self.in_brackets(text, list)?,
            Some(list) => self.in_a_block(text, list)?,
            None if opens_with(self.parent, '{') => vec![self.new_list_in_braces(text)],
            None => vec![self.new_block(text)?],
        };
        let mut edited = String::new();
        let mut copied = 0;
        for (range, replacement) in splices {
            edited += text.get(copied..range.start)?;
            edited += &replacement;
            copied = range.end;
        }
        Some(edited + text.get(copied..)?)
    }

    fn new_list_in_braces(&self, text: &str) -> Splice {
        let inside = self.parent.span.start() + 1;
        let space = &text[inside..past_space(text, inside)];
        let member = format!("{space}{}: [{}],", json(self.key), self.as_json());
        (inside..inside, member)
    }

    fn new_block(&self, text: &str) -> Option<Splice> {
        let mut members = self.parent.entries()?.iter();
        let key = members.find(|member| *member.key == *self.after)?.key_span;
        let (line, end) = (line_start(text, key.start()), block_end(text, key.start()));
        let (indent, newline) = (" ".repeat(key.start() - line), newline(text));
        let (name, entry) = (self.key, self.as_yaml());
        let block = format!("{newline}{indent}{name}:{newline}{indent}  - {entry}");
        Some((end..end, block))
    }

    fn in_a_block(&self, text: &str, list: &Node) -> Option<Vec<Splice>> {
        let mut splices = Vec::new();
        let mut last = None;
        for (item, stays) in list.items()?.iter().zip(self.keep) {
            let dash = dash_before(text, item.span.start())?;
            let (line, end) = (line_start(text, dash), block_end(text, dash));
            if !stays {
                let above = text[..line].strip_suffix('\n')?.trim_end_matches('\r');
                splices.push((above.len()..end, String::new()));
            }
            last = Some((&text[line..dash], end));
        }
        let (indent, end) = last?;
        let line = format!("{}{indent}- {}", newline(text), self.as_yaml());
        splices.push((end..end, line));
        Some(splices)
    }

    fn in_brackets(&self, text: &str, list: &Node) -> Option<Vec<Splice>> {
        let items = list.items()?;
        let Some(last) = items.last() else {
            let inside = list.span.start() + 1;
            return Some(vec![(inside..inside, self.as_json())]);
        };
        let mut splices = Vec::new();
        for (pair, _) in items
            .windows(2)
            .zip(self.keep)
            .filter(|(_, stays)| !**stays)
        {
            let end = braces_end(text, &pair[0])?;
            let comma = end + text[end..].find(',')?;
            let next = past_space(text, comma + 1);
            // A comment needs a space before it.
            let space = if text[next..].starts_with('#') {
                " "
            } else {
                ""
            };
            splices.push((pair[0].span.start()..next, space.to_owned()));
        }
        let (start, end) = (last.span.start(), braces_end(text, last)?);
        if *self.keep.last()? {
            let space = &text[text[..start].trim_end().len()..start];
            splices.push((end..end, format!(",{space}{}", self.as_json())));
        } else {
            splices.push((start..end, self.as_json()));
        }
        Some(splices)
    }

    fn as_json(&self) -> String {
        self.in_braces(json)
    }

    /// kustomize rewrites what looks like a date, and a comma or a bracket would end the value. So only a word is bare.
    fn as_yaml(&self) -> String {
        self.in_braces(|text| {
            let is_a_word = text.starts_with(|c: char| c.is_ascii_alphabetic())
                && (text.chars()).all(|c| c.is_ascii_alphanumeric() || "+-/=_".contains(c));
            if is_a_word {
                yaml_scalar(&text.into())
            } else {
                json(text)
            }
        })
    }

    fn in_braces(&self, write: impl Fn(&str) -> String) -> String {
        let member = |(key, value): &(&str, &str)| format!("{}: {}", write(key), write(value));
        let members = Vec::from_iter(self.entry.iter().map(member));
        format!("{{{}}}", members.join(", "))
    }
}

fn json(text: &str) -> String {
    inert_json(Value::from(text).to_string())
}

fn newline(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

fn line_start(text: &str, offset: usize) -> usize {
    text[..offset].rfind('\n').map_or(0, |newline| newline + 1)
}

/// The last that starts a line. Another may be in a comment.
fn dash_before(text: &str, offset: usize) -> Option<usize> {
    let mut dashes = text[..offset].rmatch_indices('-').map(|(dash, _)| dash);
    dashes.find(|&dash| text[line_start(text, dash)..dash].trim().is_empty())
}

fn past_space(text: &str, offset: usize) -> usize {
    text.len() - text[offset..].trim_start().len()
}

/// The end, before its line break, of the last line that belongs to the key or the dash at `offset`.
fn block_end(text: &str, offset: usize) -> usize {
    let mut start = line_start(text, offset);
    let column = offset - start;
    let mut end = offset;
    for line in text[start..].split_inclusive('\n') {
        let words = line.trim();
        let is_inside = start <= offset
            || line.len() - line.trim_start().len() > column
            || words.starts_with([']', '}']);
        if !words.is_empty() && !words.starts_with('#') {
            if !is_inside {
                break;
            }
            end = start + line.trim_end_matches(['\r', '\n']).len();
        }
        start += line.len();
    }
    end
}

/// Just past the `}` of a mapping that holds only scalars.
fn braces_end(text: &str, mapping: &Node) -> Option<usize> {
    let values = mapping.entries()?.iter();
    let last = values.map(|member| member.value.span.end()).max()?;
    Some(last + text.get(last..)?.find('}')? + 1)
}
