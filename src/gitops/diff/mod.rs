//! What a change does to the rendered output of each application.

mod blame;
mod comparison;
mod ignore;
mod judge;
mod kept;
mod monitors;
mod outcome;
mod pairing;
mod policies;
mod releases;
mod resources;
mod runtime;
mod status;
mod summary;
mod trace;
mod undeployed;
mod unread;
mod unseen;

pub use comparison::Comparison;
pub use ignore::Ignore;
pub use outcome::{AppDiff, Change, Diff, ResourceDiff};
pub use summary::{Edit, EditGroup};
pub use unread::{ChangedFiles, Concern, NotDeployed};
pub use unseen::Unjudged;
