//! JSON values as block YAML that kubectl reads back unchanged.

use serde_json::Value;

use super::node::Content;
use super::scalar;
use crate::text::{inert_json, is_deceptive};

/// A parser looks only 1,024 characters ahead for a key's colon. A longer key is announced with `?`.
const MAX_SIMPLE_KEY: usize = 1000;

/// A document with sorted keys. A string of several lines takes several lines, so it diffs well.
pub fn to_yaml(value: &Value) -> String {
    let mut out = String::new();
    write_value(&mut out, value, 0, 2);
    out
}

/// The same in the layout of Go's library, which does not indent a list under its key.
pub fn to_go_yaml(value: &Value) -> String {
    let mut out = String::new();
    write_value(&mut out, value, 0, 0);
    out
}

/// Any value on one line.
pub fn yaml_scalar(value: &Value) -> String {
    match value {
        Value::String(text) => quote_if_needed(text),
        other => inert_json(other.to_string()),
    }
}

/// Writes `value` from the current column on, with any further lines at `indent`.
fn write_value(out: &mut String, value: &Value, indent: usize, list_indent: usize) {
    match value {
        Value::Object(map) if !map.is_empty() => {
            for (index, (key, child)) in map.iter().enumerate() {
                if index > 0 {
                    pad(out, indent);
                }
                match quote_if_needed(key) {
                    key if key.len() <= MAX_SIMPLE_KEY => out.push_str(&key),
                    key => out.push_str(&format!("? {key}\n{:indent$}", "")),
                }
                let inner = indent + if child.is_array() { list_indent } else { 2 };
                let is_nested = child.as_object().is_some_and(|map| !map.is_empty())
                    || child.as_array().is_some_and(|list| !list.is_empty());
                if is_nested {
                    out.push_str(":\n");
                    pad(out, inner);
                } else {
                    out.push_str(": ");
                }
                write_value(out, child, inner, list_indent);
            }
        }
        Value::Array(items) if !items.is_empty() => {
            for (index, item) in items.iter().enumerate() {
                if index > 0 {
                    pad(out, indent);
                }
                out.push_str("- ");
                write_value(out, item, indent + 2, list_indent);
            }
        }
        Value::String(text)
            if text.contains('\n') && is_safe_as_block_scalar(text) && indent > 0 =>
        {
            write_block_scalar(out, text, indent);
        }
        scalar => {
            out.push_str(&yaml_scalar(scalar));
            out.push('\n');
        }
    }
}

fn write_block_scalar(out: &mut String, text: &str, indent: usize) {
    out.push('|');
    if text.trim_start_matches('\n').starts_with([' ', '\t']) {
        // YAML would take the text's leading space for indentation, so state the indentation.
        out.push('2');
    }
    // `+` keeps every final line break, no sign keeps one, and `-` keeps none.
    if text.ends_with("\n\n") {
        out.push('+');
    } else if !text.ends_with('\n') {
        out.push('-');
    }
    out.push('\n');
    for line in text.split_terminator('\n') {
        if !line.is_empty() {
            pad(out, indent);
        }
        out.push_str(line);
        out.push('\n');
    }
}

fn pad(out: &mut String, width: usize) {
    out.extend(std::iter::repeat_n(' ', width));
}

fn is_safe_as_block_scalar(text: &str) -> bool {
    !text.trim().is_empty() && !text.contains(|c| is_deceptive(c) && c != '\n' && c != '\t')
}

fn quote_if_needed(text: &str) -> String {
    let plain = text.starts_with(|c: char| c.is_alphanumeric() || "/_$".contains(c))
        && !text.ends_with([' ', ':'])
        && !text.contains(": ")
        && !text.contains(" #")
        // `##[` starts a command in the log of a CI runner.
        && !text.contains("##")
        && !text.contains(needs_escaping)
        && matches!(scalar::plain(text), Ok(Content::String(_)));
    if plain {
        text.to_owned()
    } else {
        inert_json(Value::from(text).to_string())
    }
}

fn needs_escaping(c: char) -> bool {
    is_deceptive(c) || (c.is_whitespace() && c != ' ')
}
