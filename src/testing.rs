//! Fixtures and generators for the unit tests of every module.

use jiff::Timestamp;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::manifest::Source;
pub use crate::manifest::merge_patch as patched;
use crate::monitor::{Exports, Field, Monitor, Values};
use crate::policy::Policy;

/// A policy with ranges, steps, sites, releases and exceptions.
pub const FULL_POLICY: &str = include_str!("../tests/data/policy.yaml");

/// A policy with recalls, waves, operating points, protection and custom rules.
pub const CLINICAL_POLICY: &str = include_str!("../tests/data/clinical-policy.yaml");

pub fn now() -> Timestamp {
    "2027-01-01T12:00:00Z".parse().unwrap()
}

pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(85),
        failure_persistence: None,
        ..Config::default()
    }
}

/// A monitor that [`FULL_POLICY`] admits and that [`deployment`] is in sync with.
pub fn manifest(patch: Value) -> Value {
    let base = json!({
        "apiVersion": "samd.tirosh.ai/v1alpha1", "kind": "RiskMonitor",
        "metadata": {"name": "m", "generation": 3, "annotations": {"samd.tirosh.ai/change-ref": "CR-1"}},
        "spec": {
            "siteId": "demo-site", "rolloutChannel": "prod", "highRiskThreshold": 0.8,
            "desiredModelVersion": "risk-24h-1.4.0", "desiredImageTag": "1.4.2",
            "desiredPolicyVersion": "policy-0.3.0", "desiredPreprocessingVersion": "preprocessor-0.1.0",
        },
    });
    patched(base, patch)
}

pub fn monitor(patch: Value) -> Monitor {
    Monitor::from_manifest(manifest(patch), "default")
}

pub fn deployment(patch: Value) -> Value {
    let base = json!({
        "apiVersion": "apps/v1", "kind": "Deployment",
        "metadata": {"name": "m", "generation": 2, "annotations": {
            "samd.tirosh.ai/model-version": "risk-24h-1.4.0",
            "samd.tirosh.ai/policy-version": "policy-0.3.0",
            "samd.tirosh.ai/preprocessing-version": "preprocessor-0.1.0",
        }},
        "spec": {"replicas": 2, "template": {"spec": {"containers": [{"name": "api", "image": "registry:5000/risk:1.4.2"}]}}},
        "status": {"observedGeneration": 2, "replicas": 2, "updatedReplicas": 2, "availableReplicas": 2},
    });
    patched(base, patch)
}

/// A running pod of [`deployment`], which started at 10:00 on the day of [`now`].
pub fn pod(patch: Value) -> Value {
    let base = json!({
        "apiVersion": "v1", "kind": "Pod",
        "metadata": {"name": "m-5d8f-x", "ownerReferences": [{"kind": "ReplicaSet", "name": "m-5d8f"}]},
        "spec": {"containers": [{"name": "api", "image": "registry:5000/risk:1.4.2"}]},
        "status": {"phase": "Running", "startTime": "2027-01-01T10:00:00Z"},
    });
    patched(base, patch)
}

pub fn exports(objects: impl IntoIterator<Item = Value>) -> Exports {
    let mut exports = Exports::default();
    for object in objects {
        exports.add(object, "default").unwrap();
    }
    exports
}

pub fn policy(text: &str) -> Policy {
    Policy::load(&Source::new("policy.yaml", text)).unwrap()
}

pub fn any_text() -> impl Strategy<Value = String> {
    prop_oneof![
        "[a-z0-9.]{0,6}",
        "[ a1:#\\-\n\t\"'`|<>&%\\\\]{0,12}",
        "[a한😀\u{202e}\u{1b}\u{85}\u{2028}\r\n]{0,300}",
        "[a-z]{200,253}",
        select(
            &[
                "on", "null", "1.10", "010", "---", "<<", ".inf", "a:", "- a"
            ][..]
        )
        .prop_map(String::from),
    ]
}

pub fn any_json() -> impl Strategy<Value = Value> {
    let number = (-1e20..1e20f64)
        .prop_union(0.0..1.0)
        .prop_map(|value| json!(crate::manifest::number(value)));
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        number,
        any_text().prop_map(Value::from)
    ];
    leaf.prop_recursive(3, 20, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec(("[a-z<:# 1.]{0,4}", inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

/// `base` with up to `most` of `patches` applied.
fn any_variant(base: Value, patches: Vec<Value>, most: usize) -> impl Strategy<Value = Value> {
    prop::collection::vec(select(patches), 0..=most)
        .prop_map(move |chosen| chosen.into_iter().fold(base.clone(), patched))
}

/// Mostly well-formed monitors, which between them break every rule.
pub fn any_manifest() -> impl Strategy<Value = Value> {
    let choices = json!({
        "siteId": ["seoul-01", "busan-02", "daegu-03", "nowhere"],
        "rolloutChannel": ["dev", "dev", "staging"],
        "highRiskThreshold": [0.45, 0.65, 0.75, 0.82, 0.85, 0.95, 1, "0.8"],
        "desiredModelVersion": ["risk-24h-1.3.0", "risk-24h-2.0.0"],
        "desiredImageTag": ["1.4.3", "latest", 1.5],
        "desiredPolicyVersion": ["policy-0.3.1", "policy-0.3.1"],
        "desiredReplicas": [0, 2, 3],
        "sourceRevision": ["abc"],
        "colour": ["red"],
    });
    let fields = choices.as_object().unwrap().iter();
    let spec = fields.flat_map(|(field, values)| {
        values
            .as_array()
            .unwrap()
            .iter()
            .map(move |value| json!({"spec": {field: value}}))
    });
    let annotations = [
        ("change-ref", "CR-2"),
        ("change-ref", "CR-3"),
        ("change-ref", "soon"),
        ("runtime-configmap-name", "m"),
    ];
    let metadata =
        annotations.map(|(key, value)| json!({"metadata": {"annotations": {format!("samd.tirosh.ai/{key}"): value}}}));
    any_variant(manifest(json!({})), spec.chain(metadata).collect(), 4)
}

pub fn any_policy() -> impl Strategy<Value = String> {
    let capped = |mode| FULL_POLICY.replace("enforcement: deny", &format!("enforcement: {mode}"));
    select(vec![
        FULL_POLICY.to_owned(),
        FULL_POLICY.to_owned(),
        capped("warn"),
        capped("audit"),
        include_str!("../examples/demo-policy.yaml").to_owned(),
    ])
}

/// Exported objects for the monitor `m`, either of which may be missing.
pub fn any_runtime() -> impl Strategy<Value = Vec<Value>> {
    let patches = vec![
        json!({"status": null}),
        json!({"status": {"availableReplicas": 0}}),
        json!({"status": {"updatedReplicas": 1}}),
        json!({"spec": {"paused": true}}),
        json!({"spec": {"template": {"spec": {"containers": [{"name": "api", "image": "risk@sha256:ab"}]}}}}),
        json!({"metadata": {"annotations": {"samd.tirosh.ai/model-version": null}}}),
        json!({"metadata": {"annotations": {"samd.tirosh.ai/high-risk-threshold": "0.80"}}}),
        json!({"metadata": {"annotations": {"samd.tirosh.ai/readiness-url": "http://m/ready"}}}),
    ];
    let keys = [
        "modelVersion",
        "policyVersion",
        "preprocessingVersion",
        "highRiskThreshold",
        "rolloutChannel",
        "siteId",
    ];
    let data =
        prop::collection::vec((select(keys.to_vec()), any_text()), 0..8).prop_map(Value::from_iter);
    let config_map =
        data.prop_map(|data| json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "m"}, "data": data}));
    (
        prop::option::weighted(0.9, any_variant(deployment(json!({})), patches, 3)),
        prop::option::weighted(0.8, config_map),
    )
        .prop_map(|(deployment, config_map)| deployment.into_iter().chain(config_map).collect())
}

pub fn with_model(model: &str) -> Values {
    let mut values = Values::default();
    values.set(Field::DesiredModelVersion, Some(model.into()));
    values
}
