//! An edit whose old version, or whose writer, is not known.

use super::*;

#[test]
fn an_old_version_that_does_not_parse_counts_also_after_a_rename() {
    let folder = folder(&[]);
    folder.write("site/old.yaml", format!("{MONITOR}---\nbroken: [\n"));
    folder.init();
    folder.commit();
    folder.write("site/old.yaml", with_threshold("0.9"));
    let check = || judge(&folder, "check site --base HEAD");
    check()
        .exits(2)
        .says("site/old.yaml: its old version is unknown");
    folder.git("mv site/old.yaml site/new.yaml");
    check()
        .exits(2)
        .says("site/old.yaml: its old version is unknown");
}

#[test]
fn old_files_with_no_monitor_do_not_make_every_edit_a_create() {
    let folder = folder(&[
        ("step.json", at_threshold(0.9)),
        ("old/m.json", at_threshold(0.8)),
        ("other/runtime.json", runtime("m")),
    ]);
    judge(&folder, "check step.json --old old")
        .exits(1)
        .says("[threshold-step]");
    judge(&folder, "check step.json --old other")
        .exits(2)
        .says("--old: found no RiskMonitor");
    judge(&folder, "check step.json --old other --allow-empty").exits(0);
}

/// The application `a`, which deploys the monitor `m` at 0.8 through kustomize.
fn repository() -> Folder {
    let folder = folder(&[("a/m.json", at_threshold(0.8))]);
    folder.write("a/kustomization.yaml", "resources: [m.json]");
    folder.write("apps/a.json", application_of_folder("a"));
    folder.init();
    folder.commit();
    folder
}

#[test]
#[ignore = "needs kustomize"]
fn a_second_application_that_deploys_a_monitor_updates_it() {
    let folder = repository();
    folder.write("apps/b.json", application_of_folder("b"));
    let diff = |monitor: Value| {
        folder.write("b/m.json", monitor.to_string());
        judge(&folder, "diff --base HEAD")
    };
    diff(monitor("other", json!({"highRiskThreshold": 0.9}))).exits(0);
    diff(at_threshold(0.81)).exits(0);
    diff(at_threshold(0.9))
        .exits(1)
        .says("[threshold-step]")
        .says("as an update of the monitor in argocd/a");
}

#[test]
#[ignore = "needs kustomize"]
fn a_change_that_mends_a_broken_base_cannot_take_a_step_unseen() {
    let folder = repository();
    folder.write("a/kustomization.yaml", "resources: [typo.json]");
    folder.commit();
    folder.write("a/kustomization.yaml", "resources: [m.json]");
    folder.write("a/m.json", at_threshold(0.9).to_string());
    for format in ["text", "markdown", "json"] {
        let ran = judge(&folder, &format!("diff --base HEAD -o {format}")).exits(2);
        assert!(
            ran.stdout
                .contains("the old versions of its monitors are unknown"),
            "{ran:?}"
        );
    }
    judge(&folder, "diff --base HEAD~1")
        .exits(1)
        .says("[threshold-step]");
}

#[test]
fn a_rule_that_could_deny_needs_its_writer() {
    let folder = folder(&[("m.json", at_threshold(0.8))]);
    let with_rule = |enforcement: &str| {
        let rule = format!(
            "{{id: argo, message: only Argo CD, expression: \"user.name == 'argo'\", enforcement: {enforcement}}}"
        );
        folder.write("policy.yaml", format!("{POLICY}  rules: [{rule}]\n"));
    };
    with_rule("deny");
    judge(&folder, "check m.json --writer argo").exits(0);
    judge(&folder, "check m.json --writer kim")
        .exits(1)
        .says("only Argo CD");
    judge(&folder, "check m.json")
        .exits(2)
        .says("cannot tell whether default/m is allowed")
        .says("--writer");
    // Nobody writes a monitor that stays as it is.
    judge(&folder, "check m.json --old m.json").exits(0);
    with_rule("warn");
    judge(&folder, "check m.json")
        .exits(0)
        .says("not evaluated");
}

#[test]
fn a_value_that_a_runtime_newly_misspells_is_not_passed_over() {
    let table = [
        (
            "modelversion",
            "bad",
            "did you mean samd.tirosh.ai/model-version?",
            2,
        ),
        (
            "high-risk-threshold",
            "0,99",
            "is \"0,99\"; expected a number",
            1,
        ),
    ];
    for (key, value, message, code) in table {
        let folder = folder(&[
            ("site/m.json", at_threshold(0.8)),
            (
                "site/runtime.json",
                annotated(runtime("m"), "change-ref", "CR-1"),
            ),
        ]);
        folder.init();
        folder.commit();
        judge(&folder, "check site").exits(0);
        folder.write(
            "site/runtime.json",
            annotated(runtime("m"), key, value).to_string(),
        );
        judge(&folder, "check site --base HEAD")
            .exits(code)
            .says(message);
    }
}
