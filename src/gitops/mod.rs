//! Argo CD and Flux applications: what they render, how that changes, and how they hang together.
//!
//! Planning turns an application into jobs that carry every file they need. Equal jobs give equal
//! output, which is how unchanged applications are skipped and how a render is kept inside the repository.
//!
//! Each module imports only from the layers below it. `CONTRIBUTING.md` lists them.

pub mod diff;
mod discovery;
mod envsubst;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
mod glob;
mod inventory;
mod model;
mod plan;

pub mod provenance;
mod render;
mod repository;
mod secrets;
mod stop;
mod template;
pub mod tree;
pub mod values;

pub use discovery::Roots;
pub use inventory::rendered_monitors;
#[cfg(test)]
pub use model::Kind;
pub use model::Object;
pub use plan::{ClusterFile, KustomizeOptions, Revision, Settings};

pub use render::{Capabilities, Program, Renderer, Tools};
pub use repository::{Checkout, LocalSource, SourceArgument};
