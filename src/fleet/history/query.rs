//! Picks the periods that answer a question, and says where the record has no answer.

use std::collections::{BTreeSet, HashSet};

use jiff::Timestamp;
use serde::Serialize;

use super::log::Log;
use super::timeline::{SitePeriod, Timeline};
use crate::fleet::sought::Sought;
use crate::policy::Match;
use crate::text::counted;
use crate::unseen::{Cause, Unseen};

/// Both ends are included.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub start: Timestamp,
    pub end: Timestamp,
}

pub struct Query<'a> {
    /// Empty for all.
    pub sites: &'a [String],
    /// Sites that are known to exist, so that an answer about all sites must name those with no record.
    pub known_sites: Vec<&'a str>,
    /// The name that a period was recorded with.
    pub release: Option<&'a str>,
    /// What the policy lists under that name, which also finds periods that were recorded under no name or another.
    pub sought: Vec<Sought<'a>>,
    pub span: Option<Span>,
}

impl Query<'_> {
    /// The sites that the answer may not leave out.
    fn expected_sites(&self) -> BTreeSet<&str> {
        if self.sites.is_empty() {
            self.known_sites.iter().copied().collect()
        } else {
            self.sites.iter().map(String::as_str).collect()
        }
    }
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct History {
    #[serde(skip)]
    pub timelines: Vec<Timeline>,
    pub periods: Vec<SitePeriod>,
    /// Monitors of which nothing is recorded for the time that was asked about.
    pub not_recorded: Vec<NotRecorded>,
    /// Where the record is incomplete.
    pub gaps: Vec<String>,
    pub skipped_lines: usize,
    #[serde(rename = "errors")]
    pub unseen: Vec<Unseen>,
}

#[derive(Serialize)]
pub struct NotRecorded {
    pub site: String,
    /// `None` for a site that is in no record.
    pub monitor: Option<String>,
    pub why: String,
}

impl History {
    /// `log` is what the timelines came from, and is empty if they came from statuses.
    pub fn new(
        mut timelines: Vec<Timeline>,
        log: &Log,
        unseen: Vec<Unseen>,
        query: &Query<'_>,
    ) -> Self {
        let mut history = Self {
            unseen,
            ..Self::default()
        };
        let nothing_to_ask = nothing_to_ask(&timelines, log, query);
        timelines.retain(|timeline| query.sites.is_empty() || query.sites.contains(&timeline.site));
        timelines.sort_by(|a, b| a.site.cmp(&b.site));
        let recorded: HashSet<_> = timelines.iter().map(|timeline| &*timeline.site).collect();
        for site in query.expected_sites() {
            if !recorded.contains(site) {
                history.not_recorded.push(NotRecorded {
                    site: site.to_owned(),
                    monitor: None,
                    why: "no record names this site".to_owned(),
                });
            }
        }
        history.unseen.extend(
            query
                .sites
                .iter()
                .filter(|site| nothing_to_ask.is_none() && !recorded.contains(site.as_str()))
                .map(|site| Cause::NothingFound.of(format!("--site {site}"), "no record names it")),
        );
        for timeline in timelines {
            history.add(timeline, query);
        }
        let has_holes =
            !history.not_recorded.is_empty() || !history.gaps.is_empty() || !log.losses.is_empty();
        history.add_limits_of(log);
        history.unseen.extend(nothing_to_ask);
        if history.periods.is_empty() && has_holes && history.unseen.is_empty() {
            let why = "found no period, but not all that was asked about is recorded";
            history.unseen.push(Cause::NotRecorded.of("history", why));
        }
        history
    }

    fn add(&mut self, mut timeline: Timeline, query: &Query<'_>) {
        let span = query.span.unwrap_or(Span {
            start: Timestamp::MIN,
            end: Timestamp::MAX,
        });
        self.unseen.extend(timeline.unseen());
        let first = timeline.entries.first();
        if timeline.dropped > 0 && first.is_none_or(|first| span.start < first.from) {
            self.gaps.push(format!(
                "{}: its status no longer has its {} oldest periods; the log may",
                timeline.monitor(),
                timeline.dropped
            ));
        }
        let mut entries = timeline.entries.clone();
        entries.retain(|entry| was_seen_in(span, entry, &timeline));
        if entries.is_empty() {
            self.not_recorded.push(NotRecorded {
                site: timeline.site.clone(),
                monitor: Some(timeline.monitor()),
                why: why_not_recorded(span, &timeline),
            });
        }
        if let Some(release) = query.release {
            entries.retain(|entry| {
                entry.release.as_deref() == Some(release)
                    || query
                        .sought
                        .iter()
                        .any(|subject| subject.covers(&entry.running) != Match::No)
            });
        }
        if !entries.is_empty() {
            self.periods.extend_from_slice(&entries);
            timeline.entries = entries;
            self.timelines.push(timeline);
        }
    }

    /// Notes what the log says of its own limits.
    fn add_limits_of(&mut self, log: &Log) {
        self.skipped_lines = log.skipped_lines;
        if let Some((first, last)) = log.covers {
            self.gaps
                .push(format!("the logs reach only from {first:.0} to {last:.0}"));
        }
        for (time, lost) in &log.losses {
            let lost = usize::try_from(*lost).unwrap_or(usize::MAX);
            self.gaps.push(format!(
                "the server lost {} at {time:.0}",
                counted(lost, "line")
            ));
        }
    }
}

fn nothing_to_ask(timelines: &[Timeline], log: &Log, query: &Query<'_>) -> Option<Unseen> {
    let mut periods = timelines
        .iter()
        .flat_map(|timeline| &timeline.entries)
        .peekable();
    if periods.peek().is_none() {
        let cause = match log.skipped_lines {
            0 => "only the controller records them".to_owned(),
            lines => format!(
                "{} could not be read, where one JSON object on each line was expected",
                counted(lines, "line")
            ),
        };
        return Some(
            Cause::NothingFound.of("history", format_args!("found no period at all; {cause}")),
        );
    }
    // A misspelt name, or a recalled release that periods are not labelled with, must not read as "nobody ran it".
    let release = query.release.filter(|_| query.sought.is_empty())?;
    let why = "no period has this name; give --policy to look for its versions";
    periods
        .all(|period| period.release.as_deref() != Some(release))
        .then(|| Cause::NothingFound.of("--release", why))
}

fn was_seen_in(span: Span, entry: &SitePeriod, timeline: &Timeline) -> bool {
    let start = span.start.max(entry.from);
    let end = span.end.min(timeline.end_of(entry));
    let is_unobserved = entry
        .unobserved
        .iter()
        .any(|gap| gap.from < start && gap.until.is_none_or(|until| end < until));
    start <= end && !is_unobserved
}

fn why_not_recorded(span: Span, timeline: &Timeline) -> String {
    let Some(first) = timeline.entries.first() else {
        return "it has no history yet".to_owned();
    };
    let before = timeline
        .entries
        .iter()
        .rfind(|entry| entry.from <= span.end);
    let Some(before) = before else {
        return format!("its record begins at {:.0}", first.from);
    };
    for gap in &before.unobserved {
        if gap.from <= span.start && gap.until.is_none_or(|until| span.start < until) {
            return format!(
                "nothing was seen to run after {:.0} ({})",
                gap.from, gap.reason
            );
        }
    }
    let end = timeline.end_of(before);
    match timeline.entries.iter().find(|entry| entry.from > span.end) {
        Some(after) => format!("it changed at some time from {end:.0} to {:.0}", after.from),
        None => format!("its record ends at {end:.0}"),
    }
}
