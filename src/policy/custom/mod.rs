//! The rules that a hospital writes itself, in CEL.

mod compiled;
mod evaluate;
#[cfg(test)]
mod tests;
mod variables;

pub(super) use compiled::{CompiledRule, MAX_RULES};
pub(super) use evaluate::findings;
