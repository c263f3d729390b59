//! Rules that once held less than they said.

use super::*;

/// Runs `check` on the monitor that has `new` laid over it, as an update of `old` unless that is null.
fn check(policy: &str, old: Value, new: Value) -> Ran {
    let folder = Folder::with(&[
        ("policy.yaml", policy),
        ("new.json", &monitor("m", new).to_string()),
    ]);
    let mut arguments = "check new.json --policy policy.yaml --now 2030-01-01".to_owned();
    if !old.is_null() {
        arguments += &format!(
            " --old {}",
            folder.write("old.json", monitor("m", old).to_string())
        );
    }
    folder.riskgate(&arguments)
}

fn create(policy: &str, spec: Value) -> Ran {
    check(policy, Value::Null, spec)
}

/// Asks about `name`, for a monitor with `spec` laid over it and its `runtime`.
fn exposure(policy: &str, name: &str, spec: Value, runtime: &Value) -> Ran {
    Folder::with(&[
        ("policy.yaml", policy),
        ("m.json", &monitor("m", spec).to_string()),
        ("runtime.json", &runtime.to_string()),
    ])
    .riskgate(&format!(
        "exposure {name} m.json --observed runtime.json --policy policy.yaml"
    ))
}

fn at(threshold: f64) -> Value {
    json!({"highRiskThreshold": threshold})
}

fn with_exception(channel: &str, range: &str) -> String {
    format!(
        "
spec:
  channels: {{staging: {channel}}}
  exceptions:
    - {{rules: [threshold-range], site: seoul-01, threshold: {range}, reason: Island, approvedBy: safety, expires: 2030-01-15}}"
    )
}

#[test]
fn an_exception_for_one_side_leaves_the_other_in_force() {
    let policy = |range| with_exception("{threshold: {min: 0.75, max: 0.90}}", range);
    create(&policy("{min: 0.70}"), at(0.72))
        .exits(0)
        .says("(exception: Island");
    create(&policy("{min: 0.70}"), at(1.0))
        .exits(1)
        .says("1 is above the maximum 0.9");
    create(&policy("{max: 0.92}"), at(0.01))
        .exits(1)
        .says("0.01 is below the minimum 0.75");
}

#[test]
fn a_tightened_range_allows_no_jump_further_out() {
    let [old, new] = ["0.90", "0.85"].map(|max| {
        let channel = format!("{{threshold: {{min: 0.75, max: {max}}}, maxStep: {{up: 0.02}}}}");
        with_exception(&channel, "{min: 0.70, max: 0.95}")
    });
    Folder::with(&[("old.yaml", &old), ("new.yaml", &new)])
        .riskgate("policy diff old.yaml new.yaml --fail-on loosened")
        .exits(0);
    for policy in [old, new] {
        check(&policy, at(0.86), at(0.95))
            .exits(1)
            .says("error[threshold-step]");
    }
}

#[test]
fn a_recall_of_a_tag_with_its_digest_covers_that_image() {
    let image = format!("v1@sha256:{:064}", 7);
    let policy = format!(
        "spec: {{channels: {{staging: {{}}}}, recalls: [{{name: C, reason: Bad, imageTags: ['{image}']}}]}}"
    );
    exposure(&policy, "C", json!({}), &deployment("m", &image))
        .exits(1)
        .says("1 running");
    create(&policy, json!({}))
        .exits(1)
        .says("\"v1\" is recalled by C");
}

#[test]
fn a_recalled_release_covers_its_model_under_a_rebuilt_tag() {
    let policy = "
spec:
  channels: {staging: {}}
  releases:
    - {name: R-1, modelVersion: model-1, imageTags: [v1], recalled: The image crashes}
    - {name: R-2, modelVersion: model-1, imageTags: [v2]}";
    create(policy, json!({"desiredImageTag": "v2"})).exits(0);
    let rebuilt = json!({"desiredImageTag": "v1-r1"});
    create(policy, rebuilt.clone())
        .exits(1)
        .says("error[release-recalled]");
    exposure(policy, "R-1", rebuilt, &deployment("m", "v1-r1"))
        .exits(1)
        .says("1 running");
}

#[test]
fn a_lifted_recall_refuses_nothing_and_can_still_be_asked_about() {
    let spec = json!({"desiredModelVersion": "bad"});
    create(&with_the_recall_lifted(), spec.clone()).exits(0);
    let runtime = annotated(deployment("m", "v1"), "model-version", "bad");
    exposure(&with_the_recall_lifted(), "CAPA-1", spec, &runtime)
        .exits(1)
        .says("1 running");

    let lifted = project_file("examples/fleet/policy.yaml").replace(
        "    - name: CAPA-71\n",
        "    - name: CAPA-71\n      lifted: Cleared\n",
    );
    let history = |policy: &str| {
        riskgate("history --log examples/fleet/riskgate.log --release CAPA-71 --policy -")
            .feed(policy)
            .exits(0)
            .says("daejeon-01")
            .stdout
    };
    assert!(lifted.contains("lifted"));
    assert_eq!(
        history(&lifted),
        history(&project_file("examples/fleet/policy.yaml"))
    );
}

#[test]
fn a_site_cannot_move_itself_to_a_channel_that_only_warns() {
    let policy = "
spec:
  channels: {dev: {enforcement: warn}, staging: {}}
  sites: {seoul-01: {threshold: {max: 0.86}}, lab: {channels: [dev, staging]}}";
    let moving = |site: &str| {
        check(
            policy,
            json!({"siteId": site}),
            json!({"siteId": site, "rolloutChannel": "dev"}),
        )
    };
    moving("lab").exits(0);
    moving("seoul-01")
        .exits(1)
        .says("error[site-channel]")
        .says("weakens enforcement from deny to warn");
}

#[test]
fn a_wave_stops_other_sites_without_require_release() {
    let policy = "
spec:
  channels: {staging: {}}
  releases: [{name: R-3, modelVersion: model-1, sites: [seoul-01], threshold: {max: 0.82}}]";
    create(policy, json!({})).exits(0);
    create(
        policy,
        json!({"siteId": "busan", "desiredModelVersion": "other"}),
    )
    .exits(0);
    create(policy, json!({"siteId": "busan", "highRiskThreshold": 0.9}))
        .exits(1)
        .says("R-3 is not approved for site busan")
        .says("above the maximum 0.82 of release R-3");
}
