use serde_json::{Value, json};

use super::*;
use crate::manifest::{DataLoss, Source};
use crate::policy::ThresholdPolicy;
use crate::schema::generate;
use crate::testing::*;

fn lines(old: &str, new: &str) -> Vec<String> {
    let diff = PolicyDiff::between(&policy(old), &policy(new));
    diff.changes.iter().map(ToString::to_string).collect()
}

/// Each edit of `base`, and under it what is said of it and of its reverse.
fn told(base: &str, edits: &[(&str, &str)]) -> String {
    let mut text = String::new();
    for (from, to) in edits {
        assert!(base.contains(from), "{from}");
        let edited = base.replacen(from, to, 1);
        text += &format!("{from:?} -> {to:?}\n");
        for line in lines(base, &edited) {
            text += &format!("  {line}\n");
        }
        for line in lines(&edited, base) {
            text += &format!("    back: {line}\n");
        }
    }
    text
}

#[test]
fn changes_to_channels_sites_releases_and_exceptions_in_words() {
    insta::assert_snapshot!(told(
        FULL_POLICY,
        &[
            ("enforcement: deny", "enforcement: warn"),
            ("max: 0.90}", "max: 0.99}"),
            ("{up: 0.02, down: 0.05}", "{up: 0.125}"),
            ("requireRelease: true", "protect: true"),
            ("[latest]", "[main]"),
            ("      changeRefPattern: \"CR-[0-9]+\"\n", ""),
            ("CR-[0-9]+", "CR-.*"),
            ("    dev:\n", "    lab:\n"),
            ("demo-site: {}", "demo-site: {}\n    jeju-04: {}"),
            ("channels: [prod]", "channels: [prod, dev]"),
            ("      namespaces: [daegu]\n", ""),
            ("\"1.4.3\"]", "\"1.4.3\", \"1.4.4\"]"),
            ("risk-24h-2.0.0", "risk-24h-2.0.1"),
            ("evidence: VAL-14", "evidence: VAL-16"),
            ("expires: 2030-01-15", "expires: 2031-01-15"),
            ("[threshold-step]", "[threshold-range]"),
        ]
    ));
}

#[test]
fn changes_to_recalls_waves_limits_and_rules_in_words() {
    insta::assert_snapshot!(told(
        CLINICAL_POLICY,
        &[
            ("[risk-24h-1.3.0]", "[risk-24h-1.3.0, risk-24h-1.4.0]"),
            (
                "[risk-24h-1.3.0]",
                "[risk-24h-1.3.0]\n      imageTags: [1.3.1]"
            ),
            (
                "  recalls:\n",
                "  recalls:\n    - {name: CAPA-80, reason: Crashes, imageTags: [2.0.0]}\n"
            ),
            ("name: CAPA-71", "name: CAPA-72"),
            ("sites: [seoul-01]", "sites: [seoul-01, busan-02]"),
            ("minSensitivity: 0.50", "minSensitivity: 0.4"),
            (
                "maxAlertsPer100PatientDays: 7",
                "maxAlertsPer100PatientDays: 6.5"
            ),
            ("sensitivity: 0.41", "sensitivity: 0.51"),
            ("!= 1", "!= 3"),
            (
                "id: weekend-freeze",
                "id: weekend-freeze\n      enforcement: warn\n      sites: [busan-02]"
            ),
            ("id: weekend-freeze", "id: freeze"),
        ]
    ));
}

fn as_json(text: &str) -> Value {
    Source::new("p", text).documents(DataLoss::Refuse).unwrap()[0].to_json()
}

#[test]
fn comments_key_order_and_harmless_reordering_change_nothing() {
    for text in [FULL_POLICY, CLINICAL_POLICY] {
        let mut reordered = as_json(text);
        for list in ["releases", "recalls", "rules", "exceptions"] {
            if let Some(Value::Array(items)) = reordered["spec"].get_mut(list) {
                items.reverse();
            }
        }
        assert_eq!(lines(text, &reordered.to_string()), [""; 0]);
    }
}

#[test]
fn a_new_order_of_overlapping_releases_is_unclear() {
    let with =
        |releases: &str| format!("spec: {{channels: {{prod: {{}}}}, releases: [{releases}]}}");
    let (a, b) = (
        "{name: A, modelVersion: m, imageTags: [x]}",
        "{name: B, modelVersion: m}",
    );
    assert_eq!(
        lines(&with(&format!("{a}, {b}")), &with(&format!("{b}, {a}"))),
        ["Unclear: release B now comes before A, and counts where both match"]
    );
}

#[test]
fn monitors_give_the_number_of_sites_and_those_whose_broken_rules_differ() {
    let (old, new) = (
        policy(FULL_POLICY),
        policy(&FULL_POLICY.replace("max: 0.90}", "max: 0.82}")),
    );
    let at = |site: &str, channel: &str, threshold: f64| {
        let spec =
            json!({"siteId": site, "rolloutChannel": channel, "highRiskThreshold": threshold});
        monitor(json!({"spec": spec}))
    };
    let monitors = [
        at("seoul-01", "prod", 0.8),
        at("seoul-01", "prod", 0.81),
        at("busan-02", "prod", 0.85),
        at("demo-site", "dev", 0.85),
    ];
    let mut diff = PolicyDiff::between(&old, &new);
    let unobserved = monitors.iter().map(|monitor| (monitor, None));
    crate::verdict::try_policies(&mut diff, [&old, &new], unobserved, now());
    assert_eq!(
        json!(diff.changes[0]),
        json!({
            "effect": "tightened",
            "path": "spec.channels.prod.threshold.max",
            "old": 0.9,
            "new": 0.82,
            "message": "prod's highest threshold goes from 0.90 to 0.82 (2 sites)",
        })
    );
    assert_eq!(
        json!(diff.monitors),
        json!([{
            "namespace": "default",
            "name": "m",
            "site": "busan-02",
            "before": [],
            "after": ["threshold-range"],
        }])
    );
}

/// A value that fits `schema`, with every field. The two `variant`s differ in every value.
fn example(schema: &Value, key: &str, variant: usize) -> Value {
    if let Some(fields) = schema["properties"].as_object() {
        return fields
            .iter()
            .map(|(key, field)| (key.as_str(), example(field, key, variant)))
            .collect();
    }
    let pick = |options: [Value; 2]| options[variant].clone();
    match (key, schema["type"].as_str().unwrap()) {
        ("people", _) => {
            json!({"a": {"keys": [public_key(variant as u8)]}, "b": {"keys": [public_key(2 + variant as u8)]}})
        }
        (_, "object") => Value::from_iter(
            ["a", "b"].map(|name| (name, example(&schema["additionalProperties"], key, variant))),
        ),
        (_, "array") => json!([example(&schema["items"], key, variant)]),
        (_, "boolean") => pick([json!(true), json!(false)]),
        ("tolerance" | "dispersion", _) => pick([json!(2), json!(3)]),
        (_, "integer") => pick([json!(1), json!(2)]),
        ("min", _) => pick([json!(0.1), json!(0.2)]),
        (_, "number") => pick([json!(0.5), json!(0.6)]),
        _ if schema["enum"].is_array() => schema["enum"][variant].clone(),
        ("rules", _) => pick([json!("protected"), json!("change-ref")]),
        ("expression", _) => pick([json!("true"), json!("false")]),
        ("messageExpression", _) => pick([json!("'a'"), json!("'b'")]),
        ("field", _) => pick([json!("spec"), json!("metadata")]),
        ("expires", _) => pick([json!("2030-01-01"), json!("2030-01-02")]),
        ("monitor", _) => pick([json!("a/a"), json!("a/b")]),
        ("name", _) => json!(format!("{}{variant}", schema["description"].is_string())),
        _ => pick([json!("a"), json!("b")]),
    }
}

fn public_key(seed: u8) -> String {
    let key = ssh_key::PrivateKey::from(ssh_key::private::Ed25519Keypair::from_seed(&[seed; 32]));
    key.public_key().to_openssh().unwrap()
}

/// The JSON Pointer of every value that is no object or list.
fn leaves(value: &Value, pointer: String) -> Vec<String> {
    match value {
        Value::Object(fields) => fields
            .iter()
            .flat_map(|(key, field)| leaves(field, format!("{pointer}/{key}")))
            .collect(),
        Value::Array(items) => leaves(&items[0], format!("{pointer}/0")),
        _ => vec![pointer],
    }
}

#[test]
fn a_change_to_any_field_of_the_schema_is_noticed() {
    let schema = &generate::<ThresholdPolicy>()["properties"]["spec"];
    let [first, second] = [0, 1].map(|variant| json!({"spec": example(schema, "spec", variant)}));
    let pointers = leaves(&first, String::new());
    assert!(pointers.len() > 60, "{pointers:?}");
    // Approvals are no change to a policy, but the proof that one was agreed to.
    for pointer in pointers
        .iter()
        .filter(|pointer| !pointer.starts_with("/spec/approvals/"))
    {
        let mut edited = first.clone();
        *edited.pointer_mut(pointer).unwrap() = second.pointer(pointer).unwrap().clone();
        assert_ne!(
            lines(&first.to_string(), &edited.to_string()),
            [""; 0],
            "{pointer}"
        );
    }
}
