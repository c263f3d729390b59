//! `policy diff`, and a pull request that edits the policy.

use insta::assert_snapshot;

use crate::support::*;

const POLICY: &str = "\
metadata: {name: hospital}
spec:
  channels:
    staging:
      threshold: {min: 0.75, max: 0.90}
      changeRefPattern: CR-[0-9]+
";

const DIFF: &str = "diff --base main --policy policy.yaml -o markdown";
const CHECK: &str = "check clusters --base main --policy policy.yaml";

fn site(name: &str, threshold: f64, change_ref: &str) -> String {
    let spec = json!({"siteId": name, "highRiskThreshold": threshold});
    annotated(monitor(name, spec), "change-ref", change_ref).to_string()
}

fn repository(policy: &str) -> Folder {
    Folder::repository(&[
        ("policy.yaml", policy),
        ("app.yaml", &application_of_folder("clusters")),
        ("clusters/seoul.yaml", &site("seoul", 0.8, "CR-1")),
        ("clusters/busan.yaml", &site("busan", 0.8, "CR-1")),
    ])
}

/// Each riskgate command in the example jobs, as it would run on a pull request against `main`.
fn commands_of_the_example_jobs() -> Vec<String> {
    let command = regex::Regex::new(r"riskgate ((?:check|diff) [^>\n]*)").unwrap();
    let base = regex::Regex::new(r#""origin/\$\w+""#).unwrap();
    let mut commands = Vec::new();
    for (_, job) in project_files("examples/ci", ".yml") {
        commands.extend(
            command
                .captures_iter(&job)
                .map(|found| base.replace(&found[1], "main").into_owned()),
        );
    }
    assert_eq!(commands.len(), 4, "{commands:?}");
    commands
}

#[test]
fn a_widened_channel_leads_the_comment() {
    let folder = repository(POLICY);
    folder.edit(
        "policy.yaml",
        "{min: 0.75, max: 0.90}\n      changeRefPattern: CR-[0-9]+",
        "{min: 0.50, max: 0.99}",
    );
    assert_snapshot!(folder.riskgate(DIFF).exits(0).stdout);
    let report = folder.riskgate(&format!("{CHECK} -o json")).exits(0).json();
    assert_eq!(
        each(&report["policyChange"]["changes"], "effect"),
        ["loosened"; 3]
    );
    for format in ["text", "markdown", "github", "junit", "sarif"] {
        folder
            .riskgate(&format!("{CHECK} -o {format}"))
            .says("highest threshold goes from 0.90 to 0.99 (2 sites)");
    }
}

#[test]
fn a_recall_that_hits_every_site_leads_the_comment() {
    let folder = repository(POLICY);
    folder.write(
        "policy.yaml",
        format!("{POLICY}  recalls: [{{name: C-1, reason: '<b>@all', modelVersions: [model-1]}}]"),
    );
    assert_snapshot!(folder.riskgate(DIFF).exits(0).stdout);
}

#[test]
fn a_change_cannot_bring_its_own_exception() {
    let folder = repository(POLICY);
    let exception = "{rules: [threshold-range], site: seoul, reason: Trust me, approvedBy: me, expires: 2999-01-01}";
    folder.write(
        "policy.yaml",
        format!("{POLICY}  exceptions: [{exception}]"),
    );
    let warning = "passes only because this change also edits the policy; the old one refuses it by threshold-range";
    folder.riskgate(CHECK).exits(0).omits(warning);

    folder.write("clusters/seoul.yaml", site("seoul", 0.99, "CR-2"));
    folder
        .riskgate(&format!("{CHECK} --policy-from-base=false"))
        .exits(0)
        .says(warning);
    assert_snapshot!(folder.riskgate(DIFF).exits(1).stdout);
    for command in commands_of_the_example_jobs() {
        folder
            .riskgate(&command)
            .exits(1)
            .says("by the policy at the base");
    }
}

#[test]
fn a_base_without_a_policy_to_compare_with_is_never_unchanged() {
    let missing = repository(POLICY);
    missing.git("rm --cached policy.yaml");
    missing.git("commit --message=forget");
    let invalid = repository("spec: {channels: 1}");
    invalid.write("policy.yaml", POLICY);

    for (folder, note, code, says) in [
        // The change that first adds a policy is judged by that policy.
        (missing, "the base has no policy.yaml", 0, "0 denied"),
        (
            invalid,
            "the base's policy is not valid (policy.yaml:1:18",
            1,
            "cannot be held to the base's policy",
        ),
    ] {
        folder
            .riskgate(DIFF)
            .exits(0)
            .says(note)
            .omits("No changes");
        let report = folder
            .riskgate(&format!("{CHECK} --policy-from-base -o json"))
            .exits(0)
            .json();
        assert_eq!(report["policyChange"]["changes"], Value::Null);
        folder.write("clusters/seoul.yaml", site("seoul", 0.81, "CR-2"));
        folder.riskgate(CHECK).exits(code).says(says);
        folder.write("clusters/seoul.yaml", site("seoul", 0.99, "CR-2"));
        folder.riskgate(CHECK).exits(1).says("[threshold-range]");
    }
}

#[test]
fn a_renamed_policy_is_compared_with_its_old_self() {
    let folder = repository(POLICY);
    folder.git("mv policy.yaml limits.yaml");
    folder.edit("limits.yaml", "0.90", "0.99");
    for command in [CHECK, DIFF] {
        folder
            .riskgate(&command.replace("policy.yaml", "limits.yaml"))
            .exits(0)
            .says("renamed from policy.yaml")
            .says("from 0.90 to 0.99");
    }
}

#[test]
fn a_policy_from_outside_the_repository_judges_alone() {
    let outside = Folder::new();
    let policy = outside.write("policy.yaml", POLICY.replace("0.90", "0.95"));
    let folder = repository(POLICY);
    let check = |threshold| {
        folder.write("clusters/seoul.yaml", site("seoul", threshold, "CR-2"));
        folder.riskgate(&format!("check clusters --base main --policy {policy}"))
    };
    check(0.95).exits(0).omits("The policy changes");
    check(0.96).exits(1).says("above the maximum 0.95");
}

#[test]
fn policy_diff_fails_only_when_asked_to_and_on_an_invalid_policy() {
    let folder = repository(POLICY);
    folder.write("tight.yaml", POLICY.replace("0.75", "0.85"));
    folder.write("broken.yaml", POLICY.replace("0.75", "0.95"));
    folder
        .riskgate("policy diff tight.yaml policy.yaml")
        .exits(0)
        .says("Loosened");
    folder
        .riskgate("policy diff tight.yaml policy.yaml --fail-on loosened")
        .exits(1)
        .says("Loosened");
    assert_snapshot!(
        folder
            .riskgate("policy diff policy.yaml tight.yaml clusters --fail-on loosened -o json")
            .exits(0)
            .stdout
    );
    folder
        .riskgate("policy diff policy.yaml broken.yaml")
        .exits(2)
        .says("broken.yaml:5:24");
    folder
        .riskgate("policy diff policy.yaml tight.yaml app.yaml")
        .exits(2)
        .says("found no RiskMonitor");
}
