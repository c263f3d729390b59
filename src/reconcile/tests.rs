use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::monitor::{Monitor, Observer, Probe, Probes, Values, Workload, assemble};
use crate::schema::Schema;
use crate::testing::*;

fn status_of(
    monitor: &Monitor,
    observation: &Observation,
    previous: Option<&Status>,
    now: Timestamp,
) -> Status {
    reconcile(
        monitor,
        observation,
        Context {
            generation: monitor.generation(),
            previous,
            policy: &Policy::absent(),
            now,
        },
    )
}

fn status(monitor_patch: Value, objects: impl IntoIterator<Item = Value>) -> Status {
    let monitor = monitor(monitor_patch);
    status_of(
        &monitor,
        &exports(objects).observe(&monitor.target()),
        None,
        now(),
    )
}

/// `Ready status, the six reasons, action`.
fn outline(status: &Status) -> String {
    let reasons: Vec<_> = status
        .conditions
        .iter()
        .map(|condition| condition.reason.name())
        .collect();
    format!(
        "{} {} {}",
        status.ready().0,
        reasons.join(" "),
        status.action
    )
}

fn drift_lines(status: &Status) -> Vec<String> {
    status
        .drifts
        .iter()
        .map(|drift| {
            format!(
                "{} {} {} {}",
                drift.field, drift.desired, drift.observed, drift.action
            )
        })
        .collect()
}

fn annotated(key: &str, value: impl Into<Value>) -> Value {
    json!({"metadata": {"annotations": {format!("samd.tirosh.ai/{key}"): value.into()}}})
}

fn image(reference: &str) -> Value {
    json!({"spec": {"template": {"spec": {"containers": [{"name": "api", "image": reference}]}}}})
}

fn config_map(data: Value) -> Value {
    json!({"kind": "ConfigMap", "metadata": {"name": "c"}, "data": data})
}

#[test]
#[rustfmt::skip]
fn each_situation_gives_its_conditions_and_action() {
    let all = |reason: &str| [reason; 4].join(" ");
    let (applied, stalled, unfinished) = (all("Applied"), all("RolloutStalled"), all("RolloutInProgress"));
    let overdue = json!([{"type": "Progressing", "status": "False", "reason": "ProgressDeadlineExceeded"}]);
    let available = json!([{"type": "Available", "status": "True"}]);
    for (spec, runtime, expected) in [
        (json!({}), json!({}), format!("True InSync {applied} Healthy none")),
        (json!({}), annotated("readiness-url", "http://m/"), format!("True InSync {applied} WorkloadAvailable none")),
        (json!({"desiredModelVersion": "x"}), json!({"status": null}), "False RuntimeDrift RuntimeDrift Applied Applied Applied RuntimeUnhealthy rollout-model".into()),
        (json!({"desiredReplicas": 0}), json!({"spec": {"replicas": 0}, "status": null}), format!("False ScaledToZero {applied} RuntimeUnhealthy none")),
        (json!({}), json!({"status": {"availableReplicas": null, "conditions": available}}), format!("False RuntimeUnhealthy {applied} RuntimeUnhealthy investigate-runtime")),
        (json!({}), json!({"status": {"observedGeneration": null, "availableReplicas": null, "updatedReplicas": null, "conditions": available}}), format!("True InSync {applied} Healthy none")),
        (json!({}), json!({"status": {"availableReplicas": 1}}), format!("True InSync {applied} Healthy none")),
        (json!({}), json!({"status": {"conditions": overdue}}), format!("False RolloutStalled {stalled} Healthy investigate-runtime")),
        (json!({}), json!({"spec": {"paused": true}, "status": {"updatedReplicas": null}}), format!("False RolloutStalled {stalled} Healthy investigate-runtime")),
        (json!({}), json!({"spec": {"paused": true}}), format!("True InSync {applied} Healthy none")),
        (json!({}), json!({"status": {"observedGeneration": 1}}), format!("False RolloutInProgress {unfinished} Healthy wait-for-rollout")),
        (json!({}), json!({"status": {"replicas": 3, "updatedReplicas": 1}}), format!("False RolloutInProgress {unfinished} Healthy wait-for-rollout")),
        (json!({}), annotated("policy-version", " "), "Unknown NotReported Applied Applied NotReported Applied Healthy retry-observation".into()),
        (json!({}), image("risk@sha256:ab"), "Unknown NotReported Applied NotReported Applied Applied Healthy retry-observation".into()),
    ] {
        let status = status(json!({"spec": spec}), [deployment(runtime.clone())]);
        assert_eq!(outline(&status), expected, "{spec} {runtime}");
        assert_eq!(status.requeue, !expected.ends_with(" none"));
    }
}

#[test]
fn what_is_missing_makes_everything_unknown_and_nothing_a_drift() {
    let drifting = deployment(image("risk:other"));
    for (patch, object, cause) in [
        (
            annotated("runtime-workload-name", "w"),
            drifting.clone(),
            "Deployment default/w was not found",
        ),
        (
            json!({"metadata": {"namespace": "other"}}),
            drifting.clone(),
            "Deployment other/m was not found",
        ),
        (
            annotated("runtime-configmap-name", "c"),
            drifting.clone(),
            "ConfigMap default/c was not found",
        ),
        (
            annotated("runtime-container-name", "x"),
            drifting,
            "has no container \"x\"; it has api",
        ),
        (
            json!({}),
            deployment(json!({"spec": {"replicas": "two"}})),
            "is unreadable",
        ),
    ] {
        let status = status(patch, [object]);
        assert_eq!(
            outline(&status),
            format!(
                "Unknown {} retry-observation",
                ["RuntimeStateUnavailable"; 6].join(" ")
            )
        );
        assert!(status.conditions[0].message.contains(cause), "{status:?}");
        assert_eq!(status.drifts, []);
    }
}

#[test]
fn drifts_keep_their_order_and_the_most_urgent_action_leads() {
    let data = json!({"modelVersion": "m0", "policyVersion": "p0", "preprocessingVersion": "s0",
                      "highRiskThreshold": "high", "rolloutChannel": "dev", "siteId": "other"});
    let patch = patched(
        annotated("runtime-configmap-name", "c"),
        json!({"spec": {"desiredReplicas": 3}}),
    );
    let everything = status(
        patch.clone(),
        [
            deployment(image("registry:5000/risk")),
            config_map(data.clone()),
        ],
    );
    assert_eq!(
        drift_lines(&everything),
        [
            "desiredModelVersion risk-24h-1.4.0 m0 rollout-model",
            "desiredImageTag 1.4.2 latest rollout-runtime",
            "desiredPolicyVersion policy-0.3.0 p0 apply-policy",
            "desiredPreprocessingVersion preprocessor-0.1.0 s0 rollout-runtime",
            "highRiskThreshold 0.8 high apply-policy",
            "rolloutChannel prod dev update-config",
            "siteId demo-site other update-config",
            "desiredReplicas 3 2 scale-runtime",
        ]
    );
    let mut data = data;
    for (action, then_fix) in [
        ("rollout-runtime", json!({"preprocessingVersion": null})),
        ("rollout-model", json!({"modelVersion": null})),
        (
            "apply-policy",
            json!({"policyVersion": "", "highRiskThreshold": " 0.80\n"}),
        ),
        (
            "update-config",
            json!({"rolloutChannel": null, "siteId": null}),
        ),
        ("scale-runtime", json!({})),
    ] {
        assert_eq!(
            status(
                patch.clone(),
                [deployment(json!({})), config_map(data.clone())]
            )
            .action
            .name(),
            action
        );
        data = patched(data, then_fix);
    }
}

#[test]
fn ready_says_when_the_threshold_was_not_compared() {
    let message = |patch| {
        status(json!({}), [deployment(patch)]).conditions[0]
            .message
            .clone()
    };
    assert_eq!(
        message(json!({})),
        "the runtime matches the spec; the runtime does not state its threshold"
    );
    assert_eq!(
        message(annotated("high-risk-threshold", "0.8")),
        "the runtime matches the spec"
    );
}

fn answered(readiness: Probe<u16>, versions: Probe<Values>) -> Probes {
    Probes {
        has_settled: true,
        readiness,
        versions,
    }
}

#[test]
#[rustfmt::skip]
fn urls_refine_what_the_objects_claim() {
    let (same, other) = (|| Probe::Answered(Values::default()), || Probe::Answered(crate::testing::with_model("m0")));
    let unknown = ["RuntimeStateUnavailable"; 6].join(" ");
    for (answers, available, expected, drifts) in [
        (answered(Probe::Answered(204), same()), 1, "True InSync Applied Applied Applied Applied Healthy none".to_owned(), 0),
        (answered(Probe::Answered(503), same()), 1, "False RuntimeUnhealthy Applied Applied Applied Applied HealthCheckFailed investigate-runtime".into(), 0),
        (answered(Probe::Silent("timed out".into()), other()), 1, "Unknown RuntimeStateUnavailable RuntimeDrift Applied Applied Applied RuntimeStateUnavailable retry-observation".into(), 1),
        (answered(Probe::Answered(200), Probe::Silent("timed out".into())), 1, format!("Unknown {unknown} retry-observation"), 0),
        (answered(Probe::Answered(200), other()), 0, "False RuntimeUnhealthy Applied Applied Applied Applied RuntimeUnhealthy investigate-runtime".into(), 0),
    ] {
        let urls = patched(annotated("readiness-url", "http://m/r"), annotated("version-url", "http://m/v"));
        let workload = Workload::from_deployment(deployment(patched(urls, json!({"status": {"availableReplicas": available}})))).unwrap();
        let monitor = monitor(json!({}));
        let status = status_of(&monitor, &assemble(&monitor.target(), &workload, None, Ok(&[]), answers), None, now());
        assert_eq!((outline(&status), status.drifts.len()), (expected, drifts));
    }
}

#[test]
fn only_a_changed_status_moves_its_time_and_only_ready_moves_the_revision() {
    let observation = exports([deployment(json!({}))]).observe(&monitor(json!({})).target());
    let later = now() + jiff::SignedDuration::from_hours(1);
    let first = status_of(
        &monitor(json!({"spec": {"sourceRevision": "a"}})),
        &observation,
        None,
        now(),
    );
    let second = status_of(
        &monitor(json!({"spec": {"sourceRevision": "b", "desiredImageTag": "2"}})),
        &observation,
        Some(&first),
        later,
    );
    let moved: Vec<_> = second
        .conditions
        .iter()
        .map(|condition| condition.last_transition_time == later)
        .collect();
    assert_eq!(moved, [true, false, true, false, false, false]);
    assert_eq!(second.last_applied_source_revision.as_deref(), Some("a"));
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn every_status_fits_its_schema(manifest in any_manifest(), runtime in any_runtime()) {
        static SCHEMA: std::sync::LazyLock<Schema> = std::sync::LazyLock::new(Schema::of::<Status>);
        let monitor = Monitor::from_manifest(manifest, "default");
        prop_assume!(monitor.has_readable_spec());
        let status = status_of(&monitor, &exports(runtime).observe(&monitor.target()), None, now());
        prop_assert_eq!(SCHEMA.violations(&json!(status)), []);
    }

    #[test]
    fn a_drift_cites_only_what_was_observed(manifest in any_manifest(), runtime in any_runtime()) {
        let monitor = Monitor::from_manifest(manifest, "default");
        prop_assume!(monitor.has_readable_spec());
        let observation = exports(runtime.clone()).observe(&monitor.target());
        let status = status_of(&monitor, &observation, None, now());
        let evidence = json!(runtime).to_string();
        prop_assert!(observation.is_ok() || status.drifts.is_empty());
        for drift in &status.drifts {
            prop_assert!(!drift.observed.is_empty() && evidence.contains(json!(drift.observed).to_string().trim_matches('"')));
        }
    }
}
