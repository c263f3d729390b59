//! The fleet in each format.

use insta::assert_snapshot;
use regex::Regex;

use super::*;

#[test]
fn the_demo_fleet_in_every_format() {
    for format in ["json", "csv", "html"] {
        // Two sites are enough to show each part: one has the recalled model, and one an exception.
        let arguments = format!(
            "fleet {DEMO} --site daejeon-01 --site jeju-01 --site sejong-01 --log examples/fleet/riskgate.log -o {format}"
        );
        assert_snapshot!(
            format!("demo-{format}"),
            riskgate(&arguments).run().exits(0).stdout
        );
    }
}

#[test]
fn a_policy_report_has_a_result_for_each_rule_and_for_drift() {
    let folder = fleet_of(
        &[
            monitor("fine", json!({})),
            monitor("recalled", json!({"desiredModelVersion": "bad"})),
            monitor("unobserved", json!({})),
        ],
        &[deployment("fine", "v1"), deployment("recalled", "v1")],
    );
    assert_snapshot!(
        folder
            .riskgate(&format!("check {FILES} -o policyreport"))
            .exits(1)
            .stdout
    );
}

pub const HOSTILE: &str =
    "=1+1;@SUM(A1)\"><script>alert(1)</script><img src=//x>\u{202e}\u{1b}[2J\n한글";

/// A fleet in which every name and value that can be is hostile.
pub fn hostile(format: &str) -> String {
    let spec = json!({"siteId": HOSTILE, "rolloutChannel": HOSTILE, "desiredModelVersion": HOSTILE, "desiredImageTag": HOSTILE});
    let runtime = annotated(deployment(HOSTILE, "v1"), "model-version", HOSTILE);
    let folder = fleet_of(
        &[monitor(HOSTILE, spec), monitor("m", json!({}))],
        &[runtime],
    );
    let points = json!({"outcome": HOSTILE, "source": HOSTILE, "rows": [{"threshold": 0.8, "sensitivity": 0.5}]});
    let exception = json!({"rules": ["threshold-range"], "site": "a", "reason": HOSTILE, "approvedBy": HOSTILE, "expires": "2020-01-01"});
    let policy = json!({"metadata": {"name": HOSTILE}, "spec": {
        "channels": {"staging": {}},
        "releases": [{"name": HOSTILE, "modelVersion": "model-1", "operatingPoints": points}],
        "recalls": [{"name": "r", "reason": HOSTILE, "modelVersions": [HOSTILE]}],
        "exceptions": [exception],
    }});
    folder.write("policy.yaml", policy.to_string());
    let period = json!({
        "timestamp": "2027-01-02T00:00:00Z", "level": "INFO", "message": "period", "from": "2027-01-01T00:00:00Z",
        "namespace": "default", "name": HOSTILE, "site": HOSTILE, "release": HOSTILE, "change_ref": HOSTILE,
    });
    folder.write("log", period.to_string());
    let ran = folder
        .command(BINARY, &format!("fleet {FILES} --log log -o {format}"))
        .arg(HOSTILE)
        .run();
    ran.exits(2)
        .says("한글")
        .omits("\u{202e}")
        .omits("\u{1b}")
        .stdout
}

#[test]
fn hostile_text_is_no_markup_in_the_report() {
    let html = hostile("html");
    let tag = Regex::new(r"<([a-z0-9]+)").unwrap();
    let template = ["head", "report", "timeline"]
        .map(|name| project_file(&format!("src/report/fleet/html/{name}.html")))
        .concat();
    for found in tag.find_iter(&html) {
        assert!(
            template.contains(found.as_str()),
            "{} is not the template's",
            found.as_str()
        );
    }
    let loads = Regex::new(r#"<[^>]*\b(src|href)=("[^"]*"|\S*)|url\(|@import"#).unwrap();
    let loads: Vec<_> = loads.find_iter(&html).map(|found| found.as_str()).collect();
    assert_eq!(loads, [r#"<link rel="icon" href="data:,""#]);
}

#[test]
fn hostile_text_is_no_formula_in_csv() {
    let text = hostile("csv");
    let text = text.strip_prefix('\u{feff}').expect("a byte-order mark");
    for delimiter in [b',', b';'] {
        let mut reader = csv::ReaderBuilder::new()
            .delimiter(delimiter)
            .flexible(true)
            .from_reader(text.as_bytes());
        let rows: Vec<_> = reader.records().map(Result::unwrap).collect();
        assert_eq!(rows.len(), 3, "two monitors and an error:\n{text}");
        for cell in rows.iter().flatten() {
            assert!(!cell.starts_with(['=', '+', '-', '@']), "a formula: {cell}");
        }
    }
}

#[test]
fn hostile_text_is_one_line_in_a_terminal() {
    for line in hostile("text").lines() {
        assert!(!line.starts_with("한글"), "a planted line: {line}");
    }
}

#[test]
fn a_table_is_aligned_by_the_width_that_a_terminal_gives_each_letter() {
    let monitors = [("a", "위험"), ("b", "risk")]
        .map(|(name, model)| monitor(name, json!({"desiredModelVersion": model})));
    let table = riskgate("fleet -").feed(json!({"kind": "List", "items": monitors}).to_string());
    table.exits(0).says("위험    v1").says("risk    v1");
}
