//! What `check --base` and `diff` share: who will apply the change, and the policy at its base.

use std::path::Path;

use clap::ArgAction;
use jiff::Timestamp;

use crate::check::{Gate, PolicyFile};
use crate::git::Repository;
use crate::policy::{Policy, User};

#[derive(clap::Args)]
pub struct GateFlags {
    /// Hold each edit to the policy at the tip of --base too, so that an unsigned change cannot bring its own exception
    #[arg(
        long,
        value_name = "BOOL",
        action = ArgAction::Set,
        default_value_t = true,
        num_args = 0..=1,
        require_equals = true,
        default_missing_value = "true",
        requires_if("true", "base")
    )]
    policy_from_base: bool,
    /// The user who will apply the change, for custom rules that depend on it
    #[arg(long, value_name = "USER", env = "RISKGATE_WRITER")]
    writer: Option<String>,
    /// A group of that user; repeatable
    #[arg(long, value_name = "GROUP", requires = "writer")]
    writer_group: Vec<String>,
}

impl GateFlags {
    pub fn gate<'a>(
        &self,
        policy: &'a Policy,
        file: Option<PolicyFile>,
        now: Timestamp,
    ) -> Gate<'a> {
        let is_approved = (file.as_ref()).is_some_and(|file| file.is_a_signed_change(policy, now));
        Gate {
            policy,
            now,
            file,
            must_pass_base: self.policy_from_base && !is_approved,
            writer: self.writer.clone().map(|name| User {
                name,
                groups: self.writer_group.clone(),
            }),
        }
    }
}

/// The path of `--policy` in `repository`, if it is a file there. Any other policy has no version at the base.
pub fn policy_path(repository: &Repository, flag: Option<&Path>) -> Option<String> {
    repository.relative(flag.filter(|path| path.is_file())?)
}
