//! Where the threshold may be.

use super::rule::{EnforcedBy, Guards, Rule};
use crate::monitor::{Field, RuleId};
use crate::policy::edit::Edit;
use crate::policy::subject::OwnedRange;
use crate::schema::Violation;
use crate::text::shown;

pub(super) const RULE: Rule = Rule {
    id: RuleId::built_in("threshold-range"),
    summary: "The threshold must be in the range of its channel, site and release.",
    enforced_by: EnforcedBy::Channel,
    guards: Guards::WhatRuns,
    check,
};

fn check(edit: &Edit<'_>) -> Vec<Violation> {
    let Some(threshold) = edit.new.spec.threshold() else {
        return Vec::new();
    };
    let mut violations = Vec::new();
    for OwnedRange { owner, name, range } in edit.new.ranges() {
        let broken_bound = match (range.min, range.max) {
            (Some(min), _) if threshold < min => format!("below the minimum {min}"),
            (_, Some(max)) if threshold > max => format!("above the maximum {max}"),
            _ => continue,
        };
        let message = format!(
            "{threshold} is {broken_bound} of {owner} {}; accepted: {}",
            shown(name),
            accepted(edit)
        );
        violations.push(Violation::new(Field::HighRiskThreshold.path(), message));
    }
    violations
}

fn accepted(edit: &Edit<'_>) -> String {
    let range = edit.new.accepted_range();
    if range.is_empty() {
        return "none, as the ranges of the channel, site and release do not overlap".to_owned();
    }
    range.to_string()
}

#[cfg(test)]
mod tests {
    use crate::policy::testing::*;

    #[test]
    fn bounds_are_inclusive() {
        create(spec(json!({"highRiskThreshold": 0.78}))).gets_no_finding();
        create(spec(json!({"highRiskThreshold": 0.88}))).gets_no_finding();
        create(spec(json!({"highRiskThreshold": 0.77}))).gets(&[
            "error [threshold-range] spec.highRiskThreshold: 0.77 is below the minimum 0.78 of \
             release R-12; accepted: 0.78 to 0.88",
        ]);
    }

    #[test]
    fn an_unapproved_image_keeps_the_range_of_its_models_nearest_release() {
        let policy = FULL_POLICY.replace("[threshold-step]", "[release-unapproved]");
        let fields =
            json!({"siteId": "busan-02", "desiredImageTag": "9", "highRiskThreshold": 0.7});
        create(spec(fields)).under(&policy).gets(&[
            "error [threshold-range] spec.highRiskThreshold: 0.7 is below the minimum 0.78 of \
             release R-12",
            "warning [release-unapproved]",
        ]);
    }

    #[test]
    fn the_side_that_an_exception_leaves_out_keeps_its_usual_limit() {
        for (range, threshold, severity) in [
            ("{min: 0.7}", 0.72, "warning"),
            ("{min: 0.7}", 0.69, "error"),
            ("{min: 0.7}", 1.0, "error"),
            ("{max: 0.92}", 0.92, "warning"),
            ("{max: 0.92}", 0.01, "error"),
            ("{min: 0.7, max: 1}", 1.0, "warning"),
        ] {
            let policy = format!(
                "
spec:
  channels: {{prod: {{threshold: {{min: 0.75, max: 0.9}}}}}}
  exceptions:
    - {{rules: [threshold-range], site: demo-site, threshold: {range}, reason: r, approvedBy: a, expires: 2030-01-01}}"
            );
            create(spec(json!({"highRiskThreshold": threshold})))
                .under(&policy)
                .gets(&[&format!("{severity} [threshold-range]")]);
            audit(json!({}))
                .under(&policy)
                .running(claim("high-risk-threshold", threshold.to_string()))
                .gets(&[&format!("{severity} [runtime-range]")]);
        }
    }

    #[test]
    fn each_broken_bound_is_a_finding() {
        let start = "error [threshold-range] spec.highRiskThreshold: 0.91 is above the maximum";
        create(spec(
            json!({"highRiskThreshold": 0.91, "siteId": "seoul-01"}),
        ))
        .gets(&[
            &format!("{start} 0.9 of channel prod; accepted: 0.78 to 0.86"),
            &format!("{start} 0.86 of site seoul-01"),
            &format!("{start} 0.88 of release R-12"),
        ]);
    }
}
