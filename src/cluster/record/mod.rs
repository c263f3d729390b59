//! The record in a cluster: reading its RiskRecords, and appending to them.

mod authors;
mod batches;
mod clock;
mod context;
mod leader;
mod recorder;
mod replaced;
mod state;
mod writer;

pub use authors::Authors;
pub use batches::for_each_batch;
pub use recorder::Recorder;
pub use state::RecordState;
