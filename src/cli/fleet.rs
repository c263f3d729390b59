//! `riskgate fleet`

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::options::Clock;
use super::sources::SourceFlags;
use super::{Exit, inputs, output};
use crate::files;
use crate::fleet::{Fleet, Survey, known_sites};
use crate::report::{fleet, json};

#[derive(clap::Args)]
pub struct Args {
    /// Files or folders of monitors, or - for standard input
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The format of the results
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
    /// With -o html: draw each site's timeline from these exports or logs, and not from its status or its cluster's record; repeatable
    #[arg(long, value_name = "FILE")]
    log: Vec<PathBuf>,
    /// With -o html, and --live or --log: compare the daily counts in this CSV file with the validation; repeatable
    #[arg(long, value_name = "COUNTS")]
    alerts: Vec<PathBuf>,
    /// Pass even if there is no RiskMonitor
    #[arg(long)]
    allow_empty: bool,
    #[command(flatten)]
    clock: Clock,
    #[command(flatten)]
    sources: SourceFlags,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Csv,
    Html,
}

pub fn run(args: &Args) -> Result<Exit> {
    ensure!(
        args.alerts.is_empty() || args.output == Format::Html,
        "--alerts needs -o html; for the other formats, run `riskgate alerts`"
    );
    let sources = args
        .sources
        .open(&args.paths, &[&args.log[..], &args.alerts].concat())?;
    let mut readings = sources.read()?;
    for (kind, paths) in [("log", &args.log), ("counts", &args.alerts)] {
        let names = paths
            .iter()
            .map(|path| format!("{kind} {}", files::name(path)));
        readings.sources.extend(names);
    }
    let mut survey = Survey::new(readings, &sources.filter, &sources.policy, args.clock.now());
    if !args.allow_empty {
        survey.require_a_monitor("; pass --allow-empty if that is expected");
    }
    let mut fleet = Fleet::new(survey);
    let past = match (&args.log[..], args.output) {
        ([], Format::Html) => sources.read_the_past(),
        ([], _) => None,
        (logs, _) => Some(files::read_logs(logs)),
    };
    if !args.alerts.is_empty() {
        let past = past
            .as_ref()
            .context("--alerts needs the record of what ran; give --live or --log")?;
        let monitored = fleet.monitors.iter().filter_map(|row| row.site.as_deref());
        let sites = known_sites(&sources.policy, past).chain(monitored);
        let counts = inputs::counts(&args.alerts, sites, past)?;
        fleet.compare_alerts(&counts, past, &sources.policy, &sources.filter);
    }
    if let Some(past) = past {
        fleet.use_the_timelines_of(past);
    }
    output::print(&match args.output {
        Format::Text => fleet::text(&fleet),
        Format::Json => json::versioned(&fleet),
        Format::Csv => fleet::csv(&fleet),
        Format::Html => fleet::html(&fleet, &sources.policy),
    })?;
    // The other formats go to a file, where an error is easily missed.
    if args.output != Format::Text {
        output::complain_of(&fleet.unseen);
        for warning in &fleet.warnings {
            tracing::warn!("{warning}");
        }
    }
    let exit = Exit::of(false, &fleet.unseen);
    // The process is about to end, and freeing thousands of rows takes a while.
    std::mem::forget(fleet);
    Ok(exit)
}
