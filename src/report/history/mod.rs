//! Periods, as text or CSV.

use jiff::Timestamp;

use super::fleet::words::{CSV_FIELDS, duration, minute, notes};
use super::grid::Grid;
use super::text::{sections, unseen};
use crate::fleet::History;

use crate::text::{counted, escape, two_decimals};

pub fn text(history: &History) -> String {
    let mut grid = Grid::new(&[
        "SITE",
        "MONITOR",
        "FROM",
        "UNTIL",
        "SEEN FOR",
        "RELEASE",
        "MODEL",
        "IMAGE",
        "THRESHOLD",
        "CHANGE",
        "BY",
    ]);
    for timeline in &history.timelines {
        for entry in &timeline.entries {
            let running = &entry.running;
            grid.push(&[
                &entry.site,
                &timeline.monitor(),
                &minute(entry.from),
                &entry.until.map_or("no end recorded".to_owned(), minute),
                &duration(timeline.end_of(entry).duration_since(entry.from)),
                entry.release.as_deref().unwrap_or_default(),
                running.model().unwrap_or_default(),
                running.image().unwrap_or_default(),
                &running.threshold().map(two_decimals).unwrap_or_default(),
                entry.change_ref.as_deref().unwrap_or_default(),
                entry.changed_by.as_deref().unwrap_or_default(),
            ]);
        }
    }
    let notes = notes(history).into_iter();
    let notes = notes.map(|note| format!("{}\n", escape(&note))).collect();
    let summary = format!(
        "{}. Days and times are in UTC.\n",
        counted(history.periods.len(), "period")
    );
    sections([grid.aligned(), notes, unseen(&history.unseen), summary])
}

pub fn csv(history: &History) -> String {
    const HEADER: [&str; 17] = [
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
    ];
    let mut grid = Grid::new(&HEADER);
    for entry in &history.periods {
        let from = entry.from.to_string();
        let until = entry.until.as_ref().map(Timestamp::to_string);
        let mut cells = vec![
            Some(&*entry.site),
            entry.cluster.as_deref(),
            Some(&entry.namespace),
            Some(&entry.name),
            Some(&from),
            until.as_deref(),
            entry.release.as_deref(),
        ];
        cells.extend(CSV_FIELDS.map(|field| entry.running.get(field)));
        cells.extend([
            entry.change_ref.as_deref(),
            entry.source_revision.as_deref(),
            Some(&entry.policy_digest),
            entry.changed_by.as_deref(),
            None,
        ]);
        grid.push(&Vec::from_iter(
            cells.into_iter().map(Option::unwrap_or_default),
        ));
    }
    // Whoever opens the file sees nothing else, so each note and error gets a row too.
    let errors = history.unseen.iter().map(|error| format!("error: {error}"));
    for note in notes(history).into_iter().chain(errors) {
        let mut cells = [""; HEADER.len()];
        cells[HEADER.len() - 1] = &note;
        grid.push(&cells);
    }
    grid.csv()
}
