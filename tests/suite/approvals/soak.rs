//! A release reaches more sites only after it was seen to run at some.

use super::*;
use crate::record::made_up::{Record, period, unobserved};

const DAY: i32 = 24 * 60;

/// R-2 is at seoul and busan, and soaks for 7 days at both. `release` is laid over it, and `spec` over the rest.
fn waves(release: Value, spec: Value) -> Value {
    let soaking = json!({"name": "R-2", "modelVersion": "new", "sites": ["seoul", "busan"], "channels": ["prod"], "soak": {"days": 7, "sites": 2}});
    let releases = json!([{"name": "R-1", "modelVersion": "old"}, patched(soaking, release)]);
    json!({"spec": patched(json!({"channels": {"prod": {}, "dev": {}}, "releases": releases}), spec)})
}

fn to_daegu() -> Value {
    json!({"sites": ["seoul", "busan", "daegu"]})
}

fn folder_with(new: &Value, records: &[Record]) -> Folder {
    let old = waves(json!({}), json!({})).to_string();
    let folder = Folder::with(&[("old.json", &old), ("new.json", &new.to_string())]);
    folder.write(
        "export",
        String::from_iter(records.iter().map(Record::text)),
    );
    folder
}

fn compared(new: &Value, records: &[Record]) -> Ran {
    let log = if records.is_empty() {
        ""
    } else {
        "--log export"
    };
    folder_with(new, records).riskgate(&format!(
        "policy diff old.json new.json --now 2027-06-01 {log}"
    ))
}

/// `site` runs the new model from the start, and is looked at for `days`.
fn running_for(id: &'static str, site: &str, days: i32) -> Record {
    Record::new(id).begins(site, "new", 0).look(0, days * DAY)
}

#[test]
fn only_observed_time_counts_in_whichever_cluster() {
    let new = waves(to_daegu(), json!({}));
    let with_busan = |busan: Record| compared(&new, &[running_for("a", "seoul", 8), busan]);
    with_busan(running_for("b", "busan", 7))
        .exits(0)
        .says("R-2 has soaked at 2 sites (seoul: 8 of 7 days, busan: 7 of 7 days)");

    let begun = || Record::new("b").begins("busan", "new", 0);
    let down = patched(
        period("new", 0),
        unobserved(&[(DAY, 8 * DAY, "WorkloadMissing")]),
    );
    for (busan, days) in [
        (begun().look(0, 7 * DAY - 1), 6),
        (begun().look(0, DAY).look(8 * DAY, 10 * DAY), 3),
        (begun().about("busan", 8 * DAY, down).look(0, 10 * DAY), 3),
        (
            begun()
                .moves("busan", ("new", 0), ("old", 2 * DAY))
                .look(0, 30 * DAY),
            2,
        ),
        // The same days at one site count once, and a site that it is not approved for does not count.
        (running_for("b", "seoul", 8), 0),
        (running_for("b", "daegu", 30), 0),
    ] {
        with_busan(busan).exits(1).says(&format!(
            "R-2 has yet to soak at 2 sites (seoul: 8 of 7 days, busan: {days} of 7 days)"
        ));
    }
    // The days of one model do nothing for another that takes its name.
    let swapped = waves(
        patched(to_daegu(), json!({"modelVersion": "newer"})),
        json!({}),
    );
    compared(
        &swapped,
        &[running_for("a", "seoul", 8), running_for("b", "busan", 8)],
    )
    .exits(1)
    .says("seoul: 0 of 7 days");
    let moved = Record::empty("c")
        .look(5 * DAY, 5 * DAY)
        .begins("busan", "new", 5 * DAY)
        .look(5 * DAY, 8 * DAY);
    compared(
        &new,
        &[
            running_for("a", "seoul", 8),
            running_for("b", "busan", 4),
            moved,
        ],
    )
    .exits(0);
}

#[test]
fn with_no_record_or_a_damaged_one_it_cannot_tell() {
    let new = waves(to_daegu(), json!({}));
    compared(&new, &[])
        .exits(2)
        .says("the soak of R-2: found no record");
    let mut edited = running_for("b", "busan", 8);
    edited.lines[1] = edited.lines[1].replace("sha256:0", "sha256:1");
    compared(&new, &[running_for("a", "seoul", 8), edited])
        .exits(2)
        .says("does not verify");
}

#[test]
fn every_way_to_more_sites_waits_and_no_other_change_does() {
    let short = || [running_for("a", "seoul", 3)];
    let with_another = |entry: Value| {
        let mut policy = waves(json!({}), json!({}));
        policy["spec"]["releases"]
            .as_array_mut()
            .unwrap()
            .push(entry);
        policy
    };
    for new in [
        waves(json!({"sites": null}), json!({})),
        waves(json!({"channels": null}), json!({})),
        waves(
            patched(to_daegu(), json!({"soak": {"days": 1, "sites": 1}})),
            json!({}),
        ),
        waves(patched(to_daegu(), json!({"name": "R-2b"})), json!({})),
        with_another(json!({"name": "R-2b", "modelVersion": "new", "sites": ["daegu"]})),
    ] {
        compared(&new, &short()).exits(1).says("seoul: 3 of 7 days");
    }
    for new in [
        waves(json!({"sites": ["seoul"]}), json!({})),
        waves(json!({"threshold": {"max": 0.9}}), json!({})),
        waves(json!({"recalled": "Bad"}), json!({})),
        with_another(json!({"name": "R-3", "modelVersion": "newer"})),
    ] {
        compared(&new, &[]).exits(0).omits("soak");
    }
    compared(&waves(json!({"soak": {"days": 1}}), json!({})), &[])
        .exits(0)
        .says("Loosened: the soak of release R-2 goes from 7 days at 2 sites to 1 day at 2 sites");
}

#[test]
fn a_rollback_and_a_move_off_a_recall_never_wait() {
    let recall = json!({"recalls": [{"name": "C", "reason": "Bad", "modelVersions": ["old"]}]});
    let on_old = || {
        [Record::new("a")
            .begins("daegu", "old", 0)
            .begins("ulsan", "other", 0)
            .about(
                "daegu",
                5,
                patched(
                    period("other", 5),
                    json!({"name": "second", "uid": "second"}),
                ),
            )
            .look(0, DAY)]
    };
    compared(&waves(to_daegu(), json!({})), &on_old()).exits(1);
    compared(&waves(to_daegu(), recall.clone()), &on_old())
        .exits(0)
        .says("R-2 need not soak");
    compared(
        &waves(json!({"sites": ["daegu", "ulsan"]}), recall),
        &on_old(),
    )
    .exits(1)
    .says("yet to soak");

    let left_it = Record::new("a")
        .begins("daegu", "new", 0)
        .moves("daegu", ("new", 0), ("newer", DAY))
        .look(0, 2 * DAY);
    compared(&waves(to_daegu(), json!({})), &[left_it])
        .exits(0)
        .says("R-2 need not soak");
}

#[test]
#[ignore = "needs ssh-keygen"]
fn signing_before_the_soak_needs_a_reason_which_is_signed() {
    let desk = Desk::new(&["ann"]);
    let approvers = json!({"approvers": desk.policy(0.8, 1, &["ann"])["spec"]["approvers"]});
    let new = waves(to_daegu(), approvers);
    let folder = folder_with(
        &new,
        &[Record::new("a").begins("seoul", "new", 0).look(0, 1)],
    );
    let approve = |flags: &str| {
        let key = desk.folder.path("ann");
        folder.riskgate(&format!(
            "policy approve new.json --old old.json --yes --reason CR-60 --key {} {flags}",
            key.display()
        ))
    };
    approve("")
        .exits(2)
        .says("found no record")
        .says("--before-soak REASON");
    approve("--log export")
        .exits(1)
        .says("seoul: 0 of 7 days")
        .says("--before-soak REASON");
    assert_eq!(folder.read("new.json"), new.to_string());
    approve("--log export --before-soak Outbreak").exits(0);
    folder
        .riskgate("policy validate new.json")
        .says(": CR-60; before the soak: Outbreak")
        .omits("Not approved");
}

#[test]
#[ignore = "needs an API server"]
fn the_records_of_several_clusters_are_read_together() {
    let [(seoul, _first), (busan, _second)] = ["seoul", "busan"].map(|site| {
        let cluster = Cluster::with_crd();
        let mut running = deployment("m", "v1");
        running = annotated(running, "model-version", "new");
        cluster.run_workload(&running);
        cluster.create(
            MONITORS,
            &monitor("m", json!({"siteId": site, "desiredModelVersion": "new"})),
        );
        let controller = cluster.start_controller("--lease-duration 4 -n default");
        (cluster, controller)
    });
    seoul.add_context("seoul", &seoul, seoul.port);
    seoul.add_context("busan", &busan, busan.port);
    let seconds = json!({"soak": {"days": 0.00002}});
    seoul
        .folder
        .write("old.json", waves(seconds.clone(), json!({})).to_string());
    seoul.folder.write(
        "new.json",
        waves(patched(seconds, to_daegu()), json!({})).to_string(),
    );
    let compare = |contexts| {
        let flags = format!(
            "policy diff old.json new.json --live --lease default/riskgate -o json {contexts}"
        );
        seoul.tool(BINARY, &flags).run()
    };
    eventually("both have soaked", || {
        compare("--context seoul --context busan").code == 0
    });
    let soak = compare("--context seoul").exits(1).json()["soaks"][0].take();
    assert_eq!(
        (&soak["state"], &soak["observed"][1]),
        (&json!("short"), &json!({"site": "busan", "days": 0.0}))
    );
}
