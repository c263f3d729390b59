//! Periods that were recorded, and cannot be read.

use super::*;

#[test]
fn a_damaged_line_of_the_record_counts_and_another_programs_does_not() {
    let log = project_file("examples/fleet/riskgate.log");
    let history = |more: &str| riskgate("history --log -").feed(format!("{more}\n{log}"));
    history("I0101 another program {with a brace")
        .exits(0)
        .says("skipped: 1 line");
    history(r#"sidecar: bad body {"a":1, "b"#)
        .exits(0)
        .says("skipped: 1 line");
    let period = log
        .lines()
        .find(|line| line.contains(r#""period""#))
        .unwrap();
    for damaged in [
        &period[..period.len() - 20],
        &period[..30],
        &period[100..],
        &period.replace(r#""from":"2"#, r#""from":"x"#),
    ] {
        history(damaged)
            .exits(2)
            .says("<stdin>:1: has 1 line of the record that cannot be read");
    }
}

#[test]
#[ignore = "needs a control plane"]
fn a_stored_period_that_cannot_be_read_is_named_and_stays_counted() {
    let cluster = Cluster::with_crd();
    cluster.run_workload(&runtime("m"));
    cluster.create(MONITORS, &at_threshold(0.8));
    let mut controller = cluster.start_controller("");
    let period = cluster.await_reason("m", "InSync")["history"][0].take();
    controller.stop();
    let damaged = patched(period.clone(), json!({"from": "last week"}));
    cluster.patch(
        &format!("{MONITORS}/m/status"),
        json!({"status": {"history": [damaged, period]}}),
    );
    for command in ["history", "fleet"] {
        cluster
            .tool(BINARY, &format!("{command} --live"))
            .run()
            .exits(2)
            .says("default/m: its status has 1 period that cannot be read");
    }

    let _controller = cluster.start_controller("");
    eventually("the period is counted as dropped", || {
        cluster.status("m")["droppedPeriods"] == 1
    });
    assert_eq!(
        each(&cluster.status("m")["history"], "from"),
        [period["from"].as_str().unwrap()]
    );
}
