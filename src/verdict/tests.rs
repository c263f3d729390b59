use proptest::prelude::*;
use serde_json::{Value, json};

use super::warnings::{MAX_TOTAL_WARNING_CHARS, MAX_WARNING_CHARS};
use super::*;
use crate::monitor::Monitor;
use crate::testing::*;
use crate::text::is_deceptive;

fn verdict(
    policy_text: &str,
    old: Option<Value>,
    new: Value,
    runtime: Option<Vec<Value>>,
) -> Verdict {
    let (old, new) = (
        old.map(|old| Monitor::from_manifest(old, "default")),
        Monitor::from_manifest(new, "default"),
    );
    let exports = runtime.map(exports);
    let request = Request::anonymous(Operation::write(old.as_ref(), &new), now());
    judge(
        request,
        &policy(policy_text),
        exports.as_ref().map(|exports| exports as _),
    )
}

#[test]
fn a_monitor_in_sync_is_silent() {
    let verdict = verdict(
        FULL_POLICY,
        Some(manifest(json!({}))),
        manifest(json!({})),
        Some(vec![deployment(json!({}))]),
    );
    assert_eq!(verdict.findings, []);
    assert_eq!(
        verdict.prediction.as_ref().unwrap().ready().1.name(),
        "InSync"
    );
    assert_eq!(verdict.warnings(), [""; 0]);
}

#[test]
fn warnings_go_from_prediction_to_policy_to_threshold_to_drift() {
    let old = manifest(json!({"spec": {"rolloutChannel": "dev", "desiredImageTag": "2"}}));
    let new = patched(
        old.clone(),
        json!({"spec": {"highRiskThreshold": 0.4, "desiredPolicyVersion": "p2"}}),
    );
    assert_eq!(
        verdict(
            FULL_POLICY,
            Some(old),
            new,
            Some(vec![deployment(json!({"status": null}))])
        )
        .warnings(),
        [
            "default/m: predicted Ready=False (RuntimeDrift), action rollout-runtime: the Deployment has no available replica",
            "default/m: [threshold-range] spec.highRiskThreshold: 0.4 is below the minimum 0.5 of channel dev; accepted: 0.78 to 0.88",
            "default/m: [threshold-range] spec.highRiskThreshold: 0.4 is below the minimum 0.78 of release R-12; accepted: 0.78 to 0.88",
            "default/m: [release-unapproved] spec.desiredModelVersion: a released model may run only where it is approved; R-12 is not approved for channel dev, only for prod",
            "default/m: [runtime-unapproved] spec.desiredModelVersion: in the runtime, a released model may run only where it is approved; R-12 is not approved for channel dev, only for prod",
            "default/m: lowering highRiskThreshold from 0.8 to 0.4 flags more patients as high risk",
            "default/m: drift desiredImageTag: running 1.4.2, desired 2 (rollout-runtime), already drifting",
            "default/m: drift desiredPolicyVersion: running policy-0.3.0, desired p2 (apply-policy)",
            "default/m: the runtime does not report its threshold, so this change can never be confirmed",
        ]
    );
}

#[test]
fn an_unknown_prediction_gives_its_cause_and_a_schema_error_gives_none() {
    assert_eq!(
        verdict(FULL_POLICY, None, manifest(json!({})), Some(vec![])).warnings(),
        [
            "default/m: predicted Ready=Unknown (RuntimeStateUnavailable), action retry-observation: Deployment default/m was not found"
        ]
    );
    assert_eq!(
        verdict(
            FULL_POLICY,
            None,
            manifest(json!({"spec": {"colour": 1}})),
            Some(vec![])
        )
        .prediction,
        None
    );
}

#[test]
fn warnings_past_the_budget_are_counted() {
    let stored = manifest(json!({"spec": Value::from_iter((0..40).map(|n| (format!("x{n}"), n)))}));
    let warnings = verdict(FULL_POLICY, Some(stored.clone()), stored, None).warnings();
    assert_eq!(
        warnings.last().unwrap(),
        &format!("default/m: and {} more", 41 - warnings.len())
    );
}

#[test]
fn long_names_stay_distinct_and_long_values_keep_the_action() {
    let warnings = |last: &str| {
        let metadata = json!({"name": "a".repeat(252) + last, "annotations": {"samd.tirosh.ai/runtime-workload-name": "m"}});
        let new = manifest(
            json!({"metadata": metadata, "spec": {"desiredModelVersion": "v".repeat(253)}}),
        );
        verdict(FULL_POLICY, None, new, Some(vec![deployment(json!({}))])).warnings()
    };
    assert_ne!(warnings("a")[0], warnings("b")[0]);
    assert!(
        warnings("a")[1].contains("running risk-24h-1.4.0, desired vvv")
            && warnings("a")[1].ends_with("v… (rollout-model)")
    );
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn observed_state_adds_only_warnings_about_the_runtime(
        policy in any_policy(), old in prop::option::of(any_manifest()), new in any_manifest(), runtime in any_runtime(),
    ) {
        let blind = verdict(&policy, old.clone(), new.clone(), None);
        let mut seeing = verdict(&policy, old, new, Some(runtime));
        prop_assert_eq!(blind.allowed(), seeing.allowed());
        seeing.findings.retain(|finding| !finding.rule.as_str().starts_with("runtime-"));
        prop_assert_eq!(blind.findings, seeing.findings);
    }

    #[test]
    fn warnings_fit_their_limits_whatever_the_names_and_values(
        name in any_text(), model in any_text(), junk in prop_oneof![Just(vec![]), prop::collection::vec((any_text(), any_text()), 0..30)],
        runtime in any_runtime(),
    ) {
        let annotations = json!({"samd.tirosh.ai/runtime-workload-name": "m", "samd.tirosh.ai/runtime-configmap-name": "m"});
        let spec = patched(Value::from_iter(junk), json!({"desiredModelVersion": model}));
        let stored = manifest(json!({"metadata": {"name": name, "annotations": annotations}, "spec": spec}));
        let warnings = verdict(FULL_POLICY, Some(stored.clone()), stored, Some(runtime)).warnings();
        prop_assert!(warnings.iter().map(|line| line.chars().count()).sum::<usize>() <= MAX_TOTAL_WARNING_CHARS);
        for line in warnings {
            prop_assert!(line.starts_with("default/") && line.chars().count() <= MAX_WARNING_CHARS && !line.contains(is_deceptive), "{}", line);
        }
    }
}
