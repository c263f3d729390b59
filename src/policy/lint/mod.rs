//! What is legal in a policy but probably not meant.

mod exceptions;
mod name;
mod quotes;
mod ranges;
mod recalls;
mod releases;
mod rules;
#[cfg(test)]
mod tests;

use jiff::Timestamp;

use super::{Policy, load};
use crate::manifest::{FieldPath, FileError, Source};

impl Policy {
    /// Warnings about this policy, located in the `source` that it was loaded from.
    pub fn lint(&self, source: &Source, now: Timestamp) -> Result<Vec<FileError>, FileError> {
        load::with_document(source, |source, document| {
            let warnings = [
                name::lint(self.id()),
                ranges::lint(self),
                releases::lint(self),
                recalls::lint(self),
                rules::lint(self),
                exceptions::lint(&self.spec, now),
                quotes::lint(source, document),
            ];
            Ok(load::locate(source, document, warnings.concat()))
        })
    }
}

/// Whether a list that may be left out to mean "any" allows `name`.
fn allows(list: Option<&[String]>, name: &str) -> bool {
    list.is_none_or(|list| list.iter().any(|item| item == name))
}

fn release_field(index: usize, key: &str) -> FieldPath {
    FieldPath::of(["spec", "releases"]).index(index).key(key)
}
