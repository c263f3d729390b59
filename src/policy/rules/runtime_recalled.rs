//! A site that still runs a recalled model is more than drifting.

use super::rule::{EnforcedBy, Guards, Rule};
use crate::monitor::RuleId;
use crate::policy::document::Recall;
use crate::policy::edit::Edit;
use crate::schema::Violation;

pub const RULE: Rule = Rule {
    id: RuleId::built_in("runtime-recalled"),
    summary: "A runtime cannot state recalled versions.",
    enforced_by: EnforcedBy::Policy,
    guards: Guards::Runtime {
        mirrors: "release-recalled",
    },
    check,
};

fn check(edit: &Edit<'_>) -> Vec<Violation> {
    let Some(stated) = edit.runtime else {
        return Vec::new();
    };
    let violation = |recall: &Recall| {
        Violation::new(
            recall.first_field().path(),
            format!("in the runtime, {}", recall.describe(stated)),
        )
    };
    edit.policy
        .recalls_covering(stated)
        .map(violation)
        .collect()
}

#[cfg(test)]
mod tests {
    use crate::policy::testing::*;

    fn recalled() -> serde_json::Value {
        claim("model-version", "risk-24h-1.3.0")
    }

    #[test]
    fn it_is_an_error_in_an_audit_and_only_a_warning_when_a_monitor_is_written() {
        let finding =
            "[runtime-recalled] spec.desiredModelVersion: in the runtime, \"risk-24h-1.3.0\" is";
        let on_dev = || spec(json!({"rolloutChannel": "dev", "desiredModelVersion": "trial"}));
        audit(on_dev())
            .running(recalled())
            .gets(&[&format!("error {finding}")]);
        create(on_dev())
            .running(recalled())
            .gets(&[&format!("warning {finding}")]);
    }

    #[test]
    fn a_runtime_with_no_pods_breaks_nothing() {
        let stopping = patched(recalled(), json!({"spec": {"replicas": 0}}));
        let mut stopped = stopping.clone();
        stopped["status"] = json!(null);
        audit(json!({}))
            .running(stopping)
            .gets(&["error [runtime-recalled]", "warning [runtime-unapproved]"]);
        audit(json!({})).running(stopped).gets_no_finding();
    }

    #[test]
    fn a_recalled_image_is_found_by_its_tag_or_its_digest() {
        let containers = json!([{"name": "api", "image": "risk:v1@sha256:ab"}]);
        let pinned = json!({"spec": {"template": {"spec": {"containers": containers}}}});
        for image in ["v1", "sha256:ab"] {
            let policy = format!(
                "spec: {{channels: {{prod: {{}}}}, recalls: [{{name: C, reason: Bad, imageTags: ['{image}']}}]}}"
            );
            audit(json!({}))
                .under(&policy)
                .running(pinned.clone())
                .gets(&["error [runtime-recalled] spec.desiredImageTag"]);
        }
    }

    #[test]
    fn an_exception_to_the_rule_that_it_mirrors_covers_it() {
        let policy = FULL_POLICY.replace("[threshold-step]", "[release-recalled]");
        audit(spec(json!({"siteId": "busan-02"})))
            .under(&policy)
            .running(recalled())
            .gets(&["warning [runtime-recalled]", "warning [runtime-unapproved]"]);
    }
}
