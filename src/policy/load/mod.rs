//! Strict loading: every mistake in a policy file is an error with its line.
//!
//! The checks read the raw document, so that they all run even where the schema fails.

mod approvers;
mod custom_rules;
mod delivery;
mod located;
mod mistakes;
mod part;
#[cfg(test)]
mod tests;
mod unwrap;

use std::collections::BTreeSet;
use std::fmt;
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::document::ThresholdPolicy;
use super::index::Index;
use super::{Policy, PolicyId};
use crate::manifest::{FileError, Source};
use crate::schema::Schema;
use crate::text::escape;
pub(super) use delivery::restore_emptied_mappings;
use located::Mistake;
pub(super) use located::locate;
pub(super) use part::Part;
pub use unwrap::with_document;

static SCHEMA: LazyLock<Schema> = LazyLock::new(Schema::of::<ThresholdPolicy>);

/// Every mistake in a policy file, one on each line.
#[derive(Debug)]
pub struct InvalidPolicy(pub Vec<FileError>);

impl From<FileError> for InvalidPolicy {
    fn from(error: FileError) -> Self {
        Self(vec![error])
    }
}

impl fmt::Display for InvalidPolicy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the policy is not valid")?;
        self.0.iter().try_for_each(|error| write!(f, "\n{error}"))
    }
}

impl std::error::Error for InvalidPolicy {}

impl Policy {
    /// Reads a policy file, a ConfigMap manifest that holds one, or an exported ThresholdPolicy.
    pub fn load(source: &Source) -> Result<Self, InvalidPolicy> {
        with_document(source, |source, document| {
            Self::from_json(document.to_json())
                .map_err(|mistakes| InvalidPolicy(locate(source, document, mistakes)))
        })
    }

    /// Reads what [`Self::to_json`] gave. The error is the first mistake.
    pub fn from_recorded(json: Value) -> Result<Self, String> {
        Self::from_json(json).map_err(|mistakes| {
            let first = &mistakes[0].violation;
            format!("{}: {}", first.field, first.message)
        })
    }

    pub(super) fn from_json(mut json: Value) -> Result<Self, Vec<Mistake>> {
        delivery::undo(&mut json);
        let spec = Part::root(&json).get("spec");

        // Only the first error for each field is kept, so the order of these matters.
        let mut violations = mistakes::instead_of_the_schemas(&spec);
        violations.extend(SCHEMA.violations(&json));
        violations.extend(mistakes::beyond_the_schema(&spec));
        violations.extend(approvers::mistakes(&Part::root(&json)));
        let mut reported = BTreeSet::new();
        violations.retain(|violation| reported.insert(violation.field.clone()));
        let mut found = Vec::from_iter(violations.into_iter().map(Mistake::from));

        let custom_rules = custom_rules::compile(&spec.get("rules"), &mut found);
        if !found.is_empty() {
            return Err(found);
        }
        let policy = ThresholdPolicy::deserialize(&json)
            .map_err(|error| vec![spec.mistake(error.to_string()).into()])?;
        let name = policy.metadata.and_then(|metadata| metadata.name);
        let document = json.to_string();
        let id = PolicyId {
            name: escape(name.as_deref().unwrap_or("unnamed")).into_owned(),
            digest: format!("sha256:{:x}", Sha256::digest(&document)),
        };
        Ok(Self {
            id,
            document: document.into(),
            index: Index::new(&policy.spec),
            spec: policy.spec,
            custom_rules,
            verified: Default::default(),
        })
    }
}
