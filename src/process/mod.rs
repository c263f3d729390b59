//! Runs other programs within limits, and cleans up after them even when interrupted.

mod interrupt;
mod run;
mod sandbox;

pub use interrupt::clean_up_when_interrupted;
pub use run::{Output, ProcessError, run};
pub use sandbox::Sandbox;
