//! From a mistake in a policy to its line and column.

use crate::manifest::{FileError, Node, Source, Span};
use crate::schema::Violation;

pub(in crate::policy) struct Mistake {
    pub violation: Violation,
    /// For a mistake inside an expression: its text, and the byte at fault.
    pub(super) within: Option<(String, usize)>,
}

impl From<Violation> for Mistake {
    fn from(violation: Violation) -> Self {
        Self {
            violation,
            within: None,
        }
    }
}

/// In the order of the file.
pub(in crate::policy) fn locate(
    source: &Source,
    document: &Node,
    mistakes: impl IntoIterator<Item = impl Into<Mistake>>,
) -> Vec<FileError> {
    let mut errors = Vec::new();
    for mistake in mistakes {
        let Mistake { violation, within } = mistake.into();
        let span = document.locate(&violation.field);
        let offset = match within {
            Some((text, offset)) => offset_in_file(source, span, &text, offset),
            None => span.start(),
        };
        errors.push(source.error_at(
            offset,
            format_args!("{}: {}", violation.field, violation.message),
        ));
    }
    errors.sort_by_key(|error| (error.line, error.column));
    errors
}

/// Where the byte at `offset` of a string's `value` was written, given the `span` of that string.
///
/// Quoting, folding and indenting add characters and change white space, but the value's other
/// characters stay in order, so each is looked for after the one before.
fn offset_in_file(source: &Source, span: Span, value: &str, offset: usize) -> usize {
    let written = source
        .text()
        .get(span.start()..span.end())
        .unwrap_or_default();
    let mut found = 0;
    let mut next = 0;
    for (index, character) in value
        .char_indices()
        .filter(|(_, character)| !character.is_whitespace())
    {
        let Some(distance) = written[next..].find(character) else {
            break;
        };
        found = next + distance;
        next = found + character.len_utf8();
        if index >= offset {
            break;
        }
    }
    span.start() + found
}
