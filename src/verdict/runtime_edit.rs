//! The verdict on an edit to the Deployment or the ConfigMap that a monitor targets.

use jiff::Timestamp;

use super::{Effect, Verdict};
use crate::monitor::{Drift, Field, Finding, Monitor, RuleId, RuntimeObject};
use crate::policy::Policy;
use crate::reconcile::drifts;

/// A create has no `old` object, and a delete no `new` one.
#[derive(Clone, Copy)]
pub struct RuntimeEdit<'a> {
    pub old: Option<&'a RuntimeObject>,
    pub new: Option<&'a RuntimeObject>,
    /// The runtime's other object, if it has one and that is known.
    pub other: Option<&'a RuntimeObject>,
}

/// It is denied only for what the object itself newly states, since that is wrong in whatever order a
/// rollout's objects are applied. Anything else is at most a drift.
pub fn judge_runtime_edit(
    edit: RuntimeEdit<'_>,
    monitor: &Monitor,
    policy: &Policy,
    now: Timestamp,
) -> Verdict {
    let mut verdict = Verdict {
        subject: monitor.key(),
        ..Verdict::default()
    };
    let Some(new) = edit.new else {
        verdict.effects.extend(
            edit.old
                .map(|old| Effect::LosesRuntime { kind: old.kind() }),
        );
        return verdict;
    };

    let findings_of = |object| own_findings(object, monitor, policy, now);
    let inherited = edit.old.map(findings_of).unwrap_or_default();
    verdict.findings = findings_of(new);
    verdict
        .findings
        .retain(|finding| !inherited.contains(finding));

    let before = edit.old.map(|old| drifts_with(old, edit.other, monitor));
    let after = drifts_with(new, edit.other, monitor);
    if before.as_ref() != Some(&after) {
        for drift in after {
            let is_inherited = before
                .as_ref()
                .is_some_and(|before| before.contains(&drift));
            verdict.effects.push(Effect::Drift {
                drift,
                is_inherited,
            });
        }
    }
    verdict
}

/// How `monitor` differs from the runtime that is made of `object` and `other`.
pub fn drifts_with(
    object: &RuntimeObject,
    other: Option<&RuntimeObject>,
    monitor: &Monitor,
) -> Vec<Drift> {
    if !monitor.has_readable_spec() {
        return Vec::new();
    }
    drifts(
        monitor.desired(),
        &object.states_with(other, &monitor.target()),
    )
}

/// What `object` breaks by itself, with each finding at the object's own field.
fn own_findings(
    object: &RuntimeObject,
    monitor: &Monitor,
    policy: &Policy,
    now: Timestamp,
) -> Vec<Finding> {
    let target = monitor.target();
    let mut findings = policy.assess_runtime(monitor, &object.states(&target), now);
    for finding in &mut findings {
        if let Some(field) = Field::ALL
            .iter()
            .find(|field| field.path() == finding.field)
        {
            finding.field = object.path_of(*field, &target);
        }
    }
    for violation in object.not_understood(&target) {
        findings.push(Finding::not_evaluated(RuleId::SCHEMA, violation));
    }
    findings
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;
    use serde_json::{Value, json};

    use super::*;
    use crate::monitor::Observer;
    use crate::policy::{Operation, Request};
    use crate::testing::*;
    use crate::verdict::judge;

    fn read(object: &Value) -> RuntimeObject {
        RuntimeObject::read(object["kind"].as_str().unwrap(), object).unwrap()
    }

    fn claiming(name: &str, value: &str) -> Value {
        deployment(json!({"metadata": {"annotations": {format!("samd.tirosh.ai/{name}"): value}}}))
    }

    fn lines(old: Option<Value>, new: Option<Value>) -> Vec<String> {
        let (old, new) = (old.as_ref().map(read), new.as_ref().map(read));
        let edit = RuntimeEdit {
            old: old.as_ref(),
            new: new.as_ref(),
            other: None,
        };
        let verdict = judge_runtime_edit(edit, &monitor(json!({})), &policy(FULL_POLICY), now());
        let errors = verdict.errors().map(|error| format!("error {error}"));
        errors.chain(verdict.warnings()).collect()
    }

    #[test]
    fn only_what_the_object_newly_states_is_denied() {
        let plain = || deployment(json!({}));
        let recalled = || claiming("model-version", "risk-24h-1.3.0");
        let config_map = json!({"kind": "ConfigMap", "data": {"highRiskThreshold": "0.99"}});
        let edits = [
            ("a recalled model", lines(Some(plain()), Some(recalled()))),
            (
                "scaling it",
                lines(
                    Some(recalled()),
                    Some(patched(recalled(), json!({"spec": {"replicas": 9}}))),
                ),
            ),
            ("deleting it", lines(Some(recalled()), None)),
            (
                "an unapproved model",
                lines(Some(plain()), Some(claiming("model-version", "new"))),
            ),
            (
                "a threshold in range",
                lines(Some(plain()), Some(claiming("high-risk-threshold", "0.9"))),
            ),
            ("a ConfigMap out of range", lines(None, Some(config_map))),
        ];
        let text = edits.map(|(what, lines)| format!("{what}:\n{}", lines.join("\n")));
        insta::assert_snapshot!(text.join("\n\n"));
    }

    /// A monitor, its Deployment and its ConfigMap that agree, on one of the policy's releases.
    fn any_legal_state(rng: &mut Rng) -> [Value; 3] {
        let releases = [
            ("risk-24h-1.4.0", "1.4.2", 0.8),
            ("risk-24h-1.4.0", "1.4.3", 0.88),
            ("risk-24h-2.0.0", "2", 0.65),
        ];
        let (model, tag, threshold) = rng.choice(releases).unwrap();
        let values = json!({"modelVersion": model, "highRiskThreshold": threshold.to_string()});
        let containers = json!([{"name": "api", "image": format!("risk:{tag}")}]);
        [
            manifest(json!({
                "metadata": {"annotations": {"samd.tirosh.ai/runtime-configmap-name": "c"}},
                "spec": {"desiredModelVersion": model, "desiredImageTag": tag, "highRiskThreshold": threshold},
            })),
            patched(
                claiming("model-version", model),
                json!({"spec": {"template": {"spec": {"containers": containers}}}}),
            ),
            json!({"kind": "ConfigMap", "metadata": {"name": "c"}, "data": values}),
        ]
    }

    #[test]
    fn a_legal_rollout_is_admitted_in_any_order_and_drifts_as_predicted() {
        let policy = policy(FULL_POLICY);
        let mut predictions = 0;
        for seed in 0..200 {
            let rng = &mut Rng::with_seed(seed);
            let (mut state, goal) = (any_legal_state(rng), any_legal_state(rng));
            let mut order = [0, 1, 2];
            rng.shuffle(&mut order);
            for index in order {
                let old = std::mem::replace(&mut state[index], goal[index].clone());
                if index == 0 {
                    continue;
                }
                let stored = Monitor::from_manifest(state[0].clone(), "default");
                let [old, new, other] = [&old, &state[index], &state[3 - index]].map(read);
                let edit = RuntimeEdit {
                    old: Some(&old),
                    new: Some(&new),
                    other: Some(&other),
                };
                let verdict = judge_runtime_edit(edit, &stored, &policy, now());
                assert_eq!(verdict.errors().next(), None, "seed {seed}");

                let predicted: Vec<_> = verdict.drifts().cloned().collect();
                let observed = exports(state[1..].to_vec());
                let audit = Request::anonymous(Operation::Audit(&stored), now());
                let written = judge(audit, &policy, Some(&observed as &dyn Observer))
                    .into_status()
                    .unwrap();
                if predicted.is_empty() {
                    let is_unchanged = written.drifts == drifts_with(&old, Some(&other), &stored);
                    assert!(written.drifts.is_empty() || is_unchanged, "seed {seed}");
                } else {
                    assert_eq!(predicted, written.drifts, "seed {seed}");
                    predictions += 1;
                }
            }
        }
        assert!(predictions > 50, "only {predictions} edits drifted");
    }
}
