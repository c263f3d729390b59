//! Periods as a table, who approved their policies, then what they leave open, and for a release a row for each site.

use crate::fleet::{History, SitePeriod};
use crate::report::fleet::words::{self, duration, minute, notes, short_digest};
use crate::report::grid::Grid;
use crate::report::text::{sections, unseen};
use crate::text::{counted, escape, two_decimals};

pub fn text(history: &History<'_>) -> String {
    let notes = notes(history).map(|note| format!("{}\n", escape(&note)));
    let summary = format!(
        "{}. Days and times are in UTC.\n",
        counted(history.period_count(), "period")
    );
    sections([
        periods(history),
        approvals(history),
        notes.collect(),
        unseen(&history.unseen),
        summary,
        totals(history),
    ])
}

fn periods(history: &History<'_>) -> String {
    let mut grid = Grid::new(&[
        "SITE",
        "MONITOR",
        "FROM",
        "UNTIL",
        "SEEN FOR",
        "RELEASE",
        "MODEL",
        "IMAGE",
        "DIGEST",
        "THRESHOLD",
        "CHANGE",
        "BY",
    ]);
    for selection in &history.monitors {
        let monitor = selection.timeline.monitor();
        for SitePeriod {
            period,
            changed_by,
            last_seen,
            ..
        } in &selection.periods
        {
            let running = &period.running;
            grid.push(&[
                &period.site,
                &monitor,
                &minute(period.from),
                &period.until.map_or("no end recorded".to_owned(), minute),
                &duration(last_seen.duration_since(period.from)),
                period.release.as_deref().unwrap_or_default(),
                running.model().unwrap_or_default(),
                running.image().unwrap_or_default(),
                running.image_digest().map(short_digest).unwrap_or_default(),
                &running.threshold().map(two_decimals).unwrap_or_default(),
                period.change_ref.as_deref().unwrap_or_default(),
                changed_by.as_deref().unwrap_or_default(),
            ]);
        }
    }
    grid.aligned()
}

fn approvals(history: &History<'_>) -> String {
    let mut grid = Grid::new(&[
        "CLUSTER",
        "POLICY",
        "IN FORCE FROM",
        "APPROVED BY",
        "AT",
        "REASON",
    ]);
    for row in history.policies.iter().copied().flat_map(words::approvals) {
        grid.push(&row.each_ref().map(String::as_str));
    }
    grid.aligned()
}

fn totals(history: &History<'_>) -> String {
    let mut grid = Grid::new(&[
        "SITE",
        "FIRST SEEN",
        "LAST SEEN",
        "RAN FOR",
        "NOBODY LOOKED FOR",
    ]);
    for total in &history.totals {
        grid.push(&words::total(total).each_ref().map(String::as_str));
    }
    grid.aligned()
}
