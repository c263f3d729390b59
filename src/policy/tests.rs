//! Tests of how the rules combine. Each rule's own tests are in its file.

use super::testing::*;
use crate::monitor::Severity;

fn relabel() -> serde_json::Value {
    json!({"metadata": {"labels": {"a": "b"}}})
}

#[test]
fn a_monitor_that_breaks_a_rule_can_be_relabelled_and_scaled_down_but_not_up() {
    let broken = |replicas| json!({"highRiskThreshold": 0.89, "desiredReplicas": replicas});
    update(broken(2), relabel()).gets(&["warning [threshold-range]"]);
    update(
        broken(2),
        spec(json!({"desiredReplicas": 0, "sourceRevision": "b"})),
    )
    .gets(&["warning [threshold-range]"]);
    update(broken(2), spec(json!({"desiredReplicas": 3}))).gets(&["error [threshold-range]"]);
    update(broken(0), spec(json!({"desiredReplicas": null}))).gets(&["error [threshold-range]"]);
}

#[test]
fn a_schema_error_is_spared_only_while_its_value_stays() {
    let old = || json!({"sourceRevision": "a b"});
    update(old(), relabel()).gets(&["warning [schema] spec.sourceRevision"]);
    update(old(), spec(json!({"sourceRevision": "c d"})))
        .gets(&["error [schema] spec.sourceRevision"]);
}

#[test]
fn a_change_of_channel_answers_to_both() {
    let all = [
        "error [threshold-step]",
        "error [threshold-policy-version]",
        "error [change-ref]",
    ];
    let policy = FULL_POLICY
        .replace("demo-site: {}", "demo-site: {channels: [prod, dev]}")
        .replace(
            "[prod]\n      threshold: {min: 0.78",
            "[prod, dev]\n      threshold: {min: 0.78",
        );
    for (from, to) in [("prod", "dev"), ("dev", "prod")] {
        let moved = spec(json!({"rolloutChannel": to, "highRiskThreshold": 0.88}));
        update(json!({"rolloutChannel": from}), moved)
            .under(&policy)
            .gets(&all);
    }
}

#[test]
fn enforcement_softens_only_its_own_rules() {
    let fields = json!({"rolloutChannel": "dev", "highRiskThreshold": 0.4, "siteId": "x", "colour": 1, "desiredModelVersion": "trial"});
    create(spec(fields.clone())).gets(&[
        "error [schema]",
        "error [site-unknown]",
        "warning [threshold-range]",
    ]);
    create(spec(fields))
        .under(&FULL_POLICY.replace("enforcement: deny", "enforcement: audit"))
        .gets(&[
            "error [schema]",
            "note [site-unknown]",
            "note [threshold-range]",
        ]);
}

#[test]
fn an_exception_holds_for_its_site_through_its_last_day() {
    let jump = |site, time| {
        let edit = update(
            json!({"siteId": site}),
            documented(json!({"highRiskThreshold": 0.85})),
        );
        let finding = edit.at(time).findings().remove(0);
        let after_the_problem = finding.message().replace(&finding.problem, "");
        (finding.severity, after_the_problem)
    };
    let citation = "Alarm load review (CAPA-77), approved by clinical-safety, until 2030-01-15";
    assert_eq!(
        jump("busan-02", "2030-01-15T23:59:59Z"),
        (Severity::Warning, format!(" (exception: {citation})"))
    );
    assert_eq!(
        jump("busan-02", "2030-01-16T00:00:00Z"),
        (
            Severity::Error,
            format!(" (an exception has expired: {citation})")
        )
    );
    assert_eq!(
        jump("seoul-01", "2030-01-01T00:00:00Z"),
        (Severity::Error, String::new())
    );
}

#[test]
fn an_exception_holds_only_for_its_monitor_and_its_thresholds() {
    let severity = |name, threshold| {
        let metadata = json!({"namespace": "research", "name": name});
        let edit = create(json!({"metadata": metadata, "spec": {"highRiskThreshold": threshold}}));
        edit.at("2026-01-01T00:00:00Z").findings()[0].severity
    };
    assert_eq!(severity("shadow-run", 0.4), Severity::Warning);
    assert_eq!(severity("shadow-run", 0.39), Severity::Error);
    assert_eq!(severity("m", 0.4), Severity::Error);
}

#[test]
fn an_audit_skips_the_rules_about_a_change() {
    audit(patched(
        change_ref(()),
        spec(json!({"highRiskThreshold": 0.89})),
    ))
    .gets(&["error [threshold-range]"]);
}

fn remarks(case: Case) -> Vec<String> {
    let remarks = case.verdict().remarks().into_iter();
    remarks
        .map(|line| line.replace("default/m: ", ""))
        .filter(|line| !line.contains("patients as high risk"))
        .collect()
}

#[test]
fn a_change_of_threshold_or_release_quotes_the_validation() {
    let edit = |fields| update(json!({"siteId": "seoul-01"}), spec(fields)).under(CLINICAL_POLICY);
    let to = |threshold: f64| edit(json!({"highRiskThreshold": threshold}));
    let r13 = || json!({"desiredModelVersion": "risk-24h-2.0.0", "desiredImageTag": "2.0.0"});
    let another_outcome = CLINICAL_POLICY.replacen("within 24 h", "within 12 h", 1);
    let lines = [
        to(0.85),
        to(0.82),
        to(0.99),
        edit(r13()),
        edit(r13()).under(&another_outcome),
        edit(json!({"desiredImageTag": "unvalidated"})),
    ]
    .map(|case| remarks(case).join("; "));
    insta::assert_snapshot!(lines.join("\n"));
    assert_eq!(remarks(edit(json!({"desiredImageTag": "1.4.3"}))), [""; 0]);
}

#[test]
fn a_rebuilt_image_escapes_no_recalled_release() {
    let policy = "
spec:
  channels: {prod: {}}
  releases:
    - {name: R-1, modelVersion: risk-24h-1.4.0, imageTags: [bad], recalled: Under-scores}
    - {name: R-2, modelVersion: risk-24h-1.4.0, imageTags: [fixed]}";
    let with_tag = |tag| create(spec(json!({"desiredImageTag": tag}))).under(policy);
    with_tag("other").gets(&[
        "error [release-recalled] spec.desiredModelVersion: \"risk-24h-1.4.0\" is in release R-1, \
         which was recalled, and no other release lists this image and preprocessing: Under-scores",
    ]);
    with_tag("fixed").gets_no_finding();
}

#[test]
fn a_misspelt_annotation_gets_the_nearest_real_one() {
    let annotations = json!({"samd.tirosh.ai/runtime-workload": "w", "example.com/retired": "x"});
    assert_eq!(
        remarks(create(json!({"metadata": {"annotations": annotations}}))),
        [
            "the annotation samd.tirosh.ai/runtime-workload means nothing on a monitor; the nearest \
          that does is samd.tirosh.ai/runtime-workload-name"
        ]
    );
}

#[test]
fn an_audit_holds_until_an_exception_ends_or_not_at_all_if_a_rule_reads_the_clock() {
    let now = "2030-01-10T12:00:00Z".parse().unwrap();
    let holds_until = |fields: serde_json::Value| {
        let document =
            crate::testing::patched(json!({"spec": {"channels": {"prod": {}}}}), spec(fields));
        crate::testing::policy(&document.to_string()).audits_hold_until(now)
    };
    let exception = |expires| json!({"rules": ["threshold-range"], "site": "a", "reason": "r", "approvedBy": "b", "expires": expires});
    let rule =
        |expression| json!({"rules": [{"id": "a", "expression": expression, "message": "m"}]});

    assert_eq!(holds_until(json!({})), jiff::Timestamp::MAX);
    let exceptions = ["2030-02-01", "2030-01-09", "2030-01-10"].map(exception);
    assert_eq!(
        holds_until(json!({"exceptions": exceptions})).to_string(),
        "2030-01-11T00:00:00Z"
    );
    assert_eq!(holds_until(rule("now.getHours('UTC') < 17")), now);
    assert_eq!(
        holds_until(rule("!change.clinical || now.getHours('UTC') < 17")),
        jiff::Timestamp::MAX
    );
}

#[test]
fn the_first_release_that_matches_counts_whether_or_not_it_lists_images() {
    let monitor = crate::testing::monitor(json!({}));
    let (model, image, site) = {
        let spec = monitor.desired();
        (spec.model(), spec.image(), spec.site())
    };
    let other = json!({"name": "other", "modelVersion": model, "imageTags": ["other"]});
    let listing = json!({"name": "listing", "modelVersion": model, "imageTags": ["other", image]});
    let wave = json!({"name": "wave", "modelVersion": model, "sites": [site, "z", "b", "a"]});
    for releases in [[&other, &listing, &wave], [&other, &wave, &listing]] {
        let document = json!({"spec": {"channels": {"prod": {}}, "releases": releases}});
        let policy = crate::testing::policy(&document.to_string());
        assert_eq!(
            policy.release_name(monitor.desired()),
            releases[1]["name"].as_str()
        );
    }
}
