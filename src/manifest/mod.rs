//! Bytes to documents with spans, read as kubectl reads them.

mod documents;
mod emit;
mod json;
mod list_edit;
mod node;
mod objects;

mod path;
mod scalar;
mod source;
#[cfg(test)]
mod tests;
mod tree;
mod yaml;

use serde_json::Value;

pub use emit::{to_go_yaml, to_yaml, yaml_scalar};
pub use list_edit::ListEdit;
pub use node::{Node, Span, number};

pub use path::FieldPath;
pub use scalar::boolean;
pub use source::{FileError, Position, Source, read_limited};

/// The largest file that is read. An export of 10,000 Deployments fits.
pub const MAX_FILE_BYTES: usize = 64 << 20;

/// What to do with input that kubectl accepts while silently dropping part of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DataLoss {
    /// It is an error. For files that people wrote.
    Refuse,
    /// Drop what kubectl drops. For the output of other tools.
    Imitate,
}

/// A reason to stop reading, at a byte offset of the decoded text.
#[derive(Debug)]
struct Fault {
    offset: usize,
    message: String,
}

impl Fault {
    fn at(offset: usize, message: impl Into<String>) -> Self {
        Self {
            offset,
            message: message.into(),
        }
    }
}

/// Lays `patch` over `base` as in RFC 7386: mappings merge, a null removes, and anything else replaces.
pub fn merge_patch(mut base: Value, patch: Value) -> Value {
    json_patch::merge(&mut base, &patch);
    base
}
