//! What a controller adds to the record, and what the record outlasts.

use jiff::{SignedDuration, Timestamp};

use super::front::Front;
use super::skew::Skew;
use super::*;

const RECALL: &str = "history --live --release CAPA-1 --policy policy.yaml -o json";

#[test]
#[ignore = "needs a control plane and Python"]
fn neither_a_delete_nor_many_later_periods_make_it_forget() {
    let cluster = cluster_with_a_site();
    let mut server = Server::start(
        controller(&cluster, "--cluster-name seoul")
            .env("RUST_LOG", "riskgate=info,riskgate::log=off"),
    );
    run_model(&cluster, "m", "bad");
    run_model(&cluster, "m", "model-1");
    let since = Timestamp::now();
    assert_eq!(
        models(
            &ask(&cluster, &format!("{RECALL} --since {since}"))
                .exits(0)
                .json()
        ),
        [""; 0]
    );

    cluster.kubectl("delete riskmonitor m").run().exits(0);
    eventually("the delete is recorded", || {
        entries(&cluster, "change").len() == 2
    });
    cluster.create(MONITORS, &monitor("m", json!({})));
    for number in 0..17 {
        run_model(&cluster, "m", &format!("model-{number}"));
    }
    let live = ask(&cluster, RECALL).exits(0).json();
    assert_eq!(models(&live), ["bad"]);
    assert_eq!(each(&live["periods"], "cluster"), ["seoul"]);
    assert!(each(&live["unobserved"], "reason").contains(&"NoPeriod"));
    let deleted = Vec::from_iter(
        entries(&cluster, "change")
            .iter()
            .map(|change| change["deleted"] == true),
    );
    assert_eq!(deleted, [false, true, false]);

    let checkpoint = ask(&cluster, "record verify --live").exits(0).last_line();
    ask(&cluster, "fleet --live --policy policy.yaml -o html")
        .says(&checkpoint)
        .says("R-1, from");
    server.stop();
    let export = ask(&cluster, "record export").exits(0).stdout;
    super::exports::verify(&export, Some(&checkpoint)).exits(0);
    let log = server.log();
    assert_eq!(
        Vec::from_iter(log.lines().filter(|line| line.contains(r#""seq":"#))),
        Vec::from_iter(export.lines())
    );
    let all = parsed(&export);
    assert_eq!(
        [&all[0]["message"], &all[all.len() - 1]["message"]],
        ["look"; 2]
    );

    cluster.folder.write("export", export);
    let exported = ask(&cluster, &RECALL.replace("--live", "--log export"))
        .exits(0)
        .json();
    assert_eq!(exported["periods"], live["periods"]);
    // With no controller, only a question that ends before its last look can pass.
    ask(&cluster, RECALL)
        .exits(2)
        .says("no controller holds the Lease");
    ask(&cluster, &format!("{RECALL} --until {since}")).exits(0);
}

#[test]
#[ignore = "needs a control plane"]
fn each_policy_that_comes_into_force_is_recorded_whole() {
    let cluster = cluster_with_a_site();
    let mut server = start_controller(&cluster, "");
    await_period(&cluster, "m", "model-1");
    server.stop();
    let server = start_controller(&cluster, "");
    server.await_log("became the leader");
    cluster.folder.write(
        "policy.yaml",
        POLICY.replace("Misses patients", "Misses sepsis"),
    );
    let policies = until("there are two policies", || {
        Some(entries(&cluster, "policy")).filter(|policies| policies.len() > 1)
    });
    let reasons = policies
        .iter()
        .map(|entry| &entry["policy"]["spec"]["recalls"][0]["reason"]);
    assert_eq!(
        Vec::from_iter(reasons),
        ["Misses patients", "Misses sepsis"]
    );
    for entry in policies {
        riskgate("policy validate -")
            .feed(entry["policy"].to_string())
            .exits(0)
            .says(entry["policy_digest"].as_str().unwrap());
    }
}

#[test]
#[ignore = "needs a control plane"]
fn quick_edits_each_get_an_entry_and_a_label_gets_none() {
    let cluster = cluster_with_a_site();
    let _server = start_controller(&cluster, "");
    await_period(&cluster, "m", "model-1");
    let edit = |patch| cluster.patch(&format!("{MONITORS}/m"), patch);
    edit(json!({"metadata": {"labels": {"a": "b"}}, "spec": {"sourceRevision": "only-this"}}));
    for threshold in [0.81, 0.82, 0.8, 0.83] {
        edit(json!({"spec": {"highRiskThreshold": threshold}}));
    }
    let thresholds = until("the last edit is recorded", || {
        let changes = entries(&cluster, "change").into_iter();
        Some(Vec::from_iter(
            changes.map(|change| change["threshold"].clone()),
        ))
        .filter(|all| all.last() == Some(&json!(0.83)))
    });
    assert_eq!(thresholds, [0.8, 0.81, 0.82, 0.8, 0.83]);
}

#[test]
#[ignore = "needs a control plane"]
fn a_new_digest_under_one_tag_is_a_new_period() {
    let cluster = cluster_with_a_site();
    let digest = |number: u8| format!("sha256:{number:064}");
    let await_digest = |number| {
        eventually(&format!("build {number} is recorded"), || {
            newest_period(&cluster, "m")["running"]["imageDigest"] == digest(number)
        })
    };
    cluster.set_image("m", &format!("v1@{}", digest(1)));
    let _server = start_controller(&cluster, "");
    await_digest(1);
    cluster.set_image("m", &format!("v1@{}", digest(2)));
    await_digest(2);

    // With no digest in the Deployment, its pod tells which build it pulled.
    cluster
        .kubectl("create serviceaccount default")
        .run()
        .exits(0);
    let spec = deployment("m", "v1")["spec"]["template"].take();
    cluster.create(PODS, &patched(spec, json!({"metadata": {"name": "m-1"}})));
    let container = json!({"name": "api", "image": "risk:v1", "imageID": format!("risk@{}", digest(3)), "ready": true, "restartCount": 0});
    cluster.patch(
        &format!("{PODS}/m-1/status"),
        json!({"status": {"phase": "Running", "containerStatuses": [container]}}),
    );
    cluster.set_image("m", "v1");
    await_digest(3);

    for (recalled, count) in [(1, 1), (2, 1), (3, 1), (4, 0)] {
        let policy = POLICY.replace(
            "modelVersions: [bad]",
            &format!(r#"imageTags: ["{}"]"#, digest(recalled)),
        );
        cluster.folder.write("recall.yaml", policy);
        let answer = ask(&cluster, &RECALL.replace("policy.yaml", "recall.yaml")).json();
        let found = answer["periods"]
            .as_array()
            .unwrap()
            .iter()
            .map(|period| &period["running"]["imageDigest"]);
        assert_eq!(Vec::from_iter(found), vec![&json!(digest(recalled)); count]);
    }
}

#[test]
#[ignore = "needs a control plane"]
fn an_entry_whose_reply_is_lost_is_stored_and_logged_once() {
    let cluster = cluster_with_a_site();
    let front = Front::new(&cluster, &cluster.folder.read("token"));
    // The first of these is the write that begins the record.
    front.lose_replies(2);
    let mut server = start_controller(&cluster, &format!("--kubeconfig {}", front.kubeconfig));
    await_period(&cluster, "m", "model-1");
    front.lose_replies(2);
    run_model(&cluster, "m", "bad");
    let moment = Timestamp::now();
    eventually("a later look has begun", || {
        server.metric("controller_failing") == Some(0.0)
    });
    server.stop();
    assert_eq!(front.lost_replies(), 4);

    assert_eq!(cluster.get(RECORDS)["items"].as_array().unwrap().len(), 1);
    assert_eq!(
        each(&entries(&cluster, "period").into(), "model_version"),
        ["model-1", "model-1", "bad"]
    );
    assert_eq!(server.logged("period"), entries(&cluster, "period"));
    cluster.folder.write("log", server.log());
    assert_eq!(
        models(
            &ask(
                &cluster,
                &format!("history --log log --since {moment} -o json")
            )
            .exits(0)
            .json()
        ),
        ["bad"]
    );
}

#[test]
#[ignore = "needs a control plane"]
fn a_look_that_begins_as_the_leader_stops_is_stored_once() {
    let cluster = cluster_with_a_site();
    let front = Front::new(&cluster, &cluster.folder.read("token"));
    let mut server = start_controller(&cluster, &format!("--kubeconfig {}", front.kubeconfig));
    await_period(&cluster, "m", "model-1");
    // So long a pause ends the look, and the next round is the last.
    front.hold_record_writes(SignedDuration::from_secs(8));
    claim(&cluster, "m", "model-version", "second");
    std::thread::sleep(std::time::Duration::from_secs(2));
    server.stop();

    let looks = entries(&cluster, "look");
    let last = looks.last().unwrap();
    assert_eq!(last["from"], last["until"]);
    let of_the_last = looks.iter().filter(|look| look["from"] == last["from"]);
    assert_eq!(of_the_last.count(), 1, "{looks:?}");
}

#[test]
#[ignore = "needs a control plane and a C compiler"]
fn a_clock_that_jumps_moves_no_entry_and_hides_no_later_outage() {
    let (cluster, skew, began) = (cluster_with_a_site(), Skew::new(), Timestamp::now());
    let mut first = Server::start(skew.apply_to(&mut controller(&cluster, "--stale-after 4")));
    await_period(&cluster, "m", "model-1");
    skew.set_hours(24);
    run_model(&cluster, "m", "second");
    first.await_log("this node's clock differs from the API server's");
    let is_a_daily_look = |look: &Value| look["from"] != look["until"];
    eventually("the new day has its look", || {
        entries(&cluster, "look").iter().any(is_a_daily_look)
    });
    first.stop();

    std::thread::sleep(std::time::Duration::from_secs(5));
    let outage = Timestamp::now() - SignedDuration::from_secs(2);
    claim(&cluster, "m", "model-version", "model-1");
    let _second = start_controller(&cluster, "--stale-after 4");
    await_period(&cluster, "m", "model-1");
    let gap = cluster.status("m")["history"][1]["unobserved"][0].take();
    assert!(
        (time(&gap["from"])..time(&gap["until"])).contains(&outage),
        "{gap}"
    );
    ask(&cluster, &format!("history --live --at {outage}"))
        .exits(2)
        .says("(ControllerAway)");
    for entry in parsed(&ask(&cluster, "record export").stdout) {
        assert!(
            (began..Timestamp::now()).contains(&time(&entry["timestamp"])),
            "{entry}"
        );
    }
}

#[test]
#[ignore = "needs a control plane"]
fn without_its_crd_statuses_go_on_but_show_no_period() {
    let cluster = cluster_with_a_site();
    cluster
        .kubectl("delete crd riskrecords.samd.tirosh.ai")
        .run()
        .exits(0);
    let server = start_controller(&cluster, "");
    assert_eq!(cluster.await_reason("m", "InSync")["history"], Value::Null);
    server.await_log("cannot write the record; does the cluster have the CRD");
    assert_eq!(server.metric("controller_failing"), Some(1.0));
    ask(&cluster, "record export").exits(2).says("has no entry");

    cluster
        .kubectl("apply -f")
        .arg(project("deploy/record-crd.yaml"))
        .run()
        .exits(0);
    await_period(&cluster, "m", "model-1");
    server.await_metric("controller_failing", 0.0);
}

#[test]
#[ignore = "needs a control plane"]
fn a_status_that_is_edited_changes_no_answer() {
    let cluster = cluster_with_a_site();
    let _server = start_controller(&cluster, "");
    run_model(&cluster, "m", "bad");
    let forged = patched(
        newest_period(&cluster, "m"),
        json!({"from": Timestamp::now(), "running": {"modelVersion": "forged"}}),
    );
    cluster.patch(
        &format!("{MONITORS}/m/status"),
        json!({"status": {"history": [forged]}}),
    );
    await_period(&cluster, "m", "bad");
    ask(&cluster, "history --live")
        .exits(0)
        .says(" bad ")
        .omits("forged");
}
