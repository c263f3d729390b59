//! `riskgate audit`

use std::path::PathBuf;

use anyhow::Result;

use super::options::VerdictFlags;
use super::sources::SourceFlags;
use super::{Exit, output};
use crate::fleet::{Survey, audit};
use crate::report::table;

#[derive(clap::Args)]
pub struct Args {
    /// Files or folders of monitors, or - for standard input. Default: the monitors in a cluster
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    verdict: VerdictFlags,
    #[command(flatten)]
    sources: SourceFlags,
}

pub fn run(args: &Args) -> Result<Exit> {
    let sources = args.sources.open_like_kubectl(&args.paths)?;
    let progress = output::spinner("reading the fleet");

    let readings = sources.read()?;
    drop(progress);
    let mut survey = Survey::new(
        readings,
        &sources.filter,
        &sources.policy,
        args.verdict.clock.now(),
    );
    if !args.verdict.allow_empty {
        survey.require_a_monitor("; look elsewhere with -n or -A, or pass --allow-empty");
    }
    args.verdict
        .conclude(audit(survey), &sources.policy, table::render)
}
