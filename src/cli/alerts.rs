//! `riskgate alerts`

use std::path::PathBuf;

use anyhow::Result;
use jiff::civil::Date;

use super::options::{Clock, ConnectionFlags};
use super::output::TableFormat;
use super::past::PastFlags;
use super::{Exit, inputs, output};
use crate::fleet::{Alerts, known_sites, yesterday};
use crate::report::{alerts, json};

#[derive(clap::Args)]
// After --log, a file would be one more log.
#[command(override_usage = "riskgate alerts <COUNTS>... [OPTIONS] <--log <FILE>...|--live>")]
#[command(mut_arg("now", |now| now.help("Today, as a day or an RFC 3339 time. Default: the present")))]
pub struct Args {
    /// CSV files with the columns site, day, alerts and patientDays, or - for standard input
    #[arg(value_name = "COUNTS", required = true)]
    counts: Vec<PathBuf>,
    /// The threshold policy: a file, or cluster:NAME in the first cluster. Default with --live: the one in force
    #[arg(long, value_name = "FILE", env = "RISKGATE_POLICY")]
    policy: Option<PathBuf>,
    #[command(flatten)]
    past: PastFlags,
    /// The last day to compare, in UTC. Default: yesterday
    #[arg(long, value_name = "DAY")]
    until: Option<Date>,
    #[command(flatten)]
    clock: Clock,
    /// The format of the results
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: TableFormat,
    #[command(flatten)]
    connection: ConnectionFlags,
}

pub fn run(args: &Args) -> Result<Exit> {
    inputs::one_stdin(args.counts.iter().chain(&args.past.log).chain(&args.policy))?;
    let mut clusters = args.past.connect(&args.connection, None);
    let policy = inputs::policy_for(args.policy.as_deref(), clusters.as_mut())?;
    inputs::require(&policy)?;
    let past = args.past.read(clusters.as_ref());
    let counts = inputs::counts(&args.counts, known_sites(&policy, &past), &past)?;
    let sites = known_sites(&policy, &past).map(|site| (site, false));
    let until = args.until.unwrap_or_else(|| yesterday(args.clock.now()));
    let mut report = Alerts::new(&sites.collect(), &counts, &past, &policy, until);
    report.require_a_site();
    output::print(&match args.output {
        TableFormat::Text => alerts::text(&report),
        TableFormat::Json => json::versioned(&alerts::published(&report)),
        TableFormat::Csv => alerts::csv(&report),
    })?;
    if args.output != TableFormat::Text {
        output::complain_of(&report.errors());
    }
    Ok(report.exit())
}
