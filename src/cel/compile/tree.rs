//! Reading and building pieces of the crate's syntax tree.

use cel::IdedExpr;
use cel::common::ast::{CallExpr, Expr, LiteralValue};

pub(super) fn string_literal(node: &IdedExpr) -> Option<&str> {
    match &node.expr {
        Expr::Literal(LiteralValue::String(text)) => Some(text.inner()),
        _ => None,
    }
}

pub(super) fn node(expr: Expr) -> IdedExpr {
    IdedExpr { id: 0, expr }
}

pub(super) fn literal(value: LiteralValue) -> IdedExpr {
    node(Expr::Literal(value))
}

pub(super) fn number(value: usize) -> IdedExpr {
    literal(LiteralValue::Int((value as i64).into()))
}

pub(super) fn call(function: &str, args: Vec<IdedExpr>) -> IdedExpr {
    node(Expr::Call(CallExpr {
        func_name: function.to_owned(),
        target: None,
        args,
    }))
}

/// Replaces `node` with `function(node)`.
pub(super) fn wrap(node: &mut IdedExpr, function: &str) {
    *node = call(function, vec![std::mem::take(node)]);
}
