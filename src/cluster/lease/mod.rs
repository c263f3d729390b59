//! Elects the one replica that writes statuses, through a Lease.

mod client;
mod election;
mod elector;
mod notes;
#[cfg(test)]
mod tests;
mod witness;

pub use elector::Elector;
pub use notes::{LastLook, RecordLook};
pub use witness::{await_look, await_record_look, names_a_record};
