//! The policy that a change started from.

use super::read::is_manifest;
use crate::check::BasePolicy;
use crate::git::{Repository, Snapshot};
use crate::policy::{InvalidPolicy, Policy};

/// `None` if the base has the same policy at `path`.
pub fn base_policy(
    repository: &Repository,
    snapshot: &Snapshot,
    path: String,
    policy: &Policy,
) -> Option<BasePolicy> {
    if !snapshot.is_file(&path) {
        return Some(renamed_policy(repository, snapshot).unwrap_or(BasePolicy::Missing { path }));
    }
    match load(snapshot, &path) {
        Ok(old) if old.id() == policy.id() => None,
        Ok(old) => Some(BasePolicy::Edited(old)),
        Err(InvalidPolicy(mut mistakes)) => Some(BasePolicy::Invalid(mistakes.swap_remove(0))),
    }
}

fn load(snapshot: &Snapshot, path: &str) -> Result<Policy, InvalidPolicy> {
    Policy::load(&snapshot.source(path)?)
}

/// The only policy among the base's files that are gone.
fn renamed_policy(repository: &Repository, snapshot: &Snapshot) -> Option<BasePolicy> {
    let gone = snapshot
        .files()
        .filter(|path| is_manifest(path) && !repository.root.join(path).exists());
    let mut policies = gone.filter_map(|path| {
        Some(BasePolicy::Renamed {
            from: path.to_owned(),
            policy: load(snapshot, path).ok()?,
        })
    });
    match (policies.next(), policies.next()) {
        (Some(only), None) => Some(only),
        _ => None,
    }
}
