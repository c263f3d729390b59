//! Keeps text that users wrote from acting as anything but text.

use std::borrow::Cow;
use std::fmt::Display;

/// How much of a value a message quotes: enough for an image digest.
const QUOTED_CHARS: usize = 80;

/// Whether a terminal, a log or a reader could be misled by `c`: controls, line separators,
/// text-direction marks and invisible characters.
pub fn is_deceptive(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}'
            | '\u{2060}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// Spells out every deceptive character, as in `\n` or `\u{202e}`. The result is one line.
pub fn escape(text: &str) -> Cow<'_, str> {
    let printable_ascii = text.bytes().all(|byte| matches!(byte, b' '..=b'~'));
    if printable_ascii || !text.contains(is_deceptive) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if is_deceptive(c) {
            escaped.extend(c.escape_default());
        } else {
            escaped.push(c);
        }
    }
    escaped.into()
}

/// At most `limit` code points, ending in `…` if some were dropped.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit || text.chars().nth(limit).is_none() {
        return text.into();
    }
    text.chars().take(limit.saturating_sub(1)).chain(['…']).collect()
}

/// A value as a message shows it: short and escaped.
pub fn shown(value: &str) -> Cow<'_, str> {
    match clip(value, QUOTED_CHARS) {
        Cow::Borrowed(whole) => escape(whole),
        Cow::Owned(clipped) => escape(&clipped).into_owned().into(),
    }
}

/// [`shown`], in double quotes.
pub fn quoted(value: &str) -> String {
    format!("\"{}\"", shown(value))
}

/// The first few `items`, joined by commas, and how many more there are.
pub fn listed<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    const MOST: usize = 12;
    let mut items = items.into_iter();
    let first: Vec<_> = items.by_ref().take(MOST).map(|item| shown(item.as_ref()).into_owned()).collect();
    match items.count() {
        0 if first.is_empty() => "none".to_owned(),
        0 => first.join(", "),
        more => format!("{} and {more} more", first.join(", ")),
    }
}

/// `1 monitor`, `2 monitors`.
pub fn counted(count: usize, noun: impl Display) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The candidate that `word` is most likely a misspelling of.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = clip(word, QUOTED_CHARS).to_lowercase();
    let likeness = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        let part_of_it = word.len() > 3 && candidate.contains(&word);
        strsim::normalized_damerau_levenshtein(&word, &candidate).max(if part_of_it { 0.6 } else { 0.0 })
    };
    candidates
        .into_iter()
        .map(|candidate| (likeness(candidate), candidate))
        .filter(|(likeness, _)| *likeness >= 0.6)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn controls_and_direction_marks_are_spelt_out() {
        assert_eq!(escape("a\n\u{1b}[2J\u{202e}\u{85}한"), r"a\n\u{1b}[2J\u{202e}\u{85}한");
    }

    #[test]
    fn clipping_counts_code_points() {
        assert_eq!(clip("한글한글", 4), "한글한글");
        assert_eq!(clip("한글한글한", 4), "한글한…");
    }

    #[test]
    fn only_a_close_word_is_suggested() {
        let fields = ["highRiskThreshold", "siteId"];
        assert_eq!(nearest("highRiskTreshold", fields), Some("highRiskThreshold"));
        assert_eq!(nearest("threshold", fields), Some("highRiskThreshold"));
        assert_eq!(nearest("colour", fields), None);
    }
}
