use serde_json::json;

use super::*;
use crate::manifest::DataLoss;
use crate::testing::patched;
use crate::testing::{CLINICAL_POLICY, FULL_POLICY, policy};

fn mistakes(text: &str) -> Vec<String> {
    let errors = Policy::load(&Source::new("p", text)).unwrap_err().0;
    errors.iter().map(ToString::to_string).collect()
}

/// Replacing `from` with `to` makes one mistake, which starts as `expected` does.
#[track_caller]
fn assert_mistake(from: &str, to: &str, expected: &str) {
    let expected = format!("p:{expected}");
    let mut found = mistakes(&FULL_POLICY.replacen(from, to, 1));
    if found[0].starts_with(&expected) {
        found[0].truncate(expected.len());
    }
    assert_eq!(found, [expected]);
}

#[test]
fn each_mistake_in_a_policy_is_an_error_on_its_line() {
    assert_mistake(
        "maxStep",
        "maxSteps",
        "14:7: spec.channels.prod.maxSteps: unknown field; did you mean maxStep?",
    );
    assert_mistake(
        "min: 0.60",
        "min: 0.95",
        "13:24: spec.channels.prod.threshold.min: the minimum 0.95 is above the maximum 0.9",
    );
    assert_mistake(
        "[prod]",
        "[qa]",
        "22:18: spec.sites.seoul-01.channels[0]: channel \"qa\" is not defined",
    );
    assert_mistake(
        "[threshold-step]",
        "[step]",
        "46:15: spec.exceptions[0].rules[0]: is \"step\"; expected one of",
    );
    assert_mistake(
        "[threshold-step]",
        "[schema]",
        "46:15: spec.exceptions[0].rules[0]: the schema rule cannot be excepted",
    );
    assert_mistake(
        "name: R-13",
        "name: R-12",
        "41:13: spec.releases[2].name: an earlier release is also named \"R-12\"",
    );
    assert_mistake(
        "      approvedBy: clinical-safety\n",
        "",
        "46:7: spec.exceptions[0].approvedBy: is required",
    );
    assert_mistake(
        "      site: busan-02\n",
        "",
        "46:7: spec.exceptions[0]: an exception needs a site",
    );
    assert_mistake(
        "2030-01-15",
        "2030-02-30",
        "50:16: spec.exceptions[0].expires: \"2030-02-30\" is not a day",
    );
    assert_mistake(
        "CR-[0-9]+",
        "a)|(b",
        "18:25: spec.channels.prod.changeRefPattern: is not a regular expression: unopened group",
    );
    assert_mistake(
        "demo-site: {}",
        "demo-site:",
        "20:5: spec.sites.demo-site: is empty; expected a mapping; write {}",
    );
    assert_mistake(
        "demo-site",
        "Demo",
        "20:5: spec.sites.Demo: no monitor can have this name",
    );
    assert_mistake(
        "\"1.4.2\"",
        "1.10",
        "37:19: spec.releases[1].imageTags[0]: is the number 1.1",
    );
    assert_mistake(
        "  sites:",
        "---\nx:\n  sites:",
        "20:1: a policy file holds one document",
    );
}

#[test]
fn recalled_no_is_not_told_to_become_a_recall() {
    let reason = "Under-scores patients with missing oximetry (CAPA-71)";
    let hint = "32:17: spec.releases[0].recalled: is the boolean false; expected the reason for a \
                recall; to leave the release approved, remove the line";
    assert_mistake(reason, "no", hint);
}

#[test]
fn only_a_reason_beside_a_recall_lifts_it() {
    let reason = "(CAPA-71)";
    for no_reason in ["no", "true", "'No'", "'false'"] {
        assert_mistake(
            reason,
            &format!("{reason}\n      lifted: {no_reason}"),
            "33:15: spec.releases[0].lifted: expected the reason for ending the recall",
        );
    }
    assert_mistake(
        "recalled:",
        "lifted:",
        "32:15: spec.releases[0].lifted: this release has no `recalled`",
    );
}

#[test]
fn mistakes_in_recalls_waves_tables_and_rules() {
    let mut text = CLINICAL_POLICY.to_owned();
    for (from, to) in [
        (
            "{threshold: 0.80, sensitivity: 0.62",
            "{threshold: 0.75, sensitivity: 0.62",
        ),
        ("sensitivity: 0.41", "sensitivity: 0.56"),
        ("sensitivity: 0.74", "sensitivity: 74"),
        ("sites: [seoul-01]", "sites: [seoul-1]"),
        ("name: CAPA-71", "name: R-12"),
        ("      modelVersions: [risk-24h-1.3.0]\n", ""),
        ("?desiredReplicas", "?desiredReplica"),
        ("field: spec.desiredReplicas", "field: spec.replicas"),
        ("id: weekend-freeze", "id: two-replicas"),
        ("'Asia/Seoul'", "'Asia/Soul'"),
        ("[custom/two-replicas]", "[two-replicas]"),
    ] {
        text = text.replacen(from, to, 1);
    }
    insta::assert_snapshot!(mistakes(&text).join("\n"));
}

#[test]
fn a_mistake_in_an_expression_has_its_column_however_the_string_is_written() {
    let start =
        "spec:\n  channels: {prod: {}}\n  rules:\n  - id: a\n    message: m\n    expression: ";
    for (written, position) in [
        ("recalled || nope", "6:29"),
        ("'''한'' == release || nope'", "6:38"),
        ("\"release == \\\"a\\\" || nope\"", "6:38"),
        (">-\n      recalled ||\n      nope", "8:7"),
        ("|\n      recalled\n\n        || nope\n", "9:12"),
    ] {
        let found = mistakes(&format!("{start}{written}"));
        let expected = format!("p:{position}: spec.rules[0].expression: unknown variable nope");
        assert!(found[0].starts_with(&expected), "{written}: {found:?}");
    }
}

#[test]
fn the_number_of_rules_is_limited() {
    let rules: Vec<_> = (0..101)
        .map(|id| format!("{{id: r{id}, expression: 'true', message: m}}"))
        .collect();
    let text = format!(
        "spec: {{channels: {{prod: {{}}}}, rules: [{}]}}",
        rules.join(", ")
    );
    assert_eq!(
        mistakes(&text),
        ["p:1:30: spec.rules: has 101 rules; the limit is 100"]
    );
}

#[test]
fn the_digest_follows_content_only() {
    let digest = |text: &str| policy(text).id().digest.clone();
    let plain = digest("spec: {channels: {a: {threshold: {min: 0.5, max: 1}}}}");
    assert_eq!(
        plain,
        digest("# 정책\r\nspec:\r\n  channels:\r\n    a: {threshold: {max: 1.0, min: 0.50}}")
    );
    assert_ne!(
        plain,
        digest("spec: {channels: {a: {threshold: {min: 0.51, max: 1}}}}")
    );
}

#[test]
fn a_config_map_and_an_export_have_the_digest_of_the_plain_file() {
    let file = Source::new("p", FULL_POLICY)
        .documents(DataLoss::Refuse)
        .unwrap()[0]
        .to_json();
    let added = json!({
        "metadata": {"uid": "u-1", "labels": {"a": "b"}, "managedFields": [{}]},
        "status": {"digest": "sha256:0"},
    });
    let export = patched(file, added);
    let list = json!({"kind": "List", "items": [export]});
    let config_map = json!({"kind": "ConfigMap", "data": {"policy.yaml": FULL_POLICY}});
    for form in [export, list, config_map] {
        assert_eq!(
            policy(&form.to_string()).id(),
            policy(FULL_POLICY).id(),
            "{form}"
        );
    }
}

#[test]
fn a_mistake_in_a_config_map_has_its_line_in_the_policy() {
    let config_map =
        |key: &str| json!({"kind": "ConfigMap", "data": {key: "spec:\n  channels: 1"}}).to_string();
    assert!(
        mistakes(&config_map("policy.yaml"))[0].starts_with("p (policy.yaml):2:13: spec.channels")
    );
    assert_eq!(
        mistakes(&config_map("other")),
        ["p:1:1: this ConfigMap has no policy.yaml in its data"]
    );
}
