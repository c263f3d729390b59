//! A record that somebody has damaged, deleted, or restored beside another.

use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::made_up::two_sites;
use super::*;

fn store(cluster: &Cluster, name: &str, spec: Value) {
    let batch = json!({"apiVersion": "samd.tirosh.ai/v1alpha1", "kind": "RiskRecord", "metadata": {"name": name}, "spec": spec});
    cluster.create(RECORDS, &batch);
}

fn packed(text: &str) -> Value {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    gzip.write_all(text.as_bytes()).unwrap();
    json!({"gzip": BASE64_STANDARD.encode(gzip.finish().unwrap())})
}

#[test]
#[ignore = "needs a control plane"]
fn each_kind_of_damage_is_named_by_every_command() {
    let cluster = Cluster::with_crd();
    let good = two_sites().text();
    let place = "the current context: RiskRecord one-0000000000";
    for (spec, why) in [
        (json!({"gzip": "not base64"}), "spec.gzip is not base64"),
        (
            json!({"gzip": "bm8gZ3ppcA=="}),
            "spec.gzip cannot be unpacked",
        ),
        (
            packed(&"x".repeat(9 << 20)),
            "it unpacks to more than 8 MiB",
        ),
        (
            json!({"entries": good.replace("bad", "fine")}),
            "entry 5 does not hold the hash of entry 4",
        ),
    ] {
        store(&cluster, "one-0000000000", spec);
        ask(&cluster, "record verify --live")
            .exits(1)
            .says(place)
            .says(why);
        ask(&cluster, "record export")
            .exits(1)
            .says(place)
            .says(why);
        ask(&cluster, "history --live").exits(2).says(why);
        cluster.kubectl("delete riskrecords --all").run().exits(0);
    }

    let cut = &good[..good.len() - 9];
    store(&cluster, "one-0000000000", json!({"entries": cut}));
    let exported = ask(&cluster, "record export")
        .exits(1)
        .says(&format!("{place}:8: this is no entry"));
    assert_eq!(exported.stdout.trim_end(), cut);
    ask(&cluster, "history --live")
        .exits(2)
        .says(&format!("{place}: line 8"));
}

#[test]
#[ignore = "needs a control plane and Helm"]
fn a_damaged_entry_stops_neither_admission_nor_the_recording() {
    let cluster = Cluster::with_policy(POLICY, UNGUARDED);
    let server = cluster.start_replica("--lease-duration 6");
    cluster.run_workload(&deployment("m", "v1"));
    cluster.create(MONITORS, &monitor("m", json!({})));
    run_model(&cluster, "m", "bad");
    server.await_log("author");
    let batch = cluster.get(RECORDS)["items"][0].take();
    let name = batch["metadata"]["name"].as_str().unwrap();
    let grown = format!(
        "{}not an entry\n",
        batch["spec"]["entries"].as_str().unwrap()
    );
    cluster.patch(
        &format!("{RECORDS}/{name}"),
        json!({"spec": {"entries": grown}}),
    );

    cluster.patch(
        &format!("{MONITORS}/m"),
        json!({"spec": {"highRiskThreshold": 0.81}}),
    );
    run_model(&cluster, "m", "model-1");
    let error = server.await_log("the record is damaged, so a new one begins")[0]["error"].take();
    assert!(
        error
            .as_str()
            .unwrap()
            .starts_with(&format!("{name}: this is no entry of a record")),
        "{error}"
    );
    let refusal = cluster
        .dry_run(&monitor("new", json!({"desiredModelVersion": "bad"})))
        .unwrap_err();
    assert!(refusal.contains("release-recalled"), "{refusal}");

    ask(&cluster, "record verify --live").exits(1).says(name);
    let answer = ask(&cluster, "history --live -o json")
        .exits(2)
        .says(name)
        .json();
    assert!(models(&answer).ends_with(&["bad", "model-1"]), "{answer:#}");
    assert_eq!(
        models(&answer)
            .iter()
            .filter(|model| **model == "bad")
            .count(),
        1
    );
}

#[test]
#[ignore = "needs a control plane"]
fn a_deleted_record_is_missed_and_a_restored_one_collides_with_nothing() {
    let cluster = cluster_with_a_site();
    let mut server = start_controller(&cluster, "");
    run_model(&cluster, "m", "bad");
    run_model(&cluster, "m", "model-1");
    let kept = ask(&cluster, "history --live -o json").exits(0).json()["checkpoints"][0].take();
    let verify = format!(
        "record verify --live --checkpoint {}",
        kept.as_str().unwrap()
    );
    let backup = cluster.get(RECORDS)["items"][0].take();
    cluster.kubectl("delete riskrecords --all").run().exits(0);
    ask(&cluster, "history --live")
        .exits(2)
        .says("entries that the Lease knows of");
    ask(&cluster, &verify).exits(1).says("there is no record");

    cluster.kubectl("delete riskmonitor m").run().exits(0);
    server.await_log("the record is damaged, so a new one begins");
    cluster.create(MONITORS, &monitor("m", json!({})));
    await_period(&cluster, "m", "model-1");
    let recall = "history --live --release CAPA-1 --policy policy.yaml -o json";
    ask(&cluster, recall).exits(2).says("begins at");

    server.stop();
    store(
        &cluster,
        backup["metadata"]["name"].as_str().unwrap(),
        backup["spec"].clone(),
    );
    let server = start_controller(&cluster, "");
    run_model(&cluster, "m", "model-2");
    assert_eq!(server.logged("beginning a record"), NO_LINES);
    ask(&cluster, &verify).exits(0);
    assert_eq!(models(&ask(&cluster, recall).exits(0).json()), ["bad"]);
}
