//! `riskgate policy diff`

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::options::{Clock, ClusterFlags, namespace};
use super::{Exit, inputs, output};
use crate::check::{ManifestFile, PolicyEdit};
use crate::cluster::list_monitors;
use crate::files::Manifests;
use crate::monitor::Monitor;
use crate::policy::PolicyDiff;
use crate::report::{json, policy_change};

#[derive(clap::Args)]
pub struct Args {
    /// The policy as it is: a file, or with --live cluster:NAME
    old: PathBuf,
    /// The policy as it will be
    new: PathBuf,
    /// Monitors to try both on: files, folders, or - for standard input
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Also try both on the cluster's monitors, in every namespace or in the one of -n
    #[arg(long)]
    live: bool,
    /// The namespace of monitors that name none, and the only one that --live reads
    #[arg(short, long, value_parser = namespace)]
    namespace: Option<String>,
    /// Exit 1 if any change is loosened or unclear
    #[arg(long, value_name = "EFFECT")]
    fail_on: Option<FailOn>,
    /// The format of the results
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
    #[command(flatten)]
    clock: Clock,
    #[command(flatten)]
    cluster: ClusterFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FailOn {
    Loosened,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Markdown,
    Json,
}

pub fn run(args: &Args) -> Result<Exit> {
    inputs::one_stdin(args.paths.iter().chain([&args.old, &args.new]))?;
    let cluster = args.live.then(|| args.cluster.connect()).transpose()?;
    let new = inputs::policy(Some(&args.new), cluster.as_ref())?;
    let old = inputs::policy(Some(&args.old), cluster.as_ref())?;

    let mut monitors = read_monitors(args)?;
    if let Some(cluster) = &cluster {
        monitors.extend(cluster.wait(list_monitors(&cluster.api, args.namespace.as_deref()))?);
    }
    let was_given_none = args.paths.is_empty() && !args.live;
    ensure!(
        was_given_none || !monitors.is_empty(),
        "found no RiskMonitor to try the policies on"
    );

    let mut diff = PolicyDiff::between(&old, &new);
    diff.add_monitors(&old, &new, &Vec::from_iter(&monitors), args.clock.now());
    let failed = args.fail_on.is_some() && diff.may_admit_more();
    let edit = PolicyEdit {
        new: new.id().clone(),
        diff: Some(diff),
        notes: (new.recalls_dropped_from(&old).iter())
            .map(|finding| format!("this change would be refused: {finding}"))
            .collect(),
    };
    output::print(&match args.output {
        Format::Text => policy_change::text(&edit),
        Format::Markdown => policy_change::markdown(&edit),
        Format::Json => json::versioned(&edit),
    })?;
    Ok(Exit::of(failed, &[]))
}

fn read_monitors(args: &Args) -> Result<Vec<Monitor>> {
    let namespace = args.namespace.as_deref().unwrap_or("default");
    let manifests = Manifests::read(&args.paths, namespace, || ());
    inputs::refuse(&manifests.all_unseen())?;
    Ok(manifests
        .files
        .iter()
        .flat_map(ManifestFile::monitors)
        .cloned()
        .collect())
}
