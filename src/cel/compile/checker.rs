//! One walk over the tree that finds each node's type, and inserts the guards.

use std::collections::BTreeSet;

use cel::IdedExpr;
use cel::common::ast::{EntryExpr, Expr, ListExpr, LiteralValue, MapExpr, SourceInfo};

use super::tree::wrap;
use super::{CompileError, MAX_DEPTH, too_deep};
use crate::cel::runtime::{BYTES_PER_UNIT, CHARGE};
use crate::cel::types::Type;
use crate::pattern::Pattern;
use crate::text::{listed, nearest, shown};

pub(super) type Checked = Result<Type, CompileError>;

pub(super) struct Checker<'a> {
    variables: &'a [(&'a str, Type)],
    positions: &'a SourceInfo,
    /// The variables of the loops around the current node, innermost last.
    pub loop_variables: Vec<(String, Type)>,
    depth: u16,
    /// Grows with each node visited. Its growth over a loop's body is what one pass costs.
    pub cost: usize,
    pub patterns: Vec<Pattern>,
    pub variables_read: BTreeSet<String>,
}

impl<'a> Checker<'a> {
    pub fn new(variables: &'a [(&'a str, Type)], positions: &'a SourceInfo) -> Self {
        Self {
            variables,
            positions,
            loop_variables: Vec::new(),
            depth: 0,
            cost: 0,
            patterns: Vec::new(),
            variables_read: BTreeSet::new(),
        }
    }

    /// Checks a node whose whole value is used. What it takes out of a variable is paid for.
    pub fn check(&mut self, node: &mut IdedExpr) -> Checked {
        let reads_a_variable = is_path(node);
        let found = self.check_unpaid(node)?;
        if reads_a_variable && !found.is_scalar() {
            wrap(node, CHARGE);
        }
        Ok(found)
    }

    /// Checks a node that is only looked into, which takes no time however large it is.
    pub fn check_unpaid(&mut self, node: &mut IdedExpr) -> Checked {
        let id = node.id;
        self.cost += 1;
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(self.error(id, too_deep()));
        }
        let found = match &mut node.expr {
            Expr::Literal(value) => self.check_literal(id, value),
            Expr::Ident(name) => self.check_variable(id, name),
            Expr::List(list) => self.check_list(id, list),
            Expr::Map(map) => self.check_map(id, map),
            Expr::Select(_) => self.check_select(node),
            Expr::Call(_) => self.check_call(node),
            Expr::Comprehension(comprehension) => self.check_loop(id, comprehension),
            Expr::Struct(_) | Expr::Unspecified => {
                Err(self.error(id, "messages cannot be constructed here"))
            }
        };
        self.depth -= 1;
        found
    }

    pub fn error(&self, id: u64, message: impl Into<String>) -> CompileError {
        let offset = self
            .positions
            .offset_for(id)
            .map_or(0, |(start, _)| start as usize);
        CompileError {
            offset: self.positions.source.floor_char_boundary(offset),
            message: message.into(),
        }
    }

    /// Says that there is no `kind` of thing called `name`, and what there is.
    pub fn unknown(&self, id: u64, kind: &str, name: &str, known: &[&str]) -> CompileError {
        let advice = match nearest(name, known.iter().copied()) {
            Some(suggestion) => format!("did you mean {suggestion}?"),
            None => format!("the known ones are {}", listed(known)),
        };
        self.error(id, format!("unknown {kind} {}; {advice}", shown(name)))
    }

    fn check_literal(&mut self, id: u64, value: &LiteralValue) -> Checked {
        match value {
            LiteralValue::Null => Ok(Type::Null),
            LiteralValue::Boolean(_) => Ok(Type::Bool),
            LiteralValue::Int(_) => Ok(Type::Int),
            LiteralValue::Double(_) => Ok(Type::Double),
            LiteralValue::String(text) => {
                self.cost += text.len() / BYTES_PER_UNIT;
                Ok(Type::String)
            }
            LiteralValue::Bytes(_) | LiteralValue::UInt(_) => {
                Err(self.error(id, "bytes and unsigned numbers are not supported"))
            }
        }
    }

    fn check_variable(&mut self, id: u64, name: &str) -> Checked {
        if let Some((_, found)) = self.loop_variables.iter().rfind(|(local, _)| local == name) {
            return Ok(found.clone());
        }
        let Some((_, found)) = self.variables.iter().find(|(global, _)| *global == name) else {
            let known: Vec<_> = self.variables.iter().map(|(name, _)| *name).collect();
            return Err(self.unknown(id, "variable", name, &known));
        };
        self.variables_read.insert(name.to_owned());
        Ok(found.clone())
    }

    fn check_list(&mut self, id: u64, list: &mut ListExpr) -> Checked {
        if !list.optional_indices.is_empty() {
            return Err(self.error(id, "optional items in a list are not supported"));
        }
        self.check_items(id, list.elements.iter_mut())
            .map(Type::list)
    }

    fn check_map(&mut self, id: u64, map: &mut MapExpr) -> Checked {
        let mut values = Vec::new();
        for entry in &mut map.entries {
            match &mut entry.expr {
                EntryExpr::MapEntry(entry) if !entry.optional => {
                    if !self.check(&mut entry.key)?.fits(&Type::String) {
                        return Err(self.error(id, "the keys of a map must be strings"));
                    }
                    values.push(&mut entry.value);
                }
                _ => return Err(self.error(id, "optional entries in a map are not supported")),
            }
        }
        self.check_items(id, values).map(Type::map)
    }

    /// As in Kubernetes, all the items of a list or a map must have one type.
    fn check_items<'n>(
        &mut self,
        id: u64,
        items: impl IntoIterator<Item = &'n mut IdedExpr>,
    ) -> Checked {
        let mut common: Option<Type> = None;
        for item in items {
            let found = self.check(item)?;
            let Some(earlier) = common else {
                common = Some(found);
                continue;
            };
            common = earlier.join(&found);
            if common.is_none() {
                return Err(self.error(
                    id,
                    format!("mixes {earlier} and {found}; all items must have one type"),
                ));
            }
        }
        Ok(common.unwrap_or(Type::Dyn))
    }
}

/// Whether this is a variable, or a part of something. A macro's accumulator, whose name starts with
/// `@`, is left alone: it holds only what was paid for, and the crate must still recognise it.
fn is_path(node: &IdedExpr) -> bool {
    match &node.expr {
        Expr::Ident(name) => !name.starts_with('@'),
        Expr::Select(_) => true,
        Expr::Call(call) => call.func_name == cel::common::ast::operators::INDEX,
        _ => false,
    }
}
