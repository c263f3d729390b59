//! Changes to a release's operating points, cell by cell.

use std::collections::BTreeMap;

use super::change::ChangeEffect::{Neutral, Unclear};
use super::change::{PolicyChange, Section};
use crate::policy::document::{OperatingPoints, Row};
use crate::text::two_decimals;

const ROWS: &str = "operatingPoints.rows";

/// `subject` names the release. The `tables_decide` if some limit on sensitivity or alerts is held to them.
pub(super) fn compare(
    section: &mut Section<'_>,
    subject: &str,
    tables: [&Option<OperatingPoints>; 2],
    tables_decide: bool,
) {
    let (effect, consequence) = if tables_decide {
        (
            Unclear,
            ", and the limits on sensitivity and alerts are held to it",
        )
    } else {
        (Neutral, "")
    };
    // The bits of a positive number are in its order.
    let mut by_threshold = BTreeMap::<u64, [Option<&Row>; 2]>::new();
    for (side, table) in tables.into_iter().enumerate() {
        for row in table.iter().flat_map(|table| &table.rows) {
            by_threshold.entry(row.threshold.to_bits()).or_default()[side] = Some(row);
        }
    }
    for (threshold, [old, new]) in by_threshold
        .into_iter()
        .filter(|(_, [old, new])| old != new)
    {
        let what = match (old, new) {
            (None, _) => "is new",
            (_, None) => "is removed",
            _ => "changes",
        };
        let cells = cells(old).into_iter().zip(cells(new));
        let changed =
            cells
                .filter(|(before, after)| before != after)
                .map(|((name, before), (_, after))| {
                    let [before, after] = [before, after]
                        .map(|cell| cell.map_or("none".to_owned(), |value| value.to_string()));
                    format!("; {name} from {before} to {after}")
                });
        let description = format!(
            "the operating point of {subject} at {} {what}{consequence}{}",
            two_decimals(f64::from_bits(threshold)),
            String::from_iter(changed).replacen(';', ":", 1)
        );
        section.add(effect, ROWS, old.as_slice(), new.as_slice(), description);
    }

    if let [
        Some(OperatingPoints {
            outcome,
            source,
            rows: _,
        }),
        Some(new),
    ] = tables
    {
        section.wording(
            "operatingPoints.outcome",
            &format!("the outcome that {subject} was validated for"),
            outcome,
            &new.outcome,
        );
        section.wording(
            "operatingPoints.source",
            &format!("the source of the operating points of {subject}"),
            source,
            &new.source,
        );
    }
}

fn cells(row: Option<&Row>) -> [(&'static str, Option<f64>); 3] {
    let (sensitivity, ppv, alerts) = match row {
        Some(&Row {
            threshold: _,
            sensitivity,
            ppv,
            alerts_per_100_patient_days,
        }) => (sensitivity, ppv, alerts_per_100_patient_days),
        None => (None, None, None),
    };
    [
        ("sensitivity", sensitivity),
        ("PPV", ppv),
        ("alerts per 100 patient-days", alerts),
    ]
}

impl PolicyChange {
    pub fn is_of_an_operating_point(&self) -> bool {
        self.path.to_string().ends_with(ROWS)
    }
}
