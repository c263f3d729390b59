//! A misspelt recall covers nobody, and so looks just like one that is over.

use std::collections::HashSet;

use super::Policy;
use super::coverage::as_recalled;
use super::document::Recall;
use crate::monitor::{Field, ImageNames, Values};

/// The versions that exist by some account other than a recall's.
pub struct KnownVersions<'a> {
    policy: &'a Policy,
    names: HashSet<(Field, String)>,
}

impl<'a> KnownVersions<'a> {
    /// Those that the releases of `policy` list.
    pub fn new(policy: &'a Policy) -> Self {
        let mut known = Self {
            policy,
            names: HashSet::new(),
        };
        for release in policy.releases() {
            for field in Recall::FIELDS {
                for entry in release.list(field).unwrap_or_default() {
                    known.names.extend(names_in(field, entry));
                }
            }
        }
        known
    }

    pub fn add(&mut self, values: &Values) {
        for field in Recall::FIELDS {
            let names = values
                .names_of(field)
                .map(|name| (field, as_recalled(name).into_owned()));
            self.names.extend(names);
        }
    }

    /// Each entry of `recall` that is none of these. Either half of `TAG@DIGEST` vouches for the other.
    pub fn missing_from(&self, recall: &Recall) -> Vec<(Field, &'a str)> {
        // A release with `recalled` names its own versions, and so is not among these.
        let mut as_written = self.policy.spec.recalls.iter();
        let lists = as_written
            .find(|entry| entry.name == recall.name)
            .into_iter()
            .flat_map(Recall::lists);
        let entries =
            lists.flat_map(|(field, list)| list.iter().map(move |entry| (field, entry.as_str())));
        let is_known = |&(field, entry): &(Field, &str)| {
            names_in(field, entry)
                .iter()
                .any(|name| self.names.contains(name))
        };
        entries.filter(|entry| !is_known(entry)).collect()
    }
}

fn names_in(field: Field, entry: &str) -> Vec<(Field, String)> {
    let entry = as_recalled(entry);
    if field != Field::DesiredImageTag {
        return vec![(field, entry.into_owned())];
    }
    let names = ImageNames::of_entry(&entry).iter();
    names.map(|name| (field, name.to_owned())).collect()
}
