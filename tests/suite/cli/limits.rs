//! Input that is costly, or that a reader of the output could take for more than text.

use crate::support::*;

/// Runs riskgate with no more memory than the chart gives its pod.
fn in_a_pods_memory(folder: &Folder, arguments: &str) -> Ran {
    let script = format!("ulimit -d 262144 && exec \"$0\" {arguments}");
    folder.command("sh", "-c").args([&*script, BINARY]).run()
}

fn with_policy(spec: Value, monitor: &Value) -> Folder {
    let spec = patched(json!({"channels": {"staging": {}}}), spec);
    Folder::with(&[
        ("policy.json", &json!({"spec": spec}).to_string()),
        ("m.json", &monitor.to_string()),
    ])
}

const CHECK: &str = "check m.json --policy policy.json";

#[test]
fn many_patterns_of_unicode_fit_in_the_pod() {
    let patterns = (0..8).map(|n| format!(r"object.metadata.name.matches(r'\pL{{20}}{n}')"));
    let expression = Vec::from_iter(patterns).join(" || ");
    let rule = |n| json!({"id": format!("r{n}"), "expression": expression, "message": "no match"});
    let rules = Vec::from_iter((0..40).map(rule));
    let folder = with_policy(json!({"rules": rules}), &monitor("m", json!({})));
    let ran = in_a_pods_memory(&folder, CHECK).exits(1);
    assert_eq!(ran.stdout.matches("no match").count(), 40);
    ran.omits("could not be evaluated");
}

#[test]
fn two_limits_on_a_long_table_fit_in_the_pod() {
    let row = |n: u32| {
        let alerts = if n % 4 < 2 { 1 } else { 9 };
        json!({"threshold": f64::from(n + 1) / 16_000.0, "alertsPer100PatientDays": alerts})
    };
    let table = json!({"outcome": "o", "rows": Vec::from_iter((0..16_000).map(row))});
    let spec = json!({
        "channels": {"staging": {"maxAlertsPer100PatientDays": 5}},
        "sites": {"seoul-01": {"maxAlertsPer100PatientDays": 6}},
        "releases": [{"name": "R", "modelVersion": "model-1", "operatingPoints": table}],
    });
    let folder = with_policy(spec, &monitor("m", json!({})));
    let ran = in_a_pods_memory(&folder, CHECK)
        .exits(1)
        .says("error[operating-point]");
    assert!(ran.stdout.len() < 4096, "{} bytes", ran.stdout.len());
}

#[test]
fn a_change_reference_and_its_pattern_have_limits() {
    let referring = |pattern: &str, bytes: usize| {
        let channels = json!({"channels": {"staging": {"changeRefPattern": pattern}}});
        let monitor = annotated(monitor("m", json!({})), "change-ref", &"a".repeat(bytes));
        with_policy(channels, &monitor).riskgate(CHECK)
    };
    referring("a+", 1024).exits(0);
    referring("a+", 1025)
        .exits(1)
        .says("error[change-ref]")
        .says("is longer than the limit of 1024 bytes");
    referring("(a{1000}){501}", 1)
        .exits(2)
        .says("changeRefPattern")
        .says("longer than the limit of 500000");
}

#[test]
fn a_message_that_reads_the_clock_is_for_edits() {
    let rule = json!({
        "id": "review", "expression": "now < timestamp('2020-01-01T00:00:00Z')", "message": "the review is overdue",
        "messageExpression": "'overdue on ' + string(now)",
    });
    let folder = with_policy(json!({"rules": [rule]}), &monitor("m", json!({})));
    let now = "--now 2030-01-01T00:00:00Z";
    folder
        .riskgate(&format!("{CHECK} {now}"))
        .exits(1)
        .says("overdue on 2030-01-01T00:00:00Z");
}

#[test]
fn a_new_recall_is_unclear_under_a_rule_that_lets_sites_leave_one() {
    let freeze = json!({"id": "freeze", "expression": "!change.clinical || (oldRecalled && !recalled)", "message": "frozen"});
    let recall = json!({"name": "C-1", "reason": "Bad", "modelVersions": ["model-1"]});
    let moved = monitor("m", json!({"desiredModelVersion": "model-2"}));
    let folder = with_policy(json!({"rules": [freeze], "recalls": [recall]}), &moved);
    let old = json!({"spec": {"channels": {"staging": {}}, "rules": [freeze]}});
    folder.write("old.json", old.to_string());
    folder.write("before.yaml", MONITOR);
    let check = "check m.json --old before.yaml --policy";
    folder
        .riskgate(&format!("{check} old.json"))
        .exits(1)
        .says("frozen");
    folder.riskgate(&format!("{check} policy.json")).exits(0);
    folder
        .riskgate("policy diff old.json policy.json --fail-on loosened")
        .exits(1)
        .says("Unclear: ")
        .omits("Tightened: ");
}

#[test]
fn sarif_doubles_the_braces_that_would_be_placeholders() {
    let channels = json!({"channels": {"staging": {"changeRefPattern": "CR-\\d{4}"}}});
    let folder = with_policy(channels, &monitor("m", json!({})));
    let sarif = folder
        .riskgate(&format!("{CHECK} -o sarif"))
        .exits(1)
        .json();
    let message = &sarif["runs"][0]["results"][0]["message"]["text"];
    assert!(message.as_str().unwrap().contains("d{{4}}"), "{message}");
}

#[test]
fn a_table_shows_a_wide_cell_whole_and_widens_no_other_row_as_much() {
    let wide = "m".repeat(70_000);
    let recall = json!({"name": "C-1", "reason": "Bad", "modelVersions": ["model-1"]});
    let monitors = stream(&[
        monitor("a", json!({"siteId": wide})),
        monitor("b", json!({})),
    ]);
    let folder = with_policy(json!({"recalls": [recall]}), &json!(null));
    folder.write("m.yaml", monitors);
    let period = |name: &str, tag: &str| {
        let time = "2027-01-01T09:00:00Z";
        json!({"timestamp": time, "level": "INFO", "message": "period", "version": 1, "namespace": "n", "name": name, "site": name, "from": time, "image_tag": tag})
    };
    folder.write(
        "log",
        format!("{}\n{}\n", period("a", &wide), period("b", "v1")),
    );
    for command in [
        "fleet m.yaml --policy policy.json",
        "exposure m.yaml --policy policy.json",
        "history --log log",
    ] {
        let output = folder.riskgate(command).stdout;
        let long = Vec::from_iter(output.lines().filter(|line| line.len() > 1000));
        assert!(!long.is_empty(), "{command}: {output}");
        assert!(long.iter().all(|line| line.contains(&wide)), "{command}");
    }
}

#[test]
fn a_name_at_the_start_of_a_line_is_no_workflow_command() {
    let release = json!({"name": "::error::R-1", "modelVersion": "model-1"});
    let folder = with_policy(json!({"releases": [release]}), &monitor("m", json!({})));
    let ran = folder
        .riskgate("fleet m.json --policy policy.json")
        .says(r"\u{3a}:error::R-1");
    let mut lines = ran.stdout.lines().chain(ran.stderr.lines());
    assert_eq!(lines.find(|line| line.trim().starts_with("::")), None);
}
