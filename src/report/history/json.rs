//! The published JSON. It borrows all that it shows, since a record may have a hundred thousand periods.

use jiff::Timestamp;
use serde::Serialize;

use crate::fleet::{Gap, History, NotRecorded, PolicyTerm, SitePeriod, SiteTotal, Timeline};
use crate::monitor::{Unobserved, Values};
use crate::policy::Approval;
use crate::record::Checkpoint;
use crate::report::fleet::words::gap_texts;
use crate::unseen::Unseen;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Published<'a> {
    periods: Vec<PeriodRow<'a>>,
    unobserved: Vec<UnobservedRow<'a>>,
    not_recorded: &'a [NotRecorded<'a>],
    gaps: Vec<&'a str>,
    sites: Vec<SiteRow<'a>>,
    policies: Vec<PolicyRow<'a>>,
    checkpoints: &'a [Checkpoint],
    skipped_lines: usize,
    errors: &'a [Unseen],
}

/// Only a cluster, for a time in which none of its sites was observed.
#[derive(Clone, Copy, Default, Serialize)]
struct Subject<'a> {
    site: Option<&'a str>,
    cluster: Option<&'a str>,
    namespace: Option<&'a str>,
    name: Option<&'a str>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PeriodRow<'a> {
    #[serde(flatten)]
    subject: Subject<'a>,
    from: Timestamp,
    until: Option<Timestamp>,
    last_seen: Timestamp,
    running: &'a Values,
    release: Option<&'a str>,
    change_ref: Option<&'a str>,
    source_revision: Option<&'a str>,
    policy_digest: &'a str,
    changed_by: Option<&'a str>,
    unobserved: &'a [Unobserved],
}

#[derive(Serialize)]
struct UnobservedRow<'a> {
    #[serde(flatten)]
    subject: Subject<'a>,
    from: Option<Timestamp>,
    until: Option<Timestamp>,
    reason: &'a str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SiteRow<'a> {
    site: &'a str,
    first_seen: Option<Timestamp>,
    last_seen: Option<Timestamp>,
    ran_seconds: f64,
    unobserved_seconds: Option<f64>,
}

#[derive(Serialize)]
struct PolicyRow<'a> {
    cluster: Option<&'a str>,
    name: &'a str,
    digest: &'a str,
    from: Timestamp,
    until: Option<Timestamp>,
    approvals: &'a [Approval],
    trusted: bool,
}

pub fn published<'a>(history: &'a History<'_>) -> Published<'a> {
    let (mut periods, mut unobserved) = (Vec::with_capacity(history.period_count()), Vec::new());
    for monitor in &history.monitors {
        let subject = Subject::of(monitor.timeline);
        periods.extend(
            monitor
                .periods
                .iter()
                .map(|entry| PeriodRow::new(subject, entry)),
        );
        unobserved.extend(monitor.unobserved.iter().map(|gap| UnobservedRow {
            subject,
            from: Some(gap.from),
            until: gap.until,
            reason: &gap.reason,
        }));
    }
    unobserved.extend(history.gaps.iter().map(UnobservedRow::of_a_source));
    Published {
        periods,
        unobserved,
        not_recorded: &history.not_recorded,
        gaps: gap_texts(history),
        sites: history.totals.iter().map(SiteRow::new).collect(),
        policies: history
            .policies
            .iter()
            .copied()
            .map(PolicyRow::new)
            .collect(),
        checkpoints: history.checkpoints,
        skipped_lines: history.skipped_lines,
        errors: &history.unseen,
    }
}

impl<'a> Subject<'a> {
    fn of(timeline: &'a Timeline) -> Self {
        Self {
            site: Some(&timeline.site),
            cluster: timeline.cluster.as_deref(),
            namespace: Some(&timeline.key.namespace),
            name: Some(&timeline.key.name),
        }
    }
}

impl<'a> PeriodRow<'a> {
    fn new(subject: Subject<'a>, entry: &'a SitePeriod) -> Self {
        let period = &entry.period;
        Self {
            subject: Subject {
                site: Some(&period.site),
                ..subject
            },
            from: period.from,
            until: period.until,
            last_seen: entry.last_seen,
            running: &period.running,
            release: period.release.as_deref(),
            change_ref: period.change_ref.as_deref(),
            source_revision: period.source_revision.as_deref(),
            policy_digest: &period.policy_digest,
            changed_by: entry.changed_by.as_deref(),
            unobserved: &period.unobserved,
        }
    }
}

impl<'a> UnobservedRow<'a> {
    fn of_a_source(gap: &'a Gap) -> Self {
        let (start, end) = (gap.span.start, gap.span.end);
        Self {
            subject: Subject {
                cluster: gap.cluster.as_deref(),
                ..Subject::default()
            },
            from: (start > Timestamp::MIN).then_some(start),
            until: (end < Timestamp::MAX).then_some(end),
            reason: gap.reason,
        }
    }
}

impl<'a> PolicyRow<'a> {
    fn new(term: &'a PolicyTerm) -> Self {
        Self {
            cluster: term.cluster.as_deref(),
            name: &term.name,
            digest: &term.digest,
            from: term.span.start,
            until: Some(term.span.end).filter(|end| *end < Timestamp::MAX),
            approvals: &term.approvals,
            trusted: term.is_trusted,
        }
    }
}

impl<'a> SiteRow<'a> {
    fn new(total: &SiteTotal<'a>) -> Self {
        Self {
            site: total.site,
            first_seen: total.seen.map(|seen| seen.start),
            last_seen: total.seen.map(|seen| seen.end),
            ran_seconds: total.ran.as_secs_f64(),
            unobserved_seconds: total.unobserved.map(|time| time.as_secs_f64()),
        }
    }
}
