//! Argo CD and Flux applications: what they render, how that changes, and how they hang together.
//!
//! Planning turns a [`Definition`] into jobs that carry every file they need. Equal jobs give equal
//! output, which is how unchanged applications are skipped and how a render is kept inside the repository.

mod argo;
mod definition;
pub mod diff;
mod fields;
mod flux;
mod forest;
mod git;
mod helm;
mod job;
mod kustomize;
mod planner;
mod process;
mod renderer;
mod revision;
mod roots;
mod secrets;
mod snapshot;
mod tools;
pub mod tree;
pub mod values;

use definition::Definition;
pub use definition::{Kind, Object};
use forest::Forest;
pub use git::Repository;
pub use renderer::Renderer;
pub use revision::{Checkout, Revision};
pub use roots::Roots;
pub use snapshot::Snapshot;
pub use tools::Tools;
