//! What is observed of a runtime that keeps its own names.

use serde_json::{Value, json};

use super::{Field, Observer, Rollout, Runtime};
use crate::testing::{deployment, exports, monitor, patched, pod};

const OWN_NAMES: &str = "highRiskThreshold=LIMIT,modelVersion=MODEL";

fn named(keys: &str) -> Value {
    json!({"metadata": {"annotations": {"samd.tirosh.ai/keys": keys}}})
}

fn config_map(keys: &str, data: Value) -> Value {
    let object = json!({"kind": "ConfigMap", "metadata": {"name": "c"}, "data": data});
    patched(object, named(keys))
}

fn pod_spec(container: Value) -> Value {
    let api = json!({"name": "api", "image": "registry:5000/risk:1.4.2"});
    json!({"spec": {"containers": [patched(api, container)]}})
}

fn workload(keys: &str, container: Value) -> Value {
    let spec = json!({"selector": {"matchLabels": {"app": "m"}}, "template": pod_spec(container)});
    deployment(patched(named(keys), json!({"spec": spec})))
}

fn env(entries: &[(&str, &str)]) -> Value {
    let entry = |(name, value): &(&str, &str)| json!({"name": name, "value": value});
    json!({"env": Value::from_iter(entries.iter().map(entry))})
}

fn importing(prefix: &str, container: Value) -> Value {
    let import = json!({"envFrom": [{"configMapRef": {"name": "c"}, "prefix": prefix}]});
    patched(container, import)
}

/// The monitor names the ConfigMap if there is one.
fn observe(objects: &[Value]) -> Runtime {
    let name = (objects.iter().any(|object| object["kind"] == "ConfigMap")).then_some("c");
    let annotations = json!({"samd.tirosh.ai/runtime-configmap-name": name});
    let monitor = monitor(json!({"metadata": {"annotations": annotations}}));
    let observation = exports(objects.to_vec()).observe(&monitor.target());
    observation.unwrap()
}

/// The model and the threshold, and why any is unknown.
fn told(objects: &[Value]) -> String {
    let runtime = observe(objects);
    let [model, threshold] = [Field::DesiredModelVersion, Field::HighRiskThreshold]
        .map(|field| runtime.values.get(field).unwrap_or("?"));
    let why = runtime.unreadable.iter().map(|why| format!("; {why}"));
    format!("{model} {threshold}{}", String::from_iter(why))
}

fn stored() -> Value {
    config_map(OWN_NAMES, json!({"MODEL": "m-1", "LIMIT": "0.8"}))
}

#[test]
fn a_config_map_is_read_under_the_keys_that_it_names() {
    let data = json!({"MODEL": "m-1", "LIMIT": "0.8", "modelVersion": "stale"});
    assert_eq!(
        told(&[deployment(json!({})), config_map(OWN_NAMES, data)]),
        "m-1 0.8"
    );
}

#[test]
fn nothing_stands_in_for_a_named_key_that_is_missing() {
    let data = json!({"LIMIT": "0.8", "modelVersion": "stale"});
    assert_eq!(
        told(&[deployment(json!({})), config_map(OWN_NAMES, data)]),
        "? 0.8; Deployment default/m leaves its modelVersion unknown: the ConfigMap has no value under MODEL"
    );
    assert_eq!(
        told(&[workload(OWN_NAMES, env(&[("MODEL", "m-2")])), stored()]),
        "m-2 ?; Deployment default/m leaves its highRiskThreshold unknown: the variable LIMIT is not in the container's env"
    );
    assert_eq!(
        told(&[deployment(json!({})), config_map("MODEL", json!({}))]),
        "risk-24h-1.4.0 ?; ConfigMap default/c has a mistake in samd.tirosh.ai/keys: \"MODEL\" is not FIELD=NAME"
    );
}

#[test]
fn named_entries_of_env_count_first_and_the_last_of_one_name() {
    let entries = env(&[("LIMIT", "0.7"), ("MODEL", "m-2"), ("LIMIT", "0.9")]);
    assert_eq!(told(&[workload(OWN_NAMES, entries), stored()]), "m-2 0.9");
}

#[test]
fn an_entry_counts_in_the_place_of_the_key_that_it_shadows() {
    let beside_a_database = |entries| {
        let imports = json!([{"configMapRef": {"name": "db"}, "prefix": "DB_"}, {"configMapRef": {"name": "c"}}]);
        patched(env(entries), json!({"envFrom": imports}))
    };
    for (container, expected) in [
        (importing("", env(&[("LIMIT", "0.9")])), "m-1 0.9"),
        (importing("APP_", env(&[("APP_LIMIT", "0.9")])), "m-1 0.9"),
        (importing("APP_", env(&[("LIMIT", "0.9")])), "m-1 0.8"),
        (env(&[("LIMIT", "0.9")]), "m-1 0.8"),
        (beside_a_database(&[("DB_MODEL", "secret")]), "m-1 0.8"),
        (
            beside_a_database(&[("DB_LIMIT", "0.8"), ("LIMIT", "0.9")]),
            "m-1 0.9",
        ),
    ] {
        assert_eq!(told(&[workload("", container), stored()]), expected);
    }
    let usual = config_map("", json!({"highRiskThreshold": "0.8"}));
    let shadow = importing("", env(&[("highRiskThreshold", "0.9")]));
    assert_eq!(told(&[workload("", shadow), usual]), "risk-24h-1.4.0 0.9");
}

#[test]
fn a_variable_is_followed_to_the_monitors_config_map_or_else_is_unknown() {
    let from = |source: Value| json!({"env": [{"name": "T", "valueFrom": source}]});
    let key = |name, key| from(json!({"configMapKeyRef": {"name": name, "key": key}}));
    for (container, expected) in [
        (key("c", "LIMIT"), "m-1 0.8"),
        (key("other", "LIMIT"), "key LIMIT of the ConfigMap other"),
        (key("c", "OTHER"), "key OTHER of the ConfigMap c"),
        (from(json!({"secretKeyRef": {}})), "no ConfigMap's key"),
        (env(&[("T", "$(LIMIT)")]), "made of other variables"),
        (env(&[("T", " ")]), "is empty"),
        (importing("", json!({})), "nor the monitor's ConfigMap's"),
    ] {
        let told = told(&[workload("highRiskThreshold=T", container), stored()]);
        assert!(told.contains(expected), "{told}");
        assert!(told == "m-1 0.8" || told.starts_with("m-1 ?; "), "{told}");
    }
    let imported = workload("highRiskThreshold=APP_LIMIT", importing("APP_", json!({})));
    assert_eq!(told(&[imported, stored()]), "m-1 0.8");
}

#[test]
fn a_later_source_in_env_from_leaves_the_value_in_doubt() {
    let ours = || json!({"configMapRef": {"name": "c"}});
    let other = || json!({"configMapRef": {"name": "db"}});
    let secret = |prefix| json!({"secretRef": {"name": "c"}, "prefix": prefix});
    let doubt = |source| {
        format!(
            "m-1 0.8; Deployment default/m leaves its modelVersion unknown: the {source} may override the variable MODEL; put the monitor's ConfigMap last in envFrom"
        )
    };
    let from_ours =
        |key| json!({"name": key, "valueFrom": {"configMapKeyRef": {"name": "c", "key": key}}});
    let by_key = json!([from_ours("MODEL"), from_ours("LIMIT")]);
    let clear = || "m-1 0.8".to_owned();
    for (container, expected) in [
        (json!({"envFrom": [ours(), secret("")]}), doubt("Secret c")),
        (
            json!({"envFrom": [ours(), secret("MO")]}),
            doubt("Secret c"),
        ),
        (json!({"envFrom": [ours(), other()]}), doubt("ConfigMap db")),
        (json!({"envFrom": [secret(""), other(), ours()]}), clear()),
        (json!({"envFrom": [ours(), secret("DB_")]}), clear()),
        (
            json!({"envFrom": [ours(), secret("")], "env": by_key}),
            clear(),
        ),
    ] {
        for keys in ["", OWN_NAMES] {
            let told = told(&[workload(keys, container.clone()), stored()]);
            assert_eq!(told, expected, "{keys} {container}");
        }
    }
}

#[test]
fn a_pod_is_read_by_its_own_env() {
    let with_a_pod = |deployment: Value, container: Value| {
        let labels = json!({"metadata": {"labels": {"app": "m"}}});
        let runtime = observe(&[
            deployment,
            stored(),
            pod(patched(labels, pod_spec(container))),
        ]);
        let running = runtime.running().next().unwrap();
        (running.values.model().map(str::to_owned), runtime.rollout)
    };
    let model = |name| env(&[("MODEL", name)]);
    let literal = || workload("modelVersion=MODEL", model("m-2"));
    let is = |name: &str, rollout| (Some(name.to_owned()), rollout);
    assert_eq!(
        with_a_pod(literal(), model("m-2")),
        is("m-2", Rollout::Finished)
    );
    assert_eq!(
        with_a_pod(literal(), model("old")),
        is("old", Rollout::Unfinished)
    );
    assert_eq!(
        with_a_pod(literal(), json!({})),
        (None, Rollout::Unfinished)
    );
    // The template no longer has the entry that this pod was started with.
    assert_eq!(
        with_a_pod(
            workload("", importing("", json!({}))),
            importing("", model("old"))
        ),
        is("old", Rollout::Unfinished)
    );
}
