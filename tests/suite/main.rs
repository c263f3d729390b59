//! Tests of the built binary, in one program so that it is linked once.
//!
//! Those that need other programs are ignored by plain `cargo test`. `scripts/test.sh` runs them, except for
//! `real_node`, which `scripts/e2e.sh` runs.

mod adoption;
mod alert_rate;
mod approvals;
mod architecture;
mod cli;
mod client;
mod cluster;
mod defaults;
mod evidence;
mod fleet;
mod gate;
mod gitops;
mod real_node;
mod recall;
mod record;
mod release;
mod released;
mod repository;
mod server;
mod support;
