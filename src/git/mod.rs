//! A git repository, and its files at any revision.

mod files;
mod repository;
mod snapshot;
mod working_tree;

pub use files::{Content, File, Files};
pub use repository::{Event, Repository};
pub use snapshot::{Snapshot, join, parent};
pub use working_tree::{WorkingTree, checkout_root, path_in_checkout};
