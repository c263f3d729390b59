//! `riskgate check`

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::options::{ClusterFlags, VerdictFlags, namespace};
use super::pull_request::{GateFlags, policy_path};
use super::{Exit, inputs, output};
use crate::check::{
    Checked, Checker, DefinedIn, IfMissing, ManifestFile, OldMonitors, OldPart, PolicyFile,
    PolicyObject, Removals, Report, RuntimePart,
};
use crate::cluster::{
    Cluster, observed_state, stored_monitors, stored_policies, stored_runtimes, vouch_for,
};
use crate::files::{self, Base, Manifests};
use crate::monitor::Monitor;
use crate::policy::Policy;
use crate::report::text;
use crate::unseen::{Cause, Unseen};

#[derive(clap::Args)]
pub struct Args {
    /// Files, folders, or - for standard input
    #[arg(value_name = "PATH", required_unless_present = "filenames")]
    paths: Vec<PathBuf>,
    /// The same as PATH, as kubectl spells it; repeatable
    #[arg(short = 'f', long = "filename", value_name = "PATH")]
    filenames: Vec<PathBuf>,
    /// The threshold policy: a file, or with --live cluster:NAME. Default with --live: the one in force
    #[arg(long, value_name = "FILE", env = "RISKGATE_POLICY")]
    policy: Option<PathBuf>,
    /// Take old objects from the merge base with this git revision
    #[arg(long, value_name = "REF", conflicts_with = "old")]
    base: Option<String>,
    /// Take old objects from this file or folder; repeatable
    #[arg(long, value_name = "PATH")]
    old: Vec<PathBuf>,
    /// Exported Deployments, ConfigMaps and Pods; repeatable. Default: each monitor's runtimeState
    #[arg(long, value_name = "PATH")]
    observed: Vec<PathBuf>,
    /// Read old objects and observed state from the cluster, unless another flag gives them
    #[arg(long)]
    live: bool,
    /// The namespace of objects that name none. Default: default, or the context's with --live
    #[arg(short, long, value_parser = namespace)]
    namespace: Option<String>,
    #[command(flatten)]
    gate: GateFlags,
    #[command(flatten)]
    verdict: VerdictFlags,
    #[command(flatten)]
    cluster: ClusterFlags,
}

pub fn run(args: &Args) -> Result<Exit> {
    let paths = [&args.paths[..], &args.filenames].concat();
    inputs::one_stdin(
        paths
            .iter()
            .chain(&args.old)
            .chain(&args.observed)
            .chain(&args.policy),
    )?;
    ensure!(
        args.base.as_deref() != Some(""),
        "--base is empty; is a variable unset?"
    );
    let cluster = if args.live {
        Some(args.cluster.connect()?)
    } else {
        None
    };
    let policy = inputs::policy(args.policy.as_deref(), cluster.as_ref())?;
    let namespace = match (&args.namespace, &cluster) {
        (Some(namespace), _) => namespace,
        (None, Some(cluster)) => cluster.api.namespace(),
        (None, None) => "default",
    };
    let base = match &args.base {
        Some(revision) => Some(Base::open(revision, &paths)?),
        None => None,
    };

    let mut report = Report::default();
    let files = read_files(&paths, namespace, base.as_ref(), &mut report);
    let monitors: Vec<_> = files.iter().flat_map(ManifestFile::monitors).collect();

    let old_monitors = if let Some(base) = &base {
        base.old_monitors(&files, &paths, namespace, &mut report.unseen)
    } else if !args.old.is_empty() {
        files::old::read(&args.old, &files, namespace, &mut report.unseen)
    } else if let Some(cluster) = &cluster {
        stored_as_old(cluster, &files, &monitors, &mut report.unseen)?
    } else {
        OldMonitors::default()
    };

    if !args.old.is_empty()
        && old_monitors.is_empty()
        && !monitors.is_empty()
        && !args.verdict.allow_empty
    {
        let why = "found no RiskMonitor, so each edit would be judged as a create; pass --allow-empty if that is expected";
        report.unseen.push(Cause::NoOldVersion.of("--old", why));
    }
    let (mut observed, unseen) = inputs::observed(&args.observed, namespace);
    report.unseen.extend(unseen);
    if observed.is_none()
        && let Some(cluster) = &cluster
    {
        observed = Some(cluster.wait(observed_state(&cluster.api, &monitors)));
    }

    let now = args.verdict.clock.now();
    let gate = args
        .gate
        .gate(&policy, policy_file(args, base.as_ref(), &policy)?, now);
    report.policy_change = (gate.file.as_ref()).and_then(|file| file.edit(&policy, &monitors, now));
    report.warnings = policy.idle_recalls(monitors.iter().map(|monitor| monitor.desired()));
    let removed = match &base {
        Some(base) => base.removed(&old_monitors, &files, &paths),
        None => Vec::new(),
    };

    let checker = Checker {
        gate: &gate,
        old_monitors: &old_monitors,
        observed: observed.as_ref(),
        removals: &Removals::new(removed.iter().map(|old| &old.monitor)),
        has_a_base: base.is_some(),
        fail_on: args.verdict.fail_on,
    };
    report.removed = removed
        .iter()
        .map(|old| checker.check_removed(old))
        .collect();
    report.extend([checker.check(&files)]);
    if !monitors.is_empty() || !removed.is_empty() || !report.runtimes.is_empty() {
        inputs::require(&policy)?;
    }
    // A path that has lost its monitors must not pass for the sake of a Deployment.
    let says_nothing =
        |checked: &Checked| checked.runtime_kind.is_some() && !checked.fails(args.verdict.fail_on);
    if report.verdicts().all(says_nothing) && report.unseen.is_empty() && !args.verdict.allow_empty
    {
        report.unseen.push(found_nothing(&paths));
    }
    // The process is about to end, and freeing thousands of documents takes a while.
    std::mem::forget(files);
    args.verdict.conclude(report, &policy, text::render)
}

fn policy_file(args: &Args, base: Option<&Base>, policy: &Policy) -> Result<Option<PolicyFile>> {
    let (Some(base), Some(revision), Some(flag)) = (base, &args.base, &args.policy) else {
        return Ok(None);
    };
    let Some(path) = policy_path(&base.repository, Some(flag)) else {
        return Ok(None);
    };
    let branch = base.branch(revision);
    branch.policy_file(&path, files::read(flag)?, policy)
}

/// Reads the files to check, each with the path by which it is matched with its old version.
fn read_files(
    paths: &[PathBuf],
    namespace: &str,
    base: Option<&Base>,
    report: &mut Report,
) -> Vec<ManifestFile> {
    let progress = output::progress("files read");
    let manifests = Manifests::read(paths, namespace, |file| {
        progress.inc(1);
        file
    });
    report.unseen.extend(manifests.unseen);
    report.skipped_paths = manifests.skipped;
    let pairing_paths = match base {
        Some(base) => base.pairing_paths(&manifests.inputs),
        None => files::old::pairing_paths(&manifests.inputs),
    };
    let files = manifests.files.into_iter().zip(pairing_paths);
    files.map(|(file, path)| file.paired_as(path)).collect()
}

fn stored_as_old(
    cluster: &Cluster,
    files: &[ManifestFile],
    monitors: &[&Monitor],
    unseen: &mut Vec<Unseen>,
) -> Result<OldMonitors> {
    let mut old_monitors = OldMonitors::default();
    for stored in cluster.wait(stored_monitors(&cluster.api, monitors))? {
        old_monitors.add(DefinedIn::default(), stored);
    }
    let parts = Vec::from_iter(files.iter().flat_map(ManifestFile::runtime_parts));
    if !parts.is_empty() {
        add_stored_runtimes(&mut old_monitors, cluster, &parts, monitors)?;
    }
    if files
        .iter()
        .flat_map(ManifestFile::policies)
        .next()
        .is_some()
    {
        for json in cluster.wait(stored_policies(&cluster.api))? {
            if let Err(why) = vouch_for(&json) {
                let advice = "so only `kubectl apply --dry-run=server` can judge the next";
                unseen.push(Cause::NoOldVersion.of("--live", format_args!("{why}, {advice}")));
            }
            old_monitors
                .policies
                .push(PolicyObject { path: None, json });
        }
    }
    Ok(old_monitors)
}

/// Adds what the webhook would judge the `parts` by: their stored versions, their monitors, and their other halves.
fn add_stored_runtimes(
    old_monitors: &mut OldMonitors,
    cluster: &Cluster,
    parts: &[&RuntimePart],
    monitors: &[&Monitor],
) -> Result<()> {
    let objects = Vec::from_iter(parts.iter().map(|part| (part.kind, &part.key)));
    let stored = cluster.wait(stored_runtimes(&cluster.api, &objects, monitors))?;
    for monitor in stored.monitors {
        old_monitors.add(DefinedIn::default(), monitor);
    }
    for json in &stored.objects {
        let part = RuntimePart::read(json, "", &DefinedIn::default());
        let if_missing = IfMissing::NotGiven;
        old_monitors
            .runtime_parts
            .extend(part.map(|part| OldPart { part, if_missing }));
    }
    Ok(())
}

fn found_nothing(paths: &[PathBuf]) -> Unseen {
    let names: Vec<_> = paths.iter().map(|path| files::name(path)).collect();
    Cause::NothingFound.of(
        names.join(", "),
        "found no RiskMonitor; pass --allow-empty if that is expected",
    )
}
