//! The pattern of a change reference.

use serde::{Deserialize, Deserializer};

use crate::pattern::Pattern;

/// Of a pattern with its repetitions written out. It admits all that the regex crate's own limit does.
const MAX_SIZE: usize = 500_000;
/// No longer reference matches, so that matching is quick whatever the pattern.
pub const MAX_REFERENCE_BYTES: usize = 1024;

/// A regular expression that must match in full.
#[derive(Debug)]
pub struct ReferencePattern {
    pub written: String,
    whole: Pattern,
}

impl ReferencePattern {
    pub fn new(written: &str) -> Result<Self, String> {
        // Read alone first, so that `a)|(b` cannot break out of the anchors.
        Pattern::new(written, MAX_SIZE)?;
        Ok(Self {
            written: written.to_owned(),
            whole: Pattern::new(&format!("^(?:{written})$"), usize::MAX)?,
        })
    }

    pub fn matches(&self, reference: &str) -> bool {
        reference.len() <= MAX_REFERENCE_BYTES && self.whole.is_match(reference)
    }
}

impl<'de> Deserialize<'de> for ReferencePattern {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::new(&String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}
