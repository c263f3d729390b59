//! What pods tell, from exported files.

use super::*;

fn site() -> [Value; 2] {
    [monitor("m", json!({})), deployment("m", "v1")]
}

/// The state and the exit code for [`site`] with `more` objects, of which one may replace a part of it.
#[track_caller]
fn assert_states(policy: &str, more: &[Value], code: i32, expected: &[&str]) {
    let is_replaced = |part: &Value| {
        more.iter()
            .any(|other| other["kind"] == part["kind"] && other["metadata"]["name"] == "m")
    };
    let kept = site().into_iter().filter(|part| !is_replaced(part));
    let ran = exposure_of(
        policy,
        &Vec::from_iter(kept.chain(more.iter().cloned())),
        "-o json",
    );
    assert_eq!(states(&ran), expected);
    ran.exits(code);
}

const CLEAR: &str = "m clear: its runtime states R-2";

fn recalling_the_image(name: &str) -> String {
    POLICY
        .replace("modelVersions: [bad]", &format!("imageTags: ['{name}']"))
        .replace(
            "modelVersion: bad",
            &format!("modelVersion: model-1, imageTags: ['{name}']"),
        )
}

fn with_containers(object: Value, containers: Value) -> Value {
    let spec = json!({"spec": {"containers": containers}});
    match object["kind"].as_str() {
        Some("Pod") => patched(object, spec),
        _ => patched(object, json!({"spec": {"template": spec}})),
    }
}

fn pulled(pod: Value, digest: &str) -> Value {
    patched(
        pod,
        json!({"status": {"containerStatuses": [{"name": "api", "imageID": format!("risk@{digest}")}]}}),
    )
}

#[test]
fn a_recalled_image_is_found_in_any_container() {
    let policy = recalling_the_image("v0");
    let (logs, old) = (
        json!({"name": "logs", "image": "logs:3.1"}),
        json!({"name": "old", "image": "risk:v0"}),
    );
    let second = with_containers(deployment("m", "v1"), json!([logs, old]));
    assert_states(
        &policy,
        &[second],
        1,
        &["m running: its runtime states versions of CAPA-1, in its image of risk"],
    );

    let named = annotated(monitor("m", json!({})), "runtime-container-name", "api");
    for list in ["initContainers", "ephemeralContainers"] {
        let own = patched(pod("p", "m", json!({})), json!({"spec": {list: [old]}}));
        assert_states(
            &policy,
            &[named.clone(), own],
            1,
            &["m running: its pod p runs versions of CAPA-1"],
        );
    }
}

#[test]
fn a_sidecar_leaves_nothing_open() {
    let policy = recalling_the_image("v0");
    let beside = |image: &str| {
        let containers =
            json!([{"name": "api", "image": "risk:v1"}, {"name": "proxy", "image": image}]);
        with_containers(pod("p", "m", json!({})), containers)
    };
    assert_states(&policy, &[beside("proxy@sha256:ab")], 0, &[CLEAR]);
    let named = annotated(monitor("m", json!({})), "runtime-container-name", "api");
    assert_states(&policy, &[named, beside("proxy:v0")], 0, &[CLEAR]);
}

#[test]
fn a_pods_digest_settles_a_recall_by_digest() {
    let policy = recalling_the_image("sha256:bad");
    let own = || pod("p", "m", json!({}));
    let unknown = "m unknown: its runtime does not state its image digest";
    assert_states(&policy, &[], 2, &[unknown]);
    assert_states(&policy, &[pulled(own(), "sha256:good")], 0, &[CLEAR]);
    assert_states(
        &policy,
        &[pulled(own(), "sha256:bad")],
        1,
        &["m running: its pod p runs versions of CAPA-1"],
    );
    assert_states(
        &policy,
        &[
            pulled(own(), "sha256:good"),
            pod("starting", "m", json!({})),
        ],
        2,
        &[unknown],
    );
}

#[test]
fn a_recall_by_tag_extends_to_the_same_build_under_another_tag() {
    let retagged = || pulled(pod("p", "m", json!({})), "sha256:same");
    let elsewhere = pulled(
        pod("q", "other", json!({"image": "risk:v0"})),
        "sha256:same",
    );
    let same_build =
        "m running: its pod p runs versions of CAPA-1, as its image is the same build as v0";
    let policy = recalling_the_image("v0");
    let stray = "q running: this pod is no site's, and it runs versions of CAPA-1";
    assert_states(
        &policy,
        &[retagged(), elsewhere.clone()],
        1,
        &[same_build, stray],
    );
    exposure_of(&policy, &[&site()[..], &[elsewhere]].concat(), "")
        .says("so that CAPA-1 holds under any new tag, list v0@sha256:same in its imageTags");

    let pinned_by_its_release =
        policy.replacen("imageTags: ['v0']", "imageTags: ['v0@sha256:same']", 1);
    assert_states(&pinned_by_its_release, &[retagged()], 1, &[same_build]);
}

#[test]
fn a_new_tag_beside_the_old_digest_is_refused() {
    let digest = format!("sha256:{}", "a".repeat(64));
    let on = |tag: &str| {
        stream(&[
            monitor("m", json!({"desiredImageTag": tag})),
            deployment("m", &format!("{tag}@{digest}")),
        ])
    };
    let folder = Folder::with(&[
        ("policy.yaml", &recalling_the_image("v0")),
        ("old.json", &on("v0")),
        ("new.json", &on("v1")),
    ]);
    folder
        .riskgate("check new.json --old old.json --policy policy.yaml")
        .exits(1)
        .says("keeps the digest, so it is the same image");
}

#[test]
fn an_image_outweighs_an_annotation() {
    let undone = [deployment("m", "v0")];
    let listed = "the releases list its image v0 only with the model bad";
    assert_states(
        &policy_with_images(),
        &undone,
        1,
        &[&format!("m running: {listed}")],
    );
    let any_image_is_good = policy_with_images().replace(", imageTags: [v1]", "");
    assert_states(
        &any_image_is_good,
        &undone,
        2,
        &[&format!(
            "m unknown: it states the model model-1, but {listed}"
        )],
    );
    let any_image_is_bad = policy_with_images().replace(", imageTags: [v0]", "");
    let strange = "m unknown: it states the model model-1, but its image v0 is neither desired nor released with that";
    assert_states(&any_image_is_bad, &undone, 2, &[strange]);
    let shared = policy_with_images().replace("[v1]", "[v0, v1]");
    assert_states(&shared, &undone, 0, &[CLEAR]);
}

#[test]
fn a_stray_pod_is_cleared_only_by_its_image() {
    let stray = |image: &str| pod("p", "other", json!({"image": image}));
    let says = |state: &str, why: &str| format!("p {state}: this pod is no site's, and {why}");
    let policy = policy_with_images();
    let recalled = says(
        "running",
        "the releases list its image v0 only with the model bad",
    );
    assert_states(&policy, &[stray("risk:v0")], 1, &[&recalled, CLEAR]);
    assert_states(
        &policy,
        &[stray("risk:v1")],
        0,
        &[CLEAR, &says("clear", "its image is listed only in R-2")],
    );
    let unlisted = says("unknown", "the releases do not show that its image is safe");
    assert_states(&policy, &[stray("risk:v2")], 2, &[&unlisted, CLEAR]);
    assert_states(POLICY, &[stray("risk:v1")], 2, &[&unlisted, CLEAR]);

    let claiming = annotated(stray("batch:1"), "model-version", "bad");
    let far_away = patched(claiming, json!({"metadata": {"namespace": "research"}}));
    assert_states(
        &policy,
        &[far_away],
        1,
        &[&says("running", "it runs versions of CAPA-1"), CLEAR],
    );

    let reader = pod(
        "p",
        "other",
        json!({"envFrom": [{"configMapRef": {"name": "any"}}]}),
    );
    let may_load_it = says(
        "unknown",
        "a ConfigMap may give it a model that is released with any image",
    );
    assert_states(
        &policy.replace(", imageTags: [v0]", ""),
        &[reader],
        2,
        &[&may_load_it, CLEAR],
    );

    let finished = patched(stray("risk:v0"), json!({"status": {"phase": "Succeeded"}}));
    assert_states(&policy, &[finished, stray("postgres:v0")], 0, &[CLEAR]);
}

#[test]
fn an_unmarked_deployment_of_a_runtimes_image_speaks_for_pods_that_were_not_read() {
    let unmarked = patched(
        deployment("batch", "v0"),
        json!({"metadata": {"annotations": null}}),
    );
    let row = "batch running: this Deployment has no monitor, and the releases list its image v0 only with the model bad";
    assert_states(&policy_with_images(), &[unmarked], 1, &[row, CLEAR]);
}

#[test]
fn another_workloads_pod_with_the_same_labels_does_not_keep_a_site_running() {
    let stopped = monitor(
        "m",
        json!({"desiredModelVersion": "bad", "desiredReplicas": 0}),
    );
    let scaled_down = patched(
        annotated(deployment("m", "v1"), "model-version", "bad"),
        json!({"spec": {"replicas": 0}, "status": null}),
    );
    let of_a_database = |image: &str| {
        let owner =
            json!({"metadata": {"ownerReferences": [{"kind": "StatefulSet", "name": "db"}]}});
        [
            stopped.clone(),
            scaled_down.clone(),
            patched(pod("db-0", "m", json!({"image": image})), owner),
        ]
    };
    assert_states(
        POLICY,
        &of_a_database("postgres:17"),
        0,
        &["m stopped: it asks for no replicas, and has no pods"],
    );
    assert_states(
        POLICY,
        &of_a_database("risk:v1"),
        1,
        &[
            "m running: its runtime states versions of CAPA-1",
            "db-0 unknown: this pod is no site's, and the releases do not show that its image is safe",
        ],
    );
}

/// A monitor whose site ran the recalled model until 10:00, and was next seen at 11:00 if there is a `gap`.
fn having_run_it(until: Option<&str>, gap: Option<&str>) -> Value {
    let gaps = gap.map(|reason| json!([{"from": "2027-01-01T10:00:00Z", "until": until.map(|_| "2027-01-01T11:00:00Z"), "reason": reason}]));
    let period = json!({
        "site": "seoul-01", "from": "2027-01-01T08:00:00Z", "running": {"modelVersion": "bad", "imageTag": "v1"}, "policyDigest": "",
    });
    let period = patched(period, json!({"until": until, "unobserved": gaps}));
    patched(
        monitor("m", json!({})),
        json!({"status": {"action": "none", "history": [period]}}),
    )
}

#[test]
fn a_claim_needs_a_restart() {
    let ended = Some("2027-01-01T10:00:00Z");
    let was_there = "m unknown: its pod p was there when it last ran CAPA-1; restart it";
    let has_no_end =
        "m unknown: its pod p may have run CAPA-1, as the controller has recorded no end to that";
    for (until, gap, started, expected) in [
        (ended, None, "09:00", was_there),
        (ended, None, "10:00", CLEAR),
        (ended, Some("RolloutInProgress"), "10:30", CLEAR),
        (ended, Some("ControllerAway"), "10:30", was_there),
        (ended, Some("ControllerAway"), "11:30", CLEAR),
        (None, None, "11:30", has_no_end),
        (None, Some("RuntimeStateUnavailable"), "11:30", has_no_end),
    ] {
        let start = json!({"status": {"startTime": format!("2027-01-01T{started}:00Z")}});
        let objects = [
            having_run_it(until, gap),
            patched(pod("p", "m", json!({})), start),
        ];
        assert_states(
            POLICY,
            &objects,
            if expected == CLEAR { 0 } else { 2 },
            &[expected],
        );
    }
}

#[test]
fn the_last_line_says_when_no_pod_was_read() {
    let basis = "No site is exposed to CAPA-1: 1 clear. No pod was read, so this rests on what the Deployments state.\n";
    assert!(
        exposure_of(POLICY, &site(), "")
            .exits(0)
            .stdout
            .ends_with(basis)
    );
    let with_a_pod = [&site()[..], &[pod("p", "m", json!({}))]].concat();
    assert!(
        exposure_of(POLICY, &with_a_pod, "")
            .exits(0)
            .stdout
            .ends_with(": 1 clear.\n")
    );
}

#[test]
fn a_pod_that_cannot_be_read_is_named_with_its_line() {
    let broken = patched(
        pod("p", "m", json!({})),
        json!({"status": {"startTime": "yesterday"}}),
    );
    exposure_of(POLICY, &[&site()[..], &[broken]].concat(), "")
        .exits(2)
        .says("all.json:3:1: Pod default/p is unreadable: ");
}

#[test]
fn a_container_of_another_repository_counts_by_its_digest_and_unless_another_is_named_by_its_tag() {
    let beside = |image: &str| {
        let containers = json!([{"name": "api", "image": "risk:v1@sha256:good"}, {"name": "model", "image": image}]);
        with_containers(pod("p", "m", json!({})), containers)
    };
    let named = || annotated(monitor("m", json!({})), "runtime-container-name", "api");
    let by_digest = "m running: its pod p runs versions of CAPA-1, in its image of weights";
    assert_states(
        &recalling_the_image("sha256:bad"),
        &[named(), beside("weights:7@sha256:bad")],
        1,
        &[by_digest],
    );
    let by_tag = "m running: the releases list its image v0 only with the model bad";
    assert_states(&policy_with_images(), &[beside("weights:v0")], 1, &[by_tag]);
    assert_states(
        &policy_with_images(),
        &[named(), beside("weights:v0@sha256:ab")],
        0,
        &[CLEAR],
    );
}

#[test]
fn another_programs_tag_names_no_recalled_build() {
    let dns = pulled(
        pod("dns", "dns", json!({"image": "coredns:v0"})),
        "sha256:dns",
    );
    exposure_of(
        &recalling_the_image("v0"),
        &[&site()[..], &[dns]].concat(),
        "",
    )
    .exits(0)
    .omits("sha256:dns");
}

#[test]
fn a_pod_that_only_shares_the_labels_does_not_borrow_the_deployments_claim() {
    let hotfix = || {
        pod(
            "p",
            "m",
            json!({"name": "batch", "image": "risk:v0-hotfix"}),
        )
    };
    let odd = "m unknown: the pod p runs the image v0-hotfix, and not its Deployment's";
    assert_states(&policy_with_images(), &[hotfix()], 2, &[odd]);
    let of_a_job = patched(
        hotfix(),
        json!({"metadata": {"ownerReferences": [{"kind": "Job", "name": "batch"}]}}),
    );
    let stray =
        "p unknown: this pod is no site's, and the releases do not show that its image is safe";
    assert_states(&policy_with_images(), &[of_a_job], 2, &[stray, CLEAR]);
}

#[test]
fn a_pod_that_reads_an_older_config_map_than_the_monitor_names_is_not_clear() {
    for (named, read) in [
        ("model-v2", "model-v1"),
        ("model-bdfghkmtbc", "model-cfghkmtbdd"),
    ] {
        let objects = [
            annotated(monitor("m", json!({})), "runtime-configmap-name", named),
            json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": named}, "data": {"modelVersion": "model-1"}}),
            pod(
                "p",
                "m",
                json!({"envFrom": [{"configMapRef": {"name": read}}]}),
            ),
        ];
        assert_states(
            POLICY,
            &objects,
            2,
            &[&format!(
                "m unknown: the pod p reads the ConfigMap {read}, and not {named}"
            )],
        );
    }
}

#[test]
fn a_period_that_cannot_be_read_may_have_been_the_recalled_one() {
    let damaged = patched(
        monitor("m", json!({})),
        json!({"status": {"action": "none", "history": [{"from": 7}]}}),
    );
    assert_states(
        POLICY,
        &[damaged],
        2,
        &["m unknown: its status has 1 period that cannot be read"],
    );
}
