//! Each released policy keeps its digest, and its verdict on every edit between some monitors.

use std::collections::BTreeMap;

use super::*;

/// Each policy, after the release that first loaded it.
const POLICIES: [(&str, &str); 5] = [
    ("0.1.0", "builtin-policy"),
    ("0.1.0", "example-policy"),
    ("0.1.0", "full-policy"),
    ("0.2.0", "clinical-policy"),
    ("0.2.0", "cookbook-policy"),
];

/// Monitors by name, each as it differs from one that every policy admits.
fn variants() -> Value {
    json!({
        "plain": {},
        "lower": {"highRiskThreshold": 0.76},
        "higher": {"highRiskThreshold": 0.87, "desiredPolicyVersion": "policy-0.3.1"},
        "outside": {"highRiskThreshold": 0.95},
        "new-image": {"desiredImageTag": "1.4.3", "highRiskThreshold": 0.82},
        "latest": {"desiredImageTag": "latest"},
        "new-model": {"desiredModelVersion": "risk-24h-2.0.0", "highRiskThreshold": 0.65},
        "recalled": {"desiredModelVersion": "risk-24h-1.3.0", "desiredReplicas": 2},
        "stopped": {"desiredModelVersion": "risk-24h-1.3.0", "desiredReplicas": 0},
        "dev": {"rolloutChannel": "dev", "highRiskThreshold": 0.45},
        "staging": {"rolloutChannel": "staging"},
        "busan": {"siteId": "busan-02"},
        "busan-higher": {"siteId": "busan-02", "highRiskThreshold": 0.88},
        "daegu": {"siteId": "daegu-03"},
        "malformed": {"desiredImageTag": 1.5},
    })
}

fn manifest(name: &str, change_ref: &str, spec: &Value) -> Value {
    annotated(prod_monitor(name, spec.clone()), "change-ref", change_ref)
}

/// The report on creating each variant, and on updating each to every other.
fn check_every_edit(policy: &str) -> Value {
    let variants = variants();
    let variants = variants.as_object().unwrap();
    let mut old = Vec::new();
    let mut new = Vec::new();
    for (to, new_spec) in variants {
        new.push(manifest(&format!("create.{to}"), "soon", new_spec));
        for (from, old_spec) in variants {
            let name = format!("{from}.to.{to}");
            old.push(manifest(&name, "CR-1", old_spec));
            new.push(manifest(&name, "CR-2", new_spec));
        }
    }
    let folder = inputs();
    folder.write(
        "before.json",
        json!({"kind": "List", "items": old}).to_string(),
    );
    folder.write(
        "after.json",
        json!({"kind": "List", "items": new}).to_string(),
    );
    let arguments = format!(
        "check after.json --old before.json --policy {policy}.yaml --now {NOW} --writer kim -o json"
    );
    folder.riskgate(&arguments).exits(1).json()
}

/// `severity rule` for each finding, by the edit's name.
fn findings_by_edit(report: &Value) -> BTreeMap<&str, String> {
    let mut edits = BTreeMap::new();
    for result in report["results"].as_array().unwrap() {
        let findings = &result["findings"];
        let findings = each(findings, "severity")
            .into_iter()
            .zip(each(findings, "rule"));
        let findings: Vec<_> = findings
            .map(|(severity, rule)| format!("{severity} {rule}"))
            .collect();
        edits.insert(result["name"].as_str().unwrap(), findings.join(", "));
    }
    edits
}

#[test]
fn released_policies_keep_their_digests_and_verdicts() {
    let mut corrections = Vec::new();
    for (version, policy) in POLICIES {
        let report = check_every_edit(policy);
        let current = json!({"policy": report["policy"], "edits": findings_by_edit(&report)});
        let released = recorded(&format!("{version}/verdicts-{policy}"), &current);
        assert_eq!(current["policy"], released["policy"]);
        for (edit, was) in released["edits"].as_object().unwrap() {
            let is = &current["edits"][edit];
            if is != was {
                corrections.push(format!("{policy} {edit}\n  was {was}\n  is  {is}"));
            }
        }
    }
    // Every entry here must be one of the corrections that `CHANGELOG.md` lists.
    insta::assert_snapshot!("corrections", corrections.join("\n"));
}
