//! Loads what several subcommands take: a policy, and exported observed state.

use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, ensure};

use crate::cluster::{Cluster, followed_policy, stored_policy};
use crate::files;
use crate::fleet::{Counts, Past};
use crate::monitor::Exports;
use crate::policy::Policy;
use crate::sources::Clusters;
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

/// [`policy`], for a command that may read several clusters. With no `flag`, they must all have the same one in force.
pub fn policy_for(flag: Option<&Path>, clusters: Option<&mut Clusters>) -> Result<Policy> {
    match (flag, clusters) {
        (None, Some(clusters)) => clusters.policy_in_force(),
        (flag, clusters) => policy(flag, clusters.as_deref().map(Clusters::first).transpose()?),
    }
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

/// The daily counts in `paths`, which may be only of `sites`.
pub fn counts<'a>(
    paths: &[PathBuf],
    sites: impl IntoIterator<Item = &'a str>,
    past: &Past,
) -> Result<Counts> {
    files::read_counts(paths, sites).map_err(|errors| {
        // A site may be unknown only because its record could not be read.
        let causes = past.unseen.iter().map(|unseen| &unseen.error);
        one_to_a_line(causes.chain(&errors))
    })
}

/// Fails with all that is `unseen`, for a command that has no partial answer.
pub fn refuse(unseen: &[Unseen]) -> Result<()> {
    ensure!(unseen.is_empty(), one_to_a_line(unseen));
    Ok(())
}

pub fn one_to_a_line(errors: impl IntoIterator<Item = impl ToString>) -> Error {
    let lines = Vec::from_iter(errors.into_iter().map(|error| error.to_string()));
    Error::msg(lines.join("\n"))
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
