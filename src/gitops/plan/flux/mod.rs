//! How Flux builds a Kustomization and installs a HelmRelease.

mod artifact;
mod generator;
mod helm_chart;
mod kustomization;
mod release;
mod values_from;
mod variables;

pub use kustomization::{plan_kustomization, scan};
pub use release::plan_release;
