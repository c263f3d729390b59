//! Monitors that a change removes, and rules that depend on who applies it.

use crate::support::*;

const PROTECTING: &str = "spec: {channels: {staging: {protect: true}}}";
const CHECK: &str = "check sites --base main --policy policy.yaml";

fn repository(monitor: &Value) -> Folder {
    let other = crate::support::monitor("other", json!({"siteId": "other"})).to_string();
    Folder::repository(&[
        ("policy.yaml", PROTECTING),
        ("sites/m.yaml", &monitor.to_string()),
        ("sites/other.yaml", &other),
        ("elsewhere/n.yaml", &MONITOR.replace("name: m", "name: n1")),
        ("app.yaml", &application_of_folder("sites")),
    ])
}

#[test]
fn a_removed_monitor_is_listed_and_judged_as_a_delete() {
    let folder = repository(&monitor("m", json!({})));
    folder.git("rm sites/m.yaml");
    let report = folder.riskgate(&format!("{CHECK} -o json")).exits(1).json();
    assert_eq!(each(&report["results"], "name"), ["other"]);
    assert_eq!(each(&report["removed"], "file"), ["sites/m.yaml"]);
    assert_eq!(
        each(&report["removed"][0]["findings"], "rule"),
        ["protected"]
    );
    for format in ["text", "markdown", "github", "junit", "sarif"] {
        folder
            .riskgate(&format!("{CHECK} -o {format}"))
            .exits(1)
            .says("cannot be deleted until it is retired");
    }
    folder
        .riskgate("diff --base main --policy policy.yaml -o markdown")
        .exits(1)
        .says("- m: removed")
        .says("cannot be deleted until it is retired");
}

#[test]
fn a_retired_monitor_may_go_even_if_it_is_the_last() {
    let folder = repository(&annotated(monitor("m", json!({})), "retire", "Closed"));
    folder.write("sites/m.yaml", "# Closed.\n");
    folder
        .riskgate("check sites/m.yaml --base main --policy policy.yaml")
        .exits(0)
        .says("default/m: is removed by this change");
}

#[test]
fn a_monitor_that_moves_or_is_outside_the_paths_is_not_removed() {
    let folder = repository(&monitor("m", json!({})));
    folder.git("mv sites/m.yaml sites/seoul.yaml");
    folder.git("rm elsewhere/n.yaml");
    assert_eq!(
        folder.riskgate(&format!("{CHECK} -o json")).exits(0).json()["removed"],
        json!([])
    );
}

#[test]
fn a_renamed_monitor_cannot_hide_a_jump() {
    let folder = repository(&annotated(monitor("m", json!({})), "retire", "Renamed"));
    folder.write(
        "sites/m.yaml",
        monitor("m2", json!({"highRiskThreshold": 0.95})).to_string(),
    );
    let warning = "default/m2: seems to replace default/m, which is removed; the threshold moves from 0.8 to 0.95";
    folder.riskgate(CHECK).exits(0).says(warning);
    folder
        .riskgate("diff --base main --policy policy.yaml")
        .exits(0)
        .says(warning);
}

#[test]
fn the_writer_is_given_on_the_command_line() {
    let folder = repository(&monitor("m", json!({})));
    let rule = "{id: ops, expression: \"'ops' in user.groups\", message: Only ops}";
    folder.write(
        "policy.yaml",
        format!("spec: {{channels: {{staging: {{}}}}, rules: [{rule}]}}"),
    );
    folder.commit();
    folder.write("sites/m.yaml", with_threshold("0.81"));
    for command in [CHECK, "diff --base main --policy policy.yaml"] {
        folder.riskgate(command).exits(2).says("not evaluated");
        folder
            .riskgate(&format!("{command} --writer a"))
            .exits(1)
            .says("Only ops");
        folder
            .riskgate(&format!("{command} --writer a --writer-group ops"))
            .exits(0)
            .omits("custom/ops");
    }
}

#[test]
fn a_recall_that_covers_nothing_is_taken_for_a_typo() {
    let check = |model: &str| {
        let recalls = format!("[{{name: C-1, reason: Bad, modelVersions: [{model}]}}]");
        let releases = "[{name: R, modelVersion: model-0}]";
        let policy = format!(
            "spec: {{channels: {{staging: {{}}}}, recalls: {recalls}, releases: {releases}}}"
        );
        Folder::with(&[("m.yaml", MONITOR), ("policy.yaml", &policy)])
            .riskgate("check m.yaml --policy policy.yaml")
    };
    check("modle-1")
        .exits(0)
        .says("recall C-1 covers none of these monitors");
    check("model-1")
        .exits(1)
        .says("is recalled by C-1")
        .omits("covers none");
    check("model-0").exits(0).omits("covers none");
}
