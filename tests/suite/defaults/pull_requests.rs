//! `check --base` and `diff`, with no flag but the base and the policy.

use super::*;

const COMMANDS: [&str; 2] = ["check site --base main", "diff --base main"];

/// Both commands exit with `code`, and say `text`.
#[track_caller]
fn both(folder: &Folder, code: i32, text: &str) {
    for command in COMMANDS {
        judge(folder, command).exits(code).says(text);
    }
}

fn judge(folder: &Folder, command: &str) -> Ran {
    folder.riskgate(&format!("{command} --policy policy.yaml"))
}

fn set_monitor(folder: &Folder, spec: Value) {
    folder.write("site/m.json", monitor("m", spec).to_string());
}

/// Commits `policy` to `main`, and goes on with a branch that began before that.
fn move_main_on(folder: &Folder, policy: &str) {
    folder.git("branch behind");
    folder.write("policy.yaml", policy);
    folder.commit();
    folder.git("switch behind");
}

#[test]
fn a_change_cannot_widen_the_step_and_take_it() {
    let folder = repository(&with_the_recall());
    folder.edit("policy.yaml", "up: 0.02", "up: 0.10");
    both(&folder, 0, "1 loosened");
    set_monitor(&folder, json!({"highRiskThreshold": 0.9}));
    both(
        &folder,
        1,
        "(by the policy at the base; merge the change to the policy first)",
    );
    folder.git("commit --message=widen policy.yaml");
    both(&folder, 0, "0 denied");
}

#[test]
fn a_branch_is_held_to_a_recall_that_is_newer_than_itself() {
    let folder = repository(&before_the_recall());
    move_main_on(&folder, &with_the_recall());
    set_monitor(&folder, json!({"highRiskThreshold": 0.81}));
    for command in COMMANDS {
        judge(&folder, command).exits(0).omits("The policy changes");
    }
    set_monitor(&folder, json!({"desiredModelVersion": "bad"}));
    both(
        &folder,
        1,
        "recalled by CAPA-1: Misses patients (by the policy at the base, which has changed",
    );
}

#[test]
fn a_branch_that_edits_an_older_policy_is_told_to_merge_the_base() {
    let folder = repository(&before_the_recall());
    move_main_on(&folder, &with_the_recall());
    folder.edit("policy.yaml", "0.90", "0.89");
    both(&folder, 1, "the recall CAPA-1 is dropped");
    both(&folder, 1, "merge the base into this branch");
}

#[test]
fn the_change_that_recalls_a_model_may_stop_its_protected_sites() {
    let folder = repository(&before_the_recall());
    set_monitor(&folder, json!({"desiredReplicas": 0}));
    both(&folder, 1, "protected");
    folder.write(
        "policy.yaml",
        with_the_recall().replace("[bad]", "[model-1]"),
    );
    both(&folder, 0, "0 denied");
}

#[test]
fn an_older_policy_file_cannot_end_a_recall() {
    let folder = repository(&with_the_recall());
    folder.write("policy.yaml", before_the_recall());
    let problem = "the recall CAPA-1 is dropped or narrowed";
    for format in [
        "text",
        "json",
        "markdown",
        "sarif",
        "junit",
        "github",
        "policyreport",
    ] {
        judge(&folder, &format!("check site --base main -o {format}"))
            .exits(1)
            .says(problem);
    }
    for flags in [
        "-o text",
        "-o json",
        "-o markdown",
        "--policy-from-base=false --strict=false",
    ] {
        judge(&folder, &format!("diff --base main {flags}"))
            .exits(1)
            .says(problem);
    }
    let report = judge(&folder, "check . --base main -o json")
        .exits(1)
        .json();
    assert_eq!(each(&report["policies"], "file").len(), 1, "{report}");

    folder.git("switch --create revert");
    folder.commit();
    folder.git("switch main");
    judge(&folder, "diff --base main --head revert")
        .exits(1)
        .says(problem);

    folder.write("policy.yaml", with_the_recall_lifted());
    both(
        &folder,
        0,
        "the recall CAPA-1 is lifted (The sensor was at fault)",
    );
}

#[test]
fn a_copy_of_the_policy_is_held_to_the_file_that_stays() {
    let folder = repository(&with_the_recall());
    folder.write("copy.yaml", before_the_recall());
    set_monitor(&folder, json!({"desiredModelVersion": "bad"}));
    for command in COMMANDS {
        folder
            .riskgate(&format!("{command} --policy copy.yaml"))
            .exits(1)
            .says("the base has a policy of its name in policy.yaml")
            .says("the recall CAPA-1 is dropped")
            .says("recalled by CAPA-1");
    }
}

#[test]
fn check_does_not_pass_a_patch_of_a_policy() {
    let folder = repository(&with_the_recall());
    folder.write(
        "site/kustomization.yaml",
        "patches: [{target: {kind: ThresholdPolicy}, patch: '[{op: remove, path: /spec/recalls}]'}]",
    );
    judge(&folder, "check site --base main")
        .exits(2)
        .says("this patches a ThresholdPolicy, and is not rendered here");
}

#[test]
fn a_threshold_policy_among_the_inputs_gets_the_webhooks_verdict() {
    let folder = repository(&with_the_recall());
    folder.write("site/deployed.yaml", with_the_recall());
    folder.commit();
    folder.edit("site/deployed.yaml", "maxStep", "maxStpe");
    both(&folder, 1, "did you mean maxStep?");
    both(&folder, 1, "site/deployed.yaml:6");

    folder.git("rm --force site/deployed.yaml");
    folder.write("site/moved.yaml", before_the_recall());
    both(&folder, 1, "the recall CAPA-1 is dropped");
    folder.write("site/moved.yaml", with_the_recall_lifted());
    both(&folder, 0, "olicy hospital-at-home");
}

/// Beside the rendered application, `vendor` has a plugin that riskgate cannot run.
fn with_an_unrendered_application() -> Folder {
    let folder = repository(&with_the_recall());
    folder.write(
        "vendor.json",
        application(
            "vendor",
            json!({"path": "vendor", "plugin": {"name": "ours"}}),
        ),
    );
    folder.write("vendor/values.yaml", "replicas: 1");
    folder.commit();
    folder
}

#[test]
fn a_change_to_what_was_not_rendered_does_not_pass() {
    let folder = with_an_unrendered_application();
    set_monitor(&folder, json!({"highRiskThreshold": 0.81}));
    judge(&folder, "diff --base main").exits(0);
    folder.write("vendor/m.json", on_model("bad").to_string());
    judge(&folder, "diff --base main")
        .exits(2)
        .says("what was not rendered (argocd/vendor)");
    judge(&folder, "diff --base main --unjudged vendor")
        .exits(2)
        .says("vendor/m.json holds a RiskMonitor");
    judge(&folder, "diff --base main --strict=false").exits(0);
}

#[test]
fn an_application_that_is_named_may_stay_unrendered_and_is_listed() {
    let folder = with_an_unrendered_application();
    folder.write("vendor/values.yaml", "replicas: 2");
    judge(&folder, "diff --base main --unjudged other")
        .exits(2)
        .says("name it with --unjudged");
    for glob in ["vendor", "argocd/v*", "*"] {
        judge(&folder, &format!("diff --base main --unjudged {glob}"))
            .exits(0)
            .says("as --unjudged allows\n  | argocd/vendor, which this change touches");
    }
    set_monitor(&folder, json!({"desiredModelVersion": "bad"}));
    let report = judge(&folder, "diff --base main --unjudged * -o json")
        .exits(1)
        .json();
    let applications = report["applications"].as_array().unwrap().iter();
    assert_eq!(
        Vec::from_iter(applications.map(|app| &app["unjudged"])),
        [false, true]
    );
}

#[test]
fn the_definition_of_an_unjudged_root_and_the_path_of_the_policy_may_change() {
    let folder = with_an_unrendered_application();
    folder.git("mv policy.yaml moved.yaml");
    let diff = |flags| folder.riskgate(&format!("diff --base main --policy moved.yaml {flags}"));
    diff("").exits(0);
    folder.edit("vendor.json", "ours", "theirs");
    diff("")
        .exits(2)
        .says("what was not rendered (argocd/vendor)");
    diff("--unjudged vendor").exits(0);
}

#[test]
fn an_application_that_deployed_a_monitor_cannot_be_left_unjudged() {
    let folder = with_an_unrendered_application();
    folder.write("ward.json", application("ward", json!({"path": "ward"})));
    folder.write("ward/m.json", monitor("ward", json!({})).to_string());
    folder.commit();
    folder.write(
        "ward.json",
        application("ward", json!({"path": "ward", "plugin": {"name": "ours"}})),
    );
    judge(&folder, "diff --base main --unjudged *")
        .exits(2)
        .says("it deploys a RiskMonitor at the base, so --unjudged does not apply to it");
}

#[test]
#[ignore = "needs kustomize"]
fn no_secret_from_the_cluster_or_in_an_argument_is_printed() {
    let root = |kind: &str| {
        let spec = json!({
            "path": "k", "sourceRef": {"kind": "GitRepository", "name": "flux-system"},
            "postBuild": {"substitute": {"EMPTY": ""}, "substituteFrom": [{"kind": kind, "name": "settings"}]},
        });
        json!({"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization", "metadata": {"name": "a"}, "spec": spec}).to_string()
    };
    let mut pager = deployment("pager", "v2");
    let container = &mut pager["spec"]["template"]["spec"]["containers"][0];
    container["args"] = json!([
        "--password",
        "PlantedArgument",
        "--header=Authorization: Bearer PlantedHeader"
    ]);
    container["env"] = json!([{"name": "HOOK", "value": "${HOOK}"}, {"name": "END", "value": "${HOOK##*/}"}, {"name": "LOUD", "value": "${HOOK^^}"}, {"name": "NESTED", "value": "${EMPTY:-${HOOK,,}}"}, {"name": "REPO", "value": "https://PlantedUser@git.example/x.git"}]);
    let diff = |kind: &str, format: &str| {
        let folder = Folder::repository(&[
            ("root.yaml", &root(kind)),
            ("k/pager.yaml", &deployment("pager", "v1").to_string()),
        ]);
        folder.write("k/pager.yaml", pager.to_string());
        folder
            .riskgate(&format!(
                "diff --base main -o {format} --var HOOK=https://hooks.example/PlantedVariable"
            ))
            .exits(0)
    };
    for format in ["text", "markdown", "json"] {
        diff("Secret", format)
            .says("risk:v2")
            .omits("Planted")
            .omits("PLANTED")
            .omits("planted");
    }
    diff("ConfigMap", "text").says("PlantedVariable");
}
