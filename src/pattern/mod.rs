//! The regular expressions that users write, kept small.
//!
//! Compiled for all of Unicode, `\pL{20}` takes a megabyte. So a pattern is kept as text, and compiled for only those
//! characters that it is about to see.

mod go;

use std::sync::OnceLock;

use regex_automata::nfa::thompson::pikevm::PikeVM;
use regex_automata::nfa::thompson::{Compiler, Config, WhichCaptures};
use regex_syntax::hir::{
    Capture, Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Repetition,
};

#[derive(Debug)]
pub struct Pattern {
    /// In the syntax of the regex crate.
    syntax: String,
    size: usize,
    /// Nearly every text is ASCII, so this one is kept.
    for_ascii: OnceLock<PikeVM>,
}

impl Pattern {
    /// In Rust's syntax. With its repetitions written out, it may have `max_size` characters and classes.
    pub fn new(syntax: &str, max_size: usize) -> Result<Self, String> {
        let size = size(&regex_syntax::parse(syntax).map_err(|error| cause(&error))?);
        if size > max_size {
            return Err(format!(
                "with its repetitions written out it is longer than the limit of {max_size}"
            ));
        }
        Ok(Self {
            syntax: syntax.to_owned(),
            size,
            for_ascii: OnceLock::new(),
        })
    }

    /// One that means here what it means in Go, and so in the API server and in Argo CD.
    pub fn of_go(written: &str) -> Result<Self, String> {
        Self::new(&go::translate(written)?, go::MAX_SIZE)
    }

    /// At worst, matching takes this many steps for each byte of text.
    pub fn size(&self) -> usize {
        self.size
    }

    /// What compiling it costs, in such steps. [`Self::is_match`] does that anew for each text that is not ASCII.
    pub fn steps_to_compile(&self) -> usize {
        // To fold the case of one class such as `\pL` takes far longer than to repeat it.
        128 * self.syntax.len() + 16 * self.size
    }

    pub fn is_match(&self, text: &str) -> bool {
        let compile = || {
            let compiled = Compiler::new()
                .configure(Config::new().which_captures(WhichCaptures::Implicit))
                .build_from_hir(&self.for_the_characters_of(text));
            (compiled.and_then(PikeVM::new_from_nfa)).expect("its size was checked")
        };
        let matches = |machine: &PikeVM| machine.is_match(&mut machine.create_cache(), text);
        if text.is_ascii() {
            matches(self.for_ascii.get_or_init(compile))
        } else {
            matches(&compile())
        }
    }

    /// The same pattern, with each class narrowed to ASCII and the other characters of `text`.
    pub fn for_the_characters_of(&self, text: &str) -> Hir {
        let others = text.chars().filter(|c| !c.is_ascii());
        let ranges = others.map(|c| (c, c)).chain([('\0', '\x7f')]);
        let alphabet =
            ClassUnicode::new(ranges.map(|(low, high)| ClassUnicodeRange::new(low, high)));
        let whole = regex_syntax::parse(&self.syntax).expect("it was parsed before");
        narrowed(whole, &alphabet)
    }
}

fn narrowed(pattern: Hir, alphabet: &ClassUnicode) -> Hir {
    let each =
        |parts: Vec<Hir>| Vec::from_iter(parts.into_iter().map(|part| narrowed(part, alphabet)));
    match pattern.into_kind() {
        HirKind::Class(Class::Unicode(mut class)) => {
            class.intersect(alphabet);
            Hir::class(Class::Unicode(class))
        }
        HirKind::Class(bytes) => Hir::class(bytes),
        HirKind::Empty => Hir::empty(),
        HirKind::Literal(literal) => Hir::literal(literal.0),
        HirKind::Look(look) => Hir::look(look),
        HirKind::Capture(group) => Hir::capture(Capture {
            sub: Box::new(narrowed(*group.sub, alphabet)),
            ..group
        }),
        HirKind::Repetition(repetition) => Hir::repetition(Repetition {
            sub: Box::new(narrowed(*repetition.sub, alphabet)),
            ..repetition
        }),
        HirKind::Concat(parts) => Hir::concat(each(parts)),
        HirKind::Alternation(parts) => Hir::alternation(each(parts)),
    }
}

fn size(pattern: &Hir) -> usize {
    match pattern.kind() {
        HirKind::Empty | HirKind::Class(_) | HirKind::Look(_) => 1,
        HirKind::Literal(literal) => literal.0.len(),
        HirKind::Capture(group) => size(&group.sub),
        HirKind::Repetition(repetition) => {
            let times = repetition.max.unwrap_or(repetition.min).max(1);
            size(&repetition.sub).saturating_mul(times as usize)
        }
        HirKind::Concat(parts) | HirKind::Alternation(parts) => {
            parts.iter().map(size).fold(0, usize::saturating_add)
        }
    }
}

/// Without the lines that only point into the pattern.
fn cause(error: &regex_syntax::Error) -> String {
    match error {
        regex_syntax::Error::Parse(error) => error.kind().to_string(),
        regex_syntax::Error::Translate(error) => error.kind().to_string(),
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;

    use super::*;
    use crate::testing::seeded;

    #[test]
    fn a_repeated_class_of_unicode_stays_small() {
        let pattern = Pattern::of_go(r"^\pL{1,30}$").unwrap();
        assert!(pattern.is_match("Cardiology") && pattern.is_match("심장내과"));
        assert!(!pattern.is_match("심장내과 2") && !pattern.is_match(&"심".repeat(31)));
        let kept = pattern.for_ascii.get().unwrap().get_nfa().memory_usage();
        assert!(kept < 8 << 10, "{kept} bytes");
    }

    proptest! {
        #![proptest_config(seeded(200))]

        #[test]
        fn it_matches_what_the_whole_pattern_matches(
            parts in prop::collection::vec(select(vec![
                "a", "한", ".", r"\w", r"\p{Hangul}", r"\PL", "[^a]", "(?i)k", r"\b", "(é|b)", "^", "$", "*", "?", "{2}", "|",
            ]), 1..5),
            text in "[ak한글é\u{212a} 1]{0,4}",
        ) {
            let written = parts.concat();
            let ours = Pattern::new(&written, 1000).map(|pattern| pattern.is_match(&text));
            let theirs = regex::Regex::new(&written).map(|regex| regex.is_match(&text));
            prop_assert_eq!(ours.ok(), theirs.ok());
        }
    }
}
