use super::node::{Node, setting};
use super::stand_in::{runtime, ward, ward_monitor};
use super::statuses::Statuses;
use super::traffic::with_no_failed_request;
use crate::support::*;

/// The start and the values of each of the steady monitor's periods.
fn periods(node: &Node) -> Vec<(Value, Value)> {
    let history = node.status("steady")["history"].take();
    let periods = history.as_array().expect("it has a history").iter();
    periods
        .map(|period| (period["from"].clone(), period["running"].clone()))
        .collect()
}

#[test]
#[ignore = "needs the real node"]
fn no_request_fails_and_nothing_is_lost_from_the_released_version_and_back() {
    let node = Node::enter();
    let follows = format!("--set policy.resource={POLICY_NAME}");
    node.install_chart(
        setting("RELEASED_CHART").to_str().unwrap(),
        "released",
        &follows,
    );
    node.apply_policy(&project_file("examples/demo-policy.yaml"));
    let statuses = Statuses::record(&node);
    for name in ["steady", "drifting"] {
        node.apply_all(ward(name, "right", "first"));
    }
    for name in ["steady", "drifting"] {
        statuses.await_latest(name, "is Ready", |seen| seen.applied == "first");
    }
    // From here on, only the stored status knows that `first` was ever applied. No controller could work it out again.
    node.apply_all([ward_monitor("drifting", "never-rolled-out", "second")]);
    let drifting = statuses.await_latest("drifting", "drifts", |seen| {
        seen.revision == "second" && seen.action == "rollout-runtime"
    });
    let recorded = periods(&node);

    // Waits until only that version runs and writes statuses, which must then be as they were.
    let settle = |image_tag: &str, revision: &str| {
        node.await_riskgate_pods(&[image_tag; 2]);
        node.apply_all([ward_monitor("steady", "right", revision)]);
        statuses.await_latest("steady", &format!("has applied {revision}"), |seen| {
            seen.ready == "True" && seen.applied == revision
        });
        statuses.await_latest("drifting", "has its drifts", |seen| {
            seen.ready == "False" && seen.drifts == drifting.drifts
        });
        assert_eq!(periods(&node), recorded, "once {revision}");
    };
    with_no_failed_request(&node, &[], || {
        for (image_tag, revision) in [
            ("current", "upgraded"),
            ("released", "returned"),
            ("current", "upgraded-again"),
        ] {
            node.install_chart("deploy/chart", image_tag, &follows);
            settle(image_tag, revision);
        }
        node.tool(
            "helm",
            "rollback riskgate 1 -n riskgate --wait --timeout 3m",
        )
        .run()
        .exits(0);
        settle("released", "rolled-back");
    });

    statuses.never("a status was lost", |seen| {
        (seen.revision == "second" && seen.applied != "first")
            || (seen.revision != "first" && seen.ready.is_empty())
    });
}

/// The steady monitor's models by `history --live`, which must exit with `code`.
fn models(node: &Node, code: i32) -> Vec<String> {
    let ran = node.tool(BINARY, "history --live -o json").run();
    let periods = ran.exits(code).json()["periods"].take();
    let periods = periods.as_array().unwrap().iter();
    periods
        .map(|period| {
            period["running"]["modelVersion"]
                .as_str()
                .unwrap()
                .to_owned()
        })
        .collect()
}

#[test]
#[ignore = "needs the real node"]
fn the_record_outlasts_a_rollback_and_an_uninstall() {
    let node = Node::enter();
    let values = format!("--set policy.resource={POLICY_NAME},runtimeGuard.enabled=false");
    let install = |chart: &str, image_tag: &str| {
        node.install_chart(chart, image_tag, &values);
        node.await_riskgate_pods(&[image_tag; 2]);
    };
    let helm = |arguments: &str| {
        node.tool(
            "helm",
            &format!("{arguments} -n riskgate --wait --timeout 3m"),
        )
        .run()
        .exits(0)
    };
    let mut ran = Vec::new();
    let mut run = |model: &str| {
        let claim = annotated(json!({}), "model-version", model);
        eventually("the edit is admitted", || {
            node.request("PATCH", &format!("{DEPLOYMENTS}/steady"), &claim)
                .status
                == 200
        });
        eventually(&format!("{model} is in the status"), || {
            let history = node.status("steady")["history"].take();
            history
                .as_array()
                .and_then(|periods| periods.last())
                .is_some_and(|newest| newest["running"]["modelVersion"] == model)
        });
        ran.push(model.to_owned());
        assert_eq!(models(&node, 0), ran);
        ran.clone()
    };
    let verify = |flags: &str| {
        node.tool(BINARY, &format!("record verify --live {flags}"))
            .run()
    };

    install(setting("RELEASED_CHART").to_str().unwrap(), "released");
    node.apply_policy(&project_file("examples/demo-policy.yaml"));
    let [mut site, _] = runtime("steady", "node.test/runtime:right");
    // With no version URL, its annotation says which model it runs.
    site["metadata"]["annotations"] = json!({});
    node.apply_all([
        annotated(site, "model-version", "released-1"),
        monitor("steady", json!({})),
    ]);
    run("released-1");
    run("released-2");
    verify("").exits(2).says("has no entry");
    let pods_logs = "logs -n riskgate -l app.kubernetes.io/name=riskgate --tail=-1 --prefix";
    node.folder.write(
        "released.log",
        node.kubectl(pods_logs).run().exits(0).stdout,
    );

    install("deploy/chart", "current");
    run("upgraded");
    let checkpoint = verify("").exits(0).last_line();

    helm("rollback riskgate 1");
    node.await_riskgate_pods(&["released"; 2]);
    run("rolled-back");

    install("deploy/chart", "current");
    let before_the_uninstall = run("upgraded-again");
    helm("uninstall riskgate");
    node.await_riskgate_pods(&[]);
    node.kubectl("delete riskmonitor steady").run().exits(0);
    assert_eq!(models(&node, 2), before_the_uninstall);

    install("deploy/chart", "current");
    node.await_the_webhook();
    node.apply_all([monitor("steady", json!({}))]);
    // The new monitor's first period is of what still runs.
    run("upgraded-again");
    let all = run("installed-anew");
    let verified = verify(&format!("--checkpoint {checkpoint}"))
        .exits(0)
        .stdout;
    assert_eq!(verified.matches("is intact").count(), 1, "{verified}");

    node.folder.write(
        "export",
        node.tool(BINARY, "record export").run().exits(0).stdout,
    );
    for (files, count) in [("released.log", 2), ("released.log export", all.len())] {
        let answer = node
            .tool(BINARY, &format!("history -o json --log {files}"))
            .run()
            .exits(0)
            .json();
        assert_eq!(
            answer["periods"].as_array().unwrap().len(),
            count,
            "{answer:#}"
        );
        assert_eq!(answer["skippedLines"], 0);
    }
}
