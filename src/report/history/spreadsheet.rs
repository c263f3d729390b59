//! One table, in which the column `kind` says what each row is.

use jiff::{SignedDuration, Timestamp};

use crate::fleet::{History, SitePeriod, Timeline};
use crate::report::fleet::words::{CSV_FIELDS, TAKEN_UNSIGNED};
use crate::report::grid::Csv;

const HEADER: [&str; 24] = [
    "site",
    "cluster",
    "namespace",
    "name",
    "from",
    "until",
    "release",
    "modelVersion",
    "imageTag",
    "preprocessingVersion",
    "policyVersion",
    "highRiskThreshold",
    "changeRef",
    "sourceRevision",
    "policyDigest",
    "changedBy",
    "note",
    "kind",
    "imageDigest",
    "reason",
    "ranSeconds",
    "unobservedSeconds",
    "approvedBy",
    "approvedAt",
];

struct Row([String; HEADER.len()]);

pub fn csv(history: &History<'_>) -> String {
    let mut table = Csv::new(&HEADER);
    let mut push = |row: Row| table.push(&row.0);
    for monitor in &history.monitors {
        for entry in &monitor.periods {
            push(period(monitor.timeline, entry));
        }
    }
    // Whoever opens the file sees nothing else, so what is missing from it gets rows too.
    for monitor in &history.monitors {
        for gap in &monitor.unobserved {
            let row = Row::about("unobserved", monitor.timeline).during(Some(gap.from), gap.until);
            push(row.with("reason", Some(&gap.reason)));
        }
    }
    for missing in &history.not_recorded {
        let row = Row::new("not-recorded").with("site", Some(missing.site));
        push(row.with("note", Some(&missing.why)));
    }
    for gap in &history.gaps {
        let row = Row::new("gap").with("cluster", gap.cluster.as_ref());
        let row = row.during(Some(gap.span.start), Some(gap.span.end));
        push(
            row.with("reason", Some(gap.reason))
                .with("note", Some(&gap.text)),
        );
    }
    for error in &history.unseen {
        push(Row::new("error").with("note", Some(error)));
    }
    for term in &history.policies {
        let row = |kind| {
            Row::new(kind)
                .with("cluster", term.cluster.as_ref())
                .with("name", Some(&term.name))
                .with("policyDigest", Some(&term.digest))
                .during(Some(term.span.start), Some(term.span.end))
        };
        if term.is_trusted {
            push(row("trusted").with("note", Some(TAKEN_UNSIGNED)));
        }
        for approval in &term.approvals {
            let row = row("approval").with("reason", Some(&approval.reason));
            push(
                row.with("approvedBy", Some(&approval.by))
                    .with("approvedAt", Some(&approval.at)),
            );
        }
    }
    for total in &history.totals {
        let seconds = |time: SignedDuration| time.as_secs_f64();
        let row = Row::new("site")
            .with("site", Some(total.site))
            .during(
                total.seen.map(|seen| seen.start),
                total.seen.map(|seen| seen.end),
            )
            .with("ranSeconds", Some(seconds(total.ran)));
        push(row.with("unobservedSeconds", total.unobserved.map(seconds)));
    }
    table.finish()
}

fn period(timeline: &Timeline, entry: &SitePeriod) -> Row {
    let period = &entry.period;
    let mut row = Row::about("period", timeline).during(Some(period.from), period.until);
    for field in CSV_FIELDS {
        row = row.with(field.names().key, period.running.get(field));
    }
    row.with("site", Some(&period.site))
        .with("imageDigest", period.running.image_digest())
        .with("release", period.release.as_ref())
        .with("changeRef", period.change_ref.as_ref())
        .with("sourceRevision", period.source_revision.as_ref())
        .with("policyDigest", Some(&period.policy_digest))
        .with("changedBy", entry.changed_by.as_ref())
}

impl Row {
    fn new(kind: &str) -> Self {
        Self(Default::default()).with("kind", Some(kind))
    }

    fn about(kind: &str, timeline: &Timeline) -> Self {
        Self::new(kind)
            .with("site", Some(&timeline.site))
            .with("cluster", timeline.cluster.as_ref())
            .with("namespace", Some(&timeline.key.namespace))
            .with("name", Some(&timeline.key.name))
    }

    /// An end that is no real time stays empty.
    fn during(self, from: Option<Timestamp>, until: Option<Timestamp>) -> Self {
        self.with("from", from.filter(|time| *time > Timestamp::MIN))
            .with("until", until.filter(|time| *time < Timestamp::MAX))
    }

    fn with(mut self, column: &str, value: Option<impl ToString>) -> Self {
        let index = HEADER.iter().position(|title| *title == column);
        self.0[index.expect("it is a column")] =
            value.map(|value| value.to_string()).unwrap_or_default();
        self
    }
}
