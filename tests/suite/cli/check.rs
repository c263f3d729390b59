//! What `riskgate check` reads, and how it ends.

use std::process::Stdio;

use crate::support::*;

#[test]
fn a_finding_shows_its_line_with_the_value_underlined() {
    let expected = "\
error[threshold-range]: default/m: spec.highRiskThreshold
  --> m.yaml:12:22
   |
12 |   highRiskThreshold: 0.99 # 임계값
   |                      ^^^^ 0.99 is above the maximum 0.95 of channel staging; accepted: 0.7 to 0.95

Checked 1 RiskMonitor against policy demo: 1 denied.
";
    let folder = Folder::with(&[("m.yaml", &with_threshold("0.99 # 임계값"))]);
    assert_eq!(folder.riskgate("check -f m.yaml").exits(1).stdout, expected);
    folder
        .command(BINARY, "check .")
        .env("CLICOLOR_FORCE", "1")
        .run()
        .says("\x1b[");
}

#[test]
fn a_finding_far_along_one_line_has_its_true_column() {
    let one_line = format!(
        "{}{}",
        " ".repeat(5000),
        monitor("m", json!({"desiredImageTag": 1.10}))
    );
    let column = one_line.find("1.1").unwrap() + 1;
    riskgate("check -")
        .feed(one_line)
        .exits(1)
        .says(&format!("<stdin>:1:{column}\n"))
        .says("put the value in quotes");
}

#[test]
fn the_examples_pass_their_policy() {
    riskgate("check --policy examples/policy.yaml examples/clusters --fail-on warning")
        .run()
        .exits(0)
        .says("Checked 3 RiskMonitors");
    let demo = "check --policy examples/policy.yaml --observed examples/demo/runtime.yaml --old examples/demo/in-sync.yaml examples/demo";
    let results = &riskgate(&format!("{demo} -o json")).run().exits(1).json()["results"];
    assert_eq!(
        each(&results[1]["findings"], "rule"),
        [
            "threshold-range",
            "threshold-step",
            "threshold-policy-version"
        ]
    );
    assert_eq!(results[0]["prediction"]["action"], "rollout-runtime");
    assert_eq!(results[2]["prediction"]["action"], "none");
}

#[test]
fn a_folder_is_searched_for_manifests_and_nothing_else() {
    let broken = "{{ not yaml";
    let folder = Folder::with(&[
        ("a/M.YML", MONITOR),
        ("b/m.json", &monitor("m", json!({})).to_string()),
        (".hidden/m.yaml", MONITOR),
        (".vscode/settings.json", broken),
        ("chart/Chart.yaml", "name: chart"),
        ("chart/values.yaml", "spec: {highRiskThreshold: 0.1}"),
        ("chart/templates/m.yaml", broken),
        ("deployment.yaml", &deployment("m", "v0").to_string()),
        (".gitignore", "build/"),
        (".riskgateignore", "patch.yaml"),
        ("build/m.yaml", broken),
        ("patch.yaml", broken),
        ("notes.txt", broken),
    ]);
    let report = folder.riskgate("check . a/M.YML -o json").exits(0).json();
    assert_eq!(
        each(&report["results"], "file"),
        [".hidden/m.yaml", "a/M.YML", "b/m.json"]
    );
    assert_eq!(report["summary"]["skipped"], 3);
    // A Deployment among the checked files is desired state, so nothing was observed.
    assert_eq!(report["results"][0]["prediction"], Value::Null);
}

#[test]
fn a_broken_file_hides_no_other_result() {
    let folder = Folder::with(&[
        ("a.yaml", "a: 1\nb: [\n"),
        ("b.yaml", &with_threshold("0.99")),
        ("c.yaml", &format!("{MONITOR}---\n{MONITOR}")),
    ]);
    folder.link("d.yaml", "nowhere");
    let report = folder
        .riskgate("check . missing.yaml -o json")
        .exits(2)
        .json();
    assert_eq!(
        report["summary"],
        json!({"checked": 3, "denied": 1, "skipped": 0})
    );
    assert_eq!(
        each(&report["errors"], "file"),
        ["a.yaml", "c.yaml", "d.yaml", "missing.yaml"]
    );
    folder
        .riskgate("check .")
        .exits(2)
        .says("error: a.yaml:2:4: invalid YAML")
        .says("c.yaml:14:1: default/m is defined twice (also on line 1)");
}

#[test]
fn finding_no_monitor_is_an_error_unless_that_is_allowed() {
    let other = deployment("m", "v1").to_string();
    riskgate("check -")
        .feed(&other)
        .exits(2)
        .says("found no RiskMonitor");
    riskgate("check - --allow-empty").feed(&other).exits(0);
}

#[test]
fn standard_input_is_read_only_once() {
    riskgate("check - --old -")
        .feed(MONITOR)
        .exits(2)
        .says("only once");
    riskgate("fleet - --log -")
        .feed(MONITOR)
        .exits(2)
        .says("only once");
}

#[test]
fn a_near_miss_of_the_kind_or_the_api_version_is_denied() {
    for (from, to) in [
        ("RiskMonitor", "Riskmonitor"),
        ("RiskMonitor", "RiskMonitors"),
        ("RiskMonitor", "Monitor"),
        ("samd.", "smad."),
        ("v1alpha1", "v1"),
        ("kind", "Kind"),
    ] {
        riskgate("check - --allow-empty")
            .feed(MONITOR.replace(from, to))
            .exits(1)
            .says("error[schema]");
    }
}

#[test]
fn each_level_of_fail_on_includes_those_before_it() {
    let folder = Folder::with(&[(
        "trial.yaml",
        "spec: {enforcement: warn, channels: {staging: {threshold: {max: 0.9}}}}",
    )]);
    folder.write(
        "observed.json",
        confirming_deployment("m", "v1").to_string(),
    );
    let codes = |manifest: String| {
        let check = |level| {
            format!("check - --policy trial.yaml --observed observed.json --fail-on {level}")
        };
        ["error", "warning", "drift"]
            .map(|level| folder.command(BINARY, &check(level)).feed(&manifest).code)
    };
    assert_eq!(codes(MONITOR.into()), [0, 0, 0]);
    assert_eq!(codes(MONITOR.replace("Tag: v1", "Tag: v2")), [0, 0, 1]);
    assert_eq!(codes(with_threshold("0.95")), [0, 1, 1]);
    assert_eq!(codes(with_threshold("high")), [1, 1, 1]);
}

#[test]
fn a_fixture_is_observed_and_noted() {
    let result = &riskgate("check examples/risk-monitor.demo.json -o json")
        .run()
        .exits(0)
        .json()["results"][0];
    assert_eq!(each(&result["findings"], "severity"), ["note"]);
    let warnings = result["warnings"].as_array().unwrap();
    assert_eq!(warnings.len(), 3, "{warnings:#?}");
}

#[test]
fn files_as_people_save_them_give_the_same_result_as_clean_ones() {
    type Save = fn(&str) -> Vec<u8>;
    fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
        let as_on_windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        as_on_windows.encode_utf16().flat_map(to_bytes).collect()
    }
    let ways: [(&str, Save); 6] = [
        ("CRLF", |text| text.replace('\n', "\r\n").into()),
        ("a byte-order mark", |text| format!("\u{feff}{text}").into()),
        ("UTF-16 LE", |text| utf16(text, u16::to_le_bytes)),
        ("UTF-16 BE", |text| utf16(text, u16::to_be_bytes)),
        ("comments", |text| {
            text.replace('\n', "  # 임상 검토 완료\n").into()
        }),
        ("stray white space", |text| {
            let padded = text.replace('\n', " \t\n");
            padded.replace("siteId: ", "siteId :\t ").trim_end().into()
        }),
    ];

    let folder = Folder::new();
    let check = |save: Save| {
        folder.write("m.yaml", save(&with_threshold("0.99")));
        folder.write("policy.yaml", save(&project_file("examples/policy.yaml")));
        folder.riskgate("check m.yaml --policy policy.yaml -o json")
    };
    let expected = check(|text| text.into()).exits(1);
    for (name, save) in ways {
        assert_eq!(check(save), expected, "saved with {name}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn bombs_are_refused_under_a_memory_cap() {
    // Each list repeats the one before it nine times, so the last has 9^11 items.
    let nested_aliases: String = (1..12)
        .map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9)))
        .collect();
    let capped = |file: &str| {
        let mut shell = command("sh", "-c");
        shell
            .args(["ulimit -v 524288; exec \"$0\" check \"$1\"", BINARY, file])
            .env("RAYON_NUM_THREADS", "2");
        shell
    };
    capped("-")
        .feed(format!("a0: &a0 x\n{nested_aliases}"))
        .exits(2)
        .says("aliases expand to more than the limit");
    for deep in [
        "[".repeat(50_000),
        "- ".repeat(50_000),
        "{\"a\":".repeat(50_000),
    ] {
        capped("-")
            .feed(deep)
            .exits(2)
            .says("nested deeper than the limit");
    }
    capped("/dev/zero")
        .run()
        .exits(2)
        .says("larger than the limit of 64 MiB");
}

#[test]
fn a_closed_pipe_ends_quietly_and_keeps_the_verdict() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = riskgate("check examples/demo/forbidden.yaml")
        .stdout(writer)
        .stderr(Stdio::piped())
        .output()
        .unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    assert_eq!(output.status.code(), Some(1));
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish"] {
        riskgate(&format!("completions {shell}"))
            .run()
            .exits(0)
            .says("allow-empty");
    }
}
