//! What a YAML scalar means to kubectl and Helm, whose parser speaks its own dialect of YAML 1.1.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Number;

use super::node::{Content, number};
use crate::text::quoted;

/// Resolves a scalar that has neither quotes nor a tag.
pub(super) fn plain(text: &str) -> Result<Content, String> {
    if let Some(value) = boolean(text) {
        return Ok(Content::Bool(value));
    }
    Ok(match text {
        "" | "~" | "null" | "Null" | "NULL" => Content::Null,
        _ if is_not_finite(text) => {
            return Err(format!(
                "{text} is not a finite number; put it in quotes if it is text"
            ));
        }
        _ => numeric(text).map_or_else(|| Content::String(text.into()), Content::Number),
    })
}

/// The boolean that `text` spells without quotes, if it spells one.
pub fn boolean(text: &str) -> Option<bool> {
    match text {
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => {
            Some(true)
        }
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => {
            Some(false)
        }
        _ => None,
    }
}

/// Resolves a scalar tagged `!!name`.
pub(super) fn tagged(name: &str, text: &str) -> Result<Content, String> {
    let misfit = || format!("{} is not a valid !!{name}", quoted(text));
    match name {
        "binary" => {
            let packed: String = text.split_ascii_whitespace().collect();
            let bytes = BASE64_STANDARD.decode(packed).map_err(|_| misfit())?;
            Ok(Content::String(String::from_utf8_lossy(&bytes).into()))
        }
        "null" | "bool" | "int" | "float" => match (name, plain(text)?) {
            ("int", Content::Number(_)) if integer(&text.replace('_', "")).is_none() => {
                Err(misfit())
            }
            ("null", content @ Content::Null)
            | ("bool", content @ Content::Bool(_))
            | ("int" | "float", content @ Content::Number(_)) => Ok(content),
            _ => Err(misfit()),
        },
        _ => Ok(Content::String(text.into())),
    }
}

fn is_not_finite(text: &str) -> bool {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    matches!(unsigned, ".inf" | ".Inf" | ".INF") || matches!(text, ".nan" | ".NaN" | ".NAN")
}

fn numeric(text: &str) -> Option<Number> {
    match text.as_bytes().first()? {
        b'.' => float(text),
        b'0'..=b'9' | b'+' | b'-' => {
            let digits = text.replace('_', "");
            integer(&digits).or_else(|| float(&digits))
        }
        _ => None,
    }
}

fn integer(text: &str) -> Option<Number> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    if digits.starts_with('+') {
        return None;
    }
    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok()?);
    Number::from_i128(if text.starts_with('-') {
        -magnitude
    } else {
        magnitude
    })
}

fn float(text: &str) -> Option<Number> {
    // Rust also parses "inf" and "nan", which `number` then refuses, as it does an overflow.
    number(text.parse().ok()?)
}
