//! Flux's substitution language: a subset of the shell's `${…}`, with quirks of its own.

use crate::gitops::glob::{Dialect, Glob};

/// How deeply expressions may nest. The limit keeps a hostile manifest from overflowing the stack.
const MAX_DEPTH: usize = 32;
/// How many bytes of variables and their results the expressions of one build may handle.
const BUDGET: usize = 64 << 20;
/// What it costs to compile the pattern of `#` or `%`, for each of its bytes.
const COST_OF_A_PATTERN: usize = 256;

/// Longer ones come first, so that each is tried before its own prefix.
const OPERATORS: [&str; 18] = [
    ":=", ":-", ":?", ":+", ",,", "^^", "##", "%%", "//", "/#", "/%", "=", ":", ",", "^", "#", "%",
    "/",
];

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum SubstitutionError {
    #[error("bad substitution in {0}")]
    Syntax(String),
    #[error("{0} is nested more deeply than the limit of {MAX_DEPTH}")]
    TooDeep(String),
    #[error("at {0} it has handled more than the limit of {limit} MiB", limit = BUDGET >> 20)]
    TooCostly(String),
}

/// Expands the texts of one build, which share a budget.
pub struct Expander<L> {
    /// Gives the value of a variable.
    lookup: L,
    spent: usize,
}

impl<L: FnMut(&str) -> Option<String>> Expander<L> {
    pub fn new(lookup: L) -> Self {
        Self { lookup, spent: 0 }
    }

    /// Replaces each `${…}` in `text`. One that needs a variable which has no value stays as it is.
    pub fn expand(&mut self, text: &str) -> Result<String, SubstitutionError> {
        let mut scanner = self.scanner(text);
        let mut expanded = String::new();
        while let Some(dollar) = scanner.rest.find('$') {
            let (before, start) = scanner.rest.split_at(dollar);
            expanded += before;
            scanner.rest = start;
            if !scanner.take("${") {
                // `$$` is one dollar sign, and so is a `$` before anything else.
                scanner.rest = start.strip_prefix("$$").unwrap_or(&start[1..]);
                expanded.push('$');
                continue;
            }
            scanner.is_unresolved = false;
            let value = scanner.expression().ok_or_else(|| scanner.error(start))?;
            expanded += if scanner.is_unresolved {
                &start[..start.len() - scanner.rest.len()]
            } else {
                &value
            };
        }
        Ok(expanded + scanner.rest)
    }

    /// The value of each expression in `text` on the variable `name`, also of one inside another.
    pub fn values_from(
        &mut self,
        name: &str,
        text: &str,
    ) -> Result<Vec<String>, SubstitutionError> {
        let mut values = Vec::new();
        for (start, opening) in text.match_indices("${") {
            let rest = &text[start + opening.len()..];
            if rest.split(ends_a_name).next() != Some(name) {
                continue;
            }
            let mut scanner = self.scanner(rest);
            values.extend(scanner.expression());
            if scanner.pay(rest.len() - scanner.rest.len()).is_none() {
                return Err(scanner.error(&text[start..]));
            }
        }
        Ok(values)
    }

    fn scanner<'a>(&'a mut self, text: &'a str) -> Scanner<'a> {
        Scanner {
            rest: text,
            lookup: &mut self.lookup,
            spent: &mut self.spent,
            depth: 0,
            is_unresolved: false,
        }
    }
}

fn ends_a_name(c: char) -> bool {
    !c.is_alphanumeric() && c != '_'
}

/// Each method returns `None` at a syntax error, or past a limit.
struct Scanner<'a> {
    rest: &'a str,
    lookup: &'a mut dyn FnMut(&str) -> Option<String>,
    spent: &'a mut usize,
    depth: usize,
    is_unresolved: bool,
}

impl Scanner<'_> {
    fn pay(&mut self, bytes: usize) -> Option<()> {
        *self.spent = self.spent.saturating_add(bytes);
        (*self.spent <= BUDGET).then_some(())
    }

    /// Why the expression that `start` begins with has no value.
    fn error(&self, start: &str) -> SubstitutionError {
        let excerpt = start.split_inclusive(['}', '\n']).next().unwrap_or(start);
        let excerpt = excerpt.trim_end().chars().take(60).collect();
        if *self.spent > BUDGET {
            SubstitutionError::TooCostly(excerpt)
        } else if self.depth > MAX_DEPTH {
            SubstitutionError::TooDeep(excerpt)
        } else {
            SubstitutionError::Syntax(excerpt)
        }
    }

    /// What follows a `${`, up to and with its `}`.
    fn expression(&mut self) -> Option<String> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return None;
        }
        let value = if self.take("#") {
            self.variable()?.len().to_string()
        } else {
            let value = self.variable()?;
            match OPERATORS.into_iter().find(|operator| self.take(operator)) {
                Some(operator) => self.operate(operator, value)?,
                None => value,
            }
        };
        self.depth -= 1;
        self.take("}").then_some(value)
    }

    fn variable(&mut self) -> Option<String> {
        let end = self.rest.find(ends_a_name).filter(|&end| end > 0)?;
        let (name, rest) = self.rest.split_at(end);
        self.rest = rest;
        let value = (self.lookup)(name);
        self.is_unresolved |= value.is_none();
        let value = value.unwrap_or_default();
        self.pay(value.len())?;
        Some(value)
    }

    fn operate(&mut self, operator: &str, value: String) -> Option<String> {
        match operator {
            ",," => Some(value.to_lowercase()),
            "^^" => Some(value.to_uppercase()),
            "," => Some(change_first(&value, str::to_lowercase)),
            "^" => Some(change_first(&value, str::to_uppercase)),
            ":" => self.substring(value),
            "#" | "##" | "%" | "%%" => {
                let pattern = self.argument("}", false)?;
                // Each prefix is tried in turn.
                let for_each_byte = value.len().pow(2) / 16 + COST_OF_A_PATTERN;
                self.pay(pattern.len().saturating_mul(for_each_byte))?;
                Some(trim(&value, operator, &pattern))
            }
            "/" | "//" | "/#" | "/%" => self.replace(operator, value),
            // Unlike in a shell, `:?` and `:+` give a default too.
            _ => self.default(value),
        }
    }

    fn default(&mut self, value: String) -> Option<String> {
        let was_unresolved = self.is_unresolved;
        let mut default = String::new();
        while !self.rest.starts_with('}') {
            default += &self.argument("}", false)?;
        }
        if value.is_empty() {
            return Some(default);
        }
        self.is_unresolved = was_unresolved;
        Some(value)
    }

    fn substring(&mut self, value: String) -> Option<String> {
        let offset = self.argument(":}", false)?;
        let length = if self.take_all(':') {
            Some(self.argument("}", false)?)
        } else {
            None
        };
        let (Ok(offset), Ok(length)) = (
            offset.parse::<i64>(),
            length.map(|text| text.parse::<i64>()).transpose(),
        ) else {
            return Some(value);
        };
        let size = value.len() as i64;
        let start = if offset < 0 {
            (size + offset).max(0)
        } else {
            offset.min(size)
        };
        let end = length.map_or(size, |length| start.saturating_add(length).min(size));
        value
            .get(start as usize..usize::try_from(end).ok()?)
            .map(str::to_owned)
    }

    /// The text to find is plain, and no pattern.
    fn replace(&mut self, operator: &str, value: String) -> Option<String> {
        let old = self.argument("/", true)?;
        if !self.take_all('/') {
            return None;
        }
        let new = if self.rest.starts_with('}') {
            None
        } else {
            Some(self.argument("}", true)?)
        };
        if let ("//", Some(new)) = (operator, &new) {
            self.pay(value.matches(&old).count().saturating_mul(new.len()))?;
        }
        Some(match (operator, new) {
            ("/", new) => value.replacen(&old, &new.unwrap_or_default(), 1),
            ("//", new) => value.replace(&old, &new.unwrap_or_default()),
            ("/#", Some(new)) if value.starts_with(&old) => new + &value[old.len()..],
            ("/%", Some(new)) if value.ends_with(&old) => {
                value[..value.len() - old.len()].to_owned() + &new
            }
            _ => value,
        })
    }

    /// Either one expression, or text up to one of the `ends` or the next expression.
    fn argument(&mut self, ends: &str, has_escapes: bool) -> Option<String> {
        if self.take("${") {
            return self.expression();
        }
        let mut text = String::new();
        while let Some(c) = self.rest.chars().next() {
            if has_escapes
                && ["$$", r"\/", r"\\"]
                    .iter()
                    .any(|escape| self.rest.starts_with(escape))
            {
                text += &self.rest[1..2];
                self.rest = &self.rest[2..];
            } else if ends.contains(c) || self.rest.starts_with("${") {
                break;
            } else {
                text.push(c);
                self.rest = &self.rest[c.len_utf8()..];
            }
        }
        (!text.is_empty()).then_some(text)
    }

    fn take(&mut self, prefix: &str) -> bool {
        let rest = self.rest.strip_prefix(prefix);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn take_all(&mut self, separator: char) -> bool {
        let found = self.rest.starts_with(separator);
        self.rest = self.rest.trim_start_matches(separator);
        found
    }
}

fn change_first(value: &str, change: fn(&str) -> String) -> String {
    let (first, rest) = value.split_at(value.chars().next().map_or(0, char::len_utf8));
    change(first) + rest
}

/// `#` cuts the shortest prefix that matches and `##` the longest. `%` and `%%` do the same to the reversed text.
fn trim(value: &str, operator: &str, pattern: &str) -> String {
    let oriented = |text: &str| {
        if operator.starts_with('%') {
            text.chars().rev().collect()
        } else {
            text.to_owned()
        }
    };
    let text = oriented(value);
    let glob = Glob::new(&oriented(pattern), Dialect::Envsubst);
    let mut ends =
        (1..=text.len()).filter(|&end| text.get(..end).is_some_and(|prefix| glob.matches(prefix)));
    let end = if operator.len() == 1 {
        ends.next()
    } else {
        ends.next_back()
    };
    oriented(&text[end.unwrap_or(0)..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_past_a_limit_is_refused() {
        let nested = |times| "${small//a/".repeat(times) + "b" + &"}".repeat(times);
        let too_costly = "it has handled more than the limit of 64 MiB";
        for (text, limit) in [
            (nested(33), "is nested more deeply than the limit of 32"),
            (nested(30), too_costly),
            ("${large}".repeat(100), too_costly),
            ("${large##*b}".into(), too_costly),
            ("${small#${large}}".into(), too_costly),
        ] {
            let lookup = |name: &str| Some("a".repeat(if name == "large" { 1 << 20 } else { 100 }));
            let error = Expander::new(lookup).expand(&text).unwrap_err().to_string();
            assert!(error.contains(limit), "{text:.40}: {error}");
        }
    }
}
