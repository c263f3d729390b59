//! One judged look at the fleet: a row for each monitor, and what was not seen.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;

use super::filter::Filter;
use super::readings::{Inventory, Readings};
use super::row::{self, Row};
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
    pub(super) inventories: Vec<Inventory>,
    /// For each of those, the position of the first that is of the same cluster.
    pub(super) clusters: Vec<usize>,
    /// The policy's sites that have no monitor in any source, whether the filter wants that monitor or not.
    pub(super) unmonitored_sites: Vec<String>,
    /// The same, but the policy calls these inactive.
    pub(super) inactive_sites: Vec<String>,
    pub(super) warnings: Vec<String>,
    /// Of the sources and the filter. Each row has its own doubt too.
    pub(super) unseen: Vec<Unseen>,
}

impl<'a> Survey<'a> {
    pub fn new(
        readings: Readings,
        filter: &'a Filter,
        policy: &'a Policy,
        time: Timestamp,
    ) -> Self {
        let inventories = &readings.inventories;
        // A row is large, so the list is neither grown nor sorted by moving them about.
        let counts = inventories.iter().map(|inventory| inventory.monitors.len());
        let mut rows = Vec::with_capacity(counts.sum());
        for inventory in inventories {
            rows.extend(row::rows(inventory, policy, time, |monitor| {
                filter.allows(monitor)
            }));
        }
        let clusters = clusters_of(inventories);
        let mut warnings = Vec::new();
        for (position, &first) in clusters
            .iter()
            .enumerate()
            .filter(|(position, first)| position != *first)
        {
            let [first, again] = [first, position].map(|position| &inventories[position].source);
            warnings.push(format!(
                "{again} reaches the same cluster as {first}, so that is counted once"
            ));
        }
        if !warnings.is_empty() {
            drop_repeats(&mut rows);
        }
        rows.sort_by_cached_key(|row| {
            let place = [&row.site, &row.channel, &row.cluster].map(Option::clone);
            (place, row.namespace.clone(), row.name.clone())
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
        let is_inactive = |id: &String| policy.site(id).is_some_and(|site| site.inactive.is_some());
        let (inactive_sites, unmonitored_sites) =
            (policy.site_ids().filter(is_unmonitored).map(String::from)).partition(is_inactive);
        Self {
            policy,
            filter,
            time,
            rows,
            of_other_releases,
            observed,
            clusters,
            unmonitored_sites,
            inactive_sites,
            warnings,
            unseen: [readings.unseen, filter.unmatched(&monitors, policy)].concat(),
            sources: readings.sources,
            inventories: readings.inventories,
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

/// Two contexts reach one cluster if they list the very same monitor, whatever their addresses.
fn clusters_of(inventories: &[Inventory]) -> Vec<usize> {
    let mut first_with = HashMap::new();
    let mut clusters = Vec::new();
    for (position, inventory) in inventories.iter().enumerate() {
        let uids = inventory
            .monitors
            .iter()
            .filter_map(|listed| listed.monitor.uid());
        let firsts = uids.map(|uid| *first_with.entry(uid).or_insert(position));
        clusters.push(firsts.min().unwrap_or(position));
    }
    clusters
}

/// A cluster that was restored from another's etcd has the same uids. So a row goes only if it tells nothing new.
fn drop_repeats(rows: &mut Vec<Row>) {
    let mut kept: Vec<Row> = Vec::new();
    let mut positions = HashMap::new();
    for row in rows.drain(..) {
        let first = *positions.entry(row.uid.clone()).or_insert(kept.len());
        let is_a_repeat = kept.get(first).is_some_and(|first| {
            row.uid.is_some()
                && (&first.desired, &first.runtime, &first.doubt)
                    == (&row.desired, &row.runtime, &row.doubt)
        });
        if !is_a_repeat {
            kept.push(row);
        }
    }
    *rows = kept;
}
