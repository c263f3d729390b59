//! Makes the policy version that a runtime reports say which threshold it uses.

use super::rule::{EnforcedBy, Guards, Rule};
use crate::monitor::{Field, RuleId};
use crate::policy::edit::{Edit, Move};
use crate::schema::Violation;
use crate::text::quoted;

pub(super) const RULE: Rule = Rule {
    id: RuleId::built_in("threshold-policy-version"),
    summary: "A new threshold needs a new policy version.",
    enforced_by: EnforcedBy::Channel,
    guards: Guards::WhatRuns,
    check,
};

fn check(edit: &Edit<'_>) -> Vec<Violation> {
    let Some(channel) = edit
        .channels()
        .find(|channel| channel.settings.require_policy_version_change)
    else {
        return Vec::new();
    };
    let (Some(old), Some(Move { from, to })) = (&edit.old, edit.limited_move()) else {
        return Vec::new();
    };
    let Some(version) = edit.new.spec.get(Field::DesiredPolicyVersion) else {
        return Vec::new();
    };
    if old.spec.get(Field::DesiredPolicyVersion) != Some(version) {
        return Vec::new();
    }
    let message = format!(
        "stays {} while the threshold moves from {from} to {to}; channel {} requires a new policy \
         version",
        quoted(version),
        channel.name
    );
    vec![Violation::new(Field::DesiredPolicyVersion.path(), message)]
}

#[cfg(test)]
mod tests {
    use crate::policy::testing::*;

    #[test]
    fn the_version_must_move_with_the_threshold() {
        update(json!({}), documented(json!({"highRiskThreshold": 0.81}))).gets_no_finding();
        let same_version =
            json!({"highRiskThreshold": 0.81, "desiredPolicyVersion": "policy-0.3.0"});
        update(json!({}), documented(same_version)).gets(&[
            "error [threshold-policy-version] spec.desiredPolicyVersion: stays \"policy-0.3.0\"",
        ]);
    }

    #[test]
    fn a_monitor_out_of_range_may_get_back_by_adopting_another_release() {
        let adopt = |from| {
            let adopted = json!({
                "desiredModelVersion": "risk-24h-2.0.0",
                "desiredPolicyVersion": "policy-0.3.0",
                "highRiskThreshold": 0.65,
            });
            update(json!({"highRiskThreshold": from}), documented(adopted))
        };
        adopt(0.95).gets_no_finding();
        adopt(0.8).gets(&["error [threshold-policy-version]"]);
    }
}
