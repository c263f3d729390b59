//! The policy at the base of a change.

use anyhow::Result;

use super::read::is_manifest;
use crate::check::{BasePolicy, ChangedBy, PolicyFile};
use crate::git::{Repository, Snapshot};
use crate::manifest::{FileError, Source};
use crate::policy::{InvalidPolicy, Policy};

/// The branch that a change is to be merged into.
#[derive(Clone, Copy)]
pub struct BaseBranch<'a> {
    pub repository: &'a Repository,
    /// As `--base` names it.
    pub revision: &'a str,
    pub merge_base: &'a str,
    pub at_merge_base: &'a Snapshot,
}

impl BaseBranch<'_> {
    /// How `policy`, which was read from `source` at `path` in the repository, relates to this branch's. `None` if they are the same.
    ///
    /// It is the tip that counts: GitLab checks out a branch as it is, without the recalls that were merged since it began.
    pub fn policy_file(
        &self,
        path: &str,
        source: Source,
        policy: &Policy,
    ) -> Result<Option<PolicyFile>> {
        let at_merge_base = self.differing_policy(self.at_merge_base, path, policy);
        let tip = self.repository.commit(self.revision)?;
        let (at_tip, changed_by) = if tip == self.merge_base {
            (at_merge_base, ChangedBy::Branch)
        } else {
            let snapshot = Snapshot::of_commit(self.repository, &tip)?;
            let at_tip = self.differing_policy(&snapshot, path, policy);
            let [before, now] =
                [&at_merge_base, &at_tip].map(|found| Some(found.as_ref()?.policy()?.id()));
            let changed_by = match at_merge_base {
                None => ChangedBy::Base,
                Some(_) if before == now => ChangedBy::Branch,
                Some(_) => ChangedBy::Both,
            };
            (at_tip, changed_by)
        };
        Ok(at_tip.map(|at_base| PolicyFile {
            source,
            at_base,
            changed_by,
        }))
    }

    /// `None` if `snapshot` has the same policy at `path`.
    fn differing_policy(
        &self,
        snapshot: &Snapshot,
        path: &str,
        policy: &Policy,
    ) -> Option<BasePolicy> {
        if !snapshot.is_file(path) {
            return Some(self.renamed_policy(snapshot, path, policy));
        }
        match load(snapshot, path) {
            Ok(old) if old.id() == policy.id() => None,
            Ok(old) => Some(BasePolicy::Edited(old)),
            Err(InvalidPolicy(mut mistakes)) => Some(BasePolicy::Invalid(mistakes.swap_remove(0))),
        }
    }

    /// Looks for what became `path` among the files of `snapshot` that are gone, and then among those that stay.
    fn renamed_policy(&self, snapshot: &Snapshot, path: &str, policy: &Policy) -> BasePolicy {
        let (mut staying, mut gone): (Vec<_>, Vec<_>) = snapshot
            .files()
            .filter(|path| is_manifest(path))
            .filter_map(|path| Some((path.to_owned(), load(snapshot, path).ok()?)))
            .partition(|(path, _)| self.repository.root.join(path).exists());
        let has_its_name = |(_, old): &(String, Policy)| old.id().name == policy.id().name;
        if gone.iter().any(has_its_name) {
            gone.retain(has_its_name);
        }
        staying.retain(has_its_name);
        // A file and the manifest that deploys it are one policy.
        staying.dedup_by(|(_, a), (_, b)| a.id() == b.id());
        // Where each cluster has its own policy of one name, a new one is the first of another cluster.
        let original = staying.pop().filter(|_| staying.is_empty());
        if gone.len() > 1 {
            let why = "it is new, and could be any of several policies that are gone";
            return BasePolicy::Invalid(FileError::new(path, why));
        }
        match (gone.pop(), original) {
            (Some((from, policy)), _) => BasePolicy::Renamed { from, policy },
            (None, Some((from, policy))) => BasePolicy::Copied { from, policy },
            (None, None) => BasePolicy::Missing {
                path: path.to_owned(),
            },
        }
    }
}

fn load(snapshot: &Snapshot, path: &str) -> Result<Policy, InvalidPolicy> {
    Policy::load(&snapshot.source(path)?)
}
