//! `history`, from logs as people keep them and from a real controller.

use std::io::Write;

use super::*;

const LOG: &str = "examples/fleet/riskgate.log";

#[test]
fn the_demo_log_in_csv_and_html() {
    for format in ["csv", "html"] {
        let ran = riskgate(&format!(
            "history --log {LOG} --site daejeon-01 -o {format}"
        ))
        .run();
        let output = ran.exits(0).stdout;
        let body = output
            .split_once("<body>")
            .map_or(&*output, |(_, body)| body);
        insta::assert_snapshot!(format!("history-{format}"), body);
    }
}

#[test]
fn a_log_reads_the_same_however_it_was_kept() {
    let expected = riskgate(&format!("history --log {LOG} -o json"))
        .run()
        .exits(0)
        .json();
    let text = project_file(LOG);
    let lines: Vec<_> = text.lines().rev().collect();
    let (first, second) = lines.split_at(lines.len() / 2);

    let folder = Folder::new();
    let prefixed = first
        .iter()
        .map(|line| format!("[pod/riskgate-1/riskgate] 2027-01-01T00:00:00Z {line}\r\n"));
    folder.write(
        "prefixed",
        prefixed.collect::<String>() + "a foreign line\n" + r#"{"msg":"another"}"#,
    );
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(second.join("\n").as_bytes()).unwrap();
    let gzip = gzip.finish().unwrap();
    folder.write("rotated.gz", &gzip);
    folder.write(
        "docker",
        stream(&[json!({"log": format!("{}\n", first[0]), "stream": "stderr"})]),
    );

    let kept = folder.riskgate("history --log prefixed rotated.gz --log docker rotated.gz -o json");
    assert_eq!(
        kept.exits(0).json(),
        patched(expected, json!({"skippedLines": 2}))
    );

    folder.write("cut.gz", &gzip[..gzip.len() - 20]);
    folder.write("newer", text.replace(r#""version":1"#, r#""version":2"#));
    folder.write("empty", "");
    folder.write("array", format!("[{}]", lines.join(",")));
    folder.write("nameless", text.replace(r#""name":"risk","#, ""));
    for (file, message) in [
        ("cut.gz", "cut.gz: cannot be read in full"),
        ("newer", "that only a newer riskgate can read"),
        ("empty", "found no period at all; only the controller"),
        ("array", "found no period at all; 1 line could not be read"),
        (
            "nameless",
            "found no period at all; 11 lines could not be read",
        ),
    ] {
        folder
            .riskgate(&format!("history --log {file}"))
            .exits(2)
            .says(message);
    }
}

#[test]
fn a_time_outside_the_record_is_not_recorded() {
    let history = |flags: &str| riskgate(&format!("history --log {LOG} -o json {flags}")).run();
    let table = [
        (
            "--site seoul-01 --at 2026-10-01",
            "its record begins at 2026-11-02T09:00:00Z",
        ),
        (
            "--site seoul-01 --since 2027-02-01",
            "its record ends at 2027-01-15T00:00:00Z",
        ),
        (
            "--site seoul-01 --at 2027-01-05T11:00:20+09:00",
            "nothing was seen to run after 2027-01-05T02:00:00Z (RolloutInProgress)",
        ),
        (
            "--site daejeon-01 --at 2026-12-20",
            "nothing was seen to run after 2026-12-19T22:00:00Z (ControllerAway)",
        ),
        ("--site misspelt", "no record names this site"),
    ];
    for (flags, why) in table {
        let answer = history(flags).exits(2).json();
        assert_eq!(answer["periods"], json!([]), "{flags}");
        assert_eq!(each(&answer["notRecorded"], "why"), [why], "{flags}");
    }

    let day_of_change = history("--site seoul-01 --at 2027-01-05").json();
    assert_eq!(each(&day_of_change["periods"], "release"), ["R-12", "R-13"]);
    history("--release CAPA-71").exits(2).says("give --policy");
    let recalled = history("--release CAPA-71 --policy examples/fleet/policy.yaml")
        .exits(0)
        .json();
    assert_eq!(
        each(&recalled["periods"], "site"),
        ["busan-02", "daejeon-01"]
    );
}

#[test]
fn a_site_of_the_policy_with_no_record_is_named() {
    let history = |flags: &str| {
        riskgate(&format!(
            "history --log {LOG} --policy examples/fleet/policy.yaml {flags}"
        ))
        .run()
    };
    let not_recorded =
        |flags: &str| history(&format!("-o json {flags}")).json()["notRecorded"].take();

    assert_eq!(
        each(&not_recorded("--release CAPA-71"), "site"),
        [
            "busan-01",
            "daegu-01",
            "gwangju-01",
            "incheon-01",
            "jeju-01",
            "pilot",
            "sejong-01",
            "seoul-02",
            "suwon-01",
            "ulsan-01"
        ]
    );
    assert_eq!(each(&not_recorded("--site pilot"), "site"), ["pilot"]);
    assert_eq!(not_recorded("--site seoul-01"), json!([]));
    assert_eq!(not_recorded("-n busan-02"), json!([]));
    history("-o csv").says("no record names this site,not-recorded");
    for format in ["text", "html"] {
        history(&format!("-o {format}")).says("not recorded: ulsan-01: no record names this site");
    }
}

#[test]
#[ignore = "needs a control plane and Helm"]
fn the_record_and_the_logs_tell_the_same_story() {
    let cluster = Cluster::with_chart(UNGUARDED);
    let history = |flags: &str| {
        cluster
            .tool(BINARY, &format!("history -o json {flags}"))
            .run()
    };
    let await_periods = |count: usize| {
        eventually(&format!("there are {count} periods"), || {
            cluster.status("m")["history"].as_array().map(Vec::len) == Some(count)
        });
    };
    let roll_out = |tag: &str| {
        cluster.patch(
            &format!("{MONITORS}/m"),
            json!({"spec": {"desiredImageTag": tag}}),
        );
        cluster.set_image("m", tag);
    };
    let stop = |mut server: Server, log: &str| {
        server.stop();
        cluster.folder.write(log, server.log());
    };
    let flags = "--shutdown-delay 0 --lease-duration 6";

    let first = cluster.start_replica(flags);
    cluster.run_workload(&deployment("m", "v1"));
    cluster.create(MONITORS, &monitor("m", json!({})));
    await_periods(1);
    roll_out("v2");
    await_periods(2);
    roll_out("v1");
    await_periods(3);

    // While no controller runs, only the Deployment changes. The dry run that asks for the same is no change.
    let dry_run = json!({"spec": {"desiredImageTag": "v3"}});
    cluster
        .request("PATCH", &format!("{MONITORS}/m?dryRun=All"), &dry_run)
        .json();
    stop(first, "first.log");
    cluster.set_image("m", "v3");
    history("--live")
        .exits(2)
        .says("its statuses may be out of date");
    let second = cluster.start_replica(flags);
    await_periods(4);
    let mut live = history("--live").exits(0).json()["periods"].take();

    // The Lease is renewed every second or two, while an idle monitor is left alone.
    let patches_of = |resource: &str| {
        let requests = cluster.requests_of_riskgate().into_iter();
        requests
            .filter(|request| {
                request["verb"] == "patch" && request["objectRef"]["resource"] == resource
            })
            .count()
    };
    let (writes, renewals) = (patches_of("riskmonitors"), patches_of("leases"));
    eventually("the Lease has been renewed three times", || {
        patches_of("leases") >= renewals + 3
    });
    assert_eq!(patches_of("riskmonitors"), writes);

    cluster
        .request("DELETE", &format!("{MONITORS}/m"), &Value::Null)
        .json();
    eventually("the last period's end is logged", || {
        let lines = second.logged("period");
        lines
            .iter()
            .any(|line| line["image_tag"] == "v3" && line["until"].is_string())
    });
    stop(second, "second.log");
    let mut logged = history("--log second.log first.log").exits(0).json()["periods"].take();

    let periods = logged.as_array_mut().unwrap();
    let tags: Vec<_> = periods
        .iter()
        .map(|period| &period["running"]["imageTag"])
        .collect();
    assert_eq!(tags, ["v1", "v2", "v1", "v3"]);
    let authors: Value = periods
        .iter()
        .map(|period| period["changedBy"].clone())
        .collect();
    assert_eq!(authors, json!(["admin", "admin", "admin", null]));
    assert_eq!(live[3]["until"], Value::Null);
    assert_ne!(logged[3]["until"], Value::Null);
    for end in ["until", "lastSeen"] {
        live[3][end] = logged[3][end].clone();
    }
    assert_eq!(logged, live);
}
