//! The record in a cluster: reading its RiskRecords, and appending to them.

mod authors;
mod batches;
mod clock;
mod context;
mod last_policy;
mod leader;
mod recorder;
mod replaced;
mod state;
mod writer;

pub use authors::Authors;
pub use batches::for_each_batch;
pub use last_policy::last_recorded_policy;
pub use recorder::Recorder;
pub use state::RecordState;
