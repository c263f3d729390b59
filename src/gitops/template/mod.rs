//! An ApplicationSet's two template languages, and the parameters that they fill in.

mod budget;
mod functions;
pub mod go;
mod language;
mod parameters;
mod rewrite;
#[cfg(test)]
mod tests;

pub use functions::normalize;
#[cfg(any(test, fuzzing))]
pub use language::Syntax;
pub use language::{Language, with_wildcards};
pub use parameters::Parameters;
