//! The operators and functions of the subset, with the types that each takes and gives.

use cel::common::ast::operators as op;

use super::types::Type::{self, Bool, Double, Duration, Dyn, Int, String, Timestamp};

/// Called as `name(…)`.
pub(super) const FUNCTIONS: [&str; 9] = [
    "size",
    "int",
    "double",
    "string",
    "timestamp",
    "duration",
    "matches",
    "optional.of",
    "optional.none",
];

/// Called as `value.name(…)`, besides the [`CALENDAR`].
pub(super) const METHODS: [&str; 15] = [
    "size",
    "contains",
    "startsWith",
    "endsWith",
    "matches",
    "lowerAscii",
    "upperAscii",
    "trim",
    "substring",
    "split",
    "replace",
    "join",
    "hasValue",
    "value",
    "orValue",
];

/// The methods of a timestamp, each of which takes a time zone.
pub(super) const CALENDAR: [&str; 9] = [
    "getFullYear",
    "getMonth",
    "getDate",
    "getDayOfMonth",
    "getDayOfYear",
    "getDayOfWeek",
    "getHours",
    "getMinutes",
    "getSeconds",
];

/// What `name` gives for these `arguments`, if it takes them. A method's receiver is the first.
pub(super) fn result(name: &str, arguments: &[Type]) -> Option<Type> {
    generic_result(name, arguments).or_else(|| {
        let mut fitting = overloads(name).into_iter().filter(|(wanted, _)| {
            wanted.len() == arguments.len()
                && arguments
                    .iter()
                    .zip(wanted)
                    .all(|(given, wanted)| given.fits(wanted))
        });
        let (_, first) = fitting.next()?;
        // Several fit only if an argument is dyn.
        Some(if fitting.all(|(_, other)| other == first) {
            first
        } else {
            Dyn
        })
    })
}

/// The signatures in which one type depends on another.
fn generic_result(name: &str, arguments: &[Type]) -> Option<Type> {
    match (name, arguments) {
        (op::CONDITIONAL, [condition, then, otherwise]) if condition.fits(&Bool) => {
            then.join(otherwise)
        }
        (op::EQUALS | op::NOT_EQUALS, [left, right]) if left.can_equal(right) => Some(Bool),
        (op::IN, [item, Type::List(items)]) if item.can_equal(items) => Some(Bool),
        (op::IN, [key, Type::Map(_)]) if key.fits(&String) => Some(Bool),
        (op::IN, [_, Dyn]) => Some(Bool),
        (op::ADD, [left @ Type::List(_), right]) => left.join(right),
        ("optional.of", [value]) => Some(value.clone().optional()),
        ("value", [Type::Optional(inner)]) => Some((**inner).clone()),
        // `labels.orValue([])` is a common idiom, which the API server takes since its objects have no types.
        ("orValue", [Type::Optional(inner), Type::List(item)])
            if matches!((&**inner, &**item), (Type::Map(_), Dyn)) =>
        {
            Some(Dyn)
        }
        ("orValue", [Type::Optional(inner), fallback]) => inner.join(fallback),
        _ => None,
    }
}

fn overloads(name: &str) -> Vec<(Vec<Type>, Type)> {
    let both = |operand: Type| (vec![operand.clone(), operand.clone()], operand);
    let from_each = |arguments: &[Type], result: Type| -> Vec<_> {
        arguments
            .iter()
            .map(|argument| (vec![argument.clone()], result.clone()))
            .collect()
    };
    match name {
        op::LOGICAL_AND | op::LOGICAL_OR => vec![both(Bool)],
        op::LOGICAL_NOT | op::NOT_STRICTLY_FALSE => from_each(&[Bool], Bool),
        op::NEGATE => vec![(vec![Int], Int), (vec![Double], Double)],
        op::MULTIPLY | op::DIVIDE => vec![both(Int), both(Double)],
        op::MODULO => vec![both(Int)],
        op::ADD => vec![
            both(Int),
            both(Double),
            both(String),
            both(Duration),
            (vec![Timestamp, Duration], Timestamp),
        ],
        op::SUBSTRACT => vec![
            both(Int),
            both(Double),
            both(Duration),
            (vec![Timestamp, Duration], Timestamp),
            (vec![Timestamp, Timestamp], Duration),
        ],
        op::LESS | op::LESS_EQUALS | op::GREATER | op::GREATER_EQUALS => {
            let numbers = [[Int, Int], [Int, Double], [Double, Int], [Double, Double]];
            let others = [
                [String, String],
                [Timestamp, Timestamp],
                [Duration, Duration],
            ];
            numbers
                .into_iter()
                .chain(others)
                .map(|pair| (pair.to_vec(), Bool))
                .collect()
        }
        "size" => from_each(&[String, Type::list(Dyn), Type::map(Dyn)], Int),
        "int" => from_each(&[Int, Double, String, Timestamp], Int),
        "double" => from_each(&[Int, Double, String], Double),
        "string" => from_each(&[Bool, Int, Double, String, Timestamp, Duration], String),
        "timestamp" => from_each(&[String], Timestamp),
        "duration" => from_each(&[String], Duration),
        "contains" | "startsWith" | "endsWith" | "matches" => vec![(vec![String, String], Bool)],
        "lowerAscii" | "upperAscii" | "trim" => from_each(&[String], String),
        "substring" => vec![
            (vec![String, Int], String),
            (vec![String, Int, Int], String),
        ],
        "split" => vec![(vec![String, String], Type::list(String))],
        "replace" => vec![(vec![String, String, String], String)],
        "join" => vec![
            (vec![Type::list(String)], String),
            (vec![Type::list(String), String], String),
        ],
        "optional.none" => vec![(vec![], Dyn.optional())],
        "hasValue" => from_each(&[Dyn.optional()], Bool),
        _ if CALENDAR.contains(&name) => vec![(vec![Timestamp, String], Int)],
        _ => Vec::new(),
    }
}

/// How the author wrote what the parser calls `name`.
pub(super) fn as_written(name: &str) -> &str {
    match name {
        op::CONDITIONAL => "?:",
        op::IN => "in",
        _ => name.trim_matches('_'),
    }
}
