//! riskgate tells whoever edits a `RiskMonitor` whether the edit is allowed and what it will do.
//!
//! Its interfaces are the command line, the webhook and their JSON. The library exists for the binary.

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

#[cfg(test)]
mod testing;

pub use cli::main;
