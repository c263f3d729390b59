//! The functions whose time or result is a product of their arguments, so that they must pay before they run.

use gotmpl::Value;

use super::arguments::{list, size, text};
use crate::gitops::template::budget::{BYTES_PER_UNIT, cost_of};
use crate::pattern::Pattern;

/// What a call costs at most, besides its arguments and its result.
pub fn in_advance(function: &str, arguments: &[Value]) -> usize {
    let text_at = |index: usize| arguments.get(index).and_then(text).unwrap_or_default();
    let length = |index| text_at(index).len();
    let items = |index: usize| arguments.get(index).and_then(list).map_or(0, <[_]>::len);
    let times = arguments.first().and_then(size).unwrap_or(0);
    let all_bytes = || {
        let costs = arguments.iter().filter_map(|value| cost_of(value).ok());
        costs.sum::<usize>() * BYTES_PER_UNIT
    };
    let bytes = match function {
        "repeat" => times.saturating_mul(length(1)),
        "indent" | "nindent" => times.saturating_mul(text_at(1).split('\n').count()),
        "replace" => text_at(2).matches(text_at(0)).count() * length(1),
        "join" => length(0) * items(1),
        "split" | "splitList" => text_at(1).matches(text_at(0)).count() * BYTES_PER_UNIT,
        "trimAll" => length(0) * length(1),
        "uniq" => items(0) * all_bytes() / BYTES_PER_UNIT,
        "pick" | "omit" => arguments.len() * all_bytes(),
        "printf" => text_at(0).matches('%').count() * all_bytes(),
        "regexMatch" | "regexFind" => steps_to_match(text_at(0), length(1)),
        // Each match may start a search to the end of the text.
        "regexReplaceAll" | "regexReplaceAllLiteral" => {
            steps_to_match(text_at(0), length(1)) + length(1) * (length(1) / 64 + length(2))
        }
        _ => 0,
    };
    bytes / BYTES_PER_UNIT
}

fn steps_to_match(pattern: &str, bytes: usize) -> usize {
    Pattern::of_go(pattern).map_or(0, |pattern| {
        pattern.steps_to_compile() + pattern.size() * bytes
    })
}
