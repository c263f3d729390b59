use serde_json::{Value, json};

use super::*;
use crate::monitor::{ObjectKey, RuntimeObject};
use crate::policy::testing::{assert_findings, claim, spec};
use crate::testing::{FULL_POLICY, deployment, manifest, now, patched, policy};

const PROTECTING: &str = "
spec:
  channels: {prod: {protect: true}, dev: {threshold: {min: 0.85}}}
  recalls:
    - {name: C-1, reason: Bad, modelVersions: [bad]}
    - {name: C-2, reason: Bad, imageTags: [v0]}";

/// An edit to an object of the monitor of [`manifest`], under [`FULL_POLICY`] unless it says otherwise.
struct Case {
    policy: String,
    monitor: Option<Value>,
    old: Option<Value>,
    new: Option<Value>,
    other: Option<Value>,
}

fn edit(old: impl Into<Option<Value>>, new: impl Into<Option<Value>>) -> Case {
    Case {
        policy: FULL_POLICY.to_owned(),
        monitor: Some(manifest(json!({}))),
        old: old.into(),
        new: new.into(),
        other: None,
    }
}

/// Applies `patch` to the Deployment that is in sync.
fn update(patch: Value) -> Case {
    edit(deployment(json!({})), deployment(patch))
}

fn config_map(data: Value) -> Value {
    json!({"kind": "ConfigMap", "metadata": {"name": "c"}, "data": data})
}

fn replicas(count: u8) -> Value {
    spec(json!({"replicas": count}))
}

fn images(images: &[&str]) -> Value {
    let container = |(position, image)| json!({"name": format!("c{position}"), "image": image});
    let containers = Value::from_iter(images.iter().copied().enumerate().map(container));
    spec(json!({"template": {"spec": {"containers": containers}}}))
}

pub(super) fn read(object: &Value) -> RuntimeObject {
    RuntimeObject::read(object["kind"].as_str().unwrap(), object).unwrap()
}

impl Case {
    fn under(self, policy: &str) -> Self {
        Self {
            policy: policy.to_owned(),
            ..self
        }
    }

    fn of(self, monitor_patch: Value) -> Self {
        Self {
            monitor: Some(manifest(monitor_patch)),
            ..self
        }
    }

    fn alone(self) -> Self {
        Self {
            monitor: None,
            ..self
        }
    }

    fn beside(self, other: Value) -> Self {
        Self {
            other: Some(other),
            ..self
        }
    }

    #[track_caller]
    fn gets(&self, expected: &[&str]) {
        let object = self.new.as_ref().or(self.old.as_ref()).unwrap();
        let [old, new, other] =
            [&self.old, &self.new, &self.other].map(|json| json.as_ref().map(read));
        let monitor = self
            .monitor
            .clone()
            .map(|json| Monitor::from_manifest(json, "default"));
        let edit = RuntimeEdit {
            key: &ObjectKey::in_metadata(&object["metadata"], "default"),
            old: old.as_ref(),
            new: new.as_ref(),
            other: other.as_ref(),
            monitor: monitor
                .as_ref()
                .map_or(MonitorOf::Unknown, MonitorOf::Stored),
        };
        let verdict = judge_runtime_edit(edit, &policy(&self.policy), now());
        assert_findings(&verdict.findings, expected);
    }
}

#[test]
fn each_rule_points_at_the_field_of_the_object() {
    update(claim("model-version", "risk-24h-1.3.0"))
        .gets(&["error [runtime-recalled] metadata.annotations[samd.tirosh.ai/model-version]: \"risk-24h-1.3.0\" is in release R-11"]);
    update(claim("model-version", "new"))
        .gets(&["error [runtime-unapproved] metadata.annotations"]);
    update(images(&["risk:9"])).gets(&["error [runtime-unapproved]"]);
    edit(None, config_map(json!({"highRiskThreshold": "0.99"})))
        .gets(&["error [runtime-range] data.highRiskThreshold: 0.99 is above the maximum 0.9 of channel prod", "error [runtime-range]"]);
    for unreadable in ["0,95", "95%", "NaN"] {
        update(claim("high-risk-threshold", unreadable))
            .gets(&["error [schema] metadata.annotations"]);
    }
}

#[test]
fn a_step_is_from_the_monitor_and_needs_the_model_in_the_same_object() {
    let at = |threshold, policy_version| {
        update(patched(
            claim("high-risk-threshold", threshold),
            claim("policy-version", policy_version),
        ))
    };
    at("0.82", "policy-0.3.1").gets(&[]);
    at("0.85", "policy-0.3.1")
        .gets(&["error [runtime-step] metadata.annotations[samd.tirosh.ai/high-risk-threshold]"]);
    at("0.82", "policy-0.3.0")
        .gets(&["error [runtime-step] metadata.annotations[samd.tirosh.ai/policy-version]"]);
    // It may be on its way to R-13, which has another scale.
    let alone = |threshold| config_map(json!({"highRiskThreshold": threshold}));
    edit(alone("0.8"), alone("0.65")).gets(&[]);
    edit(alone("0.8"), alone("0.88")).gets(&["error [runtime-step]"]);
}

#[test]
fn following_the_monitor_is_admitted_unless_it_starts_a_recalled_version() {
    let desiring = |model| spec(json!({"desiredModelVersion": model}));
    update(claim("model-version", "withdrawn"))
        .of(desiring("withdrawn"))
        .gets(&["warning [runtime-unapproved]"]);
    update(claim("model-version", "risk-24h-1.3.0"))
        .of(desiring("risk-24h-1.3.0"))
        .gets(&["error [runtime-recalled]"]);
}

#[test]
fn with_no_monitor_the_site_is_the_stated_one_or_the_namespaces_or_any() {
    let at = |threshold, patch| {
        edit(
            None,
            deployment(patched(claim("high-risk-threshold", threshold), patch)),
        )
        .alone()
    };
    let seoul = || claim("site-id", "seoul-01");
    at("0.86", seoul()).gets(&[]);
    at("0.87", seoul()).gets(&["error [runtime-range]"]);
    at("0.87", json!({})).gets(&[]);
    at("0.8", claim("rollout-channel", "prd")).gets(&[
        "error [runtime-unapproved] metadata.annotations[samd.tirosh.ai/rollout-channel]: channel \"prd\" is not in the policy",
    ]);

    // No site may use dev, where the rules only warn.
    let strict = FULL_POLICY.replace("demo-site: {}", "demo-site: {channels: [prod]}");
    at("0.89", json!({}))
        .under(&strict)
        .gets(&["error [runtime-range]"]);
    let capped = FULL_POLICY.replace(
        "namespaces: [daegu]",
        "namespaces: [daegu]\n      threshold: {max: 0.8}",
    );
    let in_daegu = || json!({"metadata": {"namespace": "daegu"}});
    at("0.85", in_daegu())
        .under(&capped)
        .gets(&["error [runtime-range]"]);
    at("0.85", patched(in_daegu(), claim("site-id", "typo")))
        .under(&capped)
        .gets(&["error [runtime-range]"]);
}

#[test]
fn a_stated_channel_counts_only_if_the_monitor_could_move_there() {
    let trial_on_dev = || {
        patched(
            claim("rollout-channel", "dev"),
            claim("model-version", "trial"),
        )
    };
    let on_both = FULL_POLICY.replace("demo-site: {}", "demo-site: {channels: [prod, dev]}");
    update(trial_on_dev()).under(&on_both).gets(&[]);
    update(trial_on_dev())
        .under(&on_both)
        .of(spec(json!({"siteId": "seoul-01"})))
        .gets(&["error [runtime-unapproved]"]);
    let protected = on_both.replace(
        "requireRelease: true",
        "requireRelease: true\n      protect: true",
    );
    update(trial_on_dev())
        .under(&protected)
        .gets(&["error [runtime-unapproved]"]);
}

#[test]
fn a_recalled_site_can_be_scaled_stopped_deleted_and_restored_but_not_started() {
    let bad = |count| deployment(patched(claim("model-version", "bad"), replicas(count)));
    for (old, new) in [
        (Some(bad(2)), Some(bad(9))),
        (Some(bad(2)), Some(bad(0))),
        (Some(bad(2)), None),
        (None, Some(bad(0))),
    ] {
        edit(old, new).under(PROTECTING).gets(&[]);
    }
    edit(bad(0), bad(1))
        .under(PROTECTING)
        .gets(&["error [runtime-recalled]"]);
    edit(None, bad(1))
        .under(PROTECTING)
        .gets(&["error [runtime-recalled]"]);
}

#[test]
fn a_start_and_a_stop_are_judged_with_the_config_map() {
    let scale =
        |from, to| edit(deployment(replicas(from)), deployment(replicas(to))).under(PROTECTING);
    let with_model = |model| config_map(json!({"modelVersion": model}));
    scale(0, 1).beside(with_model("good")).gets(&[]);
    scale(0, 1)
        .beside(with_model("bad"))
        .gets(&["error [runtime-recalled] spec.replicas: with its ConfigMap, "]);
    scale(1, 0).beside(with_model("bad")).gets(&[]);
    scale(1, 0)
        .beside(with_model("good"))
        .gets(&["error [runtime-protected] spec.replicas"]);
}

#[test]
fn a_protected_runtime_is_deleted_once_it_or_its_monitor_is_retired() {
    let retired = || claim("retire", "Closed");
    let delete = |object| edit(object, None).under(PROTECTING);
    delete(deployment(json!({}))).gets(&["error [runtime-protected] metadata.annotations[samd.tirosh.ai/retire]: it would lose its Deployment m;"]);
    delete(deployment(claim("retire", " "))).gets(&["error [runtime-protected]"]);
    delete(deployment(retired())).gets(&[]);
    delete(deployment(json!({}))).of(retired()).gets(&[]);
    delete(deployment(json!({}))).alone().gets(&[]);

    let named = |name| {
        patched(
            config_map(json!({"modelVersion": "good"})),
            json!({"metadata": {"name": name}}),
        )
    };
    for generated in ["config-5f7d8b9c4k", "config-3fa9c1"] {
        delete(named(generated)).gets(&[]);
    }
    for plain in [
        "config",
        "risk-decade",
        "risk-cfg01",
        "risk-cache1",
        "risk-v2",
    ] {
        delete(named(plain)).gets(&["error [runtime-protected]"]);
    }
}

#[test]
fn a_recall_is_matched_against_each_container_and_a_release_against_any() {
    update(images(&["proxy:7", "risk:1.4.3"])).gets(&[]);
    update(images(&["proxy:7", "risk:9"])).gets(&["error [runtime-unapproved]"]);
    let with_a_recalled_sidecar = || update(images(&["risk:v1", "risk:v0"])).under(PROTECTING);
    with_a_recalled_sidecar()
        .gets(&["error [runtime-recalled] spec.template.spec.containers[1].image"]);
    with_a_recalled_sidecar()
        .of(claim("runtime-container-name", "c0"))
        .gets(&[]);
}

#[test]
fn a_recalled_tag_is_not_shed_by_another_beside_the_same_digest() {
    let retag = |to| {
        edit(
            deployment(images(&["risk:v0@sha256:ab"])),
            deployment(images(&[to])),
        )
        .under(PROTECTING)
    };
    for same_image in ["risk:v1@sha256:ab", "risk@sha256:ab"] {
        retag(same_image).gets(&[
            "error [runtime-recalled] spec.template.spec.containers[0].image: keeps the digest",
        ]);
    }
    retag("risk:v1@sha256:cd").gets(&[]);
}

#[test]
fn taking_the_marks_off_does_not_lift_a_recall() {
    let unmarked = patched(
        deployment(images(&["risk:v0"])),
        json!({"metadata": {"annotations": null}}),
    );
    edit(deployment(json!({})), unmarked)
        .alone()
        .under(PROTECTING)
        .gets(&["error [runtime-recalled]"]);
}

#[test]
fn a_sidecar_may_change_on_a_site_that_the_policy_has_left_behind() {
    let with = |sidecar, count| {
        let pod = patched(images(&["risk:1.4.2", sidecar]), replicas(count));
        deployment(patched(claim("model-version", "bad"), pod))
    };
    let change = |new| {
        edit(with("proxy:1", 1), new)
            .under(PROTECTING)
            .of(spec(json!({"desiredModelVersion": "bad"})))
    };
    change(with("proxy:2", 1)).gets(&["warning [runtime-recalled]"]);
    change(with("proxy:2", 0)).gets(&["warning [runtime-recalled]"]);
    change(with("risk:v0", 1)).gets(&["warning [runtime-recalled]", "error [runtime-recalled]"]);
}

fn with_keys(keys: &str, object: Value) -> Value {
    patched(object, claim("keys", keys))
}

fn with_container(container: Value) -> Value {
    let api = json!({"name": "api", "image": "registry:5000/risk:1.4.2"});
    let containers = json!([patched(api, container)]);
    deployment(spec(
        json!({"template": {"spec": {"containers": containers}}}),
    ))
}

#[test]
fn a_value_is_judged_under_the_runtimes_own_name() {
    let keys = "highRiskThreshold=LIMIT";
    let stored = |limit| with_keys(keys, config_map(json!({"LIMIT": limit})));
    edit(stored("0.8"), stored("0.99")).gets(&[
        "error [runtime-range] data.LIMIT: 0.99 is above",
        "error [runtime-range]",
    ]);

    let in_env = [
        "error [runtime-range] spec.template.spec.containers[0].env[1].value: 0.99 is above",
        "error [runtime-range]",
        "error [runtime-step]",
        "error [runtime-step]",
    ];
    let env = json!({"env": [{"name": "LOG"}, {"name": "LIMIT", "value": "0.99"}]});
    edit(None, with_keys(keys, with_container(env.clone()))).gets(&in_env);

    // As after `kubectl set env`. Only the ConfigMap has the name.
    let import = json!({"envFrom": [{"configMapRef": {"name": "c"}}]});
    edit(
        with_container(import.clone()),
        with_container(patched(import, env)),
    )
    .beside(stored("0.8"))
    .gets(&in_env);
}

#[test]
fn a_value_that_a_secret_may_override_is_told_so_and_still_refused() {
    let stored = |limit| config_map(json!({"highRiskThreshold": limit}));
    let ours = || json!({"configMapRef": {"name": "c"}});
    let contested = || with_container(json!({"envFrom": [ours(), {"secretRef": {"name": "db"}}]}));
    edit(with_container(json!({"envFrom": [ours()]})), contested())
        .beside(stored("0.8"))
        .gets(&["warning [schema] metadata.annotations[samd.tirosh.ai/keys]: the Deployment leaves its highRiskThreshold unknown: the Secret db may override"]);
    for deployment in [with_container(json!({"envFrom": [ours()]})), contested()] {
        edit(stored("0.8"), stored("0.99"))
            .beside(deployment)
            .gets(&[
                "error [runtime-range] data.highRiskThreshold: 0.99 is above",
                "error [runtime-range]",
            ]);
    }
}

#[test]
fn an_edit_that_hides_a_named_value_is_told_so() {
    let keys = "highRiskThreshold=LIMIT";
    let stored = |data| with_keys(keys, config_map(data));
    edit(stored(json!({"LIMIT": "0.8"})), stored(json!({"LIMIT_": "0.99"})))
        .gets(&["warning [schema] metadata.annotations[samd.tirosh.ai/keys]: the ConfigMap leaves its highRiskThreshold unknown"]);
    edit(stored(json!({})), stored(json!({"LOG": "debug"}))).gets(&[]);
    update(claim("keys", "threshold=LIMIT")).gets(&[
        "warning [schema] metadata.annotations[samd.tirosh.ai/keys]: the Deployment has a mistake",
    ]);

    let from = |source| {
        let env = json!({"env": [{"name": "LIMIT", "valueFrom": source}]});
        edit(deployment(json!({})), with_keys(keys, with_container(env)))
    };
    let unknown = "[schema] metadata.annotations[samd.tirosh.ai/keys]: the Deployment leaves its highRiskThreshold unknown";
    from(json!({"secretKeyRef": {}})).gets(&[&format!("warning {unknown}")]);
    // The monitor may be about to name that ConfigMap.
    let key = || from(json!({"configMapKeyRef": {"name": "c", "key": "LIMIT"}}));
    key().gets(&[&format!("warning {unknown}")]);
    key().beside(stored(json!({"LIMIT": "0.8"}))).gets(&[]);
}

#[test]
fn an_edit_that_stops_reading_the_config_map_is_told_so() {
    let stored = || config_map(json!({"highRiskThreshold": "0.8"}));
    let importing = |name| with_container(json!({"envFrom": [{"configMapRef": {"name": name}}]}));
    let variable = |entry| with_container(json!({"env": [patched(json!({"name": "T"}), entry)]}));
    let by_key =
        |key| variable(json!({"valueFrom": {"configMapKeyRef": {"name": "c", "key": key}}}));
    let mounting = |mounts: Value| {
        let volumes = json!({"volumes": [{"name": "v", "configMap": {"name": "c"}}]});
        let template = spec(json!({"template": {"spec": volumes}}));
        patched(with_container(json!({"volumeMounts": mounts})), template)
    };
    let readers = || {
        [
            importing("c"),
            by_key("highRiskThreshold"),
            mounting(json!([{"name": "v"}])),
        ]
    };
    for old in readers() {
        for new in [
            importing("hotfix"),
            importing("c-20251001"),
            mounting(json!([{"name": "v", "subPath": "log"}])),
            by_key("other"),
            variable(json!({"value": "0.99"})),
            mounting(json!([])),
        ] {
            edit(old.clone(), new.clone()).beside(stored()).gets(&[
                "warning [schema] spec.template.spec.containers[0]: the Deployment no longer reads highRiskThreshold from the ConfigMap c",
            ]);
            let asked = patched(new.clone(), claim("version-url", "http://m/version"));
            edit(old.clone(), asked).beside(stored()).gets(&[]);
            edit(new, old.clone()).beside(stored()).gets(&[]);
        }
        for new in readers() {
            edit(old.clone(), new).beside(stored()).gets(&[]);
        }
        let named = with_keys("highRiskThreshold=T", variable(json!({"value": "0.8"})));
        edit(old, named).beside(stored()).gets(&[]);
    }
}

#[test]
fn so_is_one_that_renames_the_container_or_moves_the_key() {
    let dropped = "the Deployment no longer reads";
    let reference = json!({"configMapKeyRef": {"name": "c", "key": "A"}});
    let reader = || with_container(json!({"env": [{"name": "T", "valueFrom": reference}]}));
    let stored = |keys| with_keys(keys, config_map(json!({"A": "0.8", "B": "0.8"})));
    edit(stored("highRiskThreshold=A"), stored("highRiskThreshold=B"))
        .beside(reader())
        .gets(&[&format!(
            "warning [schema] metadata.annotations[samd.tirosh.ai/keys]: {dropped} B"
        )]);
    for named in ["api", "scorer"] {
        edit(reader(), with_container(json!({"name": "scorer"})))
            .of(claim("runtime-container-name", named))
            .beside(stored("highRiskThreshold=A"))
            .gets(&[&format!(
                "warning [schema] spec.template.spec.containers[0]: {dropped} A"
            )]);
    }
}
