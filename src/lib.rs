//! riskgate tells whoever edits a `RiskMonitor` whether the edit is allowed and what it will do.
//!
//! Its interfaces are the command line, the webhook and their JSON. The library exists for the binary.

// Without `main`, only what the fuzzers reach is compiled.
#![cfg_attr(fuzzing, allow(dead_code, unused_imports))]

mod adopt;
mod cel;
mod check;
mod cli;
mod cluster;
mod files;
mod fleet;
mod git;
mod gitops;
mod log;
mod manifest;
mod monitor;
mod pattern;
mod policy;
mod process;
mod reconcile;
mod record;
mod report;
mod schema;
mod server;
mod sheet;
mod sources;
mod text;
mod unseen;
mod verdict;
mod webhook;

#[cfg(any(test, fuzzing))]
pub mod fuzzing;
#[cfg(test)]
mod testing;

#[cfg(not(fuzzing))]
pub use cli::main;
