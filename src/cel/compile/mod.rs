//! From an expression's text to a tree that is type-checked, and that meters itself as it runs.

mod access;
mod calls;
mod checker;
mod loops;
mod tree;

use std::collections::BTreeSet;

use cel::{IdedExpr, ParseError};

use super::runtime::ENVIRONMENT;
use super::types::Type;
use crate::pattern::Pattern;
use crate::text::clipped_and_escaped;
use checker::Checker;

const MAX_BYTES: usize = 4096;
/// Of brackets, operators and calls. It bounds the stack that parsing and evaluating need.
const MAX_DEPTH: u16 = 32;
/// In a debug build, the parser takes some hundred kilobytes for each level.
const PARSER_STACK_BYTES: usize = 32 << 20;

#[derive(Clone, Debug, PartialEq)]
pub struct CompileError {
    /// In bytes from the start of the expression.
    pub offset: usize,
    /// One escaped line.
    pub message: String,
}

impl CompileError {
    fn at_start(message: impl Into<String>) -> Self {
        Self {
            offset: 0,
            message: message.into(),
        }
    }
}

pub(super) struct Compiled {
    pub tree: IdedExpr,
    pub patterns: Vec<Pattern>,
    pub variables_read: BTreeSet<String>,
}

pub(super) fn compile(
    source: &str,
    variables: &[(&str, Type)],
    result: &Type,
) -> Result<Compiled, CompileError> {
    if source.len() > MAX_BYTES {
        return Err(CompileError::at_start(format!(
            "is {} bytes long; the limit is {MAX_BYTES}",
            source.len()
        )));
    }
    std::thread::scope(|scope| {
        let parser = std::thread::Builder::new()
            .stack_size(PARSER_STACK_BYTES)
            .spawn_scoped(scope, || parse_and_check(source, variables, result))
            .map_err(|error| CompileError::at_start(format!("cannot be parsed now: {error}")))?;
        parser
            .join()
            .unwrap_or_else(|_| Err(CompileError::at_start("is not valid CEL")))
    })
}

fn parse_and_check(
    source: &str,
    variables: &[(&str, Type)],
    result: &Type,
) -> Result<Compiled, CompileError> {
    let parser = ENVIRONMENT.parser().max_recursion_depth(MAX_DEPTH);
    let (mut tree, positions) = match parser.parse_with_source_info(source) {
        Ok(parsed) => parsed,
        Err(errors) => return Err(syntax_error(source, errors.errors.first())),
    };
    let mut checker = Checker::new(variables, &positions);
    let found = checker.check(&mut tree)?;
    if !found.fits(result) {
        return Err(CompileError::at_start(format!(
            "gives {found}; expected {result}"
        )));
    }
    Ok(Compiled {
        tree,
        patterns: checker.patterns,
        variables_read: checker.variables_read,
    })
}

fn too_deep() -> String {
    format!("is nested more deeply than the limit of {MAX_DEPTH}")
}

fn syntax_error(source: &str, error: Option<&ParseError>) -> CompileError {
    let Some(error) = error else {
        return CompileError::at_start("is not valid CEL");
    };
    let (line, column) = error.pos;
    let from_zero = |number: isize| usize::try_from(number - 1).unwrap_or(0);
    let line_start: usize = source
        .split_inclusive('\n')
        .take(from_zero(line))
        .map(str::len)
        .sum();
    let into_line: usize = source[line_start..]
        .chars()
        .take(from_zero(column))
        .map(char::len_utf8)
        .sum();

    let whole = format!(
        "{} {}",
        error.msg,
        error
            .source
            .as_ref()
            .map(ToString::to_string)
            .unwrap_or_default()
    );
    let message = if whole.to_lowercase().contains("recursion") {
        too_deep()
    } else if error.msg.contains("`_?_:_`") {
        "is not valid CEL: a ? has no :; an optional field is written a.?b".to_owned()
    } else {
        // What follows is a list of every token that the grammar has.
        let cause = error.msg.split(" expecting {").next().unwrap_or_default();
        let cause = cause
            .trim_start_matches("Syntax error: ")
            .replace("'<EOF>'", "at the end");
        format!("is not valid CEL: {}", clipped_and_escaped(&cause, 200))
    };
    CompileError {
        offset: line_start + into_line,
        message,
    }
}
