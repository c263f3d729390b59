//! A runtime that was not observed, or that says too little.

use std::sync::Arc;

use parking_lot::Mutex;

use super::*;

fn observed(runtime: Value) -> Folder {
    folder(&[("m.json", at_threshold(0.8)), ("runtime.json", runtime)])
}

#[test]
fn drift_is_not_ruled_out_by_comparing_with_nothing() {
    let folder = observed(runtime("m"));
    judge(&folder, "check m.json").exits(0);
    judge(
        &folder,
        "check m.json --fail-on drift --observed runtime.json",
    )
    .exits(0);
    judge(&folder, "check m.json --fail-on drift")
        .exits(2)
        .says("cannot tell whether default/m drifts: nothing was observed");
}

fn ready(folder: &Folder) -> Value {
    let ran = folder.riskgate("reconcile m.json --observed runtime.json");
    ran.exits(0).json()["conditions"][0].take()
}

#[test]
fn a_misspelt_annotation_makes_the_observation_unknown() {
    assert_eq!(ready(&observed(runtime("m")))["status"], "True");
    let folder = observed(annotated(
        deployment("m", "v1"),
        "highrisk-threshold",
        "0.99",
    ));
    let hint = "samd.tirosh.ai/highrisk-threshold, which means nothing; did you mean samd.tirosh.ai/high-risk-threshold?";
    let ready = ready(&folder);
    assert_eq!(ready["status"], "Unknown");
    assert!(
        ready["message"].as_str().unwrap().ends_with(hint),
        "{ready}"
    );
    judge(
        &folder,
        "check m.json --observed runtime.json --fail-on drift",
    )
    .exits(2)
    .says(hint);
    judge(&folder, "exposure m.json --observed runtime.json")
        .exits(2)
        .says(hint);
}

#[test]
fn an_annotation_that_is_like_no_known_one_gets_no_suggestion() {
    let ready = ready(&observed(annotated(runtime("m"), "owner", "ward-7")));
    let message = ready["message"].as_str().unwrap();
    assert!(
        message.ends_with("which means nothing; remove it, or give it another prefix"),
        "{message}"
    );
}

#[test]
fn a_malformed_runtime_is_exit_2_in_each_view_of_the_survey() {
    let folder = observed(patched(runtime("m"), json!({"spec": {"replicas": "two"}})));
    for command in ["audit", "fleet", "exposure"] {
        judge(
            &folder,
            &format!("{command} m.json --observed runtime.json"),
        )
        .exits(2)
        .says("Deployment default/m is unreadable");
    }
}

#[test]
fn a_runtime_that_states_no_threshold_is_ready_and_not_confirmed() {
    let folder = observed(deployment("m", "v1"));
    assert_eq!(ready(&folder)["status"], "True");
    judge(
        &folder,
        "check m.json --observed runtime.json --fail-on drift",
    )
    .exits(2)
    .says("drifts: the runtime does not state its threshold");
    for format in ["text", "csv", "html"] {
        judge(
            &folder,
            &format!("fleet m.json --observed runtime.json -o {format}"),
        )
        .exits(0)
        .says("threshold is not confirmed");
    }
}

#[test]
fn a_recall_by_digest_is_unknown_for_a_runtime_that_is_known_by_tag() {
    let folder = observed(runtime("m"));
    let digest = format!("sha256:{:064}", 7);
    for images in [json!([digest]), json!(["v0", digest])] {
        let recall = json!({"name": "CAPA-1", "reason": "A bad build", "imageTags": images});
        let policy = json!({"spec": {"channels": {"staging": {}}, "recalls": [recall]}});
        folder.write("policy.yaml", policy.to_string());
        for command in ["exposure", "check --fail-on drift", "audit"] {
            judge(
                &folder,
                &format!("{command} m.json --observed runtime.json"),
            )
            .exits(2)
            .says("does not state its image digest");
        }
    }
}

#[test]
#[ignore = "needs a control plane"]
fn audit_sees_what_a_version_url_says_and_names_what_it_may_not_read() {
    let cluster = Cluster::with_crd();
    cluster.folder.write("policy.yaml", POLICY);
    let model = Arc::new(Mutex::new("model-1"));
    let served = model.clone();
    let port = mock(move |_, _| {
        (
            "200 OK",
            json!({"modelVersion": *served.lock()}).to_string(),
        )
    });
    let url = format!("http://127.0.0.1:{port}/version");
    cluster.run_workload(&annotated(runtime("m"), "version-url", &url));
    cluster.create(MONITORS, &at_threshold(0.8));
    let audit = |flags: &str| {
        let arguments = format!("audit -A --policy policy.yaml --lease default/riskgate {flags}");
        cluster.tool(BINARY, &arguments).run()
    };
    audit("")
        .exits(2)
        .says("its version URL's answer is not known: there is no Lease");

    let _controller = cluster.start_controller(&format!(
        "--policy policy.yaml --readiness-allow 127.0.0.1:{port} --probe-interval 1 --rollout-settle 0"
    ));
    cluster.await_reason("m", "InSync");
    audit("--fail-on drift").exits(0);
    *model.lock() = "bad";
    cluster.await_reason("m", "Recalled");
    audit("").exits(1).says("[runtime-recalled]");

    for arguments in [
        "create clusterrole monitors --verb=get,list --resource=riskmonitors",
        "create clusterrolebinding monitors --clusterrole=monitors --user=officer",
    ] {
        cluster.kubectl(arguments).run().exits(0);
    }
    eventually("the role is in force", || {
        cluster.allows("officer", "list riskmonitors")
    });
    audit("--as officer")
        .exits(2)
        .says("Deployment default/m cannot be read");
}
