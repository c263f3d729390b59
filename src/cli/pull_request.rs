//! What `check --base` and `diff` share: who will apply the change, and the policy that it started from.

use std::path::Path;

use anyhow::{Result, ensure};
use jiff::Timestamp;

use crate::check::Gate;
use crate::files;
use crate::git::{Repository, Snapshot};
use crate::policy::{Policy, User};

#[derive(clap::Args)]
pub struct GateFlags {
    /// Hold each edit to the merge base's policy too, so that a change cannot bring its own exception
    #[arg(long, requires = "base", requires = "policy")]
    policy_from_base: bool,
    /// The user who will apply the change, for custom rules that depend on it
    #[arg(long, value_name = "USER", env = "RISKGATE_WRITER")]
    writer: Option<String>,
    /// A group of that user; repeatable
    #[arg(long, value_name = "GROUP", requires = "writer")]
    writer_group: Vec<String>,
}

impl GateFlags {
    /// `base` is the merge base, if there is one, and `path` is what `--policy` names.
    pub fn gate<'a>(
        &self,
        base: Option<(&Repository, &Snapshot)>,
        path: Option<&Path>,
        policy: &'a Policy,
        now: Timestamp,
    ) -> Result<Gate<'a>> {
        let mut old_policy = None;
        if let (Some((repository, snapshot)), Some(path)) = (base, path)
            && path.is_file()
            && let Some(path) = repository.relative(path)
        {
            old_policy = files::base_policy(repository, snapshot, path, policy);
        } else {
            ensure!(
                !self.policy_from_base,
                "--policy-from-base needs a --policy that is a file of this repository"
            );
        }
        Ok(Gate {
            policy,
            now,
            base: old_policy,
            must_pass_base: self.policy_from_base,
            writer: self.writer.clone().map(|name| User {
                name,
                groups: self.writer_group.clone(),
            }),
        })
    }
}
