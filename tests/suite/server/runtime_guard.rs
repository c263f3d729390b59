//! Edits to Deployments and ConfigMaps, with the real kubectl and Deployment controller.

use crate::support::*;

const POLICY: &str = "
spec:
  channels: {staging: {threshold: {max: 0.9}}}
  recalls: [{name: RC-1, reason: It misses sepsis, imageTags: [v0]}, {name: RC-2, reason: It is biased, modelVersions: [model-0]}]
";

#[test]
#[ignore = "needs a control plane and Helm"]
fn each_kubectl_edit_gets_its_answer() {
    let cluster = Cluster::with_policy(
        "spec: {channels: {staging: {}}}",
        "--set runtimeGuard.timeoutSeconds=30",
    );
    let manager = cluster.run_controller_manager("--controllers=deployment");
    let server = cluster.start_replica("");
    let kubectl = |arguments: &str| cluster.kubectl(arguments).run();
    let await_revision = |revision: &str| {
        eventually(&format!("the Deployment is at revision {revision}"), || {
            let stored = cluster.get(&format!("{DEPLOYMENTS}/m"));
            stored["metadata"]["annotations"]["deployment.kubernetes.io/revision"] == revision
        });
    };
    let set_threshold = |value: &str| {
        let patch = json!({"data": {"highRiskThreshold": value}}).to_string();
        cluster
            .kubectl("patch configmap loaded -p")
            .arg(patch)
            .run()
    };

    // The first revision has an image that is recalled later.
    let spec = json!({"desiredReplicas": 1});
    cluster.create(
        MONITORS,
        &annotated(monitor("m", spec), "runtime-configmap-name", "loaded"),
    );
    kubectl("create configmap loaded --from-literal password=hunter2 --from-literal modelVersion=model-1").exits(0);
    cluster.create(DEPLOYMENTS, &deployment("m", "v0"));
    cluster.create(
        DEPLOYMENTS,
        &patched(
            deployment("other", "v1"),
            json!({"metadata": {"annotations": null}}),
        ),
    );
    await_revision("1");
    kubectl("set image deployment/m api=risk:v1").exits(0);
    await_revision("2");
    eventually("the cache has the runtime", || {
        cluster.status("m")["drifts"] == json!([])
            && cluster.status("m")["action"] == "investigate-runtime"
    });
    cluster.set_policy(POLICY);

    let forbidden = [
        ("set image deployment/m api=risk:v0", "It misses sepsis"),
        (
            "annotate deployment m --overwrite samd.tirosh.ai/model-version=model-0",
            "It is biased",
        ),
        ("rollout undo deployment/m", "It misses sepsis"),
    ];
    for (edit, reason) in forbidden {
        kubectl(edit)
            .exits(1)
            .says("default/m: [runtime-recalled]")
            .says(reason);
    }
    set_threshold("0.99")
        .exits(1)
        .says("default/m: [runtime-range] data.highRiskThreshold");

    for silent in [
        "rollout restart deployment/m",
        "label deployment m team=risk",
        "set image deployment/other api=risk:v0",
        "delete deployment other",
    ] {
        kubectl(silent).exits(0).omits("Warning");
    }
    for (edit, warning) in [
        (
            "scale deployment m --replicas 0",
            "drift desiredReplicas: running 0, desired 1 (scale-runtime)",
        ),
        (
            "set image deployment/m api=risk:9.9",
            "drift desiredImageTag: running 9.9, desired v1 (rollout-runtime)",
        ),
        (
            "delete deployment m --dry-run=server",
            "loses its Deployment",
        ),
        (
            "delete configmap loaded --dry-run=server",
            "loses its ConfigMap",
        ),
    ] {
        kubectl(edit)
            .exits(0)
            .says(&format!("Warning: default/m: {warning}"));
    }
    set_threshold("0.85")
        .exits(0)
        .says("default/m: drift highRiskThreshold: running 0.85, desired 0.8 (apply-policy)");
    eventually(
        "the controller writes the drifts that were predicted",
        || each(&cluster.status("m")["drifts"], "observed") == ["9.9", "0.85", "0"],
    );
    let objects: Vec<_> = server
        .await_log("runtime decision")
        .iter()
        .map(|line| line["object"].clone())
        .collect();
    assert!(!objects.contains(&json!("default/other")), "{objects:?}");
    assert!(!server.log().contains("hunter2"));

    // With the webhook down, the ConfigMap can change, as it is not marked. That is found afterwards.
    drop(server);
    cluster.patch(
        &format!("{CONFIG_MAPS}/loaded"),
        json!({"data": {"modelVersion": "model-0"}}),
    );
    kubectl("scale deployment m --replicas 1").exits(0);
    let pod = json!({"status": {"replicas": 1, "readyReplicas": 1, "availableReplicas": 1}});
    drop(manager);
    cluster.patch(&format!("{DEPLOYMENTS}/m/status"), pod);
    let server = cluster.start_controller(&format!(
        "--lease other --policy {}",
        cluster.folder.write("policy.yaml", POLICY)
    ));
    server.await_metric("monitors_running_recalled", 1.0);
    kubectl("rollout restart deployment/m").exits(0);
    kubectl("delete deployment m").exits(0);
    server.await_metric("monitors_running_recalled", 0.0);
}

#[test]
fn without_a_cache_a_marked_object_is_judged_alone_and_another_is_admitted() {
    let monitors = [patched(
        monitor("m", json!({})),
        json!({"metadata": {"namespace": "default", "resourceVersion": "1"}}),
    )];
    let api = mock(move |request, _| {
        if request.contains("watch=true") {
            std::thread::sleep(std::time::Duration::from_secs(15));
            return ("200 OK", String::new());
        }
        if request.contains("/namespaces/refused/") {
            return ("403 Forbidden", String::new());
        }
        let items = if request.contains("riskmonitors") {
            &monitors[..]
        } else {
            &[]
        };
        (
            "200 OK",
            json!({"metadata": {"resourceVersion": "1"}, "items": items}).to_string(),
        )
    });
    let volumes = Volumes::new();
    let kubeconfig = kubeconfig_for(&format!("http://127.0.0.1:{api}"));
    volumes.folder.write("kubeconfig", kubeconfig);
    let live = Server::start(
        &mut volumes.serve("--live --kubeconfig kubeconfig --watch-namespace default,refused"),
    );
    let not_live = Server::start(&mut volumes.serve(""));
    let answer = |server: &Server, namespace: &str, object: &Value| {
        let kind = json!({"group": "apps", "kind": "Deployment"});
        let request = json!({"uid": "u", "kind": kind, "operation": "CREATE", "namespace": namespace, "name": "m", "object": object});
        let body = json!({"request": request}).to_string();
        let head = head(
            "POST /validate/runtime HTTP/1.1",
            "Content-Type: application/json\r\n",
            body.len(),
        );
        exchange(&mut volumes.connect(server), &(head + &body))
            .unwrap()
            .json()["response"]
            .take()
    };
    let warnings = |server: &Server, namespace: &str, object: &Value| {
        let mut response = answer(server, namespace, object);
        assert_eq!(response["allowed"], true, "{response}");
        response["warnings"].take()
    };
    let assert_refused = |server: &Server, namespace: &str, object: &Value, reason: &str| {
        let status = &answer(server, namespace, object)["status"];
        assert!(
            status["code"] == 403 && status["message"].as_str().unwrap().contains(reason),
            "{status}"
        );
    };
    let marked = deployment("m", "v1");
    let unmarked = patched(marked.clone(), json!({"metadata": {"annotations": null}}));
    eventually("an edit is judged", || {
        warnings(&live, "default", &marked).is_null()
    });

    let not_judged = |namespace, why| {
        json!([format!(
            "{namespace}/m: riskgate did not judge this edit, as {why}"
        )])
    };
    for unreadable in [json!({"spec": 7}), Value::Null] {
        assert_eq!(
            warnings(&live, "default", &unreadable),
            not_judged("default", "it cannot be read")
        );
    }
    assert_refused(
        &live,
        "default",
        &patched(marked.clone(), json!({"spec": 7})),
        "it cannot be read",
    );

    let unsynced =
        "the list of its namespace's monitors cannot be read: the cache has not synced yet";
    let unwatched = "the list of its namespace's monitors is outside the watched namespaces";
    for (server, namespace, why) in [
        (&live, "refused", unsynced),
        (&live, "elsewhere", unwatched),
        (&not_live, "default", "the server runs without --live"),
    ] {
        let alone = format!("{namespace}/m: riskgate judged this object alone, as {why}");
        assert_eq!(warnings(server, namespace, &marked), json!([alone]));
        let forbidden = annotated(marked.clone(), "high-risk-threshold", "high");
        assert_refused(server, namespace, &forbidden, "[schema]");
        let expected = if why == unwatched {
            Value::Null
        } else {
            not_judged(namespace, why)
        };
        assert_eq!(warnings(server, namespace, &unmarked), expected);
    }
}
