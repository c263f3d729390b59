//! The threshold that flags patients is the runtime's, whatever the monitor desires.

use super::rule::{EnforcedBy, Guards, Rule};
use crate::monitor::{Field, RuleId, Values};
use crate::policy::edit::Edit;
use crate::policy::subject::OwnedRange;
use crate::schema::Violation;

pub const RULE: Rule = Rule {
    id: RuleId::built_in("runtime-range"),
    summary: "A runtime's threshold must be in the range of its channel and site.",
    enforced_by: EnforcedBy::Channel,
    guards: Guards::Runtime {
        mirrors: "threshold-range",
    },
    check,
};

fn check(edit: &Edit<'_>) -> Vec<Violation> {
    let Some(threshold) = edit.runtime.and_then(Values::threshold) else {
        return Vec::new();
    };
    let mut violations = Vec::new();
    // Not the release's range: in a rollout, the monitor and the runtime are on different releases.
    for OwnedRange { owner, name, range } in edit.new.ranges_of_channel_and_site() {
        if !range.contains(threshold) {
            let message = format!(
                "in the runtime, {threshold} is outside the range of {owner} {name}; accepted: {range}"
            );
            violations.push(Violation::new(Field::HighRiskThreshold.path(), message));
        }
    }
    violations
}

#[cfg(test)]
mod tests {
    use crate::policy::testing::*;

    #[test]
    fn the_channels_and_the_sites_ranges_hold_and_the_releases_does_not() {
        let at = |threshold| {
            audit(spec(json!({"siteId": "seoul-01"})))
                .running(claim("high-risk-threshold", threshold))
        };
        at("0.60").gets_no_finding();
        at("").gets_no_finding();
        at("0.87").gets(&[
            "error [runtime-range] spec.highRiskThreshold: in the runtime, 0.87 is outside the \
             range of site seoul-01; accepted: at most 0.86",
        ]);
        at("NaN").gets(&["error [runtime-range]"; 2]);
    }

    #[test]
    fn an_exception_covers_only_the_thresholds_that_it_names() {
        let shadow = json!({"metadata": {"namespace": "research", "name": "shadow-run"}});
        let at = |threshold| {
            let runtime = patched(shadow.clone(), claim("high-risk-threshold", threshold));
            audit(shadow.clone())
                .running(runtime)
                .at("2026-01-01T00:00:00Z")
        };
        at("0.4").gets(&["warning [runtime-range]"]);
        at("0.3").gets(&["error [runtime-range]"]);
    }
}
