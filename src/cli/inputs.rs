//! Loads what several subcommands take: a policy, and exported observed state.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::cluster::{Cluster, followed_policy, stored_policy};
use crate::files;
use crate::monitor::Exports;
use crate::policy::Policy;
use crate::unseen::Unseen;

/// The NAME of a `--policy cluster:NAME`.
fn resource_name(flag: &Path) -> Option<&str> {
    flag.to_str()?.strip_prefix("cluster:")
}

/// The policy in a file or in `cluster:NAME`, or else the one in force in `cluster`.
///
/// With neither it is [`Policy::absent`], and the caller must [`require`] one before it reports a verdict.
pub fn policy(flag: Option<&Path>, cluster: Option<&Cluster>) -> Result<Policy> {
    let Some(path) = flag else {
        return match cluster {
            Some(cluster) => cluster.wait(followed_policy(&cluster.api)),
            None => Ok(Policy::absent()),
        };
    };
    let Some(name) = resource_name(path) else {
        return Ok(Policy::load(&files::read(path)?)?);
    };
    ensure!(!name.is_empty(), "expected --policy cluster:NAME");
    let cluster = cluster.context(
        "only `audit` and commands with --live read a policy from a cluster; otherwise save it to a file",
    )?;
    cluster.wait(stored_policy(&cluster.api, name))
}

pub fn require(policy: &Policy) -> Result<()> {
    ensure!(
        !policy.is_absent(),
        "there is no policy to judge by; give --policy FILE or set RISKGATE_POLICY. To save a cluster's, run \
         `kubectl get thresholdpolicy NAME -o yaml > policy.yaml`. To write one, start from riskgate's examples/policy.yaml"
    );
    Ok(())
}

/// The exported objects in `paths`, or `None` if there are no paths, and what was not read of them.
pub fn observed(paths: &[PathBuf], default_namespace: &str) -> (Option<Exports>, Vec<Unseen>) {
    let mut exports = Exports::default();
    let unseen = files::read_exports(paths, |object| exports.add(object, default_namespace));
    ((!paths.is_empty()).then_some(exports), unseen)
}

/// Fails with all that is `unseen`, for a command that has no partial answer.
pub fn refuse(unseen: &[Unseen]) -> Result<()> {
    let lines: Vec<_> = unseen.iter().map(ToString::to_string).collect();
    ensure!(lines.is_empty(), "{}", lines.join("\n"));
    Ok(())
}

/// Refuses `-` given twice. The second reader would find standard input empty, and take that for a file with no objects.
pub fn one_stdin<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
    let uses = paths.into_iter().filter(|path| *path == Path::new("-"));
    ensure!(
        uses.count() <= 1,
        "standard input (-) can be given only once"
    );
    Ok(())
}
