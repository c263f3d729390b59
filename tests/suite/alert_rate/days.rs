//! The join of each day's counts to the record.

use super::*;

/// The site `a` has 6 alerts in 100 patient-days on each day.
fn with_a_month_of_counts(record: Record) -> Folder {
    folder_with(&record.look(0, 28 * DAY), &rows("a", 1..=28, 6, 100.0))
}

fn changes_at(minute: i32, model: &str, changes: Value) -> Record {
    running(&["a"])
        .about("a", minute, runs("old", 0, json!({"until": at(minute)})))
        .about("a", minute, runs(model, minute, changes))
}

#[test]
fn each_day_is_held_to_what_ran_and_the_day_of_a_change_is_left_out() {
    let folder = with_a_month_of_counts(changes_at(20 * DAY + 90, "new", json!({})));
    let site = first_site(&folder, 0);
    assert_figures(
        &site,
        &[
            ("alerts", 162.0),
            ("expected", 20.0 * 6.1 + 7.0 * 3.0),
            ("daysLeftOut", 1.0),
        ],
    );
    ask(&folder, "")
        .says("where the validations of R-12 and R-13 gave 5.3")
        .says("\n  left out: 1 day with a change\n");
}

#[test]
fn a_new_image_is_a_change_too_and_one_at_midnight_costs_no_day() {
    let image = || json!({"image_tag": "v2"});
    let at_noon = with_a_month_of_counts(changes_at(9 * DAY + 720, "old", image()));
    assert_eq!(first_site(&at_noon, 0)["leftOut"], json!({"changed": 1}));
    let at_midnight = with_a_month_of_counts(changes_at(9 * DAY, "old", image()));
    assert_figures(
        &first_site(&at_midnight, 0),
        &[("alerts", 168.0), ("daysLeftOut", 0.0)],
    );
}

#[test]
fn a_day_that_was_not_wholly_observed_is_left_out_whatever_it_counted() {
    let gaps = unobserved(&[
        (2 * DAY - 5, 2 * DAY + 5, "NoPods"),
        (9 * DAY, 10 * DAY, "RuntimeStateUnavailable"),
    ]);
    let record = running(&["a"]).about("a", 10 * DAY, runs("old", 0, gaps));
    let odd_days = [2, 3, 10];
    let counts = rows(
        "a",
        (1..=28).filter(|day| !odd_days.contains(day)),
        6,
        100.0,
    ) + &rows("a", odd_days, 900, 100.0);
    let site = first_site(&folder_with(&record.look(0, 28 * DAY), &counts), 0);
    assert_eq!(site["leftOut"], json!({"not-observed": 3}));
    assert_figures(&site, &[("alerts", 150.0), ("patientDays", 2500.0)]);
}

#[test]
fn a_quick_change_of_leader_costs_no_day_but_an_outage_and_the_records_end_do() {
    let days_left_out = |away: i32, end: i32| {
        let record = running(&["a"])
            .look(0, 5 * DAY + 60)
            .look(5 * DAY + 60 + away, end);
        first_site(&folder_with(&record, &rows("a", 1..=28, 6, 100.0)), 0)["daysLeftOut"].take()
    };
    assert_eq!(days_left_out(1, 28 * DAY), 0);
    assert_eq!(days_left_out(2, 28 * DAY), 1);
    assert_eq!(days_left_out(1, 26 * DAY - 1), 3);
}

#[test]
fn the_window_ends_yesterday_or_on_the_day_that_is_given() {
    let counts: String = (1..=31)
        .map(|day| rows("a", [day], day as u32, 250.0))
        .collect();
    let folder = folder_with(&running(&["a"]).look(0, 31 * DAY), &counts);
    let window = |flags: &str| {
        let command =
            format!("alerts counts.csv --policy policy.yaml --log export -o json {flags}");
        let json = folder.riskgate(&command).exits(0).json();
        json!([json["from"], json["until"], json["sites"][0]["alerts"]])
    };
    let up_to_the_29th = json!(["2027-01-02", "2027-01-29", (2..=29).sum::<u32>()]);
    assert_eq!(window("--now 2027-01-30"), up_to_the_29th);
    assert_eq!(window("--now 2027-01-31T08:59:00+09:00"), up_to_the_29th);
    assert_eq!(
        window("--now 2028-06-01 --until 2027-01-29"),
        up_to_the_29th
    );
    ask(&folder, "--until 9999-12-31")
        .exits(2)
        .says("a: it has no counts in the window");
    ask(&folder, "--until=-009999-01-01")
        .exits(2)
        .says("alerts: no site has counts or is recorded to run");
}

#[test]
fn days_without_counts_are_named_and_are_no_days_without_alerts() {
    let folder = folder_with(&steady(&["a"]), &rows("a", 1..=20, 12, 200.0));
    assert_figures(
        &first_site(&folder, 0),
        &[
            ("patientDays", 4000.0),
            ("daysLeftOut", 0.0),
            ("daysWithoutCounts", 8.0),
        ],
    );
    ask(&folder, "").says("left out: 8 days without counts");
}

#[test]
fn a_site_that_cannot_be_compared_is_unknown_for_its_reason() {
    let month = rows("a", 1..=28, 6, 100.0);
    let of = |model, changes| {
        Record::new("one")
            .about("a", 0, runs(model, 0, changes))
            .look(0, 28 * DAY)
    };
    let never_seen =
        Record::new("one").about("a", 0, json!({"message": "change", "generation": 1}));
    let long_ago = Record::empty("one").about("a", -9 * DAY, runs("old", -9 * DAY, json!({})));
    for (record, counts, reason) in [
        (steady(&["a"]), "", "it has no counts in the window"),
        (
            steady(&["a"]),
            "a,2026-12-31,6,100",
            "it has no counts in the window",
        ),
        (
            never_seen.look(0, 28 * DAY),
            "",
            "it has no counts in the window",
        ),
        (
            long_ago.look(-9 * DAY, -2 * DAY),
            "",
            "it has no counts in the window",
        ),
        (steady(&["a"]), "a,2027-01-05,3,0", "it has no patient-days"),
        (
            running(&["a"]).look(0, 60),
            &month,
            "none of its days can be compared",
        ),
        (steady(&["b"]), &month, "none of its days can be compared"),
        (
            of("other", json!({})),
            &month,
            "it runs versions that are in no release",
        ),
        (
            of("old", json!({"threshold": null})),
            &month,
            "its runtime states no threshold",
        ),
        (
            of("untabled", json!({})),
            &month,
            "R-11 has no validated alert rate at the threshold 0.80",
        ),
        (
            of("old", json!({"threshold": 0.6})),
            &month,
            "R-12 has no validated alert rate at the threshold 0.60",
        ),
        (
            of("old", json!({"threshold": 0.9})),
            &month,
            "R-12 has no validated alert rate at the threshold 0.90",
        ),
    ] {
        let json = ask(&folder_with(&record, counts), "-o json")
            .exits(2)
            .json();
        let (site, error) = (&json["sites"][0], &json["errors"][0]);
        assert_eq!(
            json!([site["site"], site["state"], site["lower"], site["reason"]]),
            json!(["a", "unknown", null, reason])
        );
        assert_eq!(
            json!([error["file"], error["cause"]]),
            json!(["a", "not-compared"])
        );
    }
}

#[test]
fn good_days_on_an_earlier_release_do_not_clear_one_that_has_no_rate() {
    let onto_it = || changes_at(25 * DAY, "untabled", json!({}));
    ask(&with_a_month_of_counts(onto_it()), "")
        .exits(2)
        .says("a: R-11 has no validated alert rate at the threshold 0.80: unknown");
    let without_those_days =
        folder_with(&onto_it().look(0, 28 * DAY), &rows("a", 1..=25, 6, 100.0));
    let on_the_last_day = with_a_month_of_counts(changes_at(28 * DAY - 5, "untabled", json!({})));
    let second = runs("untabled", 25 * DAY, json!({"name": "second", "uid": "2"}));
    let beside_it = with_a_month_of_counts(running(&["a"]).about("a", 25 * DAY, second));
    for folder in [without_those_days, on_the_last_day, beside_it] {
        ask(&folder, "").exits(2).says("a: R-11 has no validated");
    }
    let flagged = folder_with(&onto_it().look(0, 28 * DAY), &rows("a", 1..=28, 20, 100.0));
    assert_eq!(first_site(&flagged, 1)["state"], "above");

    let off_it = Record::new("one")
        .about(
            "a",
            3 * DAY,
            runs("untabled", 0, json!({"until": at(3 * DAY)})),
        )
        .about("a", 3 * DAY, runs("old", 3 * DAY, json!({})));
    let site = first_site(&with_a_month_of_counts(off_it), 0);
    assert_eq!(
        json!([site["state"], site["leftOut"]]),
        json!(["within", {"not-validated": 3}])
    );
}

#[test]
fn a_record_or_counts_that_end_in_the_older_half_of_the_window_clear_nobody() {
    let asked = |recorded: i32, counted: i32, alerts: u32| {
        let record = running(&["a"]).look(0, recorded * DAY);
        ask(
            &folder_with(&record, &rows("a", 1..=counted, alerts, 1000.0)),
            "",
        )
    };
    let stale = "a: no day after 2027-01-14 can be compared: unknown";
    asked(14, 28, 61).exits(2).says(stale);
    asked(14, 28, 90).exits(2).says(stale);
    asked(28, 14, 61).exits(2).says(stale);
    asked(15, 28, 61).exits(0).says("1 within");
    asked(28, 15, 61).exits(0).says("1 within");
    asked(14, 28, 200).exits(1).says("1 above");

    let closed = running(&["a"]).about("a", 5 * DAY, runs("old", 0, json!({"until": at(5 * DAY)})));
    let folder = folder_with(&closed.look(0, 28 * DAY), &rows("a", 1..=5, 61, 1000.0));
    ask(&folder, "").exits(0).says("1 within");
}

#[test]
fn an_older_export_of_a_second_cluster_is_no_proof_that_the_site_left_it() {
    let folder = with_a_month_of_counts(running(&["a"]));
    let second = Record::empty("two").about("a", 20 * DAY, runs("new", 20 * DAY, json!({})));
    folder.write("second", second.look(20 * DAY, 22 * DAY).text());
    ask(&folder, "--log second").says("left out: 8 days on which its monitors differ");
}

#[test]
fn a_site_that_did_not_run_needs_no_counts_and_is_named() {
    let before = -9 * DAY;
    let no_pods = json!([{"from": at(-DAY), "reason": "NoPods"}]).to_string();
    let record = Record::empty("one")
        .look(before, before)
        .about(
            "closed",
            -DAY,
            runs("old", before, json!({"until": at(-DAY)})),
        )
        .about(
            "stopped",
            -DAY,
            runs("old", before, json!({"unobserved": no_pods})),
        )
        .about("a", 0, runs("old", 0, json!({})))
        .about("later", 28 * DAY, runs("old", 28 * DAY, json!({})))
        .look(before, 29 * DAY);
    let month = rows("a", 1..=28, 6, 100.0);
    ask(&folder_with(&record, &month), "")
        .exits(0)
        .says("no counts, and not recorded to run: b, closed, later, planned, stopped\n");
    ask(
        &folder_with(&record, &(month + &rows("stopped", [3], 0, 30.0))),
        "",
    )
    .exits(2)
    .says("stopped: none of its days can be compared: unknown");
}

#[test]
fn the_monitors_of_one_site_must_promise_the_same_rate() {
    let with_a_second = |model, changes| {
        let second = patched(
            runs(model, 20 * DAY, changes),
            json!({"name": "second", "uid": "2"}),
        );
        let record = running(&["a"]).about("a", 20 * DAY, second);
        first_site(&with_a_month_of_counts(record), 0)["leftOut"].take()
    };
    assert_eq!(with_a_second("old", json!({"image_tag": "v2"})), json!({}));
    assert_eq!(
        with_a_second("new", json!({})),
        json!({"monitors-differ": 8})
    );
    let [unseen, idle] =
        ["RolloutInProgress", "NoPods"].map(|why| unobserved(&[(21 * DAY, 28 * DAY, why)]));
    assert_eq!(with_a_second("new", unseen), json!({"monitors-differ": 8}));
    assert_eq!(with_a_second("new", idle), json!({"monitors-differ": 1}));
}

#[test]
fn a_site_that_moved_to_another_cluster_is_followed_there() {
    let folder = folder_with(
        &running(&["a"]).look(0, 20 * DAY),
        &rows("a", 1..=28, 6, 100.0),
    );
    let second = Record::empty("two")
        .about("a", 21 * DAY, runs("new", 21 * DAY, json!({})))
        .look(21 * DAY, 28 * DAY);
    folder.write("second", second.text());
    let site = ask(&folder, "--log second -o json").json()["sites"][0].take();
    assert_figures(
        &site,
        &[("expected", 20.0 * 6.1 + 7.0 * 3.0), ("daysLeftOut", 1.0)],
    );
}

#[test]
fn of_releases_with_the_same_versions_the_sites_own_and_its_channels_count() {
    let release = |name: &str, rate: u32, place: Value| {
        let rows = json!([{"threshold": 0.8, "alertsPer100PatientDays": rate}]);
        let table = json!({"outcome": "Deterioration", "rows": rows});
        patched(
            json!({"name": name, "modelVersion": "old", "operatingPoints": table}),
            place,
        )
    };
    let held_to = |recorded: &str, first: Value| {
        let record = Record::new("one").about("a", 0, runs("old", 0, json!({"release": recorded})));
        let folder = with_a_month_of_counts(record);
        let releases = [release("First", 5, first), release("General", 7, json!({}))];
        let policy = json!({"spec": {"channels": {"prod": {}}, "releases": releases}});
        folder.write("policy.yaml", policy.to_string());
        first_site(&folder, 0)["releases"][0].take()
    };
    assert_eq!(held_to("General", json!({"sites": ["a"]})), "First");
    assert_eq!(held_to("Renamed", json!({"sites": ["b"]})), "General");
    assert_eq!(held_to("First", json!({"channels": ["prod"]})), "First");
    assert_eq!(held_to("General", json!({"channels": ["prod"]})), "General");
}

#[test]
#[ignore = "needs an API server"]
fn a_clusters_record_is_read_and_counts_only_while_a_controller_keeps_it() {
    const ID: &str = "20261101000000-0a1b2c3d";
    let (from, end) = (-61 * DAY, -31 * DAY);
    let record = Record::empty(ID)
        .look(from, from)
        .about("a", from, runs("old", from, json!({})))
        .look(from, end);
    let cluster = Cluster::with_crd();
    let batch = json!({
        "apiVersion": "samd.tirosh.ai/v1alpha1",
        "kind": "RiskRecord",
        "metadata": {"name": format!("{ID}-0000000000")},
        "spec": {"entries": record.text()},
    });
    cluster.create("/apis/samd.tirosh.ai/v1alpha1/riskrecords", &batch);
    cluster.folder.write("validated.yaml", POLICY);
    cluster
        .folder
        .write("counts.csv", format!("{HEADER}a,2026-11-20,123,840\n"));
    let compare = || {
        let flags = "--policy validated.yaml --live --lease default/riskgate --until 2026-11-28";
        cluster
            .tool(BINARY, &format!("alerts counts.csv {flags}"))
            .run()
    };
    compare().exits(2).says("its statuses may be out of date");
    let report = "fleet --live --allow-empty --policy validated.yaml --alerts counts.csv --now 2026-11-29 -o html";
    let report = cluster.tool(BINARY, report).run().exits(2).stdout;
    assert!(
        report.contains("its statuses may be out of date")
            && report.contains("It raises more alerts")
    );
    let _controller = cluster.start_controller("--lease-duration 4 -n default");
    until("the record is kept", || Some(compare()).filter(|ran| ran.code != 2))
        .exits(1)
        .says("a: 14.6 alerts per 100 patient-days (10.3 to 20.2), where R-12's validation gave 6.1: above");
}
