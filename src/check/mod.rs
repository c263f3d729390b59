//! Documents to verdicts that know their location in a file.

mod cases;
mod checker;
mod defined_in;
mod gate;
mod image_overrides;
mod location;
mod manifest_file;
mod old_monitors;
mod open_questions;
mod outcome;
mod outline;
mod patches;
mod policy_change;
mod policy_objects;
mod renames;
mod runtime_edits;
mod runtime_parts;
mod skipped;

pub use cases::{CaseFile, CaseOutcome};
pub use checker::Checker;
pub use defined_in::{DefinedIn, Destination};
pub use gate::Gate;
pub use location::Location;
pub use manifest_file::ManifestFile;
pub use old_monitors::{OldMonitor, OldMonitors};
pub use open_questions::OpenQuestions;
pub use outcome::{Checked, FailOn, Report};
pub use outline::Outline;
pub use policy_change::{BasePolicy, ChangedBy, PolicyEdit, PolicyFile};
pub use policy_objects::PolicyObject;
pub use renames::Removals;
pub use runtime_edits::RuntimeJudge;
pub use runtime_parts::{RuntimeChange, RuntimePart, Targets};
pub use skipped::{SkipReason, SkippedPath};
