//! The glob dialects of Argo CD and Flux. They look alike, and disagree on `*`, `**`, braces and classes.

use std::iter::Peekable;
use std::str::Chars;

use regex::Regex;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    /// gobwas/glob, for a directory's `include` and `exclude`. `*` crosses `/`, and `{a,b}` is a choice.
    Gobwas,
    /// Go's `path.Match`, for the git directory generator. `*` stops at `/`, and braces are plain.
    GoPath,
    /// A git pathspec, for the git file generator. `*` crosses `/`, and braces are plain.
    Pathspec,
    /// One segment of a doublestar pattern, for `valueFiles`. `*` stops at `/`, and `{a,b}` is a choice.
    Doublestar,
    /// Flux's copy of `path.Match`, for `${NAME#PATTERN}`. `*` crosses `/`.
    Envsubst,
}

impl Dialect {
    fn crosses_slashes(self) -> bool {
        matches!(self, Self::Gobwas | Self::Pathspec | Self::Envsubst)
    }

    fn has_choices(self) -> bool {
        matches!(self, Self::Gobwas | Self::Doublestar)
    }

    fn negates_a_class(self, first: char) -> bool {
        match self {
            Self::Gobwas => first == '!',
            Self::GoPath | Self::Envsubst => first == '^',
            Self::Pathspec | Self::Doublestar => first == '!' || first == '^',
        }
    }
}

/// A pattern that is not valid matches nothing, as in Argo CD.
pub struct Glob(Option<Regex>);

impl Glob {
    pub fn new(pattern: &str, dialect: Dialect) -> Self {
        Self(translate(pattern, dialect).and_then(|regex| Regex::new(&regex).ok()))
    }

    pub fn is_valid(&self) -> bool {
        self.0.is_some()
    }

    pub fn matches(&self, text: &str) -> bool {
        self.0.as_ref().is_some_and(|regex| regex.is_match(text))
    }
}

fn translate(pattern: &str, dialect: Dialect) -> Option<String> {
    let any = if dialect.crosses_slashes() {
        "."
    } else {
        "[^/]"
    };
    let mut regex = String::from("(?s)^(?:");
    let mut open_braces = 0;
    let mut chars = pattern.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '*' => regex += &format!("{any}*"),
            '?' => regex += any,
            '[' => regex += &class(&mut chars, dialect)?,
            '\\' => regex += &literal(chars.next()?),
            '{' if dialect.has_choices() => {
                open_braces += 1;
                regex += "(?:";
            }
            ',' if open_braces > 0 => regex += "|",
            '}' if open_braces > 0 => {
                open_braces -= 1;
                regex += ")";
            }
            _ => regex += &literal(c),
        }
    }
    if dialect == Dialect::Gobwas {
        // It takes the end of the pattern for the end of any open choice.
        regex += &")".repeat(open_braces);
    }
    Some(regex + ")$")
}

/// What follows a `[`, up to and with its `]`.
fn class(chars: &mut Peekable<Chars<'_>>, dialect: Dialect) -> Option<String> {
    let is_negated = chars
        .next_if(|&first| dialect.negates_a_class(first))
        .is_some();
    let mut members = Vec::new();
    loop {
        let low = match chars.next()? {
            ']' if !members.is_empty() => break,
            ']' if dialect != Dialect::Pathspec => return None,
            '-' if matches!(dialect, Dialect::GoPath | Dialect::Envsubst) => return None,
            '\\' => chars.next()?,
            c => c,
        };
        // gobwas/glob has either one range or a list of characters, in which `-` is plain.
        let may_be_a_range = dialect != Dialect::Gobwas || members.is_empty();
        let mut ahead = chars.clone();
        if may_be_a_range && ahead.next() == Some('-') && ahead.peek() != Some(&']') {
            let high = chars.nth(1)?;
            members.push(format!("{}-{}", literal(low), literal(high)));
            if dialect == Dialect::Gobwas && chars.peek() != Some(&']') {
                return None;
            }
        } else {
            members.push(literal(low));
        }
    }
    Some(format!(
        "[{}{}]",
        if is_negated { "^" } else { "" },
        members.concat()
    ))
}

fn literal(c: char) -> String {
    regex::escape(c.encode_utf8(&mut [0; 4]))
}

#[cfg(test)]
mod tests {
    use super::Dialect::*;
    use super::*;

    #[test]
    fn the_dialects_disagree_where_their_libraries_do() {
        let table: [(&str, &str, &[Dialect]); 8] = [
            ("*.yaml", "a/b.yaml", &[Gobwas, Pathspec]),
            ("**/b.yaml", "b.yaml", &[]),
            ("{a,b}.yaml", "a.yaml", &[Gobwas, Doublestar]),
            ("{a,b}.yaml", "{a,b}.yaml", &[GoPath, Pathspec]),
            ("[!a]", "b", &[Gobwas, Pathspec, Doublestar]),
            ("[^a]", "b", &[GoPath, Pathspec, Doublestar]),
            ("[a-cx-z]", "y", &[GoPath, Pathspec, Doublestar]),
            ("[broken", "[broken", &[]),
        ];
        for (pattern, text, expected) in table {
            let mut matching = vec![Gobwas, GoPath, Pathspec, Doublestar];
            matching.retain(|&dialect| Glob::new(pattern, dialect).matches(text));
            assert_eq!(matching, expected, "{pattern} on {text}");
        }
    }
}
