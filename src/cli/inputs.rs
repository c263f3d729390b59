//! Loads what several subcommands take: a policy, and exported observed state.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::cluster::{Cluster, config_map_source, stored_policy};
use crate::files;
use crate::monitor::Exports;
use crate::policy::Policy;
use crate::unseen::Unseen;

const CONFIG_MAP_PREFIX: &str = "configmap:";
const RESOURCE_PREFIX: &str = "cluster:";

/// Whether a `--policy` is an object in a cluster, and not a file.
pub fn is_in_a_cluster(flag: &Path) -> bool {
    let flag = flag.to_string_lossy();
    flag.starts_with(CONFIG_MAP_PREFIX) || flag.starts_with(RESOURCE_PREFIX)
}

/// The policy in a file, in `cluster:NAME` or in `configmap:NAMESPACE/NAME`, or else the built-in one.
pub fn policy(flag: Option<&Path>, cluster: Option<&Cluster>) -> Result<Policy> {
    let Some(path) = flag else {
        return Ok(Policy::builtin());
    };
    let cluster = || {
        cluster.context(
            "only `audit` and commands with --live read a policy from a cluster; otherwise save it to a file",
        )
    };
    let flag = path.to_string_lossy();
    if let Some(name) = flag.strip_prefix(RESOURCE_PREFIX) {
        ensure!(!name.is_empty(), "expected --policy cluster:NAME");
        let cluster = cluster()?;
        return cluster.wait(stored_policy(&cluster.api, name));
    }
    let source = match flag.strip_prefix(CONFIG_MAP_PREFIX) {
        None => files::read(path)?,
        Some(key) => {
            let (namespace, name) = key
                .split_once('/')
                .context("expected --policy configmap:NAMESPACE/NAME")?;
            let cluster = cluster()?;
            cluster.wait(config_map_source(&cluster.api, namespace, name))?
        }
    };
    Ok(Policy::load(&source)?)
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
