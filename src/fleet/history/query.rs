//! Picks the periods that answer a question, and says where the record has no answer.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::Serialize;

use super::approved::PolicyTerm;
use super::past::{Gap, OUT_OF_REACH, Past};
use super::span::Span;
use super::timeline::{CONTROLLER_AWAY, NO_PERIOD, SitePeriod, Timeline, gap};
use super::totals::SiteTotal;
use crate::fleet::sought::Sought;
use crate::monitor::{Period, Unobserved};
use crate::policy::Match;
use crate::record::Checkpoint;
use crate::text::counted;
use crate::unseen::{Cause, Unseen};

pub struct Query<'a> {
    /// Empty for all.
    pub sites: &'a [String],
    pub namespace: Option<&'a str>,
    /// Sites that are known to exist, so that an answer about all sites must name those with no record.
    pub known_sites: Vec<&'a str>,
    /// The name that a period was recorded with.
    pub release: Option<&'a str>,
    /// What the policy lists under that name, which also finds periods that were recorded under no name or another.
    pub sought: Vec<Sought<'a>>,
    pub span: Span,
    pub now: Timestamp,
}

impl<'a> Query<'a> {
    /// The sites that the answer may not leave out.
    fn expected_sites(&self) -> BTreeSet<&'a str> {
        if self.sites.is_empty() {
            self.known_sites.iter().copied().collect()
        } else {
            self.sites.iter().map(String::as_str).collect()
        }
    }

    fn is_about(&self, timeline: &Timeline) -> bool {
        (self.sites.is_empty() || self.sites.contains(&timeline.site))
            && self
                .namespace
                .is_none_or(|namespace| timeline.key.namespace == namespace)
    }

    fn is_answered_by(&self, period: &Period) -> bool {
        let may_cover = |subject: &Sought<'_>| subject.covers(&period.running) != Match::No;
        self.release.is_none()
            || period.release.as_deref() == self.release
            || self.sought.iter().any(may_cover)
    }
}

pub struct History<'a> {
    /// By site. A monitor is here even if no period of it answers the question, since a gap of its may.
    pub monitors: Vec<Selection<'a>>,
    /// Monitors of which nothing is recorded for the time that was asked about.
    pub not_recorded: Vec<NotRecorded<'a>>,
    /// Where a whole source is incomplete.
    pub gaps: Vec<Gap>,
    /// One for each site, if the question is about a release.
    pub totals: Vec<SiteTotal<'a>>,
    /// Those with approvals that were in force at the time asked about, or when one of the periods began.
    pub policies: Vec<&'a PolicyTerm>,
    pub checkpoints: &'a [Checkpoint],
    pub skipped_lines: usize,
    pub unseen: Vec<Unseen>,
}

/// The part of a timeline that a question is about.
pub struct Selection<'a> {
    pub timeline: &'a Timeline,
    pub periods: Vec<&'a SitePeriod>,
    pub unobserved: Vec<Unobserved>,
}

#[derive(Serialize)]
pub struct NotRecorded<'a> {
    pub site: &'a str,
    /// `None` for a site that is in no record.
    pub monitor: Option<String>,
    pub why: String,
}

impl<'a> Selection<'a> {
    pub fn whole(timeline: &'a Timeline) -> Self {
        Self {
            timeline,
            periods: timeline.entries.iter().collect(),
            unobserved: timeline.unobserved(),
        }
    }

    /// With the times between two looks too, which a [`History`] names only once for all monitors.
    pub fn all_unobserved(&self) -> Vec<Unobserved> {
        let is_named = |span: &&Span| {
            self.unobserved
                .iter()
                .any(|gap| Span::of(gap).within(**span) == Some(**span))
        };
        let unwatched = self.periods.iter().flat_map(|entry| &entry.unwatched);
        let unnamed = unwatched.filter(|span| !is_named(span));
        let mut gaps = self.unobserved.clone();
        gaps.extend(unnamed.map(|span| gap(span.start, Some(span.end), CONTROLLER_AWAY)));
        gaps.sort_by_key(|gap| gap.from);
        gaps
    }
}

impl<'a> History<'a> {
    pub fn new(past: &'a Past, query: &Query<'a>) -> Self {
        let gaps = past.gaps.iter().filter(|gap| gap.matters_to(query.span));
        let mut history = Self {
            monitors: Vec::new(),
            not_recorded: Vec::new(),
            gaps: gaps.cloned().collect(),
            totals: Vec::new(),
            policies: Vec::new(),
            checkpoints: &past.checkpoints,
            skipped_lines: past.skipped_lines,
            unseen: past.unseen_up_to(query.span.end),
        };
        let mut timelines = Vec::from_iter(
            past.timelines
                .iter()
                .filter(|timeline| query.is_about(timeline)),
        );
        timelines.sort_by_key(|timeline| &timeline.site);
        let expected = query.expected_sites();
        let recorded = BTreeSet::from_iter(timelines.iter().map(|timeline| timeline.site.as_str()));
        let nothing_to_ask = nothing_to_ask(past, query);
        for &site in expected.difference(&recorded) {
            let why = "no record names this site".to_owned();
            history.not_recorded.push(NotRecorded {
                site,
                monitor: None,
                why,
            });
            if nothing_to_ask.is_none() && !query.sites.is_empty() {
                history
                    .unseen
                    .push(Cause::NothingFound.of(format!("--site {site}"), "no record names it"));
            }
        }
        for timeline in timelines {
            // A site that was closed long ago leaves no later answer in doubt.
            let is_gone = timeline
                .deleted_at
                .is_some_and(|time| time < query.span.start);
            if expected.contains(&*timeline.site) || !is_gone {
                history.add(timeline, query);
            }
        }
        if query.release.is_some() {
            history.add_totals(&expected, query);
        }
        history.add_policies(past, query);
        history.unseen.extend(nothing_to_ask);
        if history.period_count() == 0 && history.has_holes() && history.unseen.is_empty() {
            let why = "found no period, but not all that was asked about is recorded";
            history.unseen.push(Cause::NotRecorded.of("history", why));
        }
        history
    }

    pub fn period_count(&self) -> usize {
        self.monitors
            .iter()
            .map(|monitor| monitor.periods.len())
            .sum()
    }

    fn has_holes(&self) -> bool {
        let has_gaps = |monitor: &Selection<'_>| !monitor.unobserved.is_empty();
        !self.not_recorded.is_empty() || !self.gaps.is_empty() || self.monitors.iter().any(has_gaps)
    }

    fn add(&mut self, timeline: &'a Timeline, query: &Query<'_>) {
        let span = query.span;
        self.unseen.extend(timeline.unseen());
        let before_its_record = Span::new(Timestamp::MIN, timeline.reach.start);
        if timeline.dropped > 0 && span.reaches_into(before_its_record) {
            let (monitor, dropped) = (timeline.monitor(), timeline.dropped);
            let text = format!(
                "{monitor}: its status no longer has its {dropped} oldest periods; the log may"
            );
            self.gaps
                .push(Gap::new(before_its_record, OUT_OF_REACH, text));
        }

        let mut selection = Selection::whole(timeline);
        selection
            .unobserved
            .retain(|gap| span.reaches_into(Span::of(gap)));
        selection
            .periods
            .retain(|entry| !entry.seen_in(span).is_empty());
        if selection.periods.is_empty() {
            self.not_recorded.push(NotRecorded {
                site: &timeline.site,
                monitor: Some(timeline.monitor()),
                why: why_not_recorded(span, &selection),
            });
        } else if span.start > Timestamp::MIN && span.reaches_into(before_its_record) {
            let begins = Some(timeline.reach.start);
            selection
                .unobserved
                .insert(0, gap(span.start, begins, NO_PERIOD));
        }
        selection
            .periods
            .retain(|entry| query.is_answered_by(&entry.period));
        self.monitors.push(selection);
    }

    fn add_policies(&mut self, past: &'a Past, query: &Query<'_>) {
        let periods = self.monitors.iter().flat_map(|monitor| &monitor.periods);
        let cited = BTreeSet::from_iter(periods.map(|entry| &entry.period.policy_digest));
        let matters = |term: &&PolicyTerm| {
            term.span.within(query.span).is_some() || cited.contains(&term.digest)
        };
        self.policies = past.policies.iter().filter(matters).collect();
    }

    fn add_totals(&mut self, expected: &BTreeSet<&'a str>, query: &Query<'_>) {
        let mut by_site = BTreeMap::from_iter(expected.iter().map(|site| (*site, Vec::new())));
        for Selection {
            timeline, periods, ..
        } in &self.monitors
        {
            by_site
                .entry(&timeline.site)
                .or_default()
                .push((*timeline, &periods[..]));
        }
        let total = |(site, monitors): (_, Vec<_>)| {
            SiteTotal::new(site, monitors.into_iter(), query.span, query.now)
        };
        self.totals = by_site.into_iter().map(total).collect();
    }
}

fn nothing_to_ask(past: &Past, query: &Query<'_>) -> Option<Unseen> {
    let mut periods = past
        .timelines
        .iter()
        .flat_map(|timeline| &timeline.entries)
        .peekable();
    if periods.peek().is_none() {
        let cause = match past.skipped_lines {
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
    if let Some(namespace) = query.namespace
        && past
            .timelines
            .iter()
            .all(|timeline| timeline.key.namespace != namespace)
    {
        return Some(
            Cause::NothingFound.of(format!("--namespace {namespace}"), "no record names it"),
        );
    }
    // A misspelt name, or a recalled release that periods are not labelled with, must not read as "nobody ran it".
    let release = query.release.filter(|_| query.sought.is_empty())?;
    let why = "no period has this name; give --policy to look for its versions";
    periods
        .all(|entry| entry.period.release.as_deref() != Some(release))
        .then(|| Cause::NothingFound.of("--release", why))
}

fn why_not_recorded(span: Span, selection: &Selection<'_>) -> String {
    let entries = &selection.timeline.entries;
    let Some(first) = entries.first() else {
        return "it has no history yet".to_owned();
    };
    let Some(before) = entries.iter().rfind(|entry| entry.period.from <= span.end) else {
        return format!("its record begins at {:.0}", first.period.from);
    };
    let own = selection
        .unobserved
        .iter()
        .map(|gap| (gap.from, &*gap.reason));
    let unwatched = before
        .unwatched
        .iter()
        .filter(|gap| span.reaches_into(**gap));
    match own
        .chain(unwatched.map(|gap| (gap.start, CONTROLLER_AWAY)))
        .next()
    {
        Some((from, reason)) => format!("nothing was seen to run after {from:.0} ({reason})"),
        None => format!("its record ends at {:.0}", before.last_seen),
    }
}
