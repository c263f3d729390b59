//! Elects the one replica that writes statuses, through a Lease.

mod client;
mod election;
mod elector;
mod last_look;
#[cfg(test)]
mod tests;
mod witness;

pub use elector::Elector;
pub use last_look::LastLook;
pub use witness::await_look;
