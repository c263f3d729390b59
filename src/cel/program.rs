//! An expression that is ready to run.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use cel::{ExecutionError, IdedExpr};

use super::compile::{CompileError, compile};
use super::runtime::{BUDGET, metered};
use super::types::Type;
use super::value::Variables;
use crate::pattern::Pattern;
use crate::text::{clipped_and_escaped, quoted};

#[derive(Debug)]
pub struct Program {
    tree: IdedExpr,
    patterns: Arc<[Pattern]>,
    variables_read: BTreeSet<String>,
}

/// Any text in it is already escaped.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum EvaluationError {
    #[error("it costs more than the limit of {BUDGET}")]
    TooCostly,
    #[error("it reads a field of null")]
    FieldOfNull,
    #[error("{0}")]
    Failed(String),
}

impl Program {
    /// Checks that `source` uses only these `variables`, and gives a `result` of that type.
    pub fn compile(
        source: &str,
        variables: &[(&str, Type)],
        result: &Type,
    ) -> Result<Self, CompileError> {
        let compiled = compile(source, variables, result)?;
        Ok(Self {
            tree: compiled.tree,
            patterns: compiled.patterns.into(),
            variables_read: compiled.variables_read,
        })
    }

    pub fn reads(&self, variable: &str) -> bool {
        self.variables_read.contains(variable)
    }

    pub fn evaluate_to_bool(&self, variables: &Variables<'_>) -> Result<bool, EvaluationError> {
        match self.evaluate(variables)? {
            cel::Value::Bool(value) => Ok(value),
            other => Err(wrong_type(&other, "bool")),
        }
    }

    pub fn evaluate_to_string(&self, variables: &Variables<'_>) -> Result<String, EvaluationError> {
        match self.evaluate(variables)? {
            cel::Value::String(text) => Ok(Arc::unwrap_or_clone(text)),
            other => Err(wrong_type(&other, "string")),
        }
    }

    fn evaluate(&self, variables: &Variables<'_>) -> Result<cel::Value, EvaluationError> {
        let resolve = AssertUnwindSafe(|| variables.0.resolve(&self.tree));
        match metered(&self.patterns, || catch_unwind(resolve)) {
            Some(Ok(Ok(value))) => Ok(value),
            Some(Ok(Err(error))) => Err(describe(&error)),
            Some(Err(_)) => Err(EvaluationError::Failed("the interpreter panicked".into())),
            None => Err(EvaluationError::TooCostly),
        }
    }
}

fn wrong_type(value: &cel::Value, wanted: &str) -> EvaluationError {
    EvaluationError::Failed(format!("it gives a {}, not a {wanted}", value.type_of()))
}

/// Most of the crate's own messages print values as Rust does.
fn describe(error: &ExecutionError) -> EvaluationError {
    EvaluationError::Failed(match error {
        ExecutionError::NoSuchKey(key) => format!("no such key: {}", quoted(key)),
        ExecutionError::IndexOutOfBounds(_) => "an index is out of bounds".into(),
        ExecutionError::DivisionByZero(_) | ExecutionError::RemainderByZero(_) => {
            "division by zero".into()
        }
        ExecutionError::Overflow(..) => "a number or a time overflows".into(),
        ExecutionError::NoSuchOverload(call) if call.function() == "_._" => {
            let operand = call.argument_types().first().map_or("this", String::as_str);
            if operand == "null_type" {
                return EvaluationError::FieldOfNull;
            }
            format!("it reads a field of {operand}")
        }
        ExecutionError::UnsupportedBinaryOperator(_, left, right) => {
            format!(
                "no such operator for {} and {}",
                left.type_of(),
                right.type_of()
            )
        }
        other => clipped_and_escaped(&other.to_string(), 200).into_owned(),
    })
}
