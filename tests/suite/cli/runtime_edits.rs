//! Pull requests that change a Deployment or a ConfigMap, and no monitor.

use crate::support::*;

const POLICY: &str = "
spec:
  channels: {staging: {threshold: {max: 0.9}}, dev: {}}
  recalls: [{name: CAPA-1, reason: Bad, modelVersions: [model-0]}]
";
const CONFIG_MAP: &str = "apiVersion: v1
kind: ConfigMap
metadata: {name: c}
data:
  highRiskThreshold: '0.8'
";
const COMMANDS: [&str; 2] = [
    "check site --base main --policy policy.yaml",
    "diff --base main --policy policy.yaml",
];

fn pretty(object: &Value) -> String {
    format!("{object:#}")
}

fn repository(deployment: &Value) -> Folder {
    let monitor = annotated(monitor("m", json!({})), "runtime-configmap-name", "c");
    Folder::repository(&[
        ("policy.yaml", POLICY),
        ("app.yaml", &application_of_folder("site")),
        ("site/monitor.json", &pretty(&monitor)),
        ("site/deployment.json", &pretty(deployment)),
        ("site/config.yaml", CONFIG_MAP),
    ])
}

#[test]
fn a_recalled_model_or_a_threshold_out_of_range_is_denied_at_its_own_line() {
    let folder = repository(&deployment("m", "v1"));
    folder.edit("site/deployment.json", "model-1", "model-0");
    folder.edit("site/config.yaml", "0.8", "0.99");
    for command in COMMANDS {
        folder
            .riskgate(command)
            .exits(1)
            .says("runtime-recalled")
            .says("site/deployment.json:6")
            .says("runtime-range")
            .says("site/config.yaml:5");
    }
}

#[test]
fn another_image_is_a_drift_and_fails_only_on_drift() {
    let folder = repository(&deployment("m", "v1"));
    let on_drift = format!("{} --fail-on drift", COMMANDS[0]);
    folder.riskgate(&on_drift).exits(0).omits("skipped");
    folder.edit("site/deployment.json", "risk:v1", "risk:v9");
    let drift = "drift desiredImageTag: running v9, desired v1";
    for command in COMMANDS {
        folder.riskgate(command).exits(0).says(drift);
    }
    folder.riskgate(&on_drift).exits(1).says(drift);

    folder.commit();
    let unedited = "check site --base HEAD --policy policy.yaml";
    folder.riskgate(unedited).exits(0).omits(drift);
    folder
        .riskgate(&format!("{unedited} --fail-on drift"))
        .exits(1)
        .says(drift);
}

#[test]
fn scaling_or_deleting_what_was_recalled_before_is_allowed() {
    let folder = repository(&annotated(
        deployment("m", "v1"),
        "model-version",
        "model-0",
    ));
    folder.edit("site/deployment.json", "\"replicas\": 1", "\"replicas\": 3");
    for command in COMMANDS {
        folder.riskgate(command).exits(0).omits("runtime-recalled");
    }
    // With no old version, it is new.
    folder
        .riskgate("check site --policy policy.yaml")
        .exits(1)
        .says("runtime-recalled");

    folder.git("rm -f site/deployment.json");
    for command in COMMANDS {
        folder
            .riskgate(command)
            .exits(0)
            .says("loses its Deployment");
    }
}

#[test]
fn ignoring_a_field_does_not_hide_its_verdict() {
    let folder = repository(&deployment("m", "v1"));
    folder.edit("site/config.yaml", "0.8", "0.99");
    folder
        .riskgate(&format!("{} --ignore ConfigMap:data", COMMANDS[1]))
        .exits(1)
        .says("runtime-range");
}

#[test]
fn an_object_that_cannot_be_read_is_never_passed_in_silence() {
    let folder = repository(&deployment("m", "v1"));
    folder.edit(
        "site/deployment.json",
        "\"replicas\": 1",
        "\"replicas\": \"many\"",
    );
    let warning = "Deployment default/m cannot be read, so it was not judged";
    for command in COMMANDS {
        folder.riskgate(command).exits(2).says(warning);
    }
}

#[test]
fn an_object_belongs_to_the_monitor_in_the_nearest_folder() {
    let high = pretty(&annotated(
        deployment("m", "v1"),
        "high-risk-threshold",
        "0.99",
    ));
    let folder = Folder::with(&[
        ("policy.yaml", POLICY),
        (
            "dev/monitor.json",
            &pretty(&monitor("m", json!({"rolloutChannel": "dev"}))),
        ),
        ("dev/apps/deployment.json", &high),
        ("staging/monitor.json", &pretty(&monitor("m", json!({})))),
        (
            "other/deployment.json",
            &high
                .replace("\"m\"", "\"untargeted\"")
                .replace("samd.tirosh.ai", "example.com"),
        ),
    ]);
    let check = "check dev staging other --policy policy.yaml";
    folder
        .riskgate(check)
        .exits(0)
        .says("1 other document skipped");
    folder.write("other/deployment.json", &high);
    folder
        .riskgate(check)
        .exits(1)
        .says("runtime-range")
        .says("1 denied");
}
