//! A ThresholdPolicy in the cluster: reading it once, following it, and writing its status.

mod follower;
mod object;
mod record_reader;
mod status;

pub use follower::PolicyFollower;
pub use object::{followed_policy, policies_in_force, stored_policies, stored_policy, vouch_for};
