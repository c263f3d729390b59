//! Jobs, and the programs that run them.

mod capabilities;
mod chart;
mod job;
mod kustomize;
mod manifests;
mod memo;
mod output;
mod post_render;
mod pull;
mod release;
mod renderer;
mod substitute;
mod tools;

pub use capabilities::Capabilities;
pub use chart::Chart;
pub use job::Job;
pub use kustomize::Build;
pub use manifests::decode;
pub use output::{Rendered, Resource, ResourceKey};
pub use post_render::PostRendering;
pub use pull::{Pull, repository_alias, sha256};
pub use release::{Release, ValuesInput, split_escaped};
pub use renderer::Renderer;
pub use substitute::Substitution;
pub use tools::{Program, Tools};
