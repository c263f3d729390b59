//! Keeps text that users wrote from acting as anything but text.

use std::borrow::Cow;
use std::fmt::Display;
use std::sync::LazyLock;

use jiff::Timestamp;
use regex::Regex;

/// How much of a value a message quotes: enough for an image digest.
const QUOTED_CHARS: usize = 80;

/// Whether a terminal, a log or a reader could be misled by `c`: controls, line separators,
/// text-direction marks and invisible characters.
pub fn is_deceptive(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}'
            | '\u{2060}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// Whether `c` shows as nothing: Unicode's Default_Ignorable_Code_Point.
pub fn is_invisible(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}'..='\u{1160}' | '\u{17b4}'..='\u{17b5}'
        | '\u{180b}'..='\u{180f}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}'
        | '\u{2060}'..='\u{206f}' | '\u{3164}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}' | '\u{ffa0}'
        | '\u{fff0}'..='\u{fff8}' | '\u{1bca0}'..='\u{1bca3}' | '\u{1d173}'..='\u{1d17a}'
        | '\u{e0000}'..='\u{e0fff}')
}

/// The text as a person sees it, without its invisible characters.
pub fn visible(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return text.into();
    }
    text.replace(is_invisible, "").into()
}

/// Like `all`, but with no early exit, which lets the compiler test many bytes at once.
pub fn every_byte(text: &str, test: impl Fn(u8) -> bool) -> bool {
    text.bytes().fold(true, |all, byte| all & test(byte))
}

/// Spells out every deceptive character, as in `\n` or `\u{202e}`. The result is one line.
pub fn escape(text: &str) -> Cow<'_, str> {
    if every_byte(text, |byte| matches!(byte, b' '..=b'~') & (byte != b'#')) {
        text.into()
    } else {
        rewrite(text, is_deceptive, |c| {
            if c == '#' {
                c.escape_unicode().collect()
            } else {
                c.escape_default().collect()
            }
        })
    }
}

/// A CI runner trims each line of its log, and obeys one that then starts with two colons. This spells out the first.
pub fn inert_lines(text: &str) -> Cow<'_, str> {
    // A terminal's colours may come first, and are taken out where they are not wanted.
    static COMMAND: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^((?:[\s\x{feff}&&[^\n]]|\x1b\[[0-9;]*m)*)::")
            .expect("the pattern is valid")
    });
    if !text.contains("::") {
        return text.into();
    }
    COMMAND.replace_all(text, r"${1}\u{3a}:")
}

/// The same JSON, with every deceptive character in its strings as `\uXXXX`.
pub fn inert_json(json: String) -> String {
    if every_byte(&json, |byte| (byte <= b'~') & (byte != b'#')) {
        return json;
    }
    let rewritten = rewrite(
        &json,
        |c| c > '~' && (is_deceptive(c) || c.is_whitespace()),
        |c| format!("\\u{:04x}", u32::from(c)),
    );
    if let Cow::Owned(changed) = rewritten {
        changed
    } else {
        json
    }
}

/// Spells out each `unwanted` character, and the `#` of anything that a CI runner would obey.
fn rewrite(
    text: &str,
    unwanted: impl Fn(char) -> bool,
    spell: impl Fn(char) -> String,
) -> Cow<'_, str> {
    // `at` is the place of the command's second `#`.
    let is_in_a_command = |at: usize| {
        let from_previous_byte = at.checked_sub(1).and_then(|start| text.get(start..));
        from_previous_byte.is_some_and(|rest| rest.starts_with("##[") || rest.starts_with("##vso["))
    };
    let mut out = String::new();
    let mut copied = 0;
    for (at, c) in text.char_indices() {
        if unwanted(c) || (c == '#' && is_in_a_command(at)) {
            out.push_str(&text[copied..at]);
            out.push_str(&spell(c));
            copied = at + c.len_utf8();
        }
    }
    if copied == 0 {
        text.into()
    } else {
        (out + &text[copied..]).into()
    }
}

/// Reads an RFC 3339 time, or a day as its first moment in UTC.
pub fn moment(text: &str) -> Result<Timestamp, String> {
    let day = || format!("{text}T00:00:00Z").parse();
    text.parse().or_else(|_| day()).map_err(|_| {
        format!(
            "{} is no time; expected one such as 2030-01-15 or 2030-01-15T09:00:00Z",
            quoted(text)
        )
    })
}

/// At most `limit` code points, ending in `…` if some were dropped.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit || text.chars().nth(limit).is_none() {
        return text.into();
    }
    text.chars()
        .take(limit.saturating_sub(1))
        .chain(['…'])
        .collect()
}

/// A value as a message shows it: short and escaped.
pub fn shown(value: &str) -> Cow<'_, str> {
    clipped_and_escaped(value, QUOTED_CHARS)
}

/// [`clip`] and then [`escape`], with no copy of a text that needs neither.
pub fn clipped_and_escaped(text: &str, limit: usize) -> Cow<'_, str> {
    match clip(text, limit) {
        Cow::Borrowed(whole) => escape(whole),
        Cow::Owned(clipped) => escape(&clipped).into_owned().into(),
    }
}

/// A name or a reference, short and safe enough for a log or the record.
pub fn recorded(text: &str) -> Cow<'_, str> {
    clipped_and_escaped(text, 512)
}

/// [`shown`], in double quotes.
pub fn quoted(value: &str) -> String {
    format!("\"{}\"", shown(value))
}

/// The first few `items`, joined by commas, and how many more there are.
pub fn listed<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    const MOST: usize = 12;
    let mut items = items.into_iter();
    let first: Vec<_> = items
        .by_ref()
        .take(MOST)
        .map(|item| shown(item.as_ref()).into_owned())
        .collect();
    match items.count() {
        0 if first.is_empty() => "none".to_owned(),
        0 => first.join(", "),
        more => format!("{} and {more} more", first.join(", ")),
    }
}

/// A threshold with at least two decimals, so that 0.8 reads as more than 0.78.
pub fn two_decimals(value: f64) -> String {
    let rounded = format!("{value:.2}");
    if rounded.parse() == Ok(value) {
        rounded
    } else {
        value.to_string()
    }
}

/// A number as Go prints it, with an exponent under 0.0001 and from a million up: `1.234567e+06`.
pub fn go_float(number: f64) -> String {
    let scientific = format!("{number:e}");
    match scientific
        .split_once('e')
        .map(|(digits, exponent)| (digits, exponent.parse::<i32>()))
    {
        Some((digits, Ok(exponent))) if !(-4..6).contains(&exponent) => {
            format!("{digits}e{exponent:+03}")
        }
        _ if number == f64::INFINITY => "+Inf".to_owned(),
        _ if number == f64::NEG_INFINITY => "-Inf".to_owned(),
        _ => number.to_string(),
    }
}

/// `1 monitor`, `2 monitors`.
pub fn counted(count: usize, noun: impl Display) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `text` as one word, of which a shell expands nothing.
pub fn shell_quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// The candidate that `word` is most likely a misspelling of.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const CLOSE_ENOUGH: f64 = 0.6;
    let word = clip(word, QUOTED_CHARS).to_lowercase();
    let likeness = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        let likeness = strsim::normalized_damerau_levenshtein(&word, &candidate);
        // A part of a longer name, such as `threshold`, is always close enough.
        if word.len() > 3 && candidate.contains(&word) {
            likeness.max(CLOSE_ENOUGH)
        } else {
            likeness
        }
    };
    candidates
        .into_iter()
        .map(|candidate| (likeness(candidate), candidate))
        .filter(|(likeness, _)| *likeness >= CLOSE_ENOUGH)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn controls_and_direction_marks_are_spelt_out() {
        assert_eq!(
            escape("a\n\u{1b}[2J\u{202e}\u{85}한"),
            r"a\n\u{1b}[2J\u{202e}\u{85}한"
        );
    }

    #[test]
    fn commands_that_a_runner_obeys_in_mid_line_are_broken_up() {
        assert_eq!(
            escape("한# ##[error]x ###vso[y]"),
            r"한# #\u{23}[error]x ##\u{23}vso[y]"
        );
        assert_eq!(
            inert_json("[\n\"##[a]\u{202e}\"]".into()),
            "[\n\"#\\u0023[a]\\u202e\"]"
        );
    }

    #[test]
    fn clipping_counts_code_points() {
        assert_eq!(clip("한글한글", 4), "한글한글");
        assert_eq!(clip("한글한글한", 4), "한글한…");
    }

    #[test]
    fn only_a_close_word_is_suggested() {
        let fields = ["highRiskThreshold", "siteId"];
        assert_eq!(
            nearest("highRiskTreshold", fields),
            Some("highRiskThreshold")
        );
        assert_eq!(nearest("threshold", fields), Some("highRiskThreshold"));
        assert_eq!(nearest("colour", fields), None);
    }
}
