//! The fleet as CSV.

use super::words;
use crate::fleet::Fleet;
use crate::monitor::Values;
use crate::report::grid::Csv;

const HEADER: [&str; 22] = [
    "site",
    "cluster",
    "namespace",
    "name",
    "channel",
    "release",
    "ready",
    "reason",
    "rules",
    "exceptions",
    "desiredModelVersion",
    "desiredImageTag",
    "desiredPreprocessingVersion",
    "desiredPolicyVersion",
    "desiredHighRiskThreshold",
    "runningRelease",
    "runningModelVersion",
    "runningImageTag",
    "runningPreprocessingVersion",
    "runningPolicyVersion",
    "runningHighRiskThreshold",
    "note",
];

pub fn csv(fleet: &Fleet) -> String {
    let mut grid = Csv::new(&HEADER);
    for row in &fleet.monitors {
        let note = match &row.doubt {
            Some(doubt) => doubt,
            None if row.has_no_pods => "it has no pods",
            None if row.states_no_threshold() => words::NO_THRESHOLD,
            None => "",
        };
        let mut cells = vec![
            row.site.clone().unwrap_or_default(),
            row.cluster.clone().unwrap_or_default(),
            row.namespace.clone(),
            row.name.clone(),
            row.channel.clone().unwrap_or_default(),
            row.release.clone().unwrap_or_default(),
            row.ready.to_string(),
            row.reason.to_string(),
            words::rules(&row.rules, " "),
            words::rules(&row.exceptions, " "),
        ];
        cells.extend(version_cells(&row.desired));
        cells.push(row.running_release.clone().unwrap_or_default());
        cells.extend(version_cells(&row.running.clone().unwrap_or_default()));
        cells.push(note.to_owned());
        grid.push(&Vec::from_iter(cells.iter().map(String::as_str)));
    }
    // Whoever opens the file sees nothing else, so what is missing from it gets a row too.
    for site in &fleet.unmonitored {
        grid.push(&note_row(site, "it has no monitor"));
    }
    for error in &fleet.unseen {
        grid.push(&note_row("", &format!("partial: {error}")));
    }
    grid.finish()
}

fn version_cells(values: &Values) -> [String; 5] {
    // A number as the monitor would write it, so that "0.80" and 0.8 make equal cells.
    let recorded = values.recorded_for(values);
    words::CSV_FIELDS.map(|field| recorded.get(field).unwrap_or_default().to_owned())
}

fn note_row<'a>(site: &'a str, note: &'a str) -> [&'a str; HEADER.len()] {
    let mut cells = [""; HEADER.len()];
    cells[0] = site;
    cells[HEADER.len() - 1] = note;
    cells
}
