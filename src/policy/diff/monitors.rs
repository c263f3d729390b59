//! What a change to the policy means for the monitors that there are.

use std::collections::HashSet;

use jiff::Timestamp;
use serde::Serialize;

use super::PolicyDiff;
use super::change::Scope;
use crate::monitor::{Monitor, RuleId, Values};
use crate::policy::{Match, Operation, Policy, Request};

/// A monitor that breaks other rules under the new policy than under the old.
#[derive(Clone, Debug, Serialize)]
pub struct AffectedMonitor {
    pub namespace: String,
    pub name: String,
    pub site: Option<String>,
    pub before: Vec<RuleId>,
    pub after: Vec<RuleId>,
}

impl AffectedMonitor {
    pub fn newly_broken(&self) -> Vec<&RuleId> {
        self.after
            .iter()
            .filter(|rule| !self.before.contains(rule))
            .collect()
    }

    pub fn no_longer_broken(&self) -> Vec<&RuleId> {
        self.before
            .iter()
            .filter(|rule| !self.after.contains(rule))
            .collect()
    }
}

impl PolicyDiff {
    /// Judges `monitors` as if they were stored, and counts the sites that each change is about.
    pub fn add_monitors(
        &mut self,
        old: &Policy,
        new: &Policy,
        monitors: &[&Monitor],
        now: Timestamp,
    ) {
        for monitor in monitors {
            let (before, after) = (
                broken_rules(old, monitor, now),
                broken_rules(new, monitor, now),
            );
            if before != after {
                self.monitors.push(AffectedMonitor {
                    namespace: monitor.namespace().to_owned(),
                    name: monitor.name().to_owned(),
                    site: monitor.desired().site().map(str::to_owned),
                    before,
                    after,
                });
            }
        }
        self.monitors.sort_by_cached_key(|monitor| {
            (
                monitor.site.clone(),
                monitor.namespace.clone(),
                monitor.name.clone(),
            )
        });

        let specs: Vec<_> = monitors.iter().map(|monitor| monitor.desired()).collect();
        for change in &mut self.changes {
            change.sites = count_sites(&change.scope, &specs);
        }
    }
}

/// In order of their ids. A rule that an exception covers does not count.
fn broken_rules(policy: &Policy, monitor: &Monitor, now: Timestamp) -> Vec<RuleId> {
    let findings = policy
        .assess(Request::anonymous(Operation::Audit(monitor), now))
        .findings;
    let unexcepted = findings
        .into_iter()
        .filter(|finding| finding.exception().is_none());
    let mut rules: Vec<_> = unexcepted.map(|finding| finding.rule).collect();
    rules.sort_unstable();
    rules.dedup();
    rules
}

fn count_sites(scope: &Scope, specs: &[&Values]) -> Option<usize> {
    if matches!(scope, Scope::Nothing) || specs.is_empty() {
        return None;
    }
    let in_scope = specs.iter().filter(|spec| match scope {
        Scope::Everything | Scope::Nothing => true,
        Scope::Channel(name) => spec.channel() == Some(name),
        Scope::Model(model) => spec.model() == Some(model),
        Scope::Recall(recall) => recall.covers(spec) == Match::Yes,
    });
    Some(
        in_scope
            .map(|spec| spec.site())
            .collect::<HashSet<_>>()
            .len(),
    )
}
