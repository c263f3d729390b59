//! A subset of the CEL that Kubernetes speaks, safe to run inside admission.
//!
//! The `cel` crate parses and evaluates. It has no type checker and no limit on cost, and in a few
//! places it answers differently from the API server. So each expression is first [`compile`]d: that
//! refuses whatever is outside the subset, and rewrites the rest to call the guards in [`runtime`].

mod compile;
mod program;
mod runtime;
mod signatures;
#[cfg(test)]
mod tests;
mod types;
mod value;

pub use program::{EvaluationError, Program};
pub use types::Type;
pub use value::{Value, Variables};
