use std::sync::Arc;

use proptest::prelude::*;
use serde_json::{Value, json};

use super::review::Route;
use super::*;
use crate::check::{Checker, FailOn, Gate, ManifestFile, OldMonitors, Removals};
use crate::cluster::PolicyInForce;
use crate::manifest::{Source, to_yaml};
use crate::monitor::{Observation, Observer, Target};
use crate::policy::random;
use crate::testing::*;

fn admission(policy_text: &str, observer: Option<Arc<dyn Observer + Send + Sync>>) -> Admission {
    Admission {
        policy: PolicyInForce::new(policy(policy_text)),
        cache: None,
        authors: None,
        observer,
        metrics: Arc::new(Metrics::new()),
    }
}

fn review(old: Option<&Value>, new: &Value, patch: Value) -> String {
    let request = json!({
        "uid": "u-1", "kind": {"group": "samd.tirosh.ai", "version": "v1alpha1", "kind": "RiskMonitor"}, "namespace": "default",
        "operation": if old.is_some() { "UPDATE" } else { "CREATE" }, "object": new, "oldObject": old,
    });
    json!({"request": patched(request, patch)}).to_string()
}

fn respond(admission: &Admission, body: &str) -> Value {
    let reply: Value = serde_json::from_slice(
        &admission
            .review(Route::Monitor, body.as_bytes(), now())
            .unwrap(),
    )
    .unwrap();
    assert_eq!(
        (&reply["kind"], &reply["response"]["uid"]),
        (&json!("AdmissionReview"), &json!("u-1"))
    );
    reply["response"].clone()
}

fn response(body: &str) -> Value {
    respond(&admission(FULL_POLICY, None), body)
}

/// The lines under the heading of a refusal.
fn listed_errors(response: &Value) -> Vec<&str> {
    let message = response["status"]["message"].as_str().unwrap_or_default();
    message.split("\n* ").skip(1).collect()
}

#[test]
fn a_denial_has_each_error_in_its_causes_and_its_message() {
    let denied = response(&review(
        None,
        &manifest(json!({"spec": {"siteId": "nowhere", "highRiskThreshold": 0.89}})),
        json!({}),
    ));
    let status = &denied["status"];
    assert_eq!(
        (&denied["allowed"], &status["code"], &status["reason"]),
        (&json!(false), &json!(403), &json!("Forbidden"))
    );
    assert_eq!(
        (&status["details"]["kind"], &status["details"]["name"]),
        (&json!("RiskMonitor"), &json!("m"))
    );
    let causes = status["details"]["causes"].as_array().unwrap();
    assert_eq!(causes.len(), 2);
    for (cause, rule) in causes.iter().zip(["[site-unknown] ", "[threshold-range] "]) {
        let message = cause["message"]
            .as_str()
            .unwrap()
            .strip_prefix(rule)
            .unwrap();
        assert!(status["message"].as_str().unwrap().contains(&format!(
            "{rule}{}: {message}",
            cause["field"].as_str().unwrap()
        )));
    }
}

#[test]
fn audit_annotations_record_the_policy_the_exception_and_the_prediction() {
    let old = manifest(json!({"spec": {"siteId": "busan-02"}}));
    let change = json!({"metadata": {"annotations": {"samd.tirosh.ai/change-ref": "CR-2"}}, "spec": {"highRiskThreshold": 0.85, "desiredPolicyVersion": "policy-0.3.1"}});
    let admission = admission(
        FULL_POLICY,
        Some(Arc::new(exports([deployment(json!({}))]))),
    );
    let clinical = |policy_version: &str, threshold: f64| {
        format!(
            r#"{{"channel":"prod","modelVersion":"risk-24h-1.4.0","imageTag":"1.4.2","preprocessingVersion":"preprocessor-0.1.0","policyVersion":"{policy_version}","highRiskThreshold":{threshold},"replicas":null}}"#
        )
    };
    assert_eq!(
        respond(
            &admission,
            &review(Some(&old), &patched(old.clone(), change), json!({}))
        )["auditAnnotations"],
        json!({
            "policy-name": "hospital-at-home", "policy-digest": policy(FULL_POLICY).id().digest, "rules": "threshold-step",
            "exceptions": "Alarm load review (CAPA-77), approved by clinical-safety, until 2030-01-15",
            "change-ref": "CR-2", "predicted-ready": "False", "predicted-action": "apply-policy",
            "site": "busan-02", "old": clinical("policy-0.3.0", 0.8), "new": clinical("policy-0.3.1", 0.85),
        })
    );
}

#[test]
fn subresources_and_other_kinds_are_admitted_untouched() {
    for patch in [
        json!({"operation": "CONNECT"}),
        json!({"subResource": "status"}),
        json!({"kind": {"kind": "Pod", "group": ""}}),
    ] {
        assert_eq!(
            response(&review(None, &json!({"spec": 1}), patch)),
            json!({"uid": "u-1", "allowed": true})
        );
    }
}

#[test]
fn a_readable_envelope_with_a_bad_object_is_denied_with_its_uid() {
    let with_spec = |spec: String| {
        review(None, &manifest(json!({"spec": "SPEC"})), json!({})).replace("\"SPEC\"", &spec)
    };
    for (body, cause) in [
        (
            with_spec("[".repeat(5000) + &"]".repeat(5000)),
            "recursion limit",
        ),
        (
            with_spec(format!("[{}0]", "0,".repeat(50_000))),
            "limit of 50000 values",
        ),
        (with_spec("1e400".into()), "out of range"),
        (with_spec("7".into()), "spec: is the number 7"),
        (
            review(None, &json!("text"), json!({})),
            "expected a mapping",
        ),
        (
            review(
                None,
                &json!("text"),
                json!({"kind": {"group": null, "kind": null}}),
            ),
            "expected a mapping",
        ),
        (
            review(None, &Value::Null, json!({})),
            "missing from the request",
        ),
        (
            review(None, &manifest(json!({})), json!({"operation": "UPDATE"})),
            "no oldObject",
        ),
        (
            review(None, &manifest(json!({})), json!({"operation": null})),
            "no request.operation",
        ),
        (
            review(None, &manifest(json!({})), json!({"dryRun": "yes"})),
            "expected a boolean",
        ),
    ] {
        let message = response(&body)["status"]["message"].to_string();
        assert!(
            message.contains("[schema]") && message.contains(cause),
            "{message}"
        );
    }
}

#[test]
fn a_delete_is_judged_by_the_stored_monitor() {
    let delete = |old: Option<&Value>| {
        let body = review(old, &Value::Null, json!({"operation": "DELETE"}));
        respond(&admission(CLINICAL_POLICY, None), &body)
    };
    let refused = delete(Some(&manifest(json!({}))));
    assert_eq!(refused["auditAnnotations"]["rules"], "protected");
    assert_eq!(refused["status"]["details"]["name"], "m");

    let retired = json!({"metadata": {"annotations": {"samd.tirosh.ai/retire": "Closed"}}});
    assert_eq!(delete(Some(&manifest(retired)))["allowed"], true);
    let message = delete(None)["status"]["message"].to_string();
    assert!(
        message.contains("is a delete that comes with no oldObject"),
        "{message}"
    );
}

#[test]
fn a_body_without_a_uid_gets_no_review() {
    for (body, cause) in [
        ("{", "EOF"),
        ("{}", "missing field `request`"),
        (r#"{"request": {}}"#, "uid"),
        (r#"{"request": {"uid": ""}}"#, "no request.uid"),
    ] {
        assert!(
            admission(FULL_POLICY, None)
                .review(Route::Monitor, body.as_bytes(), now())
                .unwrap_err()
                .to_string()
                .contains(cause),
            "{body}"
        );
    }
}

#[test]
fn a_request_cannot_bring_its_own_observation() {
    let claims = json!({"runtimeState": {"healthy": "very"}, "status": {"action": 7}, "metadata": {"fromTheFuture": 1}});
    let admitted = response(&review(None, &manifest(claims), json!({})));
    assert_eq!(
        (&admitted["allowed"], &admitted["warnings"]),
        (&json!(true), &Value::Null)
    );
}

#[test]
fn a_panic_becomes_a_denial() {
    struct Faulty;
    impl Observer for Faulty {
        fn observe(&self, _: &Target<'_>) -> Observation {
            panic!("on purpose")
        }
    }
    let denied = respond(
        &admission(FULL_POLICY, Some(Arc::new(Faulty))),
        &review(None, &manifest(json!({})), json!({})),
    );
    assert_eq!(
        (&denied["allowed"], &denied["status"]["reason"]),
        (&json!(false), &json!("InternalError"))
    );
}

#[test]
fn check_and_the_webhook_agree_under_any_policy_with_custom_rules() {
    let mut denied = 0;
    for seed in 0..100 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let random = random::RandomPolicy::new(rng);
        let Some(policy) = random.load() else {
            continue;
        };
        let admission = admission(&random.to_string(), None);
        for _ in 0..10 {
            let old = random::any_manifest(rng);
            let new = random::any_update(rng, &old);
            let read = |object: &Value| {
                ManifestFile::read(Source::new("m.yaml", to_yaml(object)), "default", true)
            };
            let olds = OldMonitors::new([read(&old)]);
            let checker = Checker {
                gate: &gate(&policy),
                old_monitors: &olds,
                observed: None,
                removals: &Removals::default(),
                has_a_base: false,
                fail_on: FailOn::Error,
            };
            let updated = checker.check(&[read(&new)]).results.remove(0);
            let deleted = checker.check_removed(olds.removed(&[])[0]);

            let delete = json!({"operation": "DELETE", "object": null});
            for (checked, patch) in [(updated, json!({})), (deleted, delete)] {
                let reply = respond(&admission, &review(Some(&old), &new, patch));
                let errors: Vec<_> = checked.verdict.errors().map(ToString::to_string).collect();
                assert_eq!(listed_errors(&reply), errors, "seed {seed}");
                denied += usize::from(!errors.is_empty());
            }
        }
    }
    assert!(denied > 200, "only {denied} edits were denied");
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn check_and_the_webhook_give_one_verdict(
        policy_text in any_policy(), old in prop::option::of(any_manifest()), new in any_manifest(), runtime in prop::option::of(any_runtime()),
    ) {
        let observed = runtime.map(|runtime| Arc::new(exports(runtime)));
        let webhook = respond(&admission(&policy_text, observed.clone().map(|observer| observer as _)), &review(old.as_ref(), &new, json!({})));

        let read = |object: &Value| ManifestFile::read(Source::new("m.yaml", to_yaml(object)), "default", true);
        let olds = OldMonitors::new(old.iter().map(read));
        let policy = policy(&policy_text);
        let gate = &gate(&policy);
        let checker = Checker { gate, old_monitors: &olds, observed: observed.as_deref(), removals: &Removals::default(), has_a_base: false, fail_on: FailOn::Error };
        let report = checker.check(&[read(&new)]);
        let [result] = &report.results[..] else { panic!("one monitor was checked") };

        prop_assert_eq!(&webhook["allowed"], result.verdict.allowed());
        prop_assert_eq!(webhook.get("warnings").cloned().unwrap_or(json!([])), json!(result.verdict.warnings()));
        let errors: Vec<_> = result.verdict.errors().map(ToString::to_string).collect();
        prop_assert_eq!(listed_errors(&webhook), errors);
        let rules: Vec<_> = result.verdict.rules().into_iter().map(|rule| rule.as_str()).collect();
        prop_assert_eq!(webhook["auditAnnotations"]["rules"].as_str().unwrap_or_default(), rules.join(","));
    }
}

fn gate(policy: &crate::policy::Policy) -> Gate<'_> {
    Gate {
        policy,
        file: None,
        must_pass_base: false,
        writer: None,
        now: now(),
    }
}
