//! One judged look at the fleet: a row for each monitor, what runs without one, and what was not seen.

use std::collections::HashSet;

use jiff::Timestamp;

use super::evidence::Evidence;
use super::filter::Filter;
use super::readings::{Inventory, Readings};
use super::row::{self, Row};
use crate::monitor::{ObjectKey, Values};
use crate::policy::Policy;
use crate::unseen::{Cause, Unseen};

pub struct Survey<'a> {
    pub(super) policy: &'a Policy,
    pub(super) filter: &'a Filter,
    pub(super) time: Timestamp,
    pub(super) sources: Vec<String>,
    /// The monitors that the filter wants, in the order of their sites.
    pub(super) rows: Vec<Row>,
    /// Those that it would want but for their release.
    pub(super) of_other_releases: Vec<Row>,
    /// Whether there were any runtimes to look at.
    pub(super) observed: bool,
    pub(super) unmonitored_deployments: Vec<UnmonitoredDeployment>,
    /// The policy's sites that have no monitor in any source, whether the filter wants that monitor or not.
    pub(super) unmonitored_sites: Vec<String>,
    /// Of the sources and the filter. Each row has its own doubt too.
    pub(super) unseen: Vec<Unseen>,
}

/// Deleting a monitor stops no pod, so an annotated Deployment that none observes is looked at too.
pub(super) struct UnmonitoredDeployment {
    pub cluster: Option<String>,
    pub key: ObjectKey,
    pub stated: Values,
    pub doubt: Option<String>,
}

impl<'a> Survey<'a> {
    pub fn new(
        readings: Readings,
        filter: &'a Filter,
        policy: &'a Policy,
        time: Timestamp,
    ) -> Self {
        let inventories = &readings.inventories;
        let mut rows = Vec::new();
        for inventory in inventories {
            rows.extend(row::rows(inventory, policy, time, |monitor| {
                filter.allows(monitor)
            }));
        }
        rows.sort_by(|a, b| {
            (&a.site, &a.channel, &a.cluster, &a.namespace, &a.name).cmp(&(
                &b.site,
                &b.channel,
                &b.cluster,
                &b.namespace,
                &b.name,
            ))
        });
        let observed = rows.iter().any(|row| row.running.is_some())
            || inventories
                .iter()
                .any(|inventory| inventory.runtimes.is_some());
        let of_other_releases = rows
            .extract_if(.., |row| !filter.allows_release_of(row))
            .collect();

        let listed = inventories.iter().flat_map(|inventory| &inventory.monitors);
        let monitors: Vec<_> = listed.map(|listed| &listed.monitor).collect();
        let monitored: HashSet<_> = monitors
            .iter()
            .filter_map(|monitor| monitor.desired().site())
            .collect();
        let is_unmonitored =
            |site: &&str| !monitored.contains(site) && filter.allows_site(Some(site));
        Self {
            policy,
            filter,
            time,
            rows,
            of_other_releases,
            observed,
            unmonitored_deployments: inventories
                .iter()
                .flat_map(|inventory| unmonitored_deployments(inventory, filter))
                .collect(),
            unmonitored_sites: policy
                .site_ids()
                .filter(is_unmonitored)
                .map(String::from)
                .collect(),
            unseen: [readings.unseen, filter.unmatched(&monitors, policy)].concat(),
            sources: readings.sources,
        }
    }

    /// The sites of the policy that `--site` asks about, and that have no monitor.
    pub(super) fn missing_sites(&self) -> impl Iterator<Item = Unseen> {
        let asked_for = self
            .unmonitored_sites
            .iter()
            .filter(|site| self.filter.sites.contains(site));
        asked_for.map(|site| {
            Cause::NothingFound.of(format!("--site {site}"), "no monitor that was read has it")
        })
    }

    /// Makes it count as unseen that there is no monitor, unless something else already explains that.
    pub fn require_a_monitor(&mut self, remedy: &str) {
        if self.rows.is_empty() && self.unseen.is_empty() {
            self.unseen.push(Cause::NothingFound.of(
                self.sources.join(", "),
                format_args!("found no RiskMonitor{remedy}"),
            ));
        }
    }
}

fn unmonitored_deployments(inventory: &Inventory, filter: &Filter) -> Vec<UnmonitoredDeployment> {
    let Some(runtimes) = &inventory.runtimes else {
        return Vec::new();
    };
    let targets = inventory
        .monitors
        .iter()
        .map(|listed| listed.monitor.target());
    let monitored: HashSet<_> = targets
        .map(|target| ObjectKey::new(target.namespace, target.workload))
        .collect();
    let mut found = Vec::new();
    for key in &runtimes.annotated {
        if monitored.contains(key) || !filter.allows_namespace(&key.namespace) {
            continue;
        }
        let evidence = Evidence::of_deployment(key, runtimes);
        let stated = evidence
            .observation
            .map(|runtime| runtime.values)
            .unwrap_or_default();
        if !evidence.has_no_pods && (stated.site().is_none() || filter.allows_site(stated.site())) {
            found.push(UnmonitoredDeployment {
                cluster: inventory.cluster.clone(),
                key: key.clone(),
                stated,
                doubt: evidence.doubt,
            });
        }
    }
    found
}
