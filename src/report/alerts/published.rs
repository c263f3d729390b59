//! The JSON and the CSV, which have the same fields for a site.

use std::collections::BTreeMap;

use jiff::civil::Date;
use serde::Serialize;
use serde_json::{Value, json};

use crate::fleet::{AlertState, Alerts, LeftOut, SiteAlerts};
use crate::policy::{AlertRate, PolicyId};
use crate::report::grid::Csv;
use crate::unseen::Unseen;

const COLUMNS: [&str; 11] = [
    "site",
    "state",
    "alerts",
    "patientDays",
    "expected",
    "ratio",
    "lower",
    "upper",
    "daysLeftOut",
    "daysWithoutCounts",
    "reason",
];

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Published<'a> {
    policy: &'a PolicyId,
    alert_rate: AlertRate,
    from: Date,
    until: Date,
    sites: Vec<Site<'a>>,
    not_running: &'a [String],
    errors: Vec<Unseen>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Site<'a> {
    site: &'a str,
    state: AlertState,
    alerts: u32,
    patient_days: f64,
    expected: Option<f64>,
    ratio: Option<f64>,
    lower: Option<f64>,
    upper: Option<f64>,
    days_left_out: usize,
    days_without_counts: usize,
    reason: Option<&'a String>,
    left_out: &'a BTreeMap<LeftOut, usize>,
    releases: &'a [String],
}

pub fn published(alerts: &Alerts) -> Published<'_> {
    Published {
        policy: &alerts.policy,
        alert_rate: alerts.settings,
        from: alerts.window.first,
        until: alerts.window.last,
        sites: alerts.sites.iter().map(Site::of).collect(),
        not_running: &alerts.not_running,
        errors: alerts.errors(),
    }
}

/// Whoever opens the file sees nothing else, so each error gets a row too.
pub fn csv(alerts: &Alerts) -> String {
    let sites = alerts.sites.iter().map(|site| json!(Site::of(site)));
    let errors = alerts.unseen.iter();
    let errors = errors.map(|error| json!({"state": "error", "reason": error.to_string()}));
    let mut table = Csv::new(&COLUMNS);
    for row in sites.chain(errors) {
        table.push(&COLUMNS.map(|column| match &row[column] {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            number => number.to_string(),
        }));
    }
    table.finish()
}

impl<'a> Site<'a> {
    fn of(site: &'a SiteAlerts) -> Self {
        let estimate = site.estimate.as_ref().ok();
        Self {
            site: &site.site,
            state: site.state(),
            alerts: site.totals.alerts,
            patient_days: site.totals.patient_days,
            expected: estimate.map(|estimate| estimate.expected),
            ratio: estimate.map(|estimate| estimate.ratio),
            lower: estimate.map(|estimate| estimate.lower),
            upper: estimate.map(|estimate| estimate.upper),
            days_left_out: site.totals.days_left_out(),
            days_without_counts: site.days_without_counts,
            reason: site.estimate.as_ref().err(),
            left_out: &site.totals.left_out,
            releases: &site.totals.releases,
        }
    }
}
