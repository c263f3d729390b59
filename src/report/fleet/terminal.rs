//! The fleet as a table, between each release's progress and what is amiss.

use super::words;
use crate::fleet::{Fleet, Row};
use crate::monitor::Field;
use crate::report::grid::Grid;
use crate::report::style::BAD;
use crate::report::text::{sections, unseen};
use crate::text::{counted, escape, shown, two_decimals};

pub fn text(fleet: &Fleet) -> String {
    let progress = fleet.releases.iter().flat_map(words::progress);
    let mut summary = format!(
        "{} at {}, against policy {}.",
        counted(fleet.monitors.len(), "RiskMonitor"),
        counted(fleet.site_count(), "site"),
        shown(&fleet.policy.name)
    );
    if fleet.partial {
        summary += &format!(" {BAD}This is partial: not everything could be read.{BAD:#}");
    }
    sections([
        lines(progress),
        table(&fleet.monitors),
        lines(remarks(fleet)),
        unseen(&fleet.unseen),
        summary + "\n",
    ])
}

fn lines(texts: impl IntoIterator<Item = String>) -> String {
    let texts = texts.into_iter();
    texts.map(|text| format!("{}\n", escape(&text))).collect()
}

fn table(rows: &[Row]) -> String {
    let mut grid = Grid::new(&[
        "SITE",
        "CHANNEL",
        "MONITOR",
        "RELEASE",
        "MODEL",
        "IMAGE",
        "THRESHOLD",
        "RUNNING",
        "READY",
        "RULES",
        "EXCEPTIONS",
    ]);
    for row in rows {
        let desired = &row.desired;
        grid.push(&[
            row.site.as_deref().unwrap_or_default(),
            row.channel.as_deref().unwrap_or_default(),
            &row.monitor(),
            row.release.as_deref().unwrap_or_default(),
            desired.model().unwrap_or_default(),
            desired.image().unwrap_or_default(),
            &desired.threshold().map(two_decimals).unwrap_or_default(),
            &running(row),
            row.ready.name(),
            &words::rules(&row.rules, ","),
            &words::rules(&row.exceptions, ","),
        ]);
    }
    grid.aligned()
}

/// Only what differs from the desired values, which stand beside it.
fn running(row: &Row) -> String {
    let Some(running) = &row.running else {
        return "unknown".to_owned();
    };
    if row.has_no_pods {
        return "no pods".to_owned();
    }
    let mut differences = Vec::new();
    for &field in Field::RECORDED {
        let name = field.names().for_people;
        match words::value(running, field) {
            value if value == words::value(&row.desired, field) => {}
            Some(value) => differences.push(format!("{name} {value}")),
            None => differences.push(format!("no {name} stated")),
        }
    }
    let mut text = if differences.is_empty() {
        "as desired".to_owned()
    } else {
        differences.join(", ")
    };
    if row.doubt.is_some() {
        text += " (unconfirmed)";
    }
    text
}

fn remarks(fleet: &Fleet) -> Vec<String> {
    let mut remarks = Vec::new();
    if fleet.observed {
        for row in &fleet.monitors {
            if let Some(doubt) = &row.doubt {
                remarks.push(format!("unconfirmed: {}: {doubt}", row.monitor()));
            }
        }
        let silent = Vec::from_iter(
            fleet
                .monitors
                .iter()
                .filter(|row| row.states_no_threshold())
                .map(Row::monitor),
        );
        if !silent.is_empty() {
            remarks.push(format!(
                "unconfirmed: {}: {}",
                silent.join(", "),
                words::NO_THRESHOLD
            ));
        }
    } else if !fleet.monitors.is_empty() {
        remarks
            .push("Nothing was observed. Give --observed or --live to see what runs.".to_owned());
    }
    if !fleet.unmonitored.is_empty() {
        remarks.push(format!("no monitor: {}", fleet.unmonitored.join(", ")));
    }
    for conflict in &fleet.conflicts {
        remarks.push(format!(
            "conflict: {} ask different things of the Deployment {}/{}",
            conflict.monitors.join(" and "),
            conflict.namespace,
            conflict.deployment
        ));
    }
    remarks.extend(
        fleet
            .warnings
            .iter()
            .map(|warning| format!("warning: {warning}")),
    );
    remarks
}
