//! What a pull request does to the policy itself.

use std::fmt;

use jiff::Timestamp;
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use crate::manifest::{FileError, Source};
use crate::monitor::Monitor;
use crate::policy::{Policy, PolicyDiff, PolicyId, Succession};
use crate::text::{escape, shown};
use crate::verdict::try_policies;

/// The file of `--policy`, where it differs from the one at the tip of the base.
pub struct PolicyFile {
    pub source: Source,
    pub at_base: BasePolicy,
    pub changed_by: ChangedBy,
}

/// Who has changed the policy since the merge base.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ChangedBy {
    Branch,
    Base,
    Both,
}

impl PolicyFile {
    /// Whether the base's approvers have signed `new`, and that is what a merge would put in force.
    pub fn is_a_signed_change(&self, new: &Policy, now: Timestamp) -> bool {
        self.changed_by == ChangedBy::Branch
            && Succession::after(self.at_base.policy(), now).is_a_signed_change(new)
    }

    /// What the branch does to the policy, over the `monitors` that can be seen. `None` if it leaves it alone.
    pub fn edit(&self, new: &Policy, monitors: &[&Monitor], now: Timestamp) -> Option<PolicyEdit> {
        if self.changed_by == ChangedBy::Base {
            return None;
        }
        let mut edit = self.at_base.compare(new, monitors, now);
        if self.changed_by == ChangedBy::Both {
            edit.notes.push(
                "the base has changed its policy too, and those changes show here as undone; merge the base into this branch".to_owned(),
            );
        }
        Some(edit)
    }
}

/// What a commit has in place of a policy file that differs.
#[derive(Debug)]
pub enum BasePolicy {
    Edited(Policy),
    Renamed {
        from: String,
        policy: Policy,
    },
    /// From a file that stays, and has a policy of the same name.
    Copied {
        from: String,
        policy: Policy,
    },
    Missing {
        path: String,
    },
    /// With the first of its mistakes.
    Invalid(FileError),
}

impl BasePolicy {
    pub fn policy(&self) -> Option<&Policy> {
        match self {
            Self::Edited(policy) | Self::Renamed { policy, .. } | Self::Copied { policy, .. } => {
                Some(policy)
            }
            Self::Missing { .. } | Self::Invalid(_) => None,
        }
    }

    fn compare(&self, new: &Policy, monitors: &[&Monitor], now: Timestamp) -> PolicyEdit {
        let diff = self.policy().map(|old| {
            let mut diff = PolicyDiff::between(old, new);
            let unobserved = monitors.iter().map(|monitor| (*monitor, None));
            try_policies(&mut diff, [old, new], unobserved, now);
            diff
        });
        let mut notes = match self {
            Self::Edited(_) => Vec::new(),
            Self::Renamed { .. } | Self::Copied { .. } => vec![self.to_string()],
            Self::Missing { .. } | Self::Invalid(_) => {
                vec![format!(
                    "{self}, so nothing could be compared; read the whole policy"
                )]
            }
        };
        let counted = Succession::after(self.policy(), now).counted(new);
        notes.extend(counted.iter().map(ToString::to_string));
        for wave in self
            .policy()
            .into_iter()
            .flat_map(|old| new.waves_after(old))
        {
            notes.push(format!(
                "release {} has a soak, which only `policy diff` and `policy approve` hold a change to",
                shown(&wave.release.name)
            ));
        }
        PolicyEdit {
            new: new.id().clone(),
            diff,
            notes,
        }
    }
}

impl fmt::Display for BasePolicy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Edited(_) => f.write_str("the policy's file was edited"),
            Self::Renamed { from, .. } => {
                write!(f, "the policy's file was renamed from {}", escape(from))
            }
            Self::Copied { from, .. } => {
                write!(
                    f,
                    "the policy's file is new, and the base has a policy of its name in {}",
                    escape(from)
                )
            }
            Self::Missing { path } => write!(f, "the base has no {}", escape(path)),
            Self::Invalid(error) => write!(f, "the base's policy is not valid ({error})"),
        }
    }
}

/// A change to the policy, ready for any output format.
#[derive(Debug)]
pub struct PolicyEdit {
    pub new: PolicyId,
    /// `None` if there is no old policy to compare with.
    pub diff: Option<PolicyDiff>,
    /// What limits the comparison. Each is one escaped line.
    pub notes: Vec<String>,
}

impl Serialize for PolicyEdit {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let diff = self.diff.as_ref();
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("old", &diff.map(|diff| &diff.old))?;
        map.serialize_entry("new", &self.new)?;
        // Null, not empty: a program must not read "could not compare" as "no changes".
        map.serialize_entry("changes", &diff.map(|diff| &diff.changes))?;
        map.serialize_entry("monitors", &diff.map(|diff| &diff.monitors))?;
        map.serialize_entry("notes", &self.notes)?;
        map.end()
    }
}
