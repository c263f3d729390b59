//! Taking a part of a value: `a.b`, `a.?b`, `a[b]`, `a[?b]` and `has(a.b)`.

use cel::IdedExpr;
use cel::common::ast::{CallExpr, Expr, LiteralValue, operators};

use super::checker::{Checked, Checker};
use super::tree::{call, literal, string_literal, wrap};
use crate::cel::runtime::WITHIN_BUDGET;
use crate::cel::types::Type;
use crate::text::shown;

impl Checker<'_> {
    pub fn check_select(&mut self, node: &mut IdedExpr) -> Checked {
        let Expr::Select(select) = &mut node.expr else {
            unreachable!("the caller matched a selection")
        };
        let operand = self.check_unpaid(&mut select.operand)?;
        let field = self.field_of(node.id, &operand, &select.field)?;
        if !select.test {
            return Ok(field);
        }
        // The API server's has(oldObject.spec) is false on a create, where the crate's fails.
        if matches!(select.operand.expr, Expr::Ident(_)) {
            let is_null = call(
                operators::EQUALS,
                vec![(*select.operand).clone(), literal(LiteralValue::Null)],
            );
            let no = literal(LiteralValue::Boolean(false.into()));
            *node = call(
                operators::CONDITIONAL,
                vec![is_null, no, std::mem::take(node)],
            );
        }
        Ok(Type::Bool)
    }

    /// `a[b]`, `a[?b]` or `a.?b`.
    pub fn check_index(&mut self, id: u64, access: &mut CallExpr) -> Checked {
        let [container, key] = &mut access.args[..] else {
            return Err(self.error(id, "expected one index"));
        };
        let container_type = self.check_unpaid(container)?;
        let key_type = self.check(key)?;
        let part = match string_literal(key) {
            Some(name) => self.field_of(id, &container_type, name)?,
            None => self.item_of(id, &container_type, &key_type)?,
        };
        if access.func_name == operators::INDEX {
            return Ok(part);
        }
        // An optional holds a copy, which can be paid for only once it is made.
        wrap(container, WITHIN_BUDGET);
        Ok(match part {
            Type::Optional(_) => part,
            _ => part.optional(),
        })
    }

    fn field_of(&self, id: u64, operand: &Type, name: &str) -> Checked {
        match operand.non_null() {
            Type::Dyn => Ok(Type::Dyn),
            Type::Map(value) => Ok((**value).clone()),
            Type::Optional(inner) => self.field_of(id, inner, name).map(Type::optional),
            Type::Object(fields) => match fields.iter().find(|(field, _)| field == name) {
                Some((_, found)) => Ok(found.clone()),
                None => {
                    let known: Vec<_> = fields.iter().map(|(field, _)| field.as_str()).collect();
                    Err(self.unknown(id, "field", name, &known))
                }
            },
            other => Err(self.error(id, format!("{other} has no field {}", shown(name)))),
        }
    }

    fn item_of(&self, id: u64, container: &Type, key: &Type) -> Checked {
        match container.non_null() {
            Type::Dyn => Ok(Type::Dyn),
            Type::Optional(inner) => self.item_of(id, inner, key).map(Type::optional),
            Type::List(item) if key.fits(&Type::Int) => Ok((**item).clone()),
            Type::Map(value) if key.fits(&Type::String) => Ok((**value).clone()),
            Type::Object(_) if key.fits(&Type::String) => Ok(Type::Dyn),
            other => Err(self.error(id, format!("{other} cannot be indexed by {key}"))),
        }
    }
}
