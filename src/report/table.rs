//! Stored monitors as a table, followed by their findings and drifts.

use super::grid::Grid;
use super::{Run, text};
use crate::check::Checked;
use crate::monitor::{ConditionType, Drift, Reason};
use crate::text::shown;

const HEADER: [&str; 7] = [
    "CLUSTER",
    "NAMESPACE",
    "NAME",
    "FINDINGS",
    "READY",
    "REASON",
    "DRIFT",
];

type Row = [String; HEADER.len()];

pub fn render(run: &Run<'_>) -> String {
    let report = run.report;
    let details = report
        .results
        .iter()
        .flat_map(|checked| details(checked, run))
        .collect();
    text::sections([
        table(&report.results),
        details,
        text::warnings(run),
        text::unseen(&report.unseen),
        text::summary(run),
    ])
}

fn table(results: &[Checked]) -> String {
    let mut grid = Grid::new(&HEADER);
    for checked in results {
        grid.push(&row(checked).each_ref().map(String::as_str));
    }
    grid.aligned()
}

/// A line for each finding, for each drift, for what is unknown, and for URLs that only the controller calls.
fn details(checked: &Checked, run: &Run<'_>) -> Vec<String> {
    let subject = checked.subject();
    let mut lines = Vec::new();
    for finding in &checked.verdict.findings {
        lines.push(format!("{}: {subject}: {finding}\n", finding.severity));
    }
    for drift in drifts(checked) {
        lines.push(format!(
            "drift: {subject}: {}: running {}, desired {}\n",
            drift.field,
            shown(&drift.observed),
            shown(&drift.desired)
        ));
    }
    for advice in checked.verdict.advice() {
        lines.push(format!("warning: {subject}: {advice}\n"));
    }
    // What counts against the run is among its errors instead.
    if let Some(why) = checked.why_unknown()
        && checked.unseen(run.fail_on).is_none()
    {
        lines.push(format!("unknown: {subject}: {why}\n"));
    }
    if let Some(health) = skipped_urls(checked) {
        lines.push(format!(
            "note: {subject}: {health}; its status knows more\n"
        ));
    }
    lines
}

/// How the runtime's health was judged, if that left out a URL.
fn skipped_urls(checked: &Checked) -> Option<&str> {
    let health = checked
        .verdict
        .prediction
        .as_ref()?
        .condition(ConditionType::RuntimeHealthy)?;
    (health.reason == Reason::WorkloadAvailable).then_some(&*health.message)
}

fn row(checked: &Checked) -> Row {
    let rules = checked.verdict.rules();
    let (ready, reason) = match &checked.verdict.prediction {
        Some(status) => {
            let (ready, reason) = status.ready();
            (ready.name(), reason.name())
        }
        None => ("-", "-"),
    };
    [
        checked.cluster.clone().unwrap_or_default(),
        checked.namespace.clone(),
        checked.name.clone(),
        list_cell(rules.iter().map(|rule| rule.as_str())),
        ready.to_owned(),
        reason.to_owned(),
        list_cell(drifts(checked).iter().map(|drift| drift.field.name())),
    ]
}

fn list_cell<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let names: Vec<_> = names.collect();
    if names.is_empty() {
        "-".to_owned()
    } else {
        names.join(",")
    }
}

fn drifts(checked: &Checked) -> &[Drift] {
    match &checked.verdict.prediction {
        Some(status) => &status.drifts,
        None => &[],
    }
}
