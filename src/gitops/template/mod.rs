//! An ApplicationSet's two template languages, and the parameters that they fill in.

mod functions;
pub mod go;
mod language;
mod parameters;

pub use functions::normalize;
pub use language::{Language, with_wildcards};
pub use parameters::Parameters;
