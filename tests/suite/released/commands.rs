//! The output that programs read, held to its recording.

use super::*;

const CHECK: &str =
    "check new.yaml broken.yaml --old old.yaml --observed runtime.yaml --policy full-policy.yaml";

fn run(folder: &Folder, arguments: &str, code: i32) -> Ran {
    folder
        .riskgate(&format!("{arguments} --now {NOW}"))
        .exits(code)
}

/// The app of apps, with an edit that takes one site out of range.
fn edited_repository() -> Folder {
    let folder = Folder::new();
    folder.copy_in(&input("gitops"), "");
    folder.copy_in(&input("example-policy.yaml"), "");
    folder.init();
    folder.git("add --all");
    // With a fixed time, the commit has the same id in every run.
    folder
        .command(
            "git",
            "-c user.name=test -c user.email=test@example.com commit --message=base",
        )
        .envs([("GIT_AUTHOR_DATE", NOW), ("GIT_COMMITTER_DATE", NOW)])
        .run()
        .exits(0);
    folder.edit("gitops/values/sites/seoul.yaml", "0.82", "0.95");
    folder
}

/// Any number of rules may be described, in any order, as long as the released ones are.
pub(super) fn assert_sarif_as_released(name: &str, mut sarif: Value) {
    let driver = &mut sarif["runs"][0]["tool"]["driver"];
    driver["version"].take();
    let rules = driver["rules"].take();
    assert_only_gains_items(
        "0.2.0/rule-ids",
        each(&rules, "id").into_iter().map(String::from),
    );
    assert_only_gains_fields(name, &sarif);
}

#[test]
fn check() {
    let folder = inputs();
    // A released model on a channel that its release leaves out now has one more finding.
    folder.edit(
        "new.yaml",
        "risk-24h-1.4.0\n  desiredImageTag: 1.10",
        "risk-24h-9.9.9\n  desiredImageTag: 1.10",
    );
    let check = |format: &str| run(&folder, &format!("{CHECK} -o {format}"), 2).json();
    assert_json_as_released("check", &check("json"));
    assert_sarif_as_released("0.2.0/check-sarif", check("sarif"));
}

#[test]
fn check_exits_by_the_worst_that_it_found() {
    let folder = inputs();
    run(&folder, "check old.yaml --policy full-policy.yaml", 0);
    run(&folder, "check new.yaml --policy full-policy.yaml", 1).says("[schema]");
    run(&folder, "check fixture.json", 0);
    run(&folder, "check fixture.json --fail-on drift", 1).says("drift desiredImageTag");
    run(&folder, "check runtime.yaml", 2).says("found no RiskMonitor");
}

#[test]
fn reconcile() {
    assert_only_gains_fields(
        "0.1.0/reconcile",
        &run(&inputs(), "reconcile fixture.json", 0).json(),
    );
}

#[test]
fn a_case_file_still_passes() {
    run(&inputs(), "policy test cases.yaml", 0).says(": 0 failed.");
}

#[test]
#[ignore = "needs Helm"]
fn diff_values_and_tree() {
    let folder = edited_repository();
    let diff = "diff --base main --policy example-policy.yaml -o json";
    assert_json_as_released("diff", &run(&folder, diff, 1).json());
    for (name, arguments) in [("values", "values seoul"), ("tree", "tree --repo .")] {
        let ran = folder.riskgate(&format!("{arguments} -o json")).exits(0);
        assert_json_as_released(name, &ran.json());
    }
}

#[test]
fn fleet_exposure_and_history() {
    let folder = inputs();
    folder.copy_in(&project("tests/data/released/0.2.0"), "");
    let sources = "0.2.0/monitor.json --observed 0.2.0/deployment.json --policy ward-policy.yaml";
    let table = [
        ("fleet", format!("fleet {sources} --now {NOW}"), 0),
        // Without a filter that leaves it out, the site that has no monitor is now unknown.
        ("exposure", format!("exposure R-3 {sources} -n default"), 1),
        ("history", "history --log 0.2.0/riskgate.log".to_owned(), 0),
    ];
    for (name, arguments, code) in table {
        let ran = |format| {
            folder
                .riskgate(&format!("{arguments} -o {format}"))
                .exits(code)
        };
        assert_only_gains_fields(&format!("0.2.0/{name}"), &ran("json").json());
        let csv = ran("csv").stdout;
        let columns = csv.lines().next().unwrap().split(',').enumerate();
        assert_only_gains_items(
            &format!("0.2.0/{name}-columns"),
            columns.map(|(index, title)| {
                format!("{index:02} {}", title.trim_start_matches('\u{feff}'))
            }),
        );
    }
}
