//! From Go's regular expressions to those of the regex crate.

use std::ops::Range;

use regex_syntax::ast::{
    self, AssertionKind, Ast, ClassPerlKind, ClassSetItem, Flag, FlagsItemKind,
};

/// The most characters and classes that a pattern may have, with its repetitions written out.
pub(super) const MAX_SIZE: usize = 1000;
/// Of a pattern as it is written. Each `\pL` in it takes kilobytes to read.
const MAX_BYTES: usize = 4096;

pub(super) fn translate(written: &str) -> Result<String, String> {
    if written.len() > MAX_BYTES {
        return Err(format!("it is longer than the limit of {MAX_BYTES} bytes"));
    }
    let tree = ast::parse::Parser::new()
        .parse(written)
        .map_err(|error| error.kind().to_string())?;
    let mut translated = written.to_owned();
    for (range, replacement) in ast::visit(&tree, Translator::default())?.into_iter().rev() {
        translated.replace_range(range, replacement);
    }
    Ok(translated)
}

/// Finds `\w`, `\d`, `\s` and `\b`, which are Unicode in Rust and ASCII in Go, and refuses the
/// syntax that only Rust has.
#[derive(Default)]
struct Translator {
    replacements: Vec<(Range<usize>, &'static str)>,
}

impl Translator {
    fn replace(&mut self, span: ast::Span, replacement: &'static str) {
        self.replacements
            .push((span.start.offset..span.end.offset, replacement));
    }

    fn replace_class(&mut self, class: &ast::ClassPerl) {
        let ascii = match (&class.kind, class.negated) {
            (ClassPerlKind::Digit, false) => "[0-9]",
            (ClassPerlKind::Digit, true) => "[^0-9]",
            (ClassPerlKind::Word, false) => "[0-9A-Za-z_]",
            (ClassPerlKind::Word, true) => "[^0-9A-Za-z_]",
            (ClassPerlKind::Space, false) => r"[\t\n\f\r ]",
            (ClassPerlKind::Space, true) => r"[^\t\n\f\r ]",
        };
        self.replace(class.span, ascii);
    }
}

fn refuse_rust_flags(flags: &ast::Flags) -> Result<(), String> {
    for item in &flags.items {
        if let FlagsItemKind::Flag(Flag::Unicode | Flag::CRLF | Flag::IgnoreWhitespace) = item.kind
        {
            return Err("the only flags are i, m, s and U".into());
        }
    }
    Ok(())
}

impl ast::Visitor for Translator {
    type Output = Vec<(Range<usize>, &'static str)>;
    type Err = String;

    fn finish(self) -> Result<Self::Output, String> {
        Ok(self.replacements)
    }

    fn visit_pre(&mut self, node: &Ast) -> Result<(), String> {
        match node {
            Ast::ClassPerl(class) => self.replace_class(class),
            Ast::Assertion(assertion) => match assertion.kind {
                AssertionKind::WordBoundary => self.replace(assertion.span, r"(?-u:\b)"),
                AssertionKind::NotWordBoundary => self.replace(assertion.span, r"(?-u:\B)"),
                AssertionKind::StartLine
                | AssertionKind::EndLine
                | AssertionKind::StartText
                | AssertionKind::EndText => {}
                _ => return Err(r"the only word boundaries are \b and \B".into()),
            },
            Ast::Flags(set) => refuse_rust_flags(&set.flags)?,
            Ast::Group(group) => group.flags().map_or(Ok(()), refuse_rust_flags)?,
            _ => {}
        }
        Ok(())
    }

    fn visit_class_set_item_pre(&mut self, item: &ClassSetItem) -> Result<(), String> {
        match item {
            ClassSetItem::Perl(class) => self.replace_class(class),
            ClassSetItem::Bracketed(_) => return Err(r"inside [ ], write [ as \[".into()),
            _ => {}
        }
        Ok(())
    }

    fn visit_class_set_binary_op_pre(&mut self, _: &ast::ClassSetBinaryOp) -> Result<(), String> {
        Err("inside [ ], escape the second character of &&, -- or ~~".into())
    }
}
