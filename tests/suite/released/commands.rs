//! Whole outputs. JSON is held to its recording, and text for people to a snapshot that is reviewed when it changes.

use insta::assert_snapshot;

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
    assert_only_gains_items("rule-ids", each(&rules, "id").into_iter().map(String::from));
    assert_only_gains_fields(name, &sarif);
}

#[test]
fn check_in_every_format() {
    let folder = inputs();
    let check = |format: &str| run(&folder, &format!("{CHECK} -o {format}"), 2);
    assert_only_gains_fields("check", &check("json").json());
    assert_sarif_as_released("check-sarif", check("sarif").json());
    for format in ["text", "junit", "github", "markdown"] {
        assert_snapshot!(format!("check-{format}"), check(format).stdout);
    }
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
        "reconcile",
        &run(&inputs(), "reconcile fixture.json", 0).json(),
    );
}

#[test]
fn policy_validate_and_test() {
    let folder = inputs();
    assert_snapshot!(
        "policy-validate",
        run(&folder, "policy validate full-policy.yaml", 0).stdout
    );
    assert_snapshot!(
        "policy-test",
        run(&folder, "policy test cases.yaml", 0).stdout
    );
}

#[test]
#[ignore = "needs Helm"]
fn diff_in_every_format() {
    let folder = edited_repository();
    let diff = |format: &str| {
        run(
            &folder,
            &format!("diff --base main --policy example-policy.yaml -o {format}"),
            1,
        )
    };
    assert_only_gains_fields("diff", &diff("json").json());
    for format in ["text", "markdown"] {
        assert_snapshot!(format!("diff-{format}"), diff(format).stdout);
    }
}

#[test]
#[ignore = "needs Helm"]
fn values_in_every_format() {
    let folder = edited_repository();
    let values = |format: &str| {
        folder
            .riskgate(&format!("values seoul -o {format}"))
            .exits(0)
    };
    assert_only_gains_fields("values", &values("json").json());
    assert_snapshot!("values-text", values("text").stdout);
}

#[test]
#[ignore = "needs Helm"]
fn tree_in_every_format() {
    let folder = edited_repository();
    let tree = |format: &str| {
        folder
            .riskgate(&format!("tree --repo . -o {format}"))
            .exits(0)
    };
    assert_only_gains_fields("tree", &tree("json").json());
    for format in ["text", "mermaid"] {
        assert_snapshot!(format!("tree-{format}"), tree(format).stdout);
    }
}
