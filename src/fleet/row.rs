//! One monitor in the fleet: what it desires, what it runs, and what the policy makes of both.

use std::collections::HashMap;

use jiff::Timestamp;
use serde::Serialize;

use super::history::Timeline;
use super::inventory::{Inventory, ListedMonitor};
use super::running::Running;

use crate::monitor::{
    ConditionStatus, ConditionType, Finding, Monitor, Observer, Reason, RuleId, Severity, Values,
};
use crate::policy::{Operation, Policy, Range, Recall, Request};
use crate::verdict::judge;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Row {
    pub site: Option<String>,
    pub cluster: Option<String>,
    pub namespace: String,
    pub name: String,
    pub defined_in: Option<String>,
    pub channel: Option<String>,
    /// The release that it desires.
    pub release: Option<String>,
    pub ready: ConditionStatus,
    pub reason: Reason,
    /// The rules that it breaks with no exception.
    pub rules: Vec<RuleId>,
    /// The rules that it breaks under an exception.
    pub exceptions: Vec<RuleId>,
    pub desired: Values,
    pub running: Option<Values>,
    pub running_release: Option<String>,
    /// Why `running` is missing, or may not be true of every pod.
    pub doubt: Option<String>,
    /// It asks for no replicas, and has no pods.
    pub stopped: bool,
    #[serde(skip)]
    pub has_no_pods: bool,
    #[serde(skip)]
    pub deployment: String,
    #[serde(skip)]
    pub allowed_thresholds: Vec<Range>,
    #[serde(skip)]
    pub findings: Vec<Finding>,
    #[serde(skip)]
    pub ready_message: String,
    /// The first recall that covers what its pods run.
    #[serde(skip)]
    pub running_recall: Option<Recall>,
    /// The history in its status.
    #[serde(skip)]
    pub timeline: Option<Timeline>,
}

/// A row for each monitor of `inventory` that is `wanted`.
pub(super) fn rows(
    inventory: &Inventory,
    policy: &Policy,
    now: Timestamp,
    wanted: impl Fn(&Monitor) -> bool,
) -> Vec<Row> {
    let mut definitions = HashMap::<_, usize>::new();
    for listed in &inventory.monitors {
        *definitions.entry(listed.monitor.key()).or_default() += 1;
    }
    let statuses_current_at = match &inventory.runtimes {
        Some(runtimes) if runtimes.controller.is_ok() => now,
        _ => Timestamp::MIN,
    };
    let mut rows = Vec::new();
    for listed in &inventory.monitors {
        let monitor = &listed.monitor;
        if !wanted(monitor) {
            continue;
        }
        let mut running = Running::of_monitor(monitor, inventory.runtimes.as_ref());
        if inventory.runtimes.is_some() && definitions[&monitor.key()] > 1 {
            running.has_no_pods = false;
            running.doubt = Some(
                "several monitors have this name, so the export may be of another one's cluster"
                    .into(),
            );
        }
        let mut row = Row::new(listed, running, policy, now);
        row.cluster = inventory.cluster.clone();
        row.timeline = Some(Timeline::stored(
            monitor,
            row.cluster.as_deref(),
            statuses_current_at,
        ));
        rows.push(row);
    }
    rows
}

impl Row {
    fn new(listed: &ListedMonitor, running: Running<'_>, policy: &Policy, now: Timestamp) -> Self {
        let monitor = &listed.monitor;
        let spec = monitor.desired();
        let request = Request::anonymous(Operation::Audit(monitor), now);
        let verdict = judge(request, policy, Some(&running.observation as &dyn Observer));

        let release = policy.release_name(spec).map(str::to_owned);
        let stated = running.observation.as_ref().ok();
        let stated = stated.map(|runtime| runtime.values.running_for(spec));
        let running_release = stated
            .as_ref()
            .and_then(|stated| policy.release_name(stated))
            .map(str::to_owned);
        let running_recall = match &stated {
            Some(stated) if !running.has_no_pods => policy.recalls_covering(stated).next().cloned(),
            _ => None,
        };
        let status = running.record.or(verdict.prediction.as_ref());
        let condition = status.and_then(|status| status.condition(ConditionType::Ready));
        let (reason, ready_message) = match (condition, &running.doubt) {
            (Some(ready), Some(doubt)) if ready.status == ConditionStatus::True => {
                (Reason::RuntimeStateUnavailable, doubt.clone())
            }
            (Some(ready), _) => (ready.reason, ready.message.to_string()),
            (None, _) => (
                Reason::RuntimeStateUnavailable,
                "nothing was compared".to_owned(),
            ),
        };

        let mut findings = verdict.findings;
        // A note is a rule that the policy is only trying out.
        findings.retain(|finding| finding.severity > Severity::Note);
        Self {
            site: spec.site().map(String::from),
            cluster: None,
            namespace: monitor.namespace().to_owned(),
            name: monitor.name().to_owned(),
            defined_in: listed.defined_in.clone(),
            channel: spec.channel().map(String::from),
            release,
            ready: reason.status(),
            reason,
            rules: rule_ids(&findings, |finding| finding.exception().is_none()),
            exceptions: rule_ids(&findings, |finding| finding.exception().is_some()),
            desired: spec.clone(),
            running: stated,
            running_release,
            doubt: running.doubt,
            stopped: spec.replicas() == Some(0) && running.has_no_pods,
            has_no_pods: running.has_no_pods,
            deployment: monitor.target().workload.to_owned(),
            allowed_thresholds: policy.accepted_thresholds(monitor),
            findings,
            ready_message,
            running_recall,
            timeline: None,
        }
    }

    /// Ready, and with its threshold stated. Ready alone does not need that.
    pub fn is_confirmed(&self) -> bool {
        let threshold = self
            .running
            .as_ref()
            .and_then(|running| running.threshold());
        self.ready == ConditionStatus::True && threshold.is_some()
    }

    /// The release that all its pods are known to run.
    pub fn confirmed_release(&self) -> Option<&str> {
        if self.doubt.is_some() || self.has_no_pods {
            return None;
        }
        self.running_release.as_deref()
    }
}

fn rule_ids(findings: &[Finding], wanted: impl Fn(&Finding) -> bool) -> Vec<RuleId> {
    let mut ids = Vec::new();
    for finding in findings {
        if wanted(finding) && !ids.contains(&finding.rule) {
            ids.push(finding.rule.clone());
        }
    }
    ids
}
