//! SARIF 2.1.0, for code scanning.

use std::collections::BTreeSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::Run;
use crate::check::{Checked, Location};
use crate::files::STDIN;
use crate::manifest::{FileError, Position};
use crate::monitor::RuleId;
use crate::policy::built_in_rules;
use crate::text::escape;

const URI_RESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');
/// SARIF wants a rule for every result, so predictions and drifts appear under this one.
const EFFECT_RULE: &str = "effect";

pub fn render(run: &Run<'_>) -> String {
    let report = run.report;
    let results: Value = report
        .verdicts()
        .flat_map(|checked| results(run, checked))
        .collect();
    let mut notifications: Vec<_> = report
        .unseen
        .iter()
        .map(|unseen| notification(run, &unseen.error))
        .collect();
    for notice in run.notices() {
        notifications.push(json!({"level": "warning", "message": message(&notice)}));
    }
    for skipped in &report.skipped_paths {
        let text = skipped.to_string();
        notifications.push(json!({"level": "note", "message": message(&escape(&text))}));
    }
    super::json::pretty(&json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {
                "driver": {"name": "riskgate", "version": env!("CARGO_PKG_VERSION"), "rules": rules(run)},
            },
            "columnKind": "unicodeCodePoints",
            "invocations": [{
                "executionSuccessful": report.unseen.is_empty(),
                "toolExecutionNotifications": notifications,
            }],
            "results": results,
            "properties": {"policy": run.policy},
        }],
    }))
}

fn rules(run: &Run<'_>) -> Vec<Value> {
    let describe =
        |id: &str, summary: &str| json!({"id": id, "shortDescription": {"text": summary}});
    let mut rules = Vec::new();
    for (id, summary) in built_in_rules() {
        rules.push(describe(id.as_str(), summary));
    }
    let broken: BTreeSet<_> = run
        .report
        .verdicts()
        .flat_map(|checked| checked.verdict.rules())
        .collect();
    for rule in broken.into_iter().filter(|rule| rule.is_custom()) {
        rules.push(describe(rule.as_str(), "A rule of the policy's own."));
    }
    rules.push(describe(
        RuleId::RECALL_DROPPED.as_str(),
        "A recall ends only by being lifted.",
    ));
    rules.push(describe(
        RuleId::POLICY_UNAPPROVED.as_str(),
        "A change to the policy is signed by enough of its approvers.",
    ));
    rules.push(describe(EFFECT_RULE, "What the edit is predicted to do."));
    rules
}

/// A result for each of a monitor's findings and predicted effects.
fn results(run: &Run<'_>, checked: &Checked) -> Vec<Value> {
    let mut results = Vec::new();
    for (finding, location) in checked.findings() {
        let text = format!(
            "{}: {}: {}",
            checked.subject(),
            finding.field,
            finding.message()
        );
        let location = match location {
            Some(location) => value_location(run, location),
            None => monitor_location(run, checked),
        };
        results.push(json!({
            "ruleId": finding.rule,
            "level": finding.severity,
            "message": message(&text),
            "locations": [location],
        }));
    }
    for remark in checked.verdict.remarks() {
        results.push(json!({
            "ruleId": EFFECT_RULE,
            "level": "note",
            "message": message(&remark),
            "locations": [monitor_location(run, checked)],
        }));
    }
    results
}

fn notification(run: &Run<'_>, error: &FileError) -> Value {
    json!({
        "level": "error",
        "message": message(&escape(&error.message)),
        "locations": [line_location(run, &error.file, error.line)],
    })
}

/// In SARIF's plain text, square brackets make a link unless they are escaped.
fn message(text: &str) -> Value {
    let without_links = text
        .replace('\\', r"\\")
        .replace('[', r"\[")
        .replace(']', r"\]");
    json!({"text": without_links.replace('{', "{{").replace('}', "}}")})
}

/// Code scanning refuses a whole report if one result has no file, or a URI of a scheme other than `file`. So a stored
/// monitor gets a relative path that names it.
fn monitor_location(run: &Run<'_>, checked: &Checked) -> Value {
    match &checked.file {
        Some(file) => line_location(run, file, checked.line),
        None => {
            let path = format!("cluster/{}/{}", checked.namespace, checked.name);
            physical_location(&path, Some(json!({"startLine": 1})))
        }
    }
}

fn value_location(run: &Run<'_>, location: &Location) -> Value {
    let Position { line, column } = location.position;
    let region =
        json!({"startLine": line, "startColumn": column, "endColumn": column + location.width});
    physical_location(&artifact_path(run, &location.file), Some(region))
}

fn line_location(run: &Run<'_>, file: &str, line: Option<usize>) -> Value {
    physical_location(
        &artifact_path(run, file),
        line.map(|line| json!({"startLine": line})),
    )
}

fn artifact_path(run: &Run<'_>, file: &str) -> String {
    if file == STDIN {
        "stdin".to_owned()
    } else {
        run.repository_path(file)
    }
}

fn physical_location(file: &str, region: Option<Value>) -> Value {
    let scheme = if file.starts_with('/') { "file://" } else { "" };
    let uri = format!("{scheme}{}", utf8_percent_encode(file, URI_RESERVED));
    let mut physical = json!({"artifactLocation": {"uri": uri}});
    if let Some(region) = region {
        physical["region"] = region;
    }
    json!({"physicalLocation": physical})
}
