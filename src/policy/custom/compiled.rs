//! A custom rule, checked and ready to run.

use super::variables::{self, ABOUT_A_CHANGE};
use crate::cel::{EvaluationError, Program, Type};
use crate::manifest::FieldPath;
use crate::monitor::RuleId;
use crate::policy::document::{CustomRule, RuleOperation};
use crate::text::{listed, quoted};

/// With the budget of one expression, this bounds what one request can cost.
pub const MAX_RULES: usize = 100;

#[derive(Debug)]
pub struct CompiledRule {
    pub id: RuleId,
    pub written: CustomRule,
    pub(super) expression: Program,
    pub(super) message_expression: Option<Program>,
    pub(super) field: FieldPath,
    pub(super) is_about_a_change: bool,
}

/// What is wrong with one of a rule's keys.
pub struct Mistake {
    pub key: &'static str,
    /// In bytes from the start of the key's value.
    pub offset: usize,
    pub message: String,
}

impl CompiledRule {
    pub fn new(written: CustomRule) -> Result<Self, Vec<Mistake>> {
        let expression = compile_expression(&written);
        let message_expression = written
            .message_expression
            .as_deref()
            .map(|source| compile("messageExpression", source, &Type::String))
            .transpose();
        let field = parse_field(written.field.as_deref().unwrap_or("spec"));
        match (expression, message_expression, field) {
            (Ok(expression), Ok(message_expression), Ok(field)) => Ok(Self {
                id: RuleId::custom(&written.id),
                is_about_a_change: ABOUT_A_CHANGE
                    .iter()
                    .any(|variable| expression.reads(variable)),
                written,
                expression,
                message_expression,
                field,
            }),
            (expression, message_expression, field) => {
                Err([expression.err(), message_expression.err(), field.err()]
                    .into_iter()
                    .flatten()
                    .collect())
            }
        }
    }

    pub fn decides_by(&self, variable: &str) -> bool {
        self.expression.reads(variable)
    }

    /// Whether a stored monitor can come to break it with the time alone.
    pub fn audits_by_the_clock(&self) -> bool {
        !self.is_about_a_change && self.decides_by("now")
    }

    /// Whether it judges `operation`, and fails on a plain monitor since `variable` is then null.
    pub fn fails_for_want_of(&self, variable: &str, operation: RuleOperation) -> bool {
        self.written.operations.contains(&operation)
            && self.decides_by(variable)
            && (self.expression).evaluate_to_bool(&variables::plain_but_for(variable))
                == Err(EvaluationError::FieldOfNull)
    }

    pub(super) fn reads(&self, variable: &str) -> bool {
        self.expression.reads(variable)
            || self
                .message_expression
                .as_ref()
                .is_some_and(|program| program.reads(variable))
    }
}

fn compile(key: &'static str, source: &str, result: &Type) -> Result<Program, Mistake> {
    Program::compile(source, &*variables::TYPES, result).map_err(|error| Mistake {
        key,
        offset: error.offset,
        message: error.message,
    })
}

fn compile_expression(rule: &CustomRule) -> Result<Program, Mistake> {
    let program = compile("expression", &rule.expression, &Type::Bool)?;
    if rule.operations == [RuleOperation::Delete]
        && program.reads("object")
        && !program.reads("oldObject")
    {
        let message =
            "reads object, which is null on a delete; the monitor is oldObject".to_owned();
        return Err(Mistake {
            key: "expression",
            offset: 0,
            message,
        });
    }
    Ok(program)
}

/// Reads a path as findings show it, such as `spec.desiredReplicas` or `metadata.labels[owner]`.
fn parse_field(written: &str) -> Result<FieldPath, Mistake> {
    let (dotted, bracketed) = match written
        .strip_suffix(']')
        .and_then(|rest| rest.split_once('['))
    {
        Some((dotted, key)) => (dotted, Some(key.trim_matches(['\'', '"']))),
        None => (written, None),
    };
    // The key of a label may have dots of its own.
    let keys: Vec<_> = dotted.splitn(3, '.').chain(bracketed).collect();
    let object = variables::object_type();
    let mut parent = &object;
    for key in &keys {
        let known = match parent {
            Type::Object(fields) => fields.as_slice(),
            Type::Map(value) => {
                parent = value;
                continue;
            }
            _ => &[],
        };
        let Some((_, field)) = known.iter().find(|(name, _)| name == key) else {
            let message = format!(
                "has no field {}; the fields there are {}",
                quoted(key),
                listed(known.iter().map(|(name, _)| name))
            );
            return Err(Mistake {
                key: "field",
                offset: 0,
                message,
            });
        };
        parent = field;
    }
    Ok(FieldPath::of(keys))
}
