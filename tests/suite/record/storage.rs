//! The RiskRecords themselves: what the API server lets anybody do to them, and how large they get.

use super::*;

#[test]
#[ignore = "needs a control plane"]
fn an_open_batch_can_only_grow_and_a_full_one_is_fixed() {
    let cluster = Cluster::with_crd();
    let batch = json!({"apiVersion": "samd.tirosh.ai/v1alpha1", "kind": "RiskRecord", "metadata": {"name": "b"}, "spec": {"entries": "a\n"}});
    cluster.create(RECORDS, &batch);
    for (spec, refusal) in [
        (
            json!({"entries": "b\n"}),
            Some("an open batch may only grow"),
        ),
        (json!({"entries": ""}), Some("an open batch may only grow")),
        (
            json!({"entries": null}),
            Some("a batch has either entries or gzip"),
        ),
        (Value::Null, Some("Required value")),
        (
            json!({"entries": format!("a\n{}", "x".repeat(128 << 10))}),
            Some("Too long"),
        ),
        (json!({"entries": "a\nb\n"}), None),
        (json!({"entries": null, "gzip": "packed"}), None),
        (
            json!({"gzip": "other"}),
            Some("a full batch may not change"),
        ),
        (
            json!({"gzip": null, "entries": "a\nb\n"}),
            Some("a full batch may not change"),
        ),
    ] {
        let response = cluster.request("PATCH", &format!("{RECORDS}/b"), &json!({"spec": spec}));
        assert_eq!(
            response.status,
            if refusal.is_some() { 422 } else { 200 },
            "{}",
            response.body
        );
        assert!(
            response.body.contains(refusal.unwrap_or_default()),
            "{}",
            response.body
        );
    }
}

#[test]
#[ignore = "needs Helm"]
fn no_role_of_the_chart_may_delete_it() {
    let rendered = command(
        "helm",
        "template riskgate deploy/chart --set policy.resource=p",
    )
    .run()
    .exits(0);
    let mut verbs = Vec::new();
    for object in serde_saphyr::from_multiple::<Value>(&rendered.stdout).unwrap() {
        for rule in object["rules"].as_array().into_iter().flatten() {
            let mut resources = rule["resources"].as_array().unwrap().iter();
            if resources.any(|resource| resource == "riskrecords" || resource == "*") {
                verbs.push(rule["verbs"].clone());
            }
        }
    }
    assert_eq!(
        json!(verbs),
        json!([["get", "list", "create", "patch"], ["get", "list"]])
    );
}

#[test]
#[ignore = "needs a control plane and Helm"]
fn a_rollback_that_erases_the_statuses_history_loses_no_period() {
    let cluster = Cluster::start();
    cluster.store_policy(POLICY);
    cluster.folder.write("policy.yaml", POLICY);
    // Like that of 0.1.0, this chart has no record, and its CRD prunes the history.
    cluster.folder.copy_in(&project("deploy/chart"), "");
    cluster.folder.edit(
        "chart/templates/crd.yaml",
        r#" "files/record-crd.yaml""#,
        "",
    );
    cluster
        .folder
        .edit("chart/files/crd.yaml", "  history:", "  unknownThen:");
    cluster.folder.edit(
        "chart/files/crd.yaml",
        "x-kubernetes-preserve-unknown-fields: true",
        "",
    );
    cluster
        .kubectl("apply -f")
        .arg(project("deploy/namespace.yaml"))
        .run()
        .exits(0);
    let helm = |arguments: &str| {
        cluster
            .tool("helm", &format!("{arguments} -n riskgate"))
            .run()
            .exits(0);
        // No pod answers for it here.
        cluster
            .kubectl("delete validatingwebhookconfigurations --all")
            .run()
            .exits(0);
        cluster.await_crds();
    };
    let values = format!("--take-ownership --force-conflicts --set policy.resource={POLICY_NAME}");
    let upgrade = format!("upgrade riskgate {} {values}", project("deploy/chart"));
    helm(&format!("install riskgate chart {values}"));
    helm(&upgrade);
    cluster.run_workload(&deployment("m", "v1"));
    cluster.create(MONITORS, &monitor("m", json!({})));
    let mut server = start_controller(&cluster, "");
    run_model(&cluster, "m", "bad");
    run_model(&cluster, "m", "model-1");
    server.stop();

    helm("rollback riskgate 1");
    eventually("the older CRD has erased the history", || {
        cluster
            .kubectl(&format!(
                "label --overwrite riskmonitor m write={}",
                free_port()
            ))
            .run()
            .exits(0);
        cluster.status("m")["history"].is_null()
    });
    helm(&upgrade);
    let _server = start_controller(&cluster, "");
    await_period(&cluster, "m", "model-1");
    let answer = ask(
        &cluster,
        "history --live --release CAPA-1 --policy policy.yaml -o json",
    )
    .exits(0)
    .json();
    assert_eq!(models(&answer), ["bad"]);
    assert!(cluster.status("m")["history"].to_string().contains("bad"));
}

#[test]
#[ignore = "needs a control plane"]
fn a_runtime_that_flaps_gets_one_unsettled_span() {
    let cluster = cluster_with_a_site();
    let mut server = start_controller(&cluster, "--stale-after 4");
    await_period(&cluster, "m", "model-1");
    for number in 2..=100 {
        claim(&cluster, "m", "model-version", &format!("model-{number}"));
        eventually("it is recorded", || {
            server.log().contains(&format!(r#""model-{number}""#))
        });
    }
    for number in 101..=120 {
        claim(&cluster, "m", "model-version", &format!("model-{number}"));
        std::thread::sleep(std::time::Duration::from_millis(150));
    }
    await_period(&cluster, "m", "model-120");
    let answer = ask(&cluster, "history --live -o json").exits(0).json();
    assert_eq!(
        models(&answer)[98..],
        ["model-99", "model-100", "model-120"]
    );
    assert_eq!(
        each(&answer["periods"][99]["unobserved"], "reason"),
        ["Unsettled"]
    );

    // The next leader counts the same hour.
    server.stop();
    let server = start_controller(&cluster, "");
    server.await_log("became the leader");
    claim(&cluster, "m", "model-version", "model-121");
    eventually("it is unsettled again", || {
        each(&newest_period(&cluster, "m")["unobserved"], "reason").contains(&"Unsettled")
    });
}

#[test]
#[ignore = "needs a control plane"]
fn full_batches_are_compressed_and_the_metric_has_their_size() {
    let cluster = cluster_with_a_site();
    let mut rng = fastrand::Rng::with_seed(1);
    let mut policy_of = |kilobytes: usize| {
        let mut text = POLICY.replace(
            "  releases:\n",
            "  releases:\n    - {name: R-0, modelVersion: old, imageTags: [TAGS]}\n",
        );
        let tags =
            (0..kilobytes * 10).map(|_| String::from_iter((0..100).map(|_| rng.alphanumeric())));
        text = text.replace(
            "TAGS",
            &Vec::from_iter(tags.map(|tag| format!("t{tag}"))).join(", "),
        );
        text
    };
    cluster.folder.write("policy.yaml", policy_of(300));
    let server = start_controller(&cluster, "");
    await_period(&cluster, "m", "model-1");
    cluster.folder.write("policy.yaml", policy_of(1200));
    server.await_log("the policy is too large for the record");
    run_model(&cluster, "m", "bad");
    let is_whole = Vec::from_iter(
        entries(&cluster, "policy")
            .iter()
            .map(|entry| entry["policy"].is_object()),
    );
    assert_eq!(is_whole, [true, false]);

    let batches = cluster.get(RECORDS)["items"].take();
    let [full, open] = &batches.as_array().unwrap()[..] else {
        panic!("there are not two batches");
    };
    let id = entries(&cluster, "look")[0]["cluster"].take();
    assert_eq!(
        open["metadata"]["name"],
        format!("{}-0000000002", id.as_str().unwrap())
    );
    let bytes = full["spec"]["gzip"].as_str().unwrap().len()
        + open["spec"]["entries"].as_str().unwrap().len();
    server.await_metric("record_bytes", bytes as f64);
}
