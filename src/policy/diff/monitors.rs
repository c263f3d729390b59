//! What a change to the policy means for the monitors that there are.

use std::collections::HashSet;

use serde::Serialize;

use super::PolicyDiff;
use super::change::Scope;
use crate::monitor::{Monitor, RuleId, Values};
use crate::policy::Match;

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

/// A monitor and its runtime, as the old policy and the new one judge them.
pub struct TriedMonitor<'a> {
    pub monitor: &'a Monitor,
    /// All that it is known to run.
    pub running: Vec<Values>,
    pub before: Vec<RuleId>,
    pub after: Vec<RuleId>,
}

impl PolicyDiff {
    /// Keeps those whose broken rules differ, and counts the sites that each change is about.
    pub fn add_monitors(&mut self, tried: &[TriedMonitor<'_>]) {
        for TriedMonitor {
            monitor,
            before,
            after,
            ..
        } in tried
        {
            if before != after {
                self.monitors.push(AffectedMonitor {
                    namespace: monitor.namespace().to_owned(),
                    name: monitor.name().to_owned(),
                    site: monitor.desired().site().map(str::to_owned),
                    before: before.clone(),
                    after: after.clone(),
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
        for change in &mut self.changes {
            change.sites = count_sites(&change.scope, tried);
        }
    }
}

/// A site counts if it desires or runs what the change is about.
fn count_sites(scope: &Scope, tried: &[TriedMonitor<'_>]) -> Option<usize> {
    if matches!(scope, Scope::Nothing) || tried.is_empty() {
        return None;
    }
    let in_scope = tried.iter().filter(
        |TriedMonitor {
             monitor, running, ..
         }| {
            let mut accounts = running.iter().chain([monitor.desired()]);
            match scope {
                Scope::Everything | Scope::Nothing => true,
                Scope::Channel(name) => monitor.desired().channel() == Some(name),
                Scope::Model(model) => accounts.any(|values| values.model() == Some(model)),
                Scope::Recall(recall) => accounts.any(|values| recall.covers(values) == Match::Yes),
            }
        },
    );
    let sites = in_scope.map(|tried| tried.monitor.desired().site());
    Some(HashSet::<_>::from_iter(sites).len())
}
