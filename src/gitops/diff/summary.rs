//! What a change does to monitors, in the terms of whoever must approve it.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::gitops::secrets::Secrets;
use crate::monitor::{Field, Monitor};
use crate::policy::Policy;

/// One thing that happens to a monitor. The gravest come first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(tag = "change", rename_all = "kebab-case")]
pub enum Edit {
    Removed,
    Channel {
        from: String,
        to: String,
    },
    /// From one of the policy's releases to another.
    Release {
        from: String,
        to: String,
    },
    /// A field of the spec, under the name that people give it.
    Field {
        field: &'static str,
        from: String,
        to: String,
    },
    Added,
    /// Something that no other variant covers, such as a label.
    Other,
}

/// The monitors to which the same thing happens.
#[derive(Debug, Serialize)]
pub struct EditGroup {
    #[serde(flatten)]
    pub edit: Edit,
    /// Their names.
    pub monitors: Vec<String>,
    /// How many different sites they are for.
    pub sites: usize,
}

pub(super) struct Summary<'a> {
    policy: &'a Policy,
    secrets: &'a Secrets,
    groups: BTreeMap<Edit, Vec<&'a Monitor>>,
}

impl<'a> Summary<'a> {
    pub fn new(policy: &'a Policy, secrets: &'a Secrets) -> Self {
        Self {
            policy,
            secrets,
            groups: BTreeMap::new(),
        }
    }

    pub fn add_removed(&mut self, monitor: &'a Monitor) {
        self.groups.entry(Edit::Removed).or_default().push(monitor);
    }

    pub fn add_written(&mut self, old: Option<&Monitor>, new: &'a Monitor) {
        let edits = match old {
            None => vec![Edit::Added],
            // It only moves from one application to another.
            Some(old) if old == new => Vec::new(),
            Some(old) => self.edits(old, new),
        };
        for edit in edits {
            self.groups.entry(edit).or_default().push(new);
        }
    }

    fn edits(&self, old: &Monitor, new: &Monitor) -> Vec<Edit> {
        let (old, new) = (old.desired(), new.desired());
        let change = |field| {
            let [from, to] = [old, new].map(|values| values.get(field).unwrap_or("none"));
            (from != to).then(|| (self.secrets.mask(from), self.secrets.mask(to)))
        };
        let mut edits = Vec::new();
        let mut described = vec![Field::RolloutChannel];
        if let Some((from, to)) = change(Field::RolloutChannel) {
            edits.push(Edit::Channel { from, to });
        }
        if let (Some(from), Some(to)) =
            (self.policy.release_name(old), self.policy.release_name(new))
            && from != to
        {
            edits.push(Edit::Release {
                from: from.to_owned(),
                to: to.to_owned(),
            });
            // The name of a release stands for all its versions.
            described.extend(Field::VERSIONS);
        }
        for &field in Field::ALL.iter().filter(|field| !described.contains(field)) {
            if let Some((from, to)) = change(field) {
                edits.push(Edit::Field {
                    field: field.names().for_people,
                    from,
                    to,
                });
            }
        }
        if edits.is_empty() {
            edits.push(Edit::Other);
        }
        edits
    }

    pub fn finish(self) -> Vec<EditGroup> {
        let group = |(edit, monitors): (Edit, Vec<&Monitor>)| {
            let mut sites: Vec<_> = monitors
                .iter()
                .map(|monitor| monitor.desired().site())
                .collect();
            sites.sort_unstable();
            sites.dedup();
            let mut names: Vec<_> = monitors
                .iter()
                .map(|monitor| monitor.name().to_owned())
                .collect();
            names.sort_unstable();
            EditGroup {
                edit,
                monitors: names,
                sites: sites.len(),
            }
        };
        self.groups.into_iter().map(group).collect()
    }
}
