//! `riskgate history`

use std::path::PathBuf;

use anyhow::{Error, Result, ensure};
use jiff::civil::Date;
use jiff::{SignedDuration, Timestamp};

use super::options::{ConnectionFlags, namespace};
use super::past::PastFlags;
use super::{Exit, inputs, output};

use crate::fleet::{History, Query, Sought, Span};

use crate::report::{fleet, history, json};
use crate::text::moment;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    past: PastFlags,
    /// Only this namespace. Default: all
    #[arg(short, long, value_parser = namespace)]
    namespace: Option<String>,
    /// Only this site; repeatable
    #[arg(long, value_name = "ID")]
    site: Vec<String>,
    /// Only periods of this release, or with --policy of this recall
    #[arg(long, value_name = "NAME")]
    release: Option<String>,
    /// A policy file. Its sites with no record are named, and --release is also looked up by its versions
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Only this day, in UTC, or this RFC 3339 time
    #[arg(long, value_name = "TIME", value_parser = span, conflicts_with_all = ["since", "until"])]
    at: Option<Span>,
    /// Only from this day or time on
    #[arg(long, value_name = "TIME", value_parser = span)]
    since: Option<Span>,
    /// Only up to and including this day or time
    #[arg(long, value_name = "TIME", value_parser = span)]
    until: Option<Span>,
    /// The format of the results
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
    #[command(flatten)]
    connection: ConnectionFlags,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Csv,
    Html,
}

/// A whole day in UTC, or one moment.
fn span(text: &str) -> Result<Span, String> {
    let start = moment(text)?;
    let is_a_day = text
        .parse::<Date>()
        .is_ok_and(|day| day.to_string() == text);
    let length = if is_a_day {
        SignedDuration::from_hours(24) - SignedDuration::from_nanos(1)
    } else {
        SignedDuration::ZERO
    };
    let end = start.checked_add(length).unwrap_or(Timestamp::MAX);
    Ok(Span { start, end })
}

pub fn run(args: &Args) -> Result<Exit> {
    inputs::one_stdin(args.past.log.iter().chain(&args.policy))?;
    let policy = match &args.policy {
        Some(path) => Some(inputs::policy(Some(path), None)?),
        None => None,
    };
    let sought = match (&policy, &args.release) {
        (Some(policy), Some(name)) => Sought::find(policy, Some(name)).map_err(Error::msg)?,
        _ => Vec::new(),
    };
    // A question about one namespace is not about the sites in the others.
    let known_sites = match (&policy, &args.namespace) {
        (Some(policy), None) => policy.site_ids().collect(),
        _ => Vec::new(),
    };
    let namespace = args.namespace.as_deref();
    let span = wanted_span(args)?;
    let clusters = args.past.connect(&args.connection, namespace);
    let past = args.past.read(clusters.as_ref());
    let query = Query {
        sites: &args.site,
        namespace,
        known_sites,
        release: args.release.as_deref(),
        sought,
        span,
        now: Timestamp::now(),
    };
    let history = History::new(&past, &query);
    match args.output {
        Format::Text => output::print(&history::text(&history)),
        Format::Json => {
            output::print_with(|out| json::write_versioned(&history::published(&history), out))
        }
        Format::Csv => output::print(&history::csv(&history)),
        Format::Html => output::print(&fleet::history_html(&history)),
    }?;
    if args.output != Format::Text {
        output::complain_of(&history.unseen);
    }
    Ok(Exit::of(false, &history.unseen))
}

fn wanted_span(args: &Args) -> Result<Span> {
    if args.since.is_none() && args.until.is_none() {
        return Ok(args.at.unwrap_or(Span::ALWAYS));
    }
    let start = args.since.map_or(Timestamp::MIN, |since| since.start);
    let end = args.until.map_or(Timestamp::MAX, |until| until.end);
    ensure!(start <= end, "--since is after --until");
    Ok(Span { start, end })
}
