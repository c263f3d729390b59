//! Jobs, and the programs that run them.

mod chart;
mod job;
mod kustomize;
mod manifests;
mod memo;
mod output;
mod pull;
mod release;
mod renderer;
mod substitute;
mod tools;

pub use chart::Chart;
pub use job::Job;
pub use kustomize::Build;
pub use manifests::decode;
pub use output::{Rendered, Resource, ResourceKey};
pub use pull::{Pull, repository_alias, sha256};
pub use release::{Release, ValuesInput};
pub use renderer::Renderer;
pub use substitute::Substitution;
pub use tools::{Program, Tools};
