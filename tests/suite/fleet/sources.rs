//! Files and repositories as sources, and the filters.

use super::*;

#[test]
fn filters_narrow_the_fleet() {
    let table = [
        ("--channel staging", vec!["pilot"]),
        ("--site jeju-01 --site pilot", vec!["jeju-01", "pilot"]),
        ("-n suwon-01", vec!["suwon-01"]),
        ("--release R-11", vec!["daejeon-01"]),
        (
            "--release R-13 --channel prod",
            vec!["busan-01", "busan-02", "seoul-01", "seoul-02"],
        ),
    ];
    for (flags, sites) in table {
        let fleet = riskgate(&format!("fleet {DEMO} {flags} -o json"))
            .run()
            .exits(0)
            .json();
        assert_eq!(each(&fleet["monitors"], "site"), sites, "{flags}");
    }
    for (flags, message) in [
        (
            "--release R-14",
            "no release \"R-14\"; it has R-11, R-12, R-13",
        ),
        ("-l a=b=c", "expected KEY=VALUE"),
        ("--repo .", "give one of files, --repo and --live"),
    ] {
        riskgate(&format!("fleet {DEMO} {flags}"))
            .run()
            .exits(2)
            .says(message);
    }
}

#[test]
fn what_is_amiss_is_said_below_the_table() {
    let second = monitor("second", json!({"highRiskThreshold": 0.9}));
    let monitors = [
        monitor("m", json!({})),
        annotated(second, "runtime-workload-name", "m"),
        monitor("lost", json!({})),
    ];
    let folder = fleet_of(&monitors, &[deployment("m", "v1")]);
    folder.write("broken.yaml", "a: [");
    insta::assert_snapshot!(
        folder
            .riskgate(&format!("fleet {FILES} broken.yaml"))
            .exits(2)
            .stdout
    );

    let unobserved = folder
        .riskgate("fleet monitors.json --policy policy.yaml -o json")
        .exits(0)
        .json();
    assert_eq!(unobserved["monitors"][0]["running"], Value::Null);
    assert_eq!(unobserved["monitors"][0]["ready"], "Unknown");
    assert_eq!(unobserved["releases"][0]["running"], 0);
}

#[test]
fn a_repository_gives_what_its_applications_render() {
    let folder = Folder::repository(&[
        (
            "apps/sites.json",
            &application("sites", json!({"path": "sites"})),
        ),
        ("sites/m.yaml", MONITOR),
        ("unused/m.yaml", MONITOR),
    ]);
    let fleet = folder.riskgate("fleet --repo . -o json").exits(0).json();
    assert_eq!(each(&fleet["monitors"], "namespace"), ["ward"]);

    folder.write(
        "apps/gone.json",
        application("gone", json!({"path": "gone"})),
    );
    folder
        .riskgate("fleet --repo .")
        .exits(2)
        .says("ward/m")
        .says("gone: is not rendered")
        .says("This is partial");
}
