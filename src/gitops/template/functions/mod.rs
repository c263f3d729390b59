//! The Sprig and Argo CD functions that ApplicationSets use.
//!
//! A function returns `None` for arguments on which it might disagree with Sprig. The set is then
//! not rendered, just as for a function that is missing: nothing is guessed.

mod arguments;
mod cost;
mod data;
mod text;

use std::sync::Arc;

use gotmpl::{Template, TemplateError, Value};

pub use text::normalize;

use super::budget::{Budget, TooCostly, cost_of};
use super::go;
use super::rewrite::{PAY, PAY_FOR, PRINT};

/// Functions that Go refuses to call with a `map[string]string`.
const NEED_AN_UNTYPED_MAP: [&str; 6] = ["dig", "get", "hasKey", "keys", "omit", "pick"];

/// `string_maps` are the paths in `data` of the maps that Argo CD holds as a `map[string]string`.
pub(super) fn add(
    mut template: Template,
    data: &Value,
    string_maps: &[&[&str]],
    budget: &Arc<Budget>,
) -> Template {
    let string_maps = Arc::new(StringMaps::find(data, string_maps));
    for &(name, function) in text::FUNCTIONS.iter().chain(data::FUNCTIONS) {
        let (string_maps, budget) = (string_maps.clone(), budget.clone());
        template = template.func(name, move |arguments| {
            if NEED_AN_UNTYPED_MAP.contains(&name) && string_maps.is_taken_apart(name, arguments) {
                return Err(TemplateError::Exec(format!(
                    "{name} cannot take a map[string]string; use index"
                )));
            }
            budget.pay(cost::in_advance(name, arguments))?;
            function(arguments).ok_or_else(|| TemplateError::UndefinedFunction(name.to_owned()))
        });
    }
    let (for_blocks, for_values) = (budget.clone(), budget.clone());
    template
        .func(PAY, move |arguments| {
            for_blocks.pay(arguments.first().and_then(arguments::size).unwrap_or(0))?;
            Ok(arguments::string(""))
        })
        .func(PAY_FOR, move |arguments| {
            let value = arguments.first().unwrap_or(&Value::Nil);
            for_values.pay(cost_of(value)?)?;
            Ok(value.clone())
        })
        .func("index", move |arguments| index(arguments, &string_maps))
        .func(PRINT, |arguments| {
            Ok(match arguments {
                [value] if !matches!(value, Value::Nil) => Value::String(go::print(value).into()),
                _ => Value::Nil,
            })
        })
}

impl From<TooCostly> for TemplateError {
    fn from(error: TooCostly) -> Self {
        Self::Exec(error.to_string())
    }
}

/// Maps that are known by their address, since the template crate has only one type of map.
struct StringMaps(Vec<Value>);

impl StringMaps {
    fn find(data: &Value, paths: &[&[&str]]) -> Self {
        let at = |path: &&[&str]| {
            path.iter()
                .try_fold(data, |value, key| arguments::map(value)?.get(*key))
                .cloned()
        };
        Self(paths.iter().filter_map(at).collect())
    }

    fn contains(&self, value: &Value) -> bool {
        let Value::Map(map) = value else {
            return false;
        };
        self.0
            .iter()
            .any(|known| matches!(known, Value::Map(known) if Arc::ptr_eq(known, map)))
    }

    /// Whether a call of `function` would look inside one of these.
    fn is_taken_apart(&self, function: &str, arguments: &[Value]) -> bool {
        let ("dig", [keys @ .., _default, top]) = (function, arguments) else {
            return arguments.iter().any(|argument| self.contains(argument));
        };
        let mut current = Some(top);
        for key in keys {
            if current.is_some_and(|map| self.contains(map)) {
                return true;
            }
            current = current.and_then(|map| arguments::map(map)?.get(arguments::text(key)?));
        }
        false
    }
}

/// Go's `index`. A missing key gives the zero value, which in a `map[string]string` is empty and not nil.
fn index(arguments: &[Value], string_maps: &StringMaps) -> gotmpl::Result<Value> {
    let cannot = |what: &str| TemplateError::Exec(format!("index {what}"));
    let (first, keys) = arguments
        .split_first()
        .ok_or_else(|| cannot("needs an argument"))?;
    let mut current = first.clone();
    for key in keys {
        current = match (&current, key) {
            (Value::Map(fields), Value::String(key)) => match fields.get(key) {
                Some(field) => field.clone(),
                None if string_maps.contains(&current) => Value::String("".into()),
                None => Value::Nil,
            },
            (Value::List(items), &Value::Int(index)) => {
                let item = usize::try_from(index)
                    .ok()
                    .and_then(|index| items.get(index));
                item.cloned()
                    .ok_or(TemplateError::IndexOutOfRange { index })?
            }
            (Value::String(_), _) => {
                return Err(TemplateError::UndefinedFunction("index".to_owned()));
            }
            _ => {
                return Err(cannot(&format!(
                    "cannot look up {} in {}",
                    key.type_name(),
                    current.type_name()
                )));
            }
        };
    }
    Ok(current)
}
