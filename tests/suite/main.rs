//! Tests of the built binary, in one program so that it is linked once.
//!
//! Those that need other programs are ignored by plain `cargo test`. `scripts/test.sh` runs them all.

mod cli;
mod cluster;
mod gitops;
mod repository;
mod support;
