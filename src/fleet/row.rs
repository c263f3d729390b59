//! One monitor in the fleet: what it desires, what it runs, and what the policy makes of both.

use std::collections::HashMap;

use jiff::Timestamp;
use serde::Serialize;

use super::evidence::Evidence;
use super::history::{Timeline, monitor_name};
use super::readings::{Inventory, ListedMonitor};
use crate::check::OpenQuestions;

use crate::monitor::{
    ConditionStatus, ConditionType, Field, Finding, Monitor, Observer, Reason, RuleId, Runtime,
    Severity, Unavailable, Values,
};
use crate::policy::{Operation, Policy, Range, Recall, Request};
use crate::verdict::{Verdict, judge};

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
    /// Its runtime states the desired threshold, and there is no doubt of it. Ready does not need that.
    pub threshold_confirmed: bool,
    /// It asks for no replicas, and has no pods.
    pub stopped: bool,
    #[serde(skip)]
    pub has_no_pods: bool,
    #[serde(skip)]
    pub(super) uid: Option<String>,
    #[serde(skip)]
    pub(super) runtime: Option<Runtime>,
    #[serde(skip)]
    pub deployment: String,
    #[serde(skip)]
    pub allowed_thresholds: Vec<Range>,
    #[serde(skip)]
    pub verdict: Verdict,
    #[serde(skip)]
    pub(super) open: OpenQuestions,
    /// The doubt is there because something could not be read.
    #[serde(skip)]
    pub(super) is_unread: bool,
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
) -> impl Iterator<Item = Row> {
    let mut definitions = HashMap::<_, usize>::new();
    for listed in &inventory.monitors {
        *definitions.entry(listed.monitor.key()).or_default() += 1;
    }
    let wanted = (inventory.monitors.iter()).filter(move |listed| wanted(&listed.monitor));
    wanted.map(move |listed| {
        let monitor = &listed.monitor;
        let mut evidence = Evidence::of_monitor(monitor, inventory.runtimes.as_ref());
        if inventory.runtimes.is_some() && definitions[&monitor.key()] > 1 {
            evidence.has_no_pods = false;
            evidence.doubt = Some(
                "several monitors have this name, so the export may be of another one's cluster"
                    .into(),
            );
        }
        let mut row = Row::new(listed, evidence, policy, now);
        row.cluster = inventory.cluster.clone();
        // No report draws a period past what its status says: for a cluster, the record takes its place.
        row.timeline = Some(Timeline::stored(
            monitor,
            row.cluster.as_deref(),
            Timestamp::MIN,
        ));
        row
    })
}

impl Row {
    fn new(
        listed: &ListedMonitor,
        evidence: Evidence<'_>,
        policy: &Policy,
        now: Timestamp,
    ) -> Self {
        let monitor = &listed.monitor;
        let spec = monitor.desired();
        let request = Request::anonymous(Operation::Audit(monitor), now);
        let verdict = judge(
            request,
            policy,
            Some(&evidence.observation as &dyn Observer),
        );

        let release = policy.release_name(spec).map(str::to_owned);
        let stated = evidence.observation.as_ref().ok();
        let stated = stated.map(|runtime| runtime.values.running_for(spec));
        let running_release = stated
            .as_ref()
            .and_then(|stated| policy.release_name(stated))
            .map(str::to_owned);
        let running_recall = (evidence.observation.iter())
            .filter(|_| !evidence.has_no_pods)
            .flat_map(Runtime::statements)
            .find_map(|statement| policy.recall_of_running(&statement.values))
            .cloned();
        // The controller may have another policy, which recalls less or more.
        let record = (evidence.record)
            .filter(|record| running_recall.is_none() && record.ready().1 != Reason::Recalled);
        let status = record.or(verdict.prediction.as_ref());
        let condition = status.and_then(|status| status.condition(ConditionType::Ready));
        let (reason, ready_message) = match (condition, &evidence.doubt) {
            (Some(ready), Some(doubt)) if ready.status == ConditionStatus::True => {
                (Reason::RuntimeStateUnavailable, doubt.clone())
            }
            (Some(ready), _) => (ready.reason, ready.message.to_string()),
            (None, _) => (
                Reason::RuntimeStateUnavailable,
                "nothing was compared".to_owned(),
            ),
        };

        let mut open =
            OpenQuestions::new(spec, &evidence.observation, evidence.doubt.clone(), policy);
        let is_taken_down = spec.replicas() == Some(0)
            && evidence
                .observation
                .as_ref()
                .is_err_and(Unavailable::is_absence);
        open.rules
            .take_if(|_| evidence.has_no_pods || is_taken_down);
        let threshold = stated.as_ref().and_then(Values::threshold);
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
            rules: rule_ids(&verdict, |finding| finding.exception().is_none()),
            exceptions: rule_ids(&verdict, |finding| finding.exception().is_some()),
            desired: spec.clone(),
            running: stated,
            running_release,
            threshold_confirmed: evidence.doubt.is_none()
                && threshold.is_some()
                && threshold == spec.threshold(),
            doubt: evidence.doubt,
            stopped: spec.replicas() == Some(0) && evidence.has_no_pods,
            has_no_pods: evidence.has_no_pods,
            uid: monitor.uid().map(str::to_owned),
            runtime: evidence.observation.ok(),
            deployment: monitor.target().workload.to_owned(),
            allowed_thresholds: policy.accepted_thresholds(monitor),
            verdict,
            open,
            is_unread: evidence.is_unread,
            ready_message,
            running_recall,
            timeline: None,
        }
    }

    /// Ready, and at the desired threshold.
    pub fn is_confirmed(&self) -> bool {
        self.ready == ConditionStatus::True && self.threshold_confirmed
    }

    /// It has pods, and nothing else is in doubt, but its runtime does not state a threshold.
    pub fn states_no_threshold(&self) -> bool {
        let is_silent = |running: &Values| running.get(Field::HighRiskThreshold).is_none();
        self.doubt.is_none() && !self.has_no_pods && self.running.as_ref().is_some_and(is_silent)
    }

    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        enforced(&self.verdict)
    }

    /// `namespace/name`, after its cluster if it has one.
    pub fn monitor(&self) -> String {
        monitor_name(self.cluster.as_deref(), &self.namespace, &self.name)
    }

    /// The release that all its pods are known to run.
    pub fn confirmed_release(&self) -> Option<&str> {
        if self.doubt.is_some() || self.has_no_pods {
            return None;
        }
        self.running_release.as_deref()
    }
}

/// A note is a rule that the policy is only trying out.
fn enforced(verdict: &Verdict) -> impl Iterator<Item = &Finding> {
    verdict
        .findings
        .iter()
        .filter(|finding| finding.severity > Severity::Note)
}

fn rule_ids(verdict: &Verdict, wanted: impl Fn(&Finding) -> bool) -> Vec<RuleId> {
    let mut ids = Vec::new();
    for finding in enforced(verdict) {
        if wanted(finding) && !ids.contains(&finding.rule) {
            ids.push(finding.rule.clone());
        }
    }
    ids
}
