//! A PolicyReport for each namespace, which Policy Reporter shows beside Kyverno's.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::Run;
use crate::check::Checked;
use crate::manifest::to_yaml;
use crate::monitor::{API_VERSION, DEPLOYMENT, Finding, KIND, Severity};
use crate::unseen::Cause;

const OUTCOMES: [&str; 5] = ["pass", "fail", "warn", "error", "skip"];

pub fn render(run: &Run<'_>) -> String {
    let mut by_namespace = BTreeMap::<_, Vec<_>>::new();
    for checked in run.report.results.iter().chain(&run.report.runtimes) {
        let results = by_namespace.entry(&checked.namespace).or_default();
        results.extend(results_of(checked, run));
    }
    let mut reports: Vec<_> = by_namespace
        .into_iter()
        .map(|(namespace, results)| report(Some(namespace), results))
        .collect();
    // What is unseen of one monitor is among its own results. The rest belongs to no namespace.
    let of_sources = run
        .report
        .unseen
        .iter()
        .filter(|unseen| !matches!(unseen.cause, Cause::NotObserved | Cause::NotEvaluated));
    let mut errors: Vec<_> = of_sources
        .map(|unseen| result(run, "input", "error", &unseen.to_string()))
        .collect();
    for policy in &run.report.policies {
        for finding in &policy.verdict.findings {
            let message = format!("{}: {finding}", policy.subject());
            errors.push(result(run, finding.rule.as_str(), "fail", &message));
        }
    }
    if !errors.is_empty() {
        reports.push(report(None, errors));
    }
    to_yaml(&json!({"apiVersion": "v1", "kind": "List", "items": reports}))
}

fn report(namespace: Option<&str>, results: Vec<Value>) -> Value {
    let count = |outcome| {
        results
            .iter()
            .filter(|result| result["result"] == outcome)
            .count()
    };
    let mut report = json!({
        "apiVersion": "wgpolicyk8s.io/v1alpha2",
        "kind": "ClusterPolicyReport",
        "metadata": {
            "name": "riskgate",
            "labels": {"app.kubernetes.io/managed-by": "riskgate"},
        },
        "summary": Value::from_iter(OUTCOMES.map(|outcome| (outcome, count(outcome)))),
        "results": results,
    });
    if let Some(namespace) = namespace {
        report["kind"] = "PolicyReport".into();
        report["metadata"]["namespace"] = namespace.into();
    }
    report
}

fn result(run: &Run<'_>, rule: &str, outcome: &str, message: &str) -> Value {
    json!({
        "source": "riskgate",
        "policy": run.policy.name,
        "rule": rule,
        "result": outcome,
        "message": message,
        "properties": {"policyDigest": run.policy.digest},
    })
}

/// A result for each finding, or one that passes, and one for the runtime if it was observed.
fn results_of(checked: &Checked, run: &Run<'_>) -> Vec<Value> {
    let (api_version, kind) = match checked.runtime_kind {
        None => (API_VERSION, KIND),
        Some(DEPLOYMENT) => ("apps/v1", DEPLOYMENT),
        Some(kind) => ("v1", kind),
    };
    let result = |rule: &str, outcome: &str, message: &str| {
        let mut result = result(run, rule, outcome, message);
        result["resources"] = json!([{"apiVersion": api_version, "kind": kind, "namespace": checked.namespace, "name": checked.name}]);
        result
    };
    let mut results = Vec::new();
    for finding in &checked.verdict.findings {
        let message = format!("{}: {}", finding.field, finding.message());
        results.push(result(finding.rule.as_str(), outcome(finding), &message));
    }
    if let Some(unseen) = checked.unseen(run.fail_on) {
        results.push(result("all", "error", &unseen.error.message));
    }
    if results.is_empty() {
        results.push(result("all", "pass", "it breaks no rule"));
    }
    if let Some(status) = &checked.verdict.prediction {
        let fields: Vec<_> = status
            .drifts
            .iter()
            .map(|drift| drift.field.name())
            .collect();
        results.push(match checked.why_unknown() {
            _ if !fields.is_empty() => result(
                "drift",
                "warn",
                &format!("the runtime differs in {}", fields.join(", ")),
            ),
            Some(why) => result("drift", "error", why),
            None => result(
                "drift",
                "pass",
                "the runtime states nothing else than is desired",
            ),
        });
    }
    results
}

fn outcome(finding: &Finding) -> &'static str {
    match finding.severity {
        Severity::Error => "fail",
        _ if finding.exception().is_some() => "skip",
        Severity::Warning | Severity::Note => "warn",
    }
}
