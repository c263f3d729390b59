//! `riskgate fleet`

use std::path::PathBuf;

use anyhow::Result;

use super::options::Clock;
use super::sources::SourceFlags;
use super::{Exit, output};
use crate::files;
use crate::fleet::{Fleet, Survey};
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
    let sources = args.sources.open(&args.paths, &args.log)?;
    let mut readings = sources.read()?;
    readings.sources.extend(
        args.log
            .iter()
            .map(|path| format!("log {}", files::name(path))),
    );
    let mut survey = Survey::new(readings, &sources.filter, &sources.policy, args.clock.now());
    if !args.allow_empty {
        survey.require_a_monitor("; pass --allow-empty if that is expected");
    }
    let mut fleet = Fleet::new(survey);
    if !args.log.is_empty() {
        fleet.use_the_timelines_of(files::read_logs(&args.log));
    } else if args.output == Format::Html
        && let Some(past) = sources.read_the_past()
    {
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
    Ok(Exit::of(false, &fleet.unseen))
}
