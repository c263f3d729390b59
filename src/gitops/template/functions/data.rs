//! Template functions on lists, maps and numbers, and those that encode them.

use gotmpl::{Value, is_true};

use super::arguments::{Function, exactly, list, map, string, strings, text, texts};

use crate::gitops::model::{parse, with_go_escapes};
use crate::gitops::template::go;
use crate::manifest::to_go_yaml;

pub const FUNCTIONS: &[(&str, Function)] = &[
    ("empty", |args| {
        exactly(args).map(|[value]| Value::Bool(!is_true(value)))
    }),
    ("default", |args| match args {
        [_, given] if is_true(given) => Some(given.clone()),
        _ => args.first().cloned(),
    }),
    ("coalesce", |args| {
        Some(or_nil(args.iter().find(|value| is_true(value))))
    }),
    ("ternary", |args| match args {
        [value, _, Value::Bool(true)] | [_, value, Value::Bool(false)] => Some(value.clone()),
        _ => None,
    }),
    ("deepCopy", |args| {
        exactly(args).map(|[value]| value.clone())
    }),
    ("list", |args| Some(Value::List(args.into()))),
    ("first", |args| Some(or_nil(only_list(args)?.first()))),
    ("last", |args| Some(or_nil(only_list(args)?.last()))),
    ("rest", |args| {
        Some(Value::List(only_list(args)?.get(1..)?.into()))
    }),
    ("initial", |args| {
        Some(Value::List(only_list(args)?.split_last()?.1.into()))
    }),
    ("reverse", |args| {
        Some(Value::List(
            only_list(args)?.iter().rev().cloned().collect(),
        ))
    }),
    ("compact", |args| {
        Some(Value::List(
            only_list(args)?
                .iter()
                .filter(|item| is_true(item))
                .cloned()
                .collect(),
        ))
    }),
    ("uniq", |args| {
        let mut distinct = Vec::new();
        for item in only_list(args)? {
            if !distinct.contains(item) {
                distinct.push(item.clone());
            }
        }
        Some(Value::List(distinct.into()))
    }),
    ("sortAlpha", |args| {
        let mut printed = printed_items(only_list(args)?);
        printed.sort();
        Some(strings(printed.iter().map(String::as_str)))
    }),
    ("append", |args| {
        let [items, item] = exactly(args)?;
        Some(Value::List(
            list(items)?.iter().chain([item]).cloned().collect(),
        ))
    }),
    ("concat", |args| {
        let lists: Option<Vec<_>> = args.iter().map(list).collect();
        Some(Value::List(lists?.concat().into()))
    }),
    ("has", |args| match args {
        [_, Value::Nil] => Some(Value::Bool(false)),
        [wanted, Value::List(items)] => Some(Value::Bool(items.contains(wanted))),
        _ => None,
    }),
    ("join", |args| {
        let [separator, items] = exactly(args)?;
        Some(string(printed_items(list(items)?).join(text(separator)?)))
    }),
    ("dict", |args| {
        let entry = |pair: &[Value]| {
            (
                go::print(&pair[0]),
                pair.get(1).cloned().unwrap_or(string("")),
            )
        };
        Some(go::map(args.chunks(2).map(entry)))
    }),
    ("hasKey", |args| {
        let [fields, key] = exactly(args)?;
        Some(Value::Bool(map(fields)?.contains_key(text(key)?)))
    }),
    ("get", |args| {
        let [fields, key] = exactly(args)?;
        Some(map(fields)?.get(text(key)?).cloned().unwrap_or(string("")))
    }),
    // Go gives them in any order, so a template that is right sorts them.
    ("keys", |args| {
        let [fields] = exactly(args)?;
        Some(strings(map(fields)?.keys().map(|key| &**key)))
    }),
    ("pick", |args| select(args, true)),
    ("omit", |args| select(args, false)),
    ("dig", dig),
    ("int", |args| {
        exactly(args)
            .and_then(|[value]| to_integer(value))
            .map(Value::Int)
    }),
    ("int64", |args| {
        exactly(args)
            .and_then(|[value]| to_integer(value))
            .map(Value::Int)
    }),
    ("atoi", |args| {
        texts(args).map(|[digits]| Value::Int(digits.parse().unwrap_or(0)))
    }),
    ("float64", |args| match args {
        [Value::String(digits)] => digits.parse().ok().map(Value::Float),
        [number] => number.as_float().map(Value::Float),
        _ => None,
    }),
    ("add", |args| arithmetic(args, i64::checked_add)),
    ("mul", |args| arithmetic(args, i64::checked_mul)),
    ("sub", |args| {
        arithmetic(exactly::<2>(args)?, i64::checked_sub)
    }),
    ("div", |args| {
        arithmetic(exactly::<2>(args)?, i64::checked_div)
    }),
    ("mod", |args| {
        arithmetic(exactly::<2>(args)?, i64::checked_rem)
    }),
    ("max", |args| {
        arithmetic(args, |first, second| Some(first.max(second)))
    }),
    ("min", |args| {
        arithmetic(args, |first, second| Some(first.min(second)))
    }),
    ("toRawJson", |args| {
        exactly(args).map(|[value]| string(go::to_json(value).to_string()))
    }),
    ("toJson", |args| {
        let [value] = exactly(args)?;
        let json = go::to_json(value).to_string();
        Some(string(with_go_escapes(&json)))
    }),
    ("fromJson", |args| {
        let [json] = texts(args)?;
        Some(go::from_json(&serde_json::from_str(json).ok()?))
    }),
    ("toYaml", |args| {
        let [value] = exactly(args)?;
        let yaml = to_go_yaml(&go::to_json(value));
        yaml.strip_suffix('\n').map(string)
    }),
    ("fromYaml", |args| {
        from_yaml(args).filter(|value| map(value).is_some())
    }),
    ("fromYamlArray", |args| {
        from_yaml(args).filter(|value| list(value).is_some())
    }),
];

fn or_nil(value: Option<&Value>) -> Value {
    value.cloned().unwrap_or(Value::Nil)
}

fn only_list(args: &[Value]) -> Option<&[Value]> {
    let [items] = exactly(args)?;
    list(items)
}

fn printed_items(items: &[Value]) -> Vec<String> {
    items
        .iter()
        .filter(|item| !matches!(item, Value::Nil))
        .map(go::print)
        .collect()
}

/// The map in the first argument, with or without the keys in the others.
fn select(args: &[Value], keep_named: bool) -> Option<Value> {
    let (fields, keys) = args.split_first()?;
    let mut fields = map(fields)?.clone();
    fields.retain(|key, _| keys.contains(&string(key)) == keep_named);
    Some(go::map(fields))
}

fn dig(args: &[Value]) -> Option<Value> {
    let [keys @ .., default, top] = args else {
        return None;
    };
    let mut current = top;
    for key in keys {
        match map(current)?.get(text(key)?) {
            Some(field) => current = field,
            None => return Some(default.clone()),
        }
    }
    (!keys.is_empty()).then(|| current.clone())
}

/// A string counts only in plain decimal, since Go reads `010` as octal.
fn to_integer(value: &Value) -> Option<i64> {
    match value {
        Value::Nil => Some(0),
        Value::String(digits) => digits
            .parse()
            .ok()
            .filter(|number: &i64| number.to_string() == **digits),
        number => number.as_int(),
    }
}

fn arithmetic(args: &[Value], operation: fn(i64, i64) -> Option<i64>) -> Option<Value> {
    let (first, others) = args.split_first()?;
    let mut result = to_integer(first)?;
    for operand in others {
        result = operation(result, to_integer(operand)?)?;
    }
    Some(Value::Int(result))
}

fn from_yaml(args: &[Value]) -> Option<Value> {
    let [yaml] = texts(args)?;
    Some(go::from_json(&parse("", yaml.as_bytes()).ok()?))
}
