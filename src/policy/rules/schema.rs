//! The shape of the object.

use super::rule::{EnforcedBy, Guards, Rule};
use crate::manifest::FieldPath;
use crate::monitor::RuleId;
use crate::policy::edit::Edit;
use crate::schema::Violation;

pub(super) const RULE: Rule = Rule {
    id: RuleId::SCHEMA,
    summary: "The object must fit the RiskMonitor schema.",
    enforced_by: EnforcedBy::Always,
    guards: Guards::WhatRuns,
    check,
};

fn check(edit: &Edit<'_>) -> Vec<Violation> {
    let mut violations: Vec<_> = edit.new.monitor.violations().cloned().collect();
    // The CRD lets these through, so that a monitor that was stored with one still reads.
    for (name, character) in edit.new_invisible_characters() {
        let field = FieldPath::of(["spec", name]);
        if violations.iter().all(|violation| violation.field != field) {
            let code = u32::from(character);
            violations.push(Violation::new(
                field,
                format!("holds the invisible character U+{code:04X}; type the value again"),
            ));
        }
    }
    violations
}

#[cfg(test)]
mod tests {
    use crate::policy::testing::*;

    #[test]
    fn each_field_gets_a_finding_and_the_other_rules_still_run() {
        create(json!({})).gets_no_finding();
        let fields = json!({
            "highRiskThreshold": null,
            "highRiskTreshold": 0.8,
            "desiredImageTag": 1.1,
            "siteId": "nowhere",
        });
        create(spec(fields)).gets(&[
            "error [schema] spec.desiredImageTag: is the number 1.1; expected a string that is an \
             image tag, such as \"1.4.2\", or a sha256: digest; put the value in quotes",
            "error [schema] spec.highRiskThreshold: is required; expected a number above 0 and at \
             most 1",
            "error [schema] spec.highRiskTreshold: unknown field; did you mean highRiskThreshold?",
            "error [site-unknown]",
        ]);
    }

    #[test]
    fn optional_fields_are_checked_too() {
        create(spec(
            json!({"sourceRevision": "a\u{3000}b", "desiredReplicas": -1}),
        ))
        .gets(&[
            "error [schema] spec.desiredReplicas",
            "error [schema] spec.sourceRevision",
        ]);
    }

    #[test]
    fn a_new_value_cannot_hold_an_invisible_character() {
        let error = "error [schema] spec.sourceRevision: holds the invisible character U+200B";
        let revision = |text| json!({"sourceRevision": text});
        create(spec(revision("a\u{200b}"))).gets(&[error]);
        update(revision("a"), spec(revision("a\u{200b}"))).gets(&[error]);
        create(spec(revision("서울"))).gets_no_finding();
    }

    #[test]
    fn a_stored_value_with_one_still_reads() {
        let stored = json!({"sourceRevision": "a\u{200b}"});
        audit(spec(stored.clone())).gets_no_finding();
        update(stored, documented(json!({"highRiskThreshold": 0.81}))).gets_no_finding();
    }

    #[test]
    fn metadata_must_be_what_kubernetes_accepts() {
        let metadata = |fields| create(json!({"metadata": fields}));
        let finalizers = ["orphan", "a b", "foregroundDeletion"];
        metadata(json!({"finalizers": finalizers, "creationTimestamp": "today"})).gets(&[
            "error [schema] metadata.creationTimestamp: is \"today\"",
            "error [schema] metadata.finalizers[1]: is \"a b\"",
            "error [schema] metadata.finalizers: holds both",
        ]);
        metadata(json!({"annotations": {"a": "x".repeat(256 << 10)}}))
            .gets(&["error [schema] metadata.annotations: hold 262174 bytes"]);
        metadata(json!({"name": "M", "labels": {"a b": "c", "d": "-"}})).gets(&[
            "error [schema] metadata.labels.d: is \"-\"",
            "error [schema] metadata.name: is \"M\"",
            "error [schema] metadata.labels[a b]: is not a valid key",
        ]);
    }
}
