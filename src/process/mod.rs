//! Runs other programs within limits, and cleans up after them even when interrupted.

mod interrupt;
mod run;
mod sandbox;
mod ssh_keygen;

pub use interrupt::clean_up_when_interrupted;
pub use run::{Output, ProcessError, run};
pub use sandbox::Sandbox;
pub use ssh_keygen::SshKey;
