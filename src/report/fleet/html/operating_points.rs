//! A release's validation, with the fleet's thresholds among its rows. Nothing is interpolated.

use serde::Serialize;

use super::scale::{Scale, Tick};
use crate::fleet::Row;
use crate::policy::{Policy, Release};
use crate::text::{counted, escape, listed, two_decimals};

/// More sites than this at one threshold are only counted. The table of sites names them.
const MOST_NAMED_SITES: usize = 3;

#[derive(Serialize)]
pub struct Validation {
    release: String,
    outcome: String,
    source: Option<String>,
    ticks: Vec<Tick>,
    lines: Vec<Line>,
}

/// A threshold that was validated, that sites desire or run, or both.
#[derive(Default, Serialize)]
struct Line {
    #[serde(skip)]
    value: f64,
    threshold: String,
    position: f64,
    is_validated: bool,
    /// In percent.
    sensitivity: Option<f64>,
    ppv: Option<f64>,
    alerts: Option<f64>,
    #[serde(skip)]
    site_ids: Vec<String>,
    site_count: usize,
    sites: String,
}

/// One for each release that has operating points and that some site desires or runs.
pub fn validations(rows: &[Row], policy: &Policy) -> Vec<Validation> {
    let releases = policy.releases().iter();
    releases
        .filter_map(|release| validation(release, rows))
        .collect()
}

fn validation(release: &Release, rows: &[Row]) -> Option<Validation> {
    let table = release.operating_points.as_ref()?;
    let percent = |share: f64| (share * 1000.0).round() / 10.0;
    let mut lines = Vec::new();
    for point in &table.rows {
        lines.push(Line {
            value: point.threshold,
            is_validated: true,
            sensitivity: point.sensitivity.map(percent),
            ppv: point.ppv.map(percent),
            alerts: point.alerts_per_100_patient_days,
            ..Line::default()
        });
    }

    let sites: Vec<_> = rows
        .iter()
        .filter_map(|row| site_on(release, row))
        .collect();
    if sites.is_empty() {
        return None;
    }
    for (site, value) in sites {
        let index = lines
            .iter()
            .position(|line| line.value == value)
            .unwrap_or_else(|| {
                lines.push(Line {
                    value,
                    ..Line::default()
                });
                lines.len() - 1
            });
        lines[index].site_ids.push(site);
    }
    lines.sort_by(|a, b| a.value.total_cmp(&b.value));

    let scale = Scale::spanning(lines.iter().map(|line| line.value));
    for line in &mut lines {
        line.threshold = two_decimals(line.value);
        line.position = scale.position(line.value);
        line.site_count = line.site_ids.len();
        line.sites = if line.site_count <= MOST_NAMED_SITES {
            listed(&line.site_ids)
        } else {
            counted(line.site_count, "site")
        };
    }
    Some(Validation {
        release: escape(&release.name).into_owned(),
        outcome: escape(&table.outcome).into_owned(),
        source: table
            .source
            .as_deref()
            .map(|source| escape(source).into_owned()),
        ticks: scale.ticks(),
        lines,
    })
}

/// The site and the threshold at which it runs `release`, or else at which it is meant to.
fn site_on(release: &Release, row: &Row) -> Option<(String, f64)> {
    let site = row.site.as_deref()?;
    let running = row
        .running
        .as_ref()
        .and_then(|running| running.threshold())
        .filter(|threshold| threshold.is_finite());
    if let Some(threshold) = running
        && row.confirmed_release() == Some(&release.name)
    {
        return Some((site.to_owned(), threshold));
    }
    if row.release.as_ref() != Some(&release.name) || row.stopped {
        return None;
    }
    Some((format!("{site} (desired)"), row.desired.threshold()?))
}
