//! Operators and functions: which exist, what they take, and which need a guard.

use std::sync::LazyLock;

use cel::common::ast::{CallExpr, ComprehensionExpr, Expr, ListExpr, LiteralValue, operators};
use cel::{Context, IdedExpr};
use regex::Regex;

use super::CompileError;
use super::checker::{Checked, Checker};
use super::tree::{call, literal, node, number, string_literal, wrap};
use crate::cel::runtime::{CHARGE, ENVIRONMENT, GO_TEXT, JOIN, MATCHES, REPLACE, RFC3339};
use crate::cel::signatures::{self, CALENDAR, FUNCTIONS, METHODS};
use crate::cel::types::Type;
use crate::pattern::Pattern;
use crate::text::{escape, quoted};

const MAX_PATTERNS: usize = 8;

impl Checker<'_> {
    pub fn check_call(&mut self, node: &mut IdedExpr) -> Checked {
        let id = node.id;
        let Expr::Call(call) = &mut node.expr else {
            unreachable!("the caller matched a call")
        };
        match call.func_name.as_str() {
            operators::INDEX => return self.check_index(id, call),
            operators::OPT_INDEX | operators::OPT_SELECT => {
                let found = self.check_index(id, call)?;
                wrap(node, CHARGE);
                return Ok(found);
            }
            _ => {}
        }
        self.refuse_unknown(id, call)?;

        let arguments = self.check_arguments(call)?;
        let name = call.func_name.as_str();
        if CALENDAR.contains(&name) && call.args.is_empty() {
            return Err(self.error(
                id,
                format!("{name} needs a time zone, as in {name}('Asia/Seoul') or {name}('UTC')"),
            ));
        }
        let Some(result) = signatures::result(name, &arguments) else {
            return Err(self.error(id, no_such_overload(name, &arguments)));
        };
        if name == "orValue" {
            *node = with_a_lazy_fallback(call);
        } else {
            self.insert_guards(id, call)?;
        }
        Ok(result)
    }

    fn refuse_unknown(&self, id: u64, call: &mut CallExpr) -> Result<(), CompileError> {
        // The parser cannot tell a namespace from a variable.
        if call
            .target
            .as_ref()
            .is_some_and(|target| matches!(&target.expr, Expr::Ident(name) if name == "optional"))
        {
            call.target = None;
            call.func_name.insert_str(0, "optional.");
        }
        let name = call.func_name.as_str();
        let is_operator = name.contains(|c: char| !c.is_alphanumeric() && !"_.".contains(c));
        let known = match call.target {
            Some(_) => [&METHODS[..], &CALENDAR].concat(),
            None => FUNCTIONS.to_vec(),
        };
        if is_operator || known.contains(&name) {
            return Ok(());
        }
        Err(self.unknown(id, "function", name, &known))
    }

    /// The types of the receiver, if there is one, and of the arguments.
    fn check_arguments(&mut self, call: &mut CallExpr) -> Result<Vec<Type>, CompileError> {
        if let (operators::IN, [item, container]) = (call.func_name.as_str(), &mut call.args[..]) {
            let item_type = self.check(item)?;
            let container_type = self.check_unpaid(container)?;
            // A list is searched from end to end, but a map is only looked into.
            if !matches!(container_type, Type::Map(_)) {
                wrap(container, CHARGE);
            }
            return Ok(vec![item_type, container_type]);
        }
        let is_null = |node: &IdedExpr| node.expr == Expr::Literal(LiteralValue::Null);
        let is_null_test = matches!(
            call.func_name.as_str(),
            operators::EQUALS | operators::NOT_EQUALS
        ) && call.args.iter().any(is_null);
        let mut types = Vec::new();
        for argument in call.target.as_deref_mut().into_iter().chain(&mut call.args) {
            types.push(if is_null_test {
                self.check_unpaid(argument)?
            } else {
                self.check(argument)?
            });
        }
        Ok(types)
    }

    /// The call is known to have the right number of arguments.
    fn insert_guards(&mut self, id: u64, call: &mut CallExpr) -> Result<(), CompileError> {
        match call.func_name.as_str() {
            "matches" => {
                redirect(call, MATCHES);
                call.args[1] = number(self.compile_pattern(id, &call.args[1])?);
            }
            "replace" => redirect(call, REPLACE),
            "join" => {
                if call.args.is_empty() {
                    call.args.push(literal(LiteralValue::String("".into())));
                }
                redirect(call, JOIN);
            }
            "string" => wrap(&mut call.args[0], GO_TEXT),
            "duration" => self.check_duration(id, &call.args[0])?,
            "timestamp" => {
                let written = string_literal(&call.args[0]).map(quoted);
                wrap(&mut call.args[0], RFC3339);
                if let Some(written) = written
                    && !evaluates(self::call("timestamp", call.args.clone()))
                {
                    return Err(self.error(
                        id,
                        format!(
                            "{written} is no time; expected one such as '2030-01-15T09:00:00+09:00'"
                        ),
                    ));
                }
            }
            name if CALENDAR.contains(&name) => self.check_time_zone(id, &call.args[0])?,
            _ => {}
        }
        Ok(())
    }

    /// Returns the pattern's index.
    fn compile_pattern(&mut self, id: u64, argument: &IdedExpr) -> Result<usize, CompileError> {
        let Some(written) = string_literal(argument) else {
            return Err(self.error(id, "the pattern of matches must be written out as a string"));
        };
        if self.patterns.len() == MAX_PATTERNS {
            return Err(self.error(
                id,
                format!("has more patterns than the limit of {MAX_PATTERNS}"),
            ));
        }
        let pattern = Pattern::of_go(written).map_err(|cause| {
            self.error(
                argument.id,
                format!(
                    "{} is not a usable pattern: {}",
                    quoted(written),
                    escape(&cause)
                ),
            )
        })?;
        self.patterns.push(pattern);
        Ok(self.patterns.len() - 1)
    }

    /// The crate reads as much of a duration as it can, and ignores the rest.
    fn check_duration(&self, id: u64, argument: &IdedExpr) -> Result<(), CompileError> {
        static SHAPE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^-?([0-9]+(\.[0-9]+)?(h|m|s|ms|us|ns))+$").expect("the pattern is valid")
        });
        match string_literal(argument) {
            Some(written) if SHAPE.is_match(written) && evaluates(call("duration", vec![argument.clone()])) => Ok(()),
            _ => Err(self.error(id, "a duration must be written out, with the units h, m, s, ms, us and ns, as in '1h30m'")),
        }
    }

    fn check_time_zone(&self, id: u64, argument: &IdedExpr) -> Result<(), CompileError> {
        let Some(zone) = string_literal(argument) else {
            return Ok(());
        };
        let hours = CallExpr {
            func_name: "getHours".into(),
            target: Some(Box::new(call("timestamp", vec![number(0)]))),
            args: vec![argument.clone()],
        };
        if evaluates(IdedExpr {
            id,
            expr: Expr::Call(hours),
        }) {
            return Ok(());
        }
        Err(self.error(
            argument.id,
            format!(
                "unknown time zone {}; expected one such as 'Asia/Seoul' or '+09:00'",
                quoted(zone)
            ),
        ))
    }
}

/// The crate's `a.orValue(b)` evaluates `b` in any case, and so fails where the API server's does not.
///
/// A loop over nothing is the only way to give `a` a name, so that it is evaluated once.
fn with_a_lazy_fallback(or_value: &mut CallExpr) -> IdedExpr {
    const NAME: &str = "@optional";
    let method = |name: &str| {
        node(Expr::Call(CallExpr {
            func_name: name.to_owned(),
            target: Some(Box::new(node(Expr::Ident(NAME.to_owned())))),
            args: Vec::new(),
        }))
    };
    let fallback = or_value.args.remove(0);
    node(Expr::Comprehension(Box::new(ComprehensionExpr {
        iter_range: node(Expr::List(ListExpr::new(Vec::new()))),
        iter_var: "@unused".to_owned(),
        iter_var2: None,
        accu_var: NAME.to_owned(),
        accu_init: *or_value.target.take().unwrap_or_default(),
        loop_cond: literal(LiteralValue::Null),
        loop_step: literal(LiteralValue::Null),
        result: call(
            operators::CONDITIONAL,
            vec![method("hasValue"), method("value"), fallback],
        ),
    })))
}

/// Turns `a.f(b)` or `f(a, b)` into `guard(a, b)`.
fn redirect(call: &mut CallExpr, guard: &str) {
    if let Some(target) = call.target.take() {
        call.args.insert(0, *target);
    }
    guard.clone_into(&mut call.func_name);
}

/// Whether an expression without variables has a value.
fn evaluates(constant: IdedExpr) -> bool {
    Context::with_env(ENVIRONMENT.clone())
        .resolve(&constant)
        .is_ok()
}

fn no_such_overload(name: &str, arguments: &[Type]) -> String {
    let types: Vec<_> = arguments.iter().map(Type::to_string).collect();
    let hint = match arguments {
        [Type::Int, Type::Double] | [Type::Double, Type::Int] => {
            "; write 100.0 for 100, or use double()"
        }
        [Type::Optional(_), _] if name == "orValue" => {
            "; what a missing value counts as must have the type of the value"
        }
        [Type::Optional(_), ..] => "; add .orValue(…) to say what a missing value counts as",
        _ => "",
    };
    format!(
        "{} cannot take ({}){hint}",
        signatures::as_written(name),
        types.join(", ")
    )
}
