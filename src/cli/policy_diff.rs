//! `riskgate policy diff`

use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use serde::Serialize;

use super::options::{Clock, namespace};
use super::soak::RecordFlags;
use super::{Exit, inputs, output};
use crate::check::PolicyEdit;
use crate::cluster::{list_monitors, observed_state};
use crate::fleet::{SoakProgress, last_known};
use crate::monitor::{Exports, Monitor, Runtime};
use crate::policy::{PolicyDiff, Succession};
use crate::report::{json, policy_change};
use crate::sources::{self, Clusters};
use crate::text::listed;
use crate::unseen::Unseen;
use crate::verdict::try_policies;

#[derive(clap::Args)]
pub struct Args {
    /// The policy as it is: a file, or with --live cluster:NAME
    old: PathBuf,
    /// The policy as it will be
    new: PathBuf,
    /// Monitors to try both on: files, folders, or - for standard input
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Exported Deployments, ConfigMaps and Pods, which tell what those monitors run; repeatable
    #[arg(long, value_name = "PATH")]
    observed: Vec<PathBuf>,
    /// Also try both on the clusters' monitors and what they run, in every namespace or in the one of -n, and read their records for a soak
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
    record: RecordFlags,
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

#[derive(Serialize)]
struct Published<'a> {
    #[serde(flatten)]
    edit: &'a PolicyEdit,
    soaks: &'a [SoakProgress],
    errors: &'a [Unseen],
}

pub fn run(args: &Args) -> Result<Exit> {
    inputs::one_stdin(
        args.paths
            .iter()
            .chain(&args.observed)
            .chain(&args.record.log)
            .chain([&args.old, &args.new]),
    )?;
    let clusters = (args.live).then(|| args.record.connect(args.namespace.as_deref()));
    let cluster = clusters.as_ref().map(Clusters::first).transpose()?;
    let new = inputs::policy(Some(&args.new), cluster)?;
    let old = inputs::policy(Some(&args.old), cluster)?;

    let namespace = args.namespace.as_deref().unwrap_or("default");
    let (exports, unseen) = inputs::observed(&args.observed, namespace);
    inputs::refuse(&unseen)?;
    let mut sources = vec![(read_monitors(args, namespace)?, exports)];
    for context in clusters.iter().flat_map(|clusters| &clusters.contexts) {
        let cluster = (context.cluster.as_ref()).map_err(|error| anyhow!("{error:#}"))?;
        let stored = cluster.wait(list_monitors(&cluster.api, args.namespace.as_deref()))?;
        let exports = cluster.wait(observed_state(&cluster.api, &Vec::from_iter(&stored)));
        sources.push((stored, Some(exports)));
    }
    let (monitors, mut notes) = with_their_runtimes(&sources);
    let was_given_none = args.paths.is_empty() && !args.live;
    ensure!(
        was_given_none || !monitors.is_empty(),
        "found no RiskMonitor to try the policies on"
    );

    let now = args.clock.now();
    let mut diff = PolicyDiff::between(&old, &new);
    try_policies(&mut diff, [&old, &new], monitors, now);
    let soaks = args.record.soaks([&old, &new], clusters.as_ref(), now);
    let failed = (args.fail_on.is_some() && diff.may_admit_more()) || soaks.are_short();
    notes.extend(soaks.notes());
    let succession = Succession::after(Some(&old), now);
    notes.extend(succession.counted(&new).iter().map(ToString::to_string));
    match succession.judge(&new) {
        Ok(_) => notes.extend(succession.missing_from(&new)),
        Err(findings) => notes.extend(
            (findings.iter()).map(|finding| format!("this change would be refused: {finding}")),
        ),
    }
    let edit = PolicyEdit {
        new: new.id().clone(),
        diff: Some(diff),
        notes,
    };
    output::print(&match args.output {
        Format::Text => policy_change::text(&edit),
        Format::Markdown => policy_change::markdown(&edit),
        Format::Json => json::versioned(&Published {
            edit: &edit,
            soaks: &soaks.progress,
            errors: &soaks.unseen,
        }),
    })?;
    output::complain_of(&soaks.unseen);
    Ok(Exit::of(failed, &soaks.unseen))
}

/// Each monitor with its runtime, and a note if some runtime was looked for and is not wholly known.
fn with_their_runtimes(
    sources: &[(Vec<Monitor>, Option<Exports>)],
) -> (Vec<(&Monitor, Option<Runtime>)>, Vec<String>) {
    let mut all = Vec::new();
    let mut in_doubt = Vec::new();
    for (monitors, exports) in sources {
        for monitor in monitors {
            let observation = exports.as_ref().map(|exports| last_known(monitor, exports));
            let doubt = match &observation {
                Some(Ok(runtime)) => runtime
                    .doubt(monitor.status())
                    .or(runtime.pods.failure.clone()),
                Some(Err(why)) if !why.is_absence() => Some(why.to_string()),
                _ => None,
            };
            in_doubt.extend(doubt.map(|why| (monitor.key().to_string(), why)));
            all.push((monitor, observation.and_then(Result::ok)));
        }
    }
    let note = in_doubt.first().map(|(_, why)| {
        let monitors = listed(in_doubt.iter().map(|(key, _)| key));
        format!("the counts may miss what runs at {monitors}; at the first, {why}")
    });
    (all, Vec::from_iter(note))
}

fn read_monitors(args: &Args, namespace: &str) -> Result<Vec<Monitor>> {
    let (monitors, unseen) = sources::read_monitors(&args.paths, namespace);
    inputs::refuse(&unseen)?;
    Ok(monitors.into_iter().map(|listed| listed.monitor).collect())
}
