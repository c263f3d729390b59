//! The one function behind the webhook, the command line and the controller.

mod effect;
mod policy_trial;
mod prediction;
mod running;
mod runtime_edit;
#[cfg(test)]
mod tests;
pub mod warnings;

pub use effect::Effect;
pub use policy_trial::{count_sites, try_policies};
pub use running::runs_a_recalled_version;
pub use runtime_edit::{MonitorOf, RuntimeEdit, judge_runtime_edit};

use crate::monitor::{
    Drift, Finding, ObjectKey, Observer, PolicyFinding, RuleId, Severity, Status,
};
use crate::policy::{Operation, Policy, Request};
use prediction::predict;

/// Whether a request is allowed, and what it will do.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Verdict {
    /// The monitor that this is about.
    pub subject: ObjectKey,
    pub findings: Vec<Finding>,
    /// `None` with nothing to observe, for a delete, or for a write that breaks the schema.
    pub prediction: Option<Status>,
    pub effects: Vec<Effect>,
}

pub fn judge(request: Request<'_>, policy: &Policy, observer: Option<&dyn Observer>) -> Verdict {
    let assessment = policy.assess(request);
    let mut verdict = Verdict {
        subject: request.operation.monitor().key(),
        findings: assessment.findings,
        prediction: None,
        effects: Vec::from_iter(threshold_move(request.operation)),
    };
    verdict
        .effects
        .extend(assessment.advisories.into_iter().map(Effect::Advisory));
    if let Some(observer) = observer
        && let Some(prediction) = predict(request, policy, observer)
    {
        verdict.prediction = Some(prediction.status);
        verdict.effects.extend(prediction.effects);
        if let Some(runtime) = prediction.running {
            let findings = running::findings(request, policy, &runtime);
            verdict.findings.extend(findings);
        }
    }
    verdict
}

fn threshold_move(operation: Operation<'_>) -> Option<Effect> {
    let from = operation.old()?.desired().threshold()?;
    let to = operation.monitor().desired().threshold()?;
    (from != to).then_some(Effect::ThresholdMoves { from, to })
}

impl Verdict {
    /// Only findings decide. What was observed never does.
    pub fn allowed(&self) -> bool {
        self.errors().next().is_none()
    }

    pub fn errors(&self) -> impl Iterator<Item = &Finding> {
        self.findings
            .iter()
            .filter(|finding| finding.severity == Severity::Error)
    }

    /// The rules broken, each once, in the order of the findings.
    pub fn rules(&self) -> Vec<&RuleId> {
        let mut rules = Vec::new();
        for finding in &self.findings {
            if !rules.contains(&&finding.rule) {
                rules.push(&finding.rule);
            }
        }
        rules
    }

    pub fn drifts(&self) -> impl Iterator<Item = &Drift> {
        self.effects.iter().filter_map(|effect| match effect {
            Effect::Drift { drift, .. } => Some(drift),
            _ => None,
        })
    }

    /// The lines that kubectl shows.
    pub fn warnings(&self) -> Vec<String> {
        warnings::of_verdict(&self.subject, &self.findings, &self.effects)
    }

    /// The warnings that repeat no finding, for a report that shows findings in its own way.
    pub fn remarks(&self) -> Vec<String> {
        warnings::of_verdict(&self.subject, &[], &self.effects)
    }

    /// What the policy advises, for a report that shows the other effects in its own way.
    pub fn advice(&self) -> impl Iterator<Item = &String> {
        self.effects.iter().filter_map(|effect| match effect {
            Effect::Advisory(advice) => Some(advice),
            _ => None,
        })
    }

    /// The status that the controller writes: the prediction, with the findings.
    pub fn into_status(self) -> Option<Status> {
        let stored = |finding: Finding| PolicyFinding {
            message: format!("{}: {}", finding.field, finding.message()),
            rule: finding.rule,
            severity: Some(finding.severity),
        };
        Some(Status {
            policy_findings: self.findings.into_iter().map(stored).collect(),
            ..self.prediction?
        })
    }
}
