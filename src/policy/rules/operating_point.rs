//! Limits in clinical terms, which hold whatever the scale of a model's scores.

use super::rule::{EnforcedBy, Guards, Rule};
use crate::monitor::{Field, RuleId};
use crate::policy::document::Range;
use crate::policy::edit::Edit;
use crate::policy::subject::{OwnedLimit, Subject};
use crate::policy::validation::{Limit, Measure, Reading};
use crate::schema::Violation;
use crate::text::shown;

pub(super) const RULE: Rule = Rule {
    id: RuleId::built_in("operating-point"),
    summary: "The validation must show the least sensitivity and the most alerts allowed.",
    enforced_by: EnforcedBy::Channel,
    guards: Guards::WhatRuns,
    check,
};

/// In a message. A table that rises and falls can leave thousands.
const MAX_RANGES: usize = 10;

fn check(edit: &Edit<'_>) -> Vec<Violation> {
    let Some(threshold) = edit.new.spec.threshold() else {
        return Vec::new();
    };
    let mut violations = Vec::new();
    for OwnedLimit { owner, name, limit } in edit.new.clinical_limits() {
        let Some(shortfall) = shortfall(&edit.new, threshold, limit) else {
            continue;
        };
        let bound = limit.measure.show(limit.bound);
        let requirement = match limit.measure {
            Measure::Alerts => format!("at most {bound} {}", limit.measure),
            Measure::Sensitivity | Measure::Ppv => format!("{} of at least {bound}", limit.measure),
        };
        let message = format!(
            "{owner} {name} requires {requirement}, and {shortfall}; accepted: {}",
            accepted(&edit.new)
        );
        violations.push(Violation::new(Field::HighRiskThreshold.path(), message));
    }
    violations
}

/// Why the validation does not show that `limit` holds at `threshold`, if it does not.
fn shortfall(subject: &Subject<'_>, threshold: f64, limit: Limit) -> Option<String> {
    let Some(release) = subject.release else {
        return Some("these versions are in no release that could show it".to_owned());
    };
    let name = shown(&release.name);
    let Some(table) = &release.operating_points else {
        return Some(format!("release {name} has no operatingPoints to show it"));
    };
    let Some(reading) = table.read(limit.measure, threshold) else {
        return Some(format!(
            "no row of the validation of {name} shows it for {threshold}"
        ));
    };
    let value = limit.measure.show(limit.missed_by(reading)?);
    Some(match reading {
        Reading::Exact(_) => format!("the validation of {name} shows {value} at {threshold}"),
        Reading::Between(..) => {
            format!("the validation of {name} shows {value} in a row next to {threshold}")
        }
    })
}

fn accepted(subject: &Subject<'_>) -> String {
    let ranges = subject.accepted_thresholds();
    let named = Vec::from_iter(ranges.iter().take(MAX_RANGES).map(Range::to_string));
    match ranges.len() {
        0 => "no threshold with these versions".to_owned(),
        1..=MAX_RANGES => named.join(", or "),
        all => format!(
            "{}, or {} higher ranges",
            named.join(", or "),
            all - MAX_RANGES
        ),
    }
}

#[cfg(test)]
mod tests {
    use crate::policy::testing::*;

    const ERROR: &str = "error [operating-point] spec.highRiskThreshold:";

    fn at(site: &str, threshold: f64) -> Case {
        create(spec(
            json!({"siteId": site, "highRiskThreshold": threshold}),
        ))
        .under(CLINICAL_POLICY)
    }

    #[test]
    fn a_channel_sets_the_least_sensitivity() {
        at("seoul-01", 0.85).gets_no_finding();
        at("seoul-01", 0.9).gets(&[&format!(
            "{ERROR} channel prod requires sensitivity of at least 50%, and the validation of \
             R-12 shows 41% at 0.9; accepted: 0.75 to 0.85"
        )]);
    }

    #[test]
    fn between_two_rows_the_worse_one_counts() {
        at("seoul-01", 0.83).gets_no_finding();
        at("seoul-01", 0.851).gets(&[&format!("{ERROR} channel prod requires sensitivity")]);
        at("busan-02", 0.799).gets(&[&format!(
            "{ERROR} site busan-02 requires at most 7 alerts per 100 patient-days, and the \
             validation of R-12 shows 8.3 in a row next to 0.799; accepted: 0.8 to 0.85"
        )]);
    }

    #[test]
    fn a_limit_that_no_row_can_show_is_broken() {
        let limited = |release: &str| {
            let policy = format!(
                "spec: {{channels: {{prod: {{minSensitivity: 0.5}}}}, releases: [{release}]}}"
            );
            create(json!({}))
                .under(&policy)
                .findings()
                .remove(0)
                .problem
        };
        let with_row = |row: &str| {
            format!(
                "{{name: R, modelVersion: risk-24h-1.4.0, operatingPoints: {{outcome: o, rows: [{row}]}}}}"
            )
        };
        let none = "accepted: no threshold with these versions";
        for (release, end) in [
            (
                String::new(),
                format!("in no release that could show it; {none}"),
            ),
            (
                "{name: R, modelVersion: risk-24h-1.4.0}".to_owned(),
                format!("release R has no operatingPoints to show it; {none}"),
            ),
            (
                with_row("{threshold: 0.8, ppv: 0.9}"),
                format!("shows it for 0.8; {none}"),
            ),
            (
                with_row("{threshold: 0.7, sensitivity: 0.9}"),
                "shows it for 0.8; accepted: 0.7".to_owned(),
            ),
        ] {
            let problem = limited(&release);
            assert!(problem.ends_with(&end), "{problem}");
        }
    }

    #[test]
    fn an_exception_that_lowers_the_threshold_does_not_lift_the_least_sensitivity() {
        let policy = format!(
            "{CLINICAL_POLICY}    - {{rules: [operating-point], site: busan-02, \
             threshold: {{min: 0.75}}, reason: r, approvedBy: a, expires: 2030-01-01}}"
        );
        at("busan-02", 0.75)
            .under(&policy)
            .gets(&["warning [operating-point]"]);
        at("busan-02", 0.9)
            .under(&policy)
            .gets(&[&format!("{ERROR} channel prod requires sensitivity")]);
    }

    #[test]
    fn two_limits_on_a_long_table_leave_what_both_accept() {
        let row = |index: i32| json!({"threshold": f64::from(index + 1) / 20_000.0, "alertsPer100PatientDays": ([1, 1, 6, 9][index as usize % 4])});
        let table = json!({"outcome": "o", "rows": Vec::from_iter((0..16_000).map(row))});
        let policy = json!({"spec": {
            "channels": {"prod": {"maxAlertsPer100PatientDays": 7}},
            "sites": {"seoul-01": {"maxAlertsPer100PatientDays": 5}},
            "releases": [{"name": "R", "modelVersion": "risk-24h-1.4.0", "operatingPoints": table}],
        }});
        let problem = at("seoul-01", 0.8)
            .under(&policy.to_string())
            .findings()
            .remove(0)
            .problem;
        assert!(
            problem.contains("accepted: 0.00005 to 0.0001, or 0.00025 to 0.0003, or"),
            "{problem}"
        );
        assert!(problem.ends_with(", or 3990 higher ranges"), "{problem}");
    }

    #[test]
    fn the_channels_enforcement_covers_it() {
        at("seoul-01", 0.9)
            .under(&CLINICAL_POLICY.replace("protect: true", "enforcement: warn"))
            .gets(&["warning [operating-point]"]);
    }
}
