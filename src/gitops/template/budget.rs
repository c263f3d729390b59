//! What one ApplicationSet may cost. A line of template can ask for any amount of time and memory.

use std::sync::atomic::{AtomicUsize, Ordering};

use gotmpl::Value as Go;
use serde_json::Value;

/// For all its generators and templates. A value costs 1, and 1 more for each 16 bytes of text.
const TOTAL: usize = 20_000_000;
/// For one value. It bounds what a function makes before that can be paid for.
const PER_VALUE: usize = 250_000;
/// For running one action or function.
pub(super) const STEP: usize = 25;
pub(super) const BYTES_PER_UNIT: usize = 16;
/// Of a value, as for a manifest. It bounds the stack that printing and dropping one need.
const MAX_DEPTH: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum TooCostly {
    #[error("its generators and templates cost more than the limit of {TOTAL}")]
    InAll,
    #[error(
        "its generators and templates need a value that costs more than the limit of {PER_VALUE}"
    )]
    Value,
    #[error("its templates make a value that is nested more deeply than the limit of {MAX_DEPTH}")]
    Depth,
}

#[derive(Default)]
pub(super) struct Budget {
    spent: AtomicUsize,
}

impl Budget {
    pub fn pay(&self, cost: usize) -> Result<(), TooCostly> {
        if cost > PER_VALUE {
            return Err(TooCostly::Value);
        }
        if self.spent.fetch_add(cost, Ordering::Relaxed) + cost > TOTAL {
            return Err(TooCostly::InAll);
        }
        Ok(())
    }

    pub fn pay_for_text(&self, bytes: usize) -> Result<(), TooCostly> {
        self.pay(1 + bytes / BYTES_PER_UNIT)
    }
}

/// It stops counting past the limit, since a list may hold another many times over without a copy.
pub(super) fn cost_of(value: &Go) -> Result<usize, TooCostly> {
    fn add(value: &Go, depth: usize, cost: &mut usize) -> Result<(), TooCostly> {
        *cost += 1;
        if depth > MAX_DEPTH {
            return Err(TooCostly::Depth);
        }
        match value {
            Go::String(text) => *cost += text.len() / BYTES_PER_UNIT,
            Go::List(items) => {
                for item in items.iter() {
                    add(item, depth + 1, cost)?;
                }
            }
            Go::Map(fields) => {
                for (key, field) in fields.iter() {
                    *cost += 1 + key.len() / BYTES_PER_UNIT;
                    add(field, depth + 1, cost)?;
                }
            }
            _ => {}
        }
        if *cost > PER_VALUE {
            return Err(TooCostly::Value);
        }
        Ok(())
    }
    let mut cost = 0;
    add(value, 0, &mut cost).map(|()| cost)
}

pub(super) fn cost_of_json(value: &Value) -> usize {
    1 + match value {
        Value::String(text) => text.len() / BYTES_PER_UNIT,
        Value::Array(items) => items.iter().map(cost_of_json).sum(),
        Value::Object(fields) => fields.iter().map(cost_of_field).sum(),
        _ => 0,
    }
}

pub(super) fn cost_of_field((key, field): (&String, &Value)) -> usize {
    1 + key.len() / BYTES_PER_UNIT + cost_of_json(field)
}
