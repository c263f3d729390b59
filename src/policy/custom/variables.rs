//! The variables that an expression can read: their types, and their values for one edit.

use std::sync::LazyLock;

use crate::cel::{Type, Value, Variables};
use crate::monitor::{Field, Monitor};
use crate::policy::decimal::decimal;
use crate::policy::edit::Edit;
use crate::policy::subject::Subject;

/// A rule that reads one of these is about a change, and says nothing of a stored monitor.
pub(super) const ABOUT_A_CHANGE: [&str; 5] =
    ["oldObject", "change", "oldRelease", "oldRecalled", "user"];

pub(super) static TYPES: LazyLock<[(&str, Type); 9]> = LazyLock::new(|| {
    [
        ("object", object_type().nullable()),
        ("oldObject", object_type().nullable()),
        (
            "change",
            Type::object([("clinical", Type::Bool), ("step", Type::Double)]),
        ),
        ("release", Type::String.nullable()),
        ("oldRelease", Type::String.nullable()),
        ("recalled", Type::Bool),
        ("oldRecalled", Type::Bool),
        ("now", Type::Timestamp),
        (
            "user",
            Type::object([("name", Type::String), ("groups", Type::list(Type::String))]),
        ),
    ]
});

pub(super) fn object_type() -> Type {
    let compared = Field::ALL.iter().map(|field| match field {
        Field::HighRiskThreshold => (field.name(), Type::Double),
        Field::DesiredReplicas => (field.name(), Type::Int),
        _ => (field.name(), Type::String),
    });
    let metadata = Type::object([
        ("name", Type::String),
        ("namespace", Type::String),
        ("labels", Type::map(Type::String)),
        ("annotations", Type::map(Type::String)),
    ]);
    Type::object([
        ("metadata", metadata),
        (
            "spec",
            Type::object(compared.chain([("sourceRevision", Type::String)])),
        ),
    ])
}

/// The variables for `edit`. `oldObject` is left out unless `needs_old_object`, as it takes as
/// long to bind as all the others.
pub(super) fn of_edit<'a>(edit: &Edit<'a>, needs_old_object: bool) -> Variables<'a> {
    let (old, new) = if edit.is_delete() {
        (Some(&edit.new), None)
    } else {
        (edit.old.as_ref(), Some(&edit.new))
    };
    let mut variables = of_state(edit, new);
    if needs_old_object {
        variables.bind("oldObject", old.map(|old| object(old.monitor)));
    }
    variables.bind("oldRelease", old.and_then(Subject::release_name));
    variables.bind("oldRecalled", old.is_some_and(Subject::is_recalled));
    let change: [(_, Value<'_>); 2] = [
        ("clinical", edit.is_clinical.into()),
        ("step", step(edit).into()),
    ];
    variables.bind("change", Value::map(change));
    if let Some(user) = edit.request.user {
        let groups = Value::list(user.groups.iter().map(String::as_str));
        variables.bind(
            "user",
            Value::map([("name", user.name.as_str().into()), ("groups", groups)]),
        );
    }
    variables
}

/// The variables of a rule that is not about a change, with `subject` as the object.
pub(super) fn of_state<'a>(edit: &Edit<'a>, subject: Option<&Subject<'a>>) -> Variables<'a> {
    let mut variables = Variables::new();
    variables.bind("object", subject.map(|subject| object(subject.monitor)));
    variables.bind("release", subject.and_then(Subject::release_name));
    variables.bind("recalled", subject.is_some_and(Subject::is_recalled));
    variables.bind("now", edit.request.now);
    variables
}

/// The variables of a create or a delete, with every text, number and list empty, and `missing` null.
pub(super) fn plain_but_for(missing: &str) -> Variables<'static> {
    let mut variables = Variables::new();
    for (name, declared) in &*TYPES {
        variables.bind(name, Value::empty(declared));
    }
    let change: [(_, Value<'_>); 2] = [("clinical", true.into()), ("step", 0.0.into())];
    variables.bind("change", Value::map(change));
    let of_the_missing = if missing == "object" {
        "release"
    } else {
        "oldRelease"
    };
    variables.bind(of_the_missing, Value::null());
    variables.bind(missing, Value::null());
    variables
}

fn object(monitor: &Monitor) -> Value<'_> {
    let metadata = Value::map([
        ("name", monitor.name().into()),
        ("namespace", monitor.namespace().into()),
        ("labels", Value::map(monitor.labels().iter())),
        ("annotations", Value::map(monitor.annotations().iter())),
    ]);
    let spec = monitor.spec_fields().map(|(name, json)| {
        // A threshold of 1.0 arrives as 1, and no double could be added to that.
        let value = match json.as_f64() {
            Some(threshold) if name == Field::HighRiskThreshold.name() => Value::from(threshold),
            _ => Value::from(json),
        };
        (name, value)
    });
    Value::map([("metadata", metadata), ("spec", Value::map(spec))])
}

/// In decimal, so that 0.75 to 0.80 is the double nearest to 0.05 and not a hair more.
fn step(edit: &Edit<'_>) -> f64 {
    let from = edit.old.as_ref().and_then(|old| old.spec.threshold());
    let (Some(from), Some(to)) = (from, edit.new.spec.threshold()) else {
        return 0.0;
    };
    (decimal(to) - decimal(from))
        .to_string()
        .parse()
        .unwrap_or(to - from)
}
