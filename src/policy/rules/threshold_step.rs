//! How far one update may move the threshold. This catches slips; the ranges are the guarantee.

use super::rule::{EnforcedBy, Guards, Rule};
use crate::monitor::{Field, RuleId};
use crate::policy::decimal::decimal;
use crate::policy::document::Channel;
use crate::policy::edit::{Edit, Move};
use crate::policy::subject::Named;
use crate::schema::Violation;

pub(super) const RULE: Rule = Rule {
    id: RuleId::built_in("threshold-step"),
    summary: "One update can move the threshold only so far.",
    enforced_by: EnforcedBy::Channel,
    guards: Guards::WhatRuns,
    check,
};

fn check(edit: &Edit<'_>) -> Vec<Violation> {
    let Some(step) = edit.limited_move() else {
        return Vec::new();
    };
    if is_rescaled(edit, step) {
        return Vec::new();
    }
    edit.channels()
        .filter_map(|channel| too_far(step, channel))
        .collect()
}

fn too_far(Move { from, to }: Move, channel: Named<'_, Channel>) -> Option<Violation> {
    let is_up = to > from;
    let max_step = channel.settings.max_step;
    let limit = decimal(if is_up { max_step.up? } else { max_step.down? });
    let size = (decimal(to) - decimal(from)).abs().normalize();
    if size <= limit {
        return None;
    }
    let (direction, bound, furthest) = if is_up {
        ("up", "at most", decimal(from) + limit)
    } else {
        ("down", "at least", decimal(from) - limit)
    };
    let message = format!(
        "{from} to {to} is a step {direction} of {size}, and channel {} allows {limit}; \
         accepted: {bound} {}",
        channel.name,
        furthest.normalize()
    );
    Some(Violation::new(Field::HighRiskThreshold.path(), message))
}

/// Whether the update adopts a release in which the old threshold means something else, or whose
/// own limits call for the step. The size of the step then says nothing.
fn is_rescaled(edit: &Edit<'_>, Move { from, to }: Move) -> bool {
    let (Some(old), Some(adopted)) = (&edit.old, edit.new.release) else {
        return false;
    };
    let adopts_another_release = match old.release {
        Some(previous) => previous.name != adopted.name,
        // The same versions may only now have reached a channel that their release is approved for.
        None => adopted
            .mismatches(old.spec)
            .any(|mismatch| mismatch.field != Field::RolloutChannel),
    };
    let scores_differ = old.spec.model() != edit.new.spec.model()
        || old.spec.get(Field::DesiredPreprocessingVersion)
            != edit.new.spec.get(Field::DesiredPreprocessingVersion);
    let is_the_releases_doing =
        !adopted.threshold.contains(from) || edit.new.accepted_range().contains(from);
    let is_called_for = is_the_releases_doing && edit.new.is_way_back(from, to);
    adopts_another_release && (scores_differ || is_called_for)
}

#[cfg(test)]
mod tests {
    use crate::policy::testing::*;

    fn step(from: f64, to: f64) -> Case {
        update(
            json!({"highRiskThreshold": from}),
            documented(json!({"highRiskThreshold": to})),
        )
    }

    #[test]
    fn the_largest_step_is_exact_from_any_start() {
        for from in 83..=86 {
            for to in [from + 2, from - 5] {
                step(f64::from(from) / 100.0, f64::from(to) / 100.0).gets_no_finding();
            }
        }
    }

    #[test]
    fn each_direction_has_its_limit() {
        step(0.8, 0.8201).gets(&[
            "error [threshold-step] spec.highRiskThreshold: 0.8 to 0.8201 is a step up of 0.0201, \
             and channel prod allows 0.02; accepted: at most 0.82",
        ]);
        step(0.86, 0.8).gets(&[
            "error [threshold-step] spec.highRiskThreshold: 0.86 to 0.8 is a step down of 0.06, \
             and channel prod allows 0.05; accepted: at least 0.81",
        ]);
    }

    #[test]
    fn a_new_model_may_start_anywhere_in_its_range() {
        let new_model = json!({"desiredModelVersion": "risk-24h-2.0.0", "highRiskThreshold": 0.65});
        update(json!({}), documented(new_model)).gets_no_finding();
    }

    #[test]
    fn another_release_of_the_same_model_and_preprocessing_is_held_to_the_step() {
        let policy = "
spec:
  channels: {prod: {maxStep: {up: 0.02}}}
  releases:
    - {name: A, modelVersion: risk-24h-1.4.0, imageTags: [1.4.2]}
    - {name: B, modelVersion: risk-24h-1.4.0, imageTags: [b]}
    - {name: C, modelVersion: risk-24h-1.4.0, imageTags: [c], threshold: {min: 0.85}}";
        let adopt = |fields| {
            update(
                json!({}),
                spec(patched(json!({"highRiskThreshold": 0.9}), fields)),
            )
            .under(policy)
        };
        adopt(json!({"desiredImageTag": "b"})).gets(&["error [threshold-step]"]);
        adopt(json!({"desiredImageTag": "b", "desiredPreprocessingVersion": "new"}))
            .gets_no_finding();
        adopt(json!({"desiredImageTag": "c"})).gets_no_finding();
    }

    #[test]
    fn a_monitor_that_misses_a_clinical_limit_gets_back_in_one_edit() {
        let back = |from| {
            update(
                json!({"siteId": "seoul-01", "highRiskThreshold": from}),
                spec(json!({"highRiskThreshold": 0.75})),
            )
            .under(CLINICAL_POLICY)
        };
        back(0.9).gets_no_finding();
        back(0.85).gets(&["error [threshold-step]"]);
    }

    #[test]
    fn from_outside_the_range_only_a_move_into_it_or_toward_it_is_spared() {
        let policy = "
spec:
  channels: {prod: {threshold: {min: 0.75, max: 0.85}, maxStep: {up: 0.02, down: 0.02}, requirePolicyVersionChange: true}}
  exceptions:
    - {rules: [threshold-range], site: demo-site, reason: r, approvedBy: a, expires: 2030-01-01}";
        let excepted = "warning [threshold-range]";
        let held = [
            excepted,
            "error [threshold-step]",
            "error [threshold-policy-version]",
        ];
        for (from, to, findings) in [
            (0.95, 0.75, &[][..]),
            (0.95, 0.86, &[excepted]),
            (0.5, 0.7, &[excepted]),
            (0.86, 0.95, &held),
            (0.7, 0.5, &held),
            (0.86, 0.5, &held),
            (0.7, 0.95, &held),
        ] {
            update(
                json!({"highRiskThreshold": from}),
                spec(json!({"highRiskThreshold": to})),
            )
            .under(policy)
            .gets(findings);
        }
    }

    #[test]
    fn a_monitor_out_of_range_gets_back_in_one_edit() {
        let back = patched(change_ref("CR-2"), spec(json!({"highRiskThreshold": 0.8})));
        update(json!({"highRiskThreshold": 0.95}), back).gets_no_finding();
    }
}
