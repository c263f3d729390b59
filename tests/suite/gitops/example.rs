//! `diff` on the app of apps in `examples/gitops`.

use super::*;

const POLICY: &str = "--policy examples/policy.yaml";

fn example() -> Folder {
    let folder = Folder::with(&[(
        "examples/policy.yaml",
        &project_file("examples/policy.yaml"),
    )]);
    folder.copy_in(&project("examples/gitops"), "examples");
    folder.init();
    folder.commit();
    folder
}

#[test]
#[ignore = "needs Helm"]
fn an_edit_that_a_higher_layer_hides_is_no_change() {
    let folder = example();
    folder.edit(
        "examples/gitops/values/base.yaml",
        "threshold: 0.85",
        "threshold: 0.99",
    );
    let diff = diff(&folder, POLICY, 0);
    assert_eq!(
        (
            diff.affected(),
            &diff.app("seoul")["inputsChanged"],
            &diff.app("root")["inputsChanged"]
        ),
        (vec![], &json!(true), &json!(false))
    );
    folder
        .riskgate("diff --base main -o markdown")
        .exits(0)
        .says("No changes in 4 applications.")
        .omits("<details>");
}

#[test]
#[ignore = "needs Helm"]
fn a_base_edit_changes_several_applications_and_leaves_the_checkout_alone() {
    let folder = example();
    folder.edit("examples/gitops/values/base.yaml", "512Mi", "1Gi");
    folder.write("staged.txt", "staged");
    folder.git("add staged.txt");
    let state = || {
        (
            folder.git("--no-optional-locks status --porcelain --ignored"),
            std::fs::read(folder.path(".git/index")).unwrap(),
        )
    };
    let before = state();
    let diff = diff(&folder, POLICY, 0);
    assert!(state() == before);
    assert_eq!(
        diff.affected(),
        ["busan changed", "pilot changed", "seoul changed"]
    );
    assert_eq!(
        (diff.lines("seoul"), &diff.app("seoul")["parent"]),
        (
            vec!["-memory: 512Mi".into(), "+memory: 1Gi".into()],
            &json!("argocd/root")
        )
    );
    let memory = json!({
        "path": "resources.limits.memory", "value": "1Gi", "layer": "file", "file": "examples/gitops/values/base.yaml", "line": 9, "verified": true, "changed": true,
        "overrides": {"layer": "chart", "file": "examples/gitops/runtime/values.yaml", "line": 5, "value": "256Mi"},
    });
    assert!(
        diff.app("seoul")["values"]
            .as_array()
            .unwrap()
            .contains(&memory),
        "{:#}",
        diff.app("seoul")
    );
    assert!(
        diff.0["tools"]["helm"]
            .as_str()
            .unwrap()
            .starts_with("v4.2")
    );
    assert_eq!(
        self::diff(
            &folder,
            "--ignore Deployment:spec.template.spec.containers.*.resources",
            0
        )
        .affected(),
        [""; 0]
    );

    folder.git("switch --create change");
    folder.commit();
    folder.git("switch main");
    assert_eq!(
        self::diff(&folder, "--head change", 0).affected(),
        diff.affected()
    );
}

#[test]
#[ignore = "needs Helm"]
fn a_forbidden_threshold_three_layers_deep_fails_and_names_its_line() {
    let folder = example();
    folder.edit(
        "examples/gitops/values/sites/seoul.yaml",
        "threshold: 0.82",
        "threshold: 0.92",
    );
    let comment = folder
        .riskgate(&format!("diff --base main {POLICY} -o markdown"))
        .exits(1)
        .says("(examples/gitops/values/sites/seoul.yaml:3)")
        .stdout;
    // Its last line has Helm's exact build.
    let (shown, _) = comment.rsplit_once(", helm v").unwrap();
    assert!(
        project_file("examples/gitops-comment.md").contains(shown),
        "examples/gitops-comment.md should show:\n{comment}"
    );

    // A decoy with the same value and a likelier name must not take the blame, and --ignore must not hide the verdict.
    folder.edit(
        "examples/gitops/values/env/prod.yaml",
        "channel",
        "highRiskThreshold: 0.92\nchannel",
    );
    let monitor =
        &diff(&folder, &format!("{POLICY} --ignore spec"), 1).app("seoul")["monitors"][0].clone();
    assert_eq!(
        each(&monitor["findings"], "rule"),
        [
            "threshold-range",
            "threshold-step",
            "threshold-policy-version",
            "runtime-range",
            "runtime-step",
            "runtime-step"
        ]
    );
    assert_eq!(
        (
            &monitor["findings"][0]["file"],
            &monitor["findings"][0]["line"]
        ),
        (&json!("examples/gitops/values/sites/seoul.yaml"), &json!(3))
    );
}

#[test]
#[ignore = "needs Helm"]
fn only_what_changed_or_might_lead_to_it_is_rendered() {
    use std::os::unix::fs::PermissionsExt;
    let (folder, tools) = (example(), Folder::new());
    let spy = tools.write(
        "helm",
        format!(
            "#!/bin/sh\necho \"$3\" >> {}\nexec helm \"$@\"\n",
            tools.path("calls").display()
        ),
    );
    std::fs::set_permissions(&spy, std::fs::Permissions::from_mode(0o755)).unwrap();
    folder.edit(
        "examples/gitops/values/sites/busan.yaml",
        "siteId",
        "replicas: 3\nsiteId",
    );
    assert_eq!(
        diff(&folder, &format!("--helm {spy}"), 0).affected(),
        ["busan changed"]
    );
    let calls = tools.read("calls");
    assert!(
        calls.matches("=root").count() == 1
            && calls.contains("=busan")
            && !calls.contains("=seoul")
            && !calls.contains("=pilot"),
        "{calls}"
    );
}

#[test]
#[ignore = "needs Helm"]
fn adding_and_removing_a_site_shows_in_the_root_and_in_the_site() {
    let folder = example();
    folder.edit("examples/gitops/apps/values.yaml", "pilot", "daegu");
    folder.write(
        "examples/gitops/values/sites/daegu.yaml",
        "siteId: daegu-03\n",
    );
    let diff = diff(&folder, POLICY, 1);
    assert_eq!(
        diff.affected(),
        ["daegu added", "pilot removed", "root changed"]
    );
    assert_eq!(
        each(&diff.app("pilot")["resources"], "status"),
        ["removed", "removed"]
    );
    assert_eq!(
        diff.app("pilot")["warnings"],
        json!(["it no longer deploys the RiskMonitor pilot/pilot"])
    );
    assert_eq!(
        each(&diff.app("daegu")["monitors"][0]["findings"], "rule"),
        ["site-unknown"]
    );
}
