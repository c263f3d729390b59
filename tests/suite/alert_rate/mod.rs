//! Each site's alerts against its release's validation. The window is 1 to 28 January 2027.

mod days;
mod files;
mod outputs;
mod statistic;

use crate::record::made_up::{Record, at, period, unobserved};
use crate::support::*;

/// In minutes, as a made-up record counts.
const DAY: i32 = 24 * 60;

const HEADER: &str = "site,day,alerts,patientDays\n";

const POLICY: &str = "\
metadata: {name: test}
spec:
  channels: {prod: {}, staging: {}}
  sites: {a: {}, b: {}, planned: {}}
  releases:
    - {name: R-11, modelVersion: untabled}
    - name: R-12
      modelVersion: old
      operatingPoints:
        outcome: Deterioration
        rows:
          - {threshold: 0.7, alertsPer100PatientDays: 10}
          - {threshold: 0.8, alertsPer100PatientDays: 6.1}
          - {threshold: 0.9, alertsPer100PatientDays: 0}
    - name: R-13
      modelVersion: new
      operatingPoints: {outcome: Deterioration, rows: [{threshold: 0.8, alertsPer100PatientDays: 3}]}
";

/// A period of `model` at the threshold 0.8, with `changes`.
fn runs(model: &str, from: i32, changes: Value) -> Value {
    patched(
        patched(period(model, from), json!({"threshold": 0.8})),
        changes,
    )
}

/// Each of `sites` runs R-12 from the first minute on. No look has ended yet.
fn running(sites: &[&str]) -> Record {
    let begin = |record: Record, site: &&str| record.about(site, 0, runs("old", 0, json!({})));
    sites.iter().fold(Record::new("one"), begin)
}

fn steady(sites: &[&str]) -> Record {
    running(sites).look(0, 28 * DAY)
}

/// The same row for each of these days of January.
fn rows(site: &str, days: impl IntoIterator<Item = i32>, alerts: u32, patient_days: f64) -> String {
    let row = |day| format!("{site},2027-01-{day:02},{alerts},{patient_days}\n");
    days.into_iter().map(row).collect()
}

fn folder_with(record: &Record, rows: &str) -> Folder {
    Folder::with(&[
        ("policy.yaml", POLICY),
        ("export", &record.text()),
        ("counts.csv", &format!("{HEADER}{rows}")),
    ])
}

const SOURCES: &str = "--policy policy.yaml --log export --now 2027-01-29";

fn ask(folder: &Folder, flags: &str) -> Ran {
    folder.riskgate(&format!("alerts counts.csv {SOURCES} {flags}"))
}

/// The JSON of the first site, from a run that exits with `code`.
#[track_caller]
fn first_site(folder: &Folder, code: i32) -> Value {
    ask(folder, "-o json").exits(code).json()["sites"][0].take()
}

#[track_caller]
fn assert_figures(site: &Value, expected: &[(&str, f64)]) {
    for (field, number) in expected {
        let found = site[field].as_f64().unwrap();
        assert_eq!(
            format!("{found:.4}"),
            format!("{number:.4}"),
            "{field} of {site}"
        );
    }
}
