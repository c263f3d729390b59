//! `status.history` and the log's periods, through rollouts, an outage and a delete.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};

use crate::support::*;

/// The periods that `lines` tell of, each as its tag, start, end, revision and unobserved times.
fn periods_in(lines: &[Value]) -> Vec<Value> {
    let mut latest = BTreeMap::new();
    for line in lines {
        assert_eq!(line["version"], 1);
        let unobserved: Value = serde_json::from_str(line["unobserved"].as_str().unwrap()).unwrap();
        let period = json!([
            line["image_tag"],
            line["from"],
            line["until"],
            line["source_revision"],
            unobserved
        ]);
        latest.insert(time(&line["from"]), period);
    }
    latest.into_values().collect()
}

fn await_look_after(cluster: &Cluster, moment: Timestamp) {
    eventually("the Lease tells of a later look", || {
        let lease = cluster.get("/apis/coordination.k8s.io/v1/namespaces/default/leases/riskgate");
        let last_look = &lease["metadata"]["annotations"]["samd.tirosh.ai/last-look"];
        last_look.is_string() && time(last_look) > moment
    });
}

#[test]
#[ignore = "needs a control plane"]
fn the_status_and_the_log_tell_the_same_history() {
    let cluster = Cluster::with_crd();
    let history = || {
        cluster.status("m")["history"]
            .as_array()
            .cloned()
            .unwrap_or_default()
    };
    let await_periods = |count| {
        eventually(&format!("there are {count} periods"), || {
            history().len() == count
        })
    };
    cluster.run_workload(&deployment("m", "v1"));
    cluster.create(MONITORS, &monitor("m", json!({"sourceRevision": "one"})));

    let mut first = cluster.start_controller("--lease-duration 4");
    await_periods(1);
    cluster.patch(
        &format!("{MONITORS}/m"),
        json!({"spec": {"desiredImageTag": "v2", "sourceRevision": "two"}}),
    );
    cluster.await_reason("m", "RuntimeDrift");
    cluster.set_image("m", "v2");
    await_periods(2);
    let seen_on_v2 = Timestamp::now();
    await_look_after(&cluster, seen_on_v2);
    first.stop();
    let mut lines = first.logged("period");

    // The rollback happens while nobody looks.
    let rolled_back = Timestamp::now();
    cluster.set_image("m", "v1");
    eventually("the outage has lasted a while", || {
        Timestamp::now() > rolled_back + SignedDuration::from_secs(2)
    });
    let mut second = cluster.start_controller("");
    await_periods(3);
    let periods = history();
    let tags: Vec<_> = periods
        .iter()
        .map(|period| &period["running"]["imageTag"])
        .collect();
    assert_eq!(tags, ["v1", "v2", "v1"]);
    assert_eq!(
        each(&json!(periods), "sourceRevision"),
        ["one", "two", "null"]
    );
    let last_seen = time(&periods[1]["until"]);
    assert!(
        (seen_on_v2..rolled_back).contains(&last_seen),
        "v2 was last seen at {last_seen}"
    );
    assert_eq!(
        periods[1]["unobserved"],
        json!([{"from": periods[1]["until"], "until": periods[2]["from"], "reason": "ControllerAway"}])
    );

    cluster.patch(
        &format!("{MONITORS}/m"),
        json!({"spec": {"desiredImageTag": "v1"}}),
    );
    let periods = cluster.await_reason("m", "InSync")["history"].take();
    assert_eq!(periods[2]["sourceRevision"], "two");
    cluster.kubectl("delete riskmonitor m").run().exits(0);
    eventually("the last period has ended", || {
        second.logged("period").len() == 4
    });
    second.stop();
    lines.extend(second.logged("period"));
    let mut logged = periods_in(&lines);
    assert!(time(&logged[2][2].take()) >= time(&periods[2]["from"]));
    let stored: Vec<_> = periods
        .as_array()
        .unwrap()
        .iter()
        .map(|period| {
            let unobserved = period.get("unobserved").cloned().unwrap_or(json!([]));
            json!([
                period["running"]["imageTag"],
                period["from"],
                period["until"],
                period["sourceRevision"],
                unobserved
            ])
        })
        .collect();
    assert_eq!(logged, stored);
}

#[test]
#[ignore = "needs a control plane"]
fn a_status_keeps_the_newest_sixteen_periods_and_counts_the_others() {
    let cluster = Cluster::with_crd();
    cluster.run_workload(&deployment("m", "v1"));
    cluster.create(MONITORS, &monitor("m", json!({})));
    let _controller = cluster.start_controller("");
    let tags = || -> Vec<Value> {
        let history = cluster.status("m")["history"].take();
        let periods = history.as_array().into_iter().flatten();
        periods
            .map(|period| period["running"]["imageTag"].clone())
            .collect()
    };
    for tag in (1..=18).map(|number| format!("v{number}")) {
        cluster.set_image("m", &tag);
        eventually(&format!("{tag} is recorded"), || {
            tags().last() == Some(&json!(tag))
        });
    }
    assert_eq!(
        tags(),
        Vec::from_iter((3..=18).map(|number| format!("v{number}")))
    );
    assert_eq!(cluster.status("m")["droppedPeriods"], 2);
}

#[test]
#[ignore = "needs a control plane"]
fn a_look_at_other_namespaces_vouches_for_nothing_in_this_one() {
    let cluster = Cluster::with_crd();
    cluster.run_workload(&deployment("m", "v1"));
    cluster.create(MONITORS, &monitor("m", json!({})));
    let watch = |namespaces: &str| {
        let mut controller = cluster.start_controller(&format!(
            "--lease-duration 4 --watch-namespace {namespaces}"
        ));
        controller.await_log("became the leader");
        await_look_after(&cluster, Timestamp::now());
        controller.stop();
    };
    watch("default");
    let before_widening = Timestamp::now();
    watch("default,kube-public");
    cluster.set_image("m", "v2");
    watch("default");
    // A change of the other namespaces loses nothing that is known of this one.
    let first = &cluster.status("m")["history"][0];
    assert!(time(&first["until"]) > before_widening, "{first}");

    let changed = Timestamp::now();
    cluster.set_image("m", "v3");
    watch("kube-public");
    // Looks that are closer together count as one unbroken watch.
    std::thread::sleep(std::time::Duration::from_secs(2));
    watch("default");
    let second = &cluster.status("m")["history"][1];
    assert_eq!(second["running"]["imageTag"], "v2");
    assert!(
        time(&second["until"]) < changed,
        "v2 was replaced at {changed}: {second}"
    );
    assert_eq!(each(&second["unobserved"], "reason"), ["ControllerAway"]);
}
