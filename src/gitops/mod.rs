//! Argo CD and Flux applications: what they render, how that changes, and how they hang together.

mod git;
mod process;
mod snapshot;

pub use git::Repository;
pub use snapshot::Snapshot;
