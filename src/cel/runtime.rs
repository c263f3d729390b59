//! The functions that the compiler inserts, to meter an evaluation and to correct the crate.
//!
//! Their names start with `@`, so no author can call them.

use std::cell::{Cell, RefCell};
use std::sync::{Arc, LazyLock};

use cel::common::functions::Function;
use cel::common::types::{
    CelBool, CelDouble, CelInt, CelList, CelMap, CelOptional, CelString, CelTimestamp, DYN_TYPE,
};
use cel::common::value::{CowVal, Val};
use cel::{Env, ExecutionError};
use chrono::{DateTime, FixedOffset};
use regex::Regex;

use crate::pattern::Pattern;
use crate::text::go_float;

/// What one evaluation may cost. Reading a value costs 1, and 1 more for each 16 bytes of text.
pub(super) const BUDGET: usize = 100_000;
pub(super) const BYTES_PER_UNIT: usize = 16;

/// `@charge(value)` pays for the whole of a value, and returns it.
pub(super) const CHARGE: &str = "@charge";
/// `@within_budget(value)` returns its value, and fails once the budget is spent.
pub(super) const WITHIN_BUDGET: &str = "@within_budget";
/// `@range(collection, cost)` pays for a loop whose body has this cost, and returns the items.
pub(super) const RANGE: &str = "@range";
/// `@matches(text, index)` uses a pattern that was compiled with the expression.
pub(super) const MATCHES: &str = "@matches";
pub(super) const REPLACE: &str = "@replace";
pub(super) const JOIN: &str = "@join";
/// `@go_text(value)` turns a double or a timestamp into text as Go does, and returns anything else as it is.
pub(super) const GO_TEXT: &str = "@go_text";
/// `@rfc3339(text)` returns its text if Go would read it as a time.
pub(super) const RFC3339: &str = "@rfc3339";

pub(super) static ENVIRONMENT: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let guards: [(&str, usize, Function); 8] = [
        (CHARGE, 1, charge),
        (WITHIN_BUDGET, 1, within_budget),
        (RANGE, 2, range),
        (MATCHES, 2, matches),
        (REPLACE, 3, replace),
        (JOIN, 2, join),
        (GO_TEXT, 1, go_text),
        (RFC3339, 1, rfc3339),
    ];
    let mut environment = Env::stdlib();
    environment
        .add_extension(cel::extensions::strings)
        .expect("the extension is added once");
    for (name, arity, function) in guards {
        let arguments = (0..arity).map(|_| DYN_TYPE).collect();
        environment
            .add_overload(name, name, arguments, function)
            .expect("each guard has its own name");
    }
    Arc::new(environment)
});

// The crate takes only plain functions, so the evaluation's state has to be the thread's.
thread_local! {
    /// `None` once the budget is spent.
    static REMAINING: Cell<Option<usize>> = const { Cell::new(None) };
    static PATTERNS: RefCell<Option<Arc<[Pattern]>>> = const { RefCell::new(None) };
}

/// Runs `evaluate` with a full budget. `None` if that was not enough, whatever the result was,
/// since `|| true` swallows an error.
pub(super) fn metered<T>(patterns: &Arc<[Pattern]>, evaluate: impl FnOnce() -> T) -> Option<T> {
    REMAINING.set(Some(BUDGET));
    PATTERNS.set(Some(patterns.clone()));
    let result = evaluate();
    PATTERNS.set(None);
    REMAINING.get().map(|_| result)
}

type Arguments<'b, 'v> = Vec<CowVal<'b, 'v>>;
type Answer<'b, 'v> = Result<CowVal<'b, 'v>, ExecutionError>;

fn spend(cost: usize) -> Result<(), ExecutionError> {
    let remaining = REMAINING
        .get()
        .and_then(|remaining| remaining.checked_sub(cost));
    REMAINING.set(remaining);
    match remaining {
        Some(_) => Ok(()),
        None => Err(ExecutionError::function_error(
            CHARGE,
            "the budget is spent",
        )),
    }
}

fn spend_on(value: &dyn Val) -> Result<(), ExecutionError> {
    spend(1)?;
    if let Some(text) = value.downcast_ref::<CelString<'_>>() {
        spend(text.len() / BYTES_PER_UNIT)?;
    } else if let Some(list) = value.downcast_ref::<CelList<'_>>() {
        for item in list.inner() {
            spend_on(item.as_ref())?;
        }
    } else if let Some(map) = value.downcast_ref::<CelMap<'_>>() {
        for (key, item) in map.inner() {
            spend_on(key.inner())?;
            spend_on(item.as_ref())?;
        }
    } else if let Some(inner) = value
        .downcast_ref::<CelOptional<'_>>()
        .and_then(CelOptional::inner)
    {
        spend_on(inner)?;
    }
    Ok(())
}

fn unexpected(value: &dyn Val, wanted: &str) -> ExecutionError {
    ExecutionError::UnexpectedType {
        got: value.get_type().name().to_owned(),
        want: wanted.to_owned(),
    }
}

fn text<'a>(value: &'a (dyn Val + '_)) -> Result<&'a str, ExecutionError> {
    value.try_into().map_err(|_| unexpected(value, "string"))
}

/// A number that the compiler wrote into the call.
fn constant(value: &dyn Val) -> Result<usize, ExecutionError> {
    let number = value
        .downcast_ref::<CelInt>()
        .and_then(|number| usize::try_from(*number.inner()).ok());
    number.ok_or_else(|| unexpected(value, "int"))
}

fn charge<'b, 'v>(mut arguments: Arguments<'b, 'v>) -> Answer<'b, 'v> {
    spend_on(arguments[0].as_ref())?;
    Ok(arguments.swap_remove(0))
}

fn within_budget<'b, 'v>(mut arguments: Arguments<'b, 'v>) -> Answer<'b, 'v> {
    spend(0)?;
    Ok(arguments.swap_remove(0))
}

fn range<'b, 'v>(mut arguments: Arguments<'b, 'v>) -> Answer<'b, 'v> {
    let body_cost = constant(arguments[1].as_ref())?;
    let collection = arguments.swap_remove(0);
    if let Some(list) = collection.downcast_ref::<CelList<'_>>() {
        spend(list.inner().len().saturating_mul(body_cost))?;
        return Ok(collection);
    }
    let Some(map) = collection.downcast_ref::<CelMap<'_>>() else {
        return Err(unexpected(collection.as_ref(), "list or map"));
    };
    spend(map.inner().len().saturating_mul(body_cost))?;
    // The crate's order differs from run to run, and so would a message made from the keys.
    let mut keys = map
        .inner()
        .keys()
        .map(|key| text(key.inner()))
        .collect::<Result<Vec<_>, _>>()?;
    keys.sort_unstable();
    let keys = keys
        .into_iter()
        .map(|key| Box::new(CelString::from(key.to_owned())) as Box<dyn Val>);
    Ok(CowVal::owned(CelList::from(keys.collect::<Vec<_>>())))
}

fn matches<'b, 'v>(arguments: Arguments<'b, 'v>) -> Answer<'b, 'v> {
    let subject = text(arguments[0].as_ref())?;
    let index = constant(arguments[1].as_ref())?;
    PATTERNS.with_borrow(|patterns| {
        let pattern = patterns.as_ref().and_then(|patterns| patterns.get(index));
        let pattern =
            pattern.ok_or_else(|| ExecutionError::function_error(MATCHES, "no such pattern"))?;
        spend(subject.len().saturating_mul(pattern.size()) / BYTES_PER_UNIT)?;
        if !subject.is_ascii() {
            spend(pattern.steps_to_compile() / BYTES_PER_UNIT)?;
        }
        Ok(CowVal::owned(CelBool::from(pattern.is_match(subject))))
    })
}

/// Its result can be as long as the product of its arguments, so it is paid for before it is made.
fn replace<'b, 'v>(arguments: Arguments<'b, 'v>) -> Answer<'b, 'v> {
    let subject = text(arguments[0].as_ref())?;
    let from = text(arguments[1].as_ref())?;
    let to = text(arguments[2].as_ref())?;
    spend(
        subject
            .matches(from)
            .count()
            .saturating_mul(1 + to.len() / BYTES_PER_UNIT),
    )?;
    Ok(CowVal::owned(CelString::from(subject.replace(from, to))))
}

/// Paid for beforehand, like [`replace`].
fn join<'b, 'v>(arguments: Arguments<'b, 'v>) -> Answer<'b, 'v> {
    let Some(list) = arguments[0].downcast_ref::<CelList<'_>>() else {
        return Err(unexpected(arguments[0].as_ref(), "list"));
    };
    let separator = text(arguments[1].as_ref())?;
    spend(
        list.inner()
            .len()
            .saturating_mul(1 + separator.len() / BYTES_PER_UNIT),
    )?;
    let parts = list
        .inner()
        .iter()
        .map(|item| text(item.as_ref()))
        .collect::<Result<Vec<_>, _>>()?;
    Ok(CowVal::owned(CelString::from(parts.join(separator))))
}

fn go_text<'b, 'v>(mut arguments: Arguments<'b, 'v>) -> Answer<'b, 'v> {
    let text = if let Some(number) = arguments[0].downcast_ref::<CelDouble>() {
        go_float(*number.inner())
    } else if let Some(time) = arguments[0].downcast_ref::<CelTimestamp>() {
        go_time(time.inner())
    } else {
        return Ok(arguments.swap_remove(0));
    };
    Ok(CowVal::owned(CelString::from(text)))
}

/// With the offset that it was written with, where the crate would give UTC.
fn go_time(time: &DateTime<FixedOffset>) -> String {
    let fraction = time.format("%.9f").to_string();
    let fraction = fraction.trim_end_matches('0').trim_end_matches('.');
    let offset = time.offset().to_string().replace("+00:00", "Z");
    format!("{}{fraction}{offset}", time.format("%Y-%m-%dT%H:%M:%S"))
}

/// The crate would also take a space for the `T`, small letters, and a leap second.
fn rfc3339<'b, 'v>(mut arguments: Arguments<'b, 'v>) -> Answer<'b, 'v> {
    static SHAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^[-0-9]{10}T[0-9:]{6}[0-5][0-9](\.[0-9]+)?(Z|[-+][0-9:]{5})$")
            .expect("the pattern is valid")
    });
    if !SHAPE.is_match(text(arguments[0].as_ref())?) {
        return Err(ExecutionError::function_error(
            "timestamp",
            "expected a time such as 2030-01-15T09:00:00Z",
        ));
    }
    Ok(arguments.swap_remove(0))
}
