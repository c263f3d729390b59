//! The six output formats.

use regex::Regex;

use crate::support::*;

const HOSTILE: &str = "x\n::error::planted\r\u{1b}[2J\u{202e}</failure><img src=x>]]> [a](http://example.com) `|@team ##[error]%0A";

/// The output of a check in which names, values, keys and file names are all hostile.
fn hostile(format: &str) -> String {
    let folder = Folder::new();
    let object = monitor(HOSTILE, json!({"rolloutChannel": HOSTILE, HOSTILE: 1}));
    folder.write(
        &format!("{}.json", HOSTILE.replace('/', "")),
        object.to_string(),
    );
    folder.write(
        "::error::planted,b.yaml",
        format!("{0}: 1\n{0}: 2", json!(HOSTILE)),
    );
    folder.write("drifts.yaml", MONITOR);
    folder.write(
        "observed",
        annotated(deployment("m", "v1"), "model-version", HOSTILE).to_string(),
    );
    let output = folder
        .riskgate(&format!("check . --observed observed -o {format}"))
        .exits(2)
        .says("planted");
    for text in [&output.stdout, &output.stderr] {
        assert_lacks(text, &["\u{1b}", "\u{202e}", "\r", "##["]);
        for line in text.lines() {
            assert!(
                !line.trim_start().starts_with("::error::"),
                "a planted command: {line}"
            );
        }
    }
    output.stdout
}

#[track_caller]
fn assert_lacks(text: &str, unwanted: &[&str]) {
    for part in unwanted {
        assert!(!text.contains(part), "{part:?} is in\n{text}");
    }
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in\n{text}");
}

#[test]
fn hostile_text_is_spelt_out_for_a_terminal() {
    assert_has(&hostile("text"), r"x\n::error::planted\r\u{1b}[2J\u{202e}");
}

#[test]
fn hostile_text_comes_back_whole_from_json() {
    let json: Value = serde_json::from_str(&hostile("json")).unwrap();
    let names = each(&json["results"], "name");
    assert!(names.contains(&HOSTILE), "{names:?}");
}

#[test]
fn hostile_text_is_no_link_in_sarif() {
    let sarif: Value = serde_json::from_str(&hostile("sarif")).unwrap();
    let encoded = Regex::new("^[A-Za-z0-9%.]+$").unwrap();
    for result in sarif["runs"][0]["results"].as_array().unwrap() {
        let uri = sarif_uri(result).as_str().unwrap();
        assert!(encoded.is_match(uri), "not percent-encoded: {uri}");
        assert_lacks(&result["message"].to_string(), &["[a]("]);
    }
}

#[test]
fn hostile_text_is_no_markup_in_junit() {
    let junit = hostile("junit");
    assert_eq!(junit.matches("</failure>").count(), 1, "{junit}");
    assert_lacks(&junit, &["<img", "]]>"]);
}

#[test]
fn hostile_text_is_no_workflow_command() {
    let github = hostile("github");
    let annotation =
        Regex::new(r"^::(error|warning) file=[^:,]+,line=\d+(,col=\d+)?,title=riskgate [a-z-]+::")
            .unwrap();
    let (annotations, _summary) = github.trim_end().rsplit_once('\n').unwrap();
    for line in annotations.lines() {
        assert!(
            annotation.is_match(line),
            "not one of riskgate's annotations: {line}"
        );
    }
    assert_has(&github, "%250A");
}

#[test]
fn hostile_text_is_no_markup_link_or_mention_in_markdown() {
    assert_lacks(&hostile("markdown"), &["<img", "[a]", "://", "`|", "@team"]);
}

#[test]
fn each_format_points_at_the_value() {
    let folder = Folder::with(&[("m.yaml", &with_threshold("0.99"))]);
    let output = |format: &str| {
        folder
            .riskgate(&format!("check m.yaml -o {format}"))
            .exits(1)
    };
    let message = "0.99 is above the maximum 0.95 of channel staging; accepted: 0.7 to 0.95";

    let finding = json!({
        "rule": "threshold-range", "severity": "error", "field": "spec.highRiskThreshold", "message": message,
        "file": "m.yaml", "line": 12, "column": 22,
    });
    let result = json!({
        "namespace": "default", "name": "m", "file": "m.yaml", "line": 1, "allowed": false,
        "findings": [finding], "warnings": [], "prediction": null,
    });
    let json = output("json").json();
    assert_eq!(json["version"], 1);
    assert_eq!(json["policy"]["name"], "demo");
    assert_eq!(json["results"], json!([result]));
    assert_eq!(json["errors"], json!([]));

    let sarif = &output("sarif").json()["runs"][0];
    assert_eq!(
        sarif["results"][0]["locations"][0]["physicalLocation"]["region"],
        json!({"startLine": 12, "startColumn": 22, "endColumn": 26})
    );
    assert_eq!(sarif["results"][0]["ruleId"], "threshold-range");
    let described = each(&sarif["tool"]["driver"]["rules"], "id");
    assert!(described.contains(&"threshold-range"), "{described:?}");
    output("junit")
        .says(r#"failures="1""#)
        .says(&format!("{message} (m.yaml:12:22)"));
    output("github")
        .says("::error file=m.yaml,line=12,col=22,title=riskgate threshold-range::default/m: ");
    output("markdown").says(&format!(
        "**Denied:** default/m in m.yaml\n\n- error `threshold-range`: spec.highRiskThreshold: {message} (m.yaml:12)\n"
    ));
}

#[test]
fn github_gets_paths_from_the_top_of_the_repository() {
    let folder = Folder::repository(&[
        ("sites/prod/m.yaml", &with_threshold("0.99")),
        ("sites/prod/broken.yaml", "a: ["),
    ]);
    let absolute = folder.path("sites/prod").display().to_string();
    for path in ["prod", "../sites/./prod", &absolute] {
        let check = |format: &str| {
            folder
                .command(BINARY, &format!("check {path} -o {format}"))
                .current_dir(folder.path("sites"))
                .run()
        };
        check("github")
            .says("::error file=sites/prod/m.yaml,line=12,")
            .says("::error file=sites/prod/broken.yaml,line=1,");
        let run = &check("sarif").json()["runs"][0];
        let notification = &run["invocations"][0]["toolExecutionNotifications"][0];
        assert_eq!(sarif_uri(&run["results"][0]), "sites/prod/m.yaml");
        assert_eq!(sarif_uri(notification), "sites/prod/broken.yaml");
    }
}

#[test]
fn sarif_gives_standard_input_a_plain_path() {
    let sarif = riskgate("check - -o sarif")
        .feed(with_threshold("0.99"))
        .json();
    assert_eq!(sarif_uri(&sarif["runs"][0]["results"][0]), "stdin");
}

fn sarif_uri(result: &Value) -> &Value {
    &result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
}

#[test]
fn junit_gives_an_input_error_a_class_and_text() {
    let folder = Folder::with(&[("m.yaml", "a: 1\na: 2\n")]);
    let junit = folder.riskgate("check m.yaml -o junit").exits(2).stdout;
    insta::assert_snapshot!(junit);
}
