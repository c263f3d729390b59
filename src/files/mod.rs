//! Finds and reads the files that a command line names.

mod base;
mod base_policy;
mod create;
mod exclusions;
mod logs;
mod manifests;
pub mod old;
mod read;
mod rewrite;
mod search;
mod sheets;

pub use base::Base;
pub use base_policy::BaseBranch;
pub use create::create_all;
pub use logs::{for_each_line, read_logs};
pub use manifests::{Manifests, read_exports};
pub use read::{InputFile, STDIN, is_manifest, name, read, read_bytes};
pub use rewrite::Rewritable;
pub use search::search;
pub use sheets::{read_counts, read_sheet};
