//! `riskgate exposure`

use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Error, Result, ensure};
use jiff::Timestamp;

use super::options::duration;
use super::output::TableFormat;
use super::sources::{SourceFlags, Sources};
use super::{Exit, inputs, output};
use crate::fleet::{Exposure, Sought, Survey};
use crate::report::{exposure, json};

const PAUSE_BETWEEN_LOOKS: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
pub struct Args {
    /// A recall or a release of the policy. Default: every recall
    #[arg(value_name = "NAME")]
    name: Option<String>,
    /// Files or folders of monitors, or - for standard input
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// With --live: keep looking for this long, as in 30m, until no site is exposed or unknown
    #[arg(long, value_name = "TIME", value_parser = duration)]
    wait: Option<Duration>,
    /// The format of the results
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: TableFormat,
    #[command(flatten)]
    sources: SourceFlags,
}

pub fn run(args: &Args) -> Result<Exit> {
    let (name, paths) = match &args.name {
        // With no other source, a lone argument can only be the path of the monitors.
        Some(path) if args.paths.is_empty() && args.sources.are_missing() => {
            (None, vec![path.into()])
        }
        name => (name.as_deref(), args.paths.clone()),
    };
    let sources = args.sources.open(&paths, &[])?;
    ensure!(
        args.wait.is_none() || sources.are_live(),
        "--wait needs --live"
    );
    inputs::require(&sources.policy)?;
    let sought = Sought::find(&sources.policy, name).map_err(Error::msg)?;
    let exposure = look_until_over(&sought, &sources, args.wait.unwrap_or_default())?;

    output::print(&match args.output {
        TableFormat::Text => exposure::text(&exposure),
        TableFormat::Json => json::versioned(&exposure),
        TableFormat::Csv => exposure::csv(&exposure),
    })?;
    if args.output != TableFormat::Text {
        output::complain_of(&exposure.unseen);
        for warning in &exposure.warnings {
            tracing::warn!("{warning}");
        }
    }
    Ok(Exit::of(exposure.is_exposed(), &exposure.open_questions()))
}

/// Looks at least once. While it waits, it says on stderr whenever the counts change.
fn look_until_over(
    sought: &[Sought<'_>],
    sources: &Sources<'_>,
    wait: Duration,
) -> Result<Exposure> {
    let deadline = Instant::now() + wait;
    let mut last_counts = String::new();
    loop {
        let mut survey = Survey::new(
            sources.read()?,
            &sources.filter,
            &sources.policy,
            Timestamp::now(),
        );
        survey.require_a_monitor(", so nothing is known to be clear");
        let exposure = Exposure::new(sought, &survey);
        let time_left = deadline.saturating_duration_since(Instant::now());
        if exposure.is_over() || time_left.is_zero() {
            return Ok(exposure);
        }
        let counts = exposure::counts(&exposure);
        if counts != last_counts {
            // Progress is only a courtesy, so a closed stderr does not end the wait.
            let _ = writeln!(std::io::stderr(), "waiting: {counts}");
            last_counts = counts;
        }
        std::thread::sleep(PAUSE_BETWEEN_LOOKS.min(time_left));
    }
}
