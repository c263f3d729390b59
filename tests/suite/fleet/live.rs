//! Clusters as sources. One API server serves all of these scenarios, in turn.

use super::*;

#[test]
#[ignore = "needs a control plane"]
fn a_live_fleet() {
    let cluster = Cluster::with_crd();
    cluster.folder.write("policy.yaml", POLICY);
    for (name, labels) in [
        ("a", json!({"team": "icu", "wave": "1"})),
        ("b", json!({"team": "ward", "example.com/pilot": ""})),
        ("c", json!({})),
    ] {
        cluster.create(
            MONITORS,
            &patched(
                monitor(name, json!({})),
                json!({"metadata": {"labels": labels}}),
            ),
        );
        cluster.run_workload(&deployment(name, "v1"));
    }
    selectors_choose_what_they_choose_for_kubectl(&cluster);
    an_unreachable_context_is_named_and_the_rest_is_shown(&cluster);
    a_terminating_pod_holds_up_the_wait(&cluster);
    a_version_url_counts_only_while_the_controller_runs(&cluster);
}

fn exposure(cluster: &Cluster, flags: &str) -> Ran {
    let arguments = format!("exposure --live --policy policy.yaml -o json {flags}");
    cluster.tool(BINARY, &arguments).run()
}

fn selectors_choose_what_they_choose_for_kubectl(cluster: &Cluster) {
    for selector in [
        "team=icu",
        "team == ward",
        "team!=icu",
        "team in (icu, ward),!wave",
        "team notin (icu)",
        "example.com/pilot",
        "example.com/pilot=",
    ] {
        let listed = cluster
            .kubectl("get riskmonitors -o json -l")
            .arg(selector)
            .run()
            .json();
        let items = listed["items"].as_array().unwrap().iter();
        let expected: Vec<_> = items
            .map(|item| item["metadata"]["name"].as_str().unwrap())
            .collect();
        let fleet = cluster
            .tool(BINARY, "fleet --live -o json -l")
            .arg(selector)
            .run()
            .json();
        assert_eq!(each(&fleet["monitors"], "name"), expected, "{selector}");
    }
}

fn an_unreachable_context_is_named_and_the_rest_is_shown(cluster: &Cluster) {
    let port = mock(|_, _| ("503 Unavailable", "maintenance".into()));
    for arguments in [
        &format!("config set-cluster down --server http://127.0.0.1:{port}"),
        "config set-context down --cluster down",
    ] {
        cluster.kubectl(arguments).run().exits(0);
    }
    let contexts = "--context down --context local";
    let fleet = cluster
        .tool(BINARY, &format!("fleet --live {contexts} -o json"))
        .run()
        .exits(2)
        .json();
    assert_eq!(each(&fleet["monitors"], "cluster"), ["local"; 3]);
    assert_eq!(each(&fleet["errors"], "file"), ["context down"]);
    assert_eq!(fleet["partial"], true);

    let with_sites = format!("{POLICY}  sites: {{seoul-01: {{}}, far: {{}}}}\n");
    cluster.folder.write("policy.yaml", with_sites);
    let ran = exposure(cluster, contexts).exits(2).says("maintenance");
    assert_eq!(
        states(&ran)[0],
        "far unknown: its monitor may be in what could not be read"
    );
    exposure(cluster, "--site seoul-01").exits(0);
    cluster.folder.write("policy.yaml", POLICY);
}

fn a_terminating_pod_holds_up_the_wait(cluster: &Cluster) {
    const POD: &str = "/api/v1/namespaces/default/pods/a-5d8f-x";
    cluster
        .kubectl("create serviceaccount default")
        .run()
        .exits(0);
    // With no kubelet to confirm it, a pod that is on a node stays terminating.
    let on_a_node = patched(pod("a"), json!({"spec": {"nodeName": "node"}}));
    cluster.apply("", &on_a_node).exits(0);
    cluster.request("DELETE", POD, &Value::Null).json();
    let ran = exposure(cluster, "--wait 100ms").exits(2);
    assert_eq!(
        states(&ran)[0],
        "a unknown: an old pod is still terminating"
    );

    let progress = std::fs::File::create(cluster.folder.path("progress")).unwrap();
    let mut waiting = cluster
        .tool(BINARY, "exposure --live --policy policy.yaml --wait 2m")
        .stderr(progress)
        .stdout(std::process::Stdio::null())
        .spawn()
        .unwrap();
    eventually("it says that it waits", || {
        cluster.folder.read("progress") == "waiting: 1 unknown, 2 clear\n"
    });
    cluster
        .request(
            "DELETE",
            &format!("{POD}?gracePeriodSeconds=0"),
            &Value::Null,
        )
        .json();
    assert_eq!(waiting.wait().unwrap().code(), Some(0));
}

fn a_version_url_counts_only_while_the_controller_runs(cluster: &Cluster) {
    let answering = |model: &'static str| {
        let port = mock(move |_, _| ("200 OK", json!({"modelVersion": model}).to_string()));
        let url = format!("http://127.0.0.1:{port}/");
        cluster.patch(
            &format!("{DEPLOYMENTS}/a"),
            annotated(json!({}), "version-url", &url),
        );
    };
    let state_of_a = |code| {
        let all = states(&exposure(cluster, "--lease default/riskgate").exits(code));
        all.into_iter()
            .find(|state| state.starts_with("a "))
            .unwrap()
    };
    // Its annotation goes on claiming model-1.
    answering("bad");
    assert_eq!(
        state_of_a(2),
        "a unknown: its version URL's answer is not known: \
         there is no Lease default/riskgate; name the controller's with --lease"
    );

    let volumes = Volumes::new();
    let flags =
        "--live --controller --readiness-allow 127.0.0.1 --rollout-settle 1 --lease-duration 6";
    let server = Server::start(
        volumes
            .serve(flags)
            .env("KUBECONFIG", cluster.folder.path("kubeconfig")),
    );
    cluster.await_reason("a", "RuntimeDrift");
    assert_eq!(
        state_of_a(1),
        "a running: its runtime states versions of CAPA-1"
    );
    answering("model-1");
    cluster.await_reason("a", "InSync");
    assert_eq!(state_of_a(0), "a clear: its runtime states R-1");

    // Killed, it leaves a Lease that looks current.
    drop(server);
    assert_eq!(
        state_of_a(2),
        "a unknown: its version URL's answer is not known: \
         the controller is not renewing the Lease default/riskgate"
    );
}
