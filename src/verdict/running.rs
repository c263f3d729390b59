//! What a runtime breaks as it runs, however it came to.

use jiff::Timestamp;

use crate::monitor::{
    Field, Finding, ObjectKey, RuleId, Runtime, Severity, Statement, Values, Workload,
};
use crate::policy::{Operation, Policy, Request, RuntimeRequest};

/// The findings on the `runtime` of the monitor that `request` is about, at that monitor's site and on its channel.
pub(super) fn findings(request: Request<'_>, policy: &Policy, runtime: &Runtime) -> Vec<Finding> {
    let monitor = request.operation.monitor();
    let key = monitor.key();
    let assess = |statements: Vec<Values>| {
        let in_place = |values: &Values| values.running_for(monitor.desired());
        let found = policy.assess_runtime(RuntimeRequest {
            key: &key,
            monitor: Some(monitor),
            from: None,
            statements: &Vec::from_iter(statements.iter().map(in_place)),
            is_retired: false,
            now: request.now,
        });
        Vec::from_iter(found.into_iter().map(|found| found.finding))
    };
    // A rollout passes through mixes of two releases. Only a recall, or a threshold that no release allows, is no mix.
    let is_wrong_in_any_mix = |finding: &Finding| {
        let field = Field::HighRiskThreshold;
        let threshold_alone = Values::default().with(field, runtime.values.get(field));
        finding.rule == RuleId::RUNTIME_RECALLED
            || (finding.field == field.path()
                && assess(vec![threshold_alone]).iter().any(Finding::is_error))
    };

    // Only a recall asks about more than the containers that the guard judges.
    let judged = if runtime.names_its_container {
        1
    } else {
        runtime.template.len()
    };
    let mut statements = Vec::new();
    for (position, Statement { values, .. }) in runtime.statements().enumerate() {
        if position < judged || (policy.is_under_recall(values) && !statements.contains(values)) {
            statements.push(values.clone());
        }
    }
    let mut findings = assess(statements);
    for finding in &mut findings {
        // What was observed never decides a write, which may be the very one that ends the problem.
        let may_be_an_error = matches!(request.operation, Operation::Audit(_))
            && (runtime.has_settled() || is_wrong_in_any_mix(finding));
        if !may_be_an_error {
            finding.severity = finding.severity.min(Severity::Warning);
        }
        finding.problem.insert_str(0, "in the runtime, ");
    }
    findings
}

/// Whether a Deployment that has no monitor has pods, and breaks `runtime-recalled`.
pub fn runs_a_recalled_version(
    key: &ObjectKey,
    workload: &Workload,
    policy: &Policy,
    now: Timestamp,
) -> bool {
    let statements = workload.statements();
    if !workload.has_pods
        || !statements
            .iter()
            .any(|values| policy.is_under_recall(values))
    {
        return false;
    }
    let found = policy.assess_runtime(RuntimeRequest {
        key,
        monitor: None,
        from: None,
        statements: &statements,
        is_retired: false,
        now,
    });
    let mut errors = found.iter().filter(|found| found.finding.is_error());
    errors.any(|error| error.finding.rule == RuleId::RUNTIME_RECALLED)
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use crate::policy::testing::*;

    fn recalled() -> Value {
        claim("model-version", "risk-24h-1.3.0")
    }

    fn mid_rollout(patch: Value) -> Value {
        patched(patch, json!({"status": {"updatedReplicas": 1}}))
    }

    #[test]
    fn a_recall_is_an_error_in_an_audit_and_only_a_warning_when_a_monitor_is_written() {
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
            .gets(&["error [runtime-recalled]"]);
        audit(json!({})).running(stopped).gets_no_finding();
    }

    #[test]
    fn a_recalled_image_is_found_by_its_tag_or_its_digest_in_any_container() {
        let (api, pinned) = (
            json!({"name": "api", "image": "risk:1.4.2"}),
            json!({"name": "old", "image": "risk:v1@sha256:ab"}),
        );
        for pod in [
            json!({"containers": [pinned]}),
            json!({"containers": [api, pinned]}),
            json!({"containers": [api], "initContainers": [pinned]}),
        ] {
            for image in ["v1", "sha256:ab"] {
                let policy = format!(
                    "spec: {{channels: {{prod: {{}}}}, recalls: [{{name: C, reason: Bad, imageTags: ['{image}']}}]}}"
                );
                audit(json!({}))
                    .under(&policy)
                    .running(json!({"spec": {"template": {"spec": pod}}}))
                    .gets(&["error [runtime-recalled] spec.desiredImageTag"]);
            }
        }
    }

    #[test]
    fn an_exception_to_a_monitors_rule_covers_its_runtime() {
        let policy =
            FULL_POLICY.replace("[threshold-step]", "[release-recalled, release-unapproved]");
        let busan = audit(spec(json!({"siteId": "busan-02"}))).under(&policy);
        busan
            .running(recalled())
            .gets(&["warning [runtime-recalled]", "warning [runtime-unapproved]"]);

        let shadow = json!({"metadata": {"namespace": "research", "name": "shadow-run"}});
        let at = |threshold| {
            let runtime = patched(shadow.clone(), claim("high-risk-threshold", threshold));
            audit(shadow.clone())
                .running(runtime)
                .at("2026-01-01T00:00:00Z")
        };
        at("0.4").gets(&["warning [runtime-range]"; 2]);
        at("0.3").gets(&["error [runtime-range]"; 2]);
    }

    #[test]
    fn a_mix_of_two_releases_is_an_error_only_once_the_rollout_has_settled() {
        let finding = "[runtime-unapproved] spec.desiredPreprocessingVersion: in the runtime, ";
        let mix = || claim("preprocessing-version", "other");
        audit(json!({}))
            .running(mix())
            .gets(&[&format!("error {finding}")]);
        audit(json!({}))
            .running(mid_rollout(mix()))
            .gets(&[&format!("warning {finding}")]);
        audit(json!({}))
            .running(claim("preprocessing-version", ()))
            .gets_no_finding();

        // R-13 allows 0.65, and R-12, which is running, does not.
        let at = |threshold| claim("high-risk-threshold", threshold);
        audit(json!({}))
            .running(at("0.65"))
            .gets(&["error [runtime-range]"]);
        audit(json!({}))
            .running(mid_rollout(at("0.65")))
            .gets(&["warning [runtime-range]"]);
        audit(json!({}))
            .running(mid_rollout(at("0.95")))
            .gets(&["error [runtime-range]"; 2]);
    }
}
