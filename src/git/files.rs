//! Sets of files, as jobs carry them.

use std::collections::BTreeMap;
use std::sync::Arc;

pub type Content = Arc<[u8]>;

/// Files by the path at which a program is to find them.
pub type Files = BTreeMap<String, File>;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct File {
    /// Its path in the repository, which is what reports call it.
    pub origin: String,
    pub content: Content,
}

impl File {
    pub fn new(origin: impl Into<String>, content: impl AsRef<[u8]>) -> Self {
        Self {
            origin: origin.into(),
            content: content.as_ref().into(),
        }
    }
}
