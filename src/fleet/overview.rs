//! The whole fleet at a glance.

use std::collections::{BTreeMap, HashMap, HashSet};

use jiff::Timestamp;
use serde::Serialize;

use super::alerts::{Alerts, Counts, known_sites, yesterday};
use super::filter::Filter;
use super::history::{Past, Timeline};
use super::in_force;
use super::row::Row;
use super::survey::Survey;
use crate::monitor::ObjectKey;
use crate::policy::{Policy, PolicyId};
use crate::reconcile::drifts;
use crate::record::Checkpoint;
use crate::text::listed;
use crate::unseen::{Cause, Unseen};

#[derive(Serialize)]
pub struct Fleet {
    pub policy: PolicyId,
    pub time: Timestamp,
    pub sources: Vec<String>,
    /// Some source could not be read, so monitors may be missing.
    pub partial: bool,
    #[serde(rename = "errors")]
    pub unseen: Vec<Unseen>,
    pub warnings: Vec<String>,
    /// Whether there were any runtimes to look at.
    #[serde(skip)]
    pub observed: bool,
    pub monitors: Vec<Row>,
    pub releases: Vec<Progress>,
    /// The policy's sites that have no monitor.
    pub unmonitored: Vec<String>,
    pub conflicts: Vec<Conflict>,
    /// Of the records that its timelines are from.
    #[serde(skip)]
    pub checkpoints: Vec<Checkpoint>,
    #[serde(skip)]
    pub alerts: Option<Alerts>,
}

/// How many sites desire a release, and how many are known to run it.
#[derive(Serialize)]
pub struct Progress {
    pub name: String,
    pub recalled: bool,
    pub desired: usize,
    pub running: usize,
    /// Only the channels on which any site does.
    pub channels: Vec<ChannelProgress>,
}

#[derive(Serialize)]
pub struct ChannelProgress {
    pub name: String,
    /// All the sites on the channel.
    pub sites: usize,
    pub desired: usize,
    pub running: usize,
}

/// Monitors that ask different things of one Deployment, so that they cannot all be Ready.
#[derive(Serialize)]
pub struct Conflict {
    pub cluster: Option<String>,
    pub namespace: String,
    pub deployment: String,
    pub monitors: Vec<String>,
}

impl Fleet {
    pub fn new(survey: Survey<'_>) -> Self {
        let Survey {
            policy,
            filter,
            rows,
            mut unseen,
            mut warnings,
            ..
        } = survey;
        warnings.extend(
            (survey.inventories.iter())
                .filter_map(|inventory| in_force::difference(inventory, policy)),
        );
        // Its one command is about to end, and freeing thousands of monitors and runtimes takes a while.
        std::mem::forget(survey.inventories);
        // A release's progress is out of all sites, or every wave would look complete.
        let mut releases = progress(rows.iter().chain(&survey.of_other_releases), policy);
        releases.retain(|release| filter.allows_release(Some(&release.name)));
        unseen.extend(unread_runtimes(&rows));
        unseen.extend(
            rows.iter()
                .filter_map(|row| row.timeline.as_ref()?.unseen()),
        );
        Self {
            policy: policy.id().clone(),
            time: survey.time,
            sources: survey.sources,
            partial: !unseen.is_empty(),
            unseen,
            warnings,
            observed: survey.observed,
            releases,
            // A look at one namespace cannot tell that a site has no monitor in any.
            unmonitored: match filter.namespace {
                None => survey.unmonitored_sites,
                Some(_) => Vec::new(),
            },
            conflicts: conflicts(&rows),
            monitors: rows,
            checkpoints: Vec::new(),
            alerts: None,
        }
    }

    /// Gives each monitor its timeline from `past`, in place of the one in its status.
    pub fn use_the_timelines_of(&mut self, past: Past) {
        let mut by_monitor = HashMap::<_, Vec<_>>::new();
        for timeline in past.timelines {
            let key = (timeline.key.clone(), Some(timeline.site.clone()));
            by_monitor.entry(key).or_default().push(timeline);
        }
        for row in &mut self.monitors {
            let key = (ObjectKey::new(&row.namespace, &row.name), row.site.clone());
            let timelines = by_monitor.get(&key).map_or(&[][..], Vec::as_slice);
            // Several clusters may have a monitor of this name and site.
            let is_its_own =
                |timeline: &&Timeline| timelines.len() == 1 || timeline.cluster == row.cluster;
            row.timeline = timelines.iter().find(is_its_own).cloned();
        }
        self.checkpoints = past.checkpoints;
        self.unseen.extend(past.unseen);
    }

    /// Up to yesterday. With no `filter` it leaves out no site, whether or not that has a monitor.
    pub fn compare_alerts(
        &mut self,
        counts: &Counts,
        past: &Past,
        policy: &Policy,
        filter: &Filter,
    ) {
        let others = known_sites(policy, past).filter(|_| filter.allows_everything());
        let unmonitored = self.unmonitored.iter().map(String::as_str).chain(others);
        let mut sites = BTreeMap::from_iter(unmonitored.map(|site| (site, false)));
        for row in &self.monitors {
            if let Some(site) = &row.site {
                *sites.entry(site).or_default() |= !row.stopped;
            }
        }
        let alerts = Alerts::new(&sites, counts, past, policy, yesterday(self.time));
        // What could not be read of the past comes with its timelines.
        for unseen in &alerts.unseen {
            if !past.unseen.contains(unseen) && !self.unseen.contains(unseen) {
                self.unseen.push(unseen.clone());
            }
        }
        self.alerts = Some(alerts);
    }

    pub fn site_count(&self) -> usize {
        let sites: HashSet<_> = self.monitors.iter().map(|row| &row.site).collect();
        sites.len()
    }
}

/// One for all the runtimes that could not be read. Each row says why.
fn unread_runtimes(rows: &[Row]) -> Option<Unseen> {
    let unread = || rows.iter().filter(|row| row.is_unread);
    let why = unread().next()?.doubt.as_ref()?;
    Some(Cause::NotObserved.of(listed(unread().map(Row::monitor)), why))
}

/// Sets of sites, by channel.
type Sites<'a> = BTreeMap<&'a str, HashSet<&'a str>>;

fn progress<'a>(rows: impl Iterator<Item = &'a Row>, policy: &Policy) -> Vec<Progress> {
    let mut all = Sites::new();
    let mut desiring = HashMap::<&str, Sites<'_>>::new();
    let mut running = HashMap::<&str, Sites<'_>>::new();
    for row in rows {
        let (Some(channel), Some(site)) = (row.channel.as_deref(), row.site.as_deref()) else {
            continue;
        };
        all.entry(channel).or_default().insert(site);
        if let Some(release) = &row.release {
            let sites = desiring.entry(release).or_default();
            sites.entry(channel).or_default().insert(site);
        }
        if let Some(release) = row.confirmed_release() {
            let sites = running.entry(release).or_default();
            sites.entry(channel).or_default().insert(site);
        }
    }

    let distinct = |sites: &Sites<'_>| sites.values().flatten().collect::<HashSet<_>>().len();
    let mut releases = Vec::new();
    for release in policy.releases() {
        let desiring = desiring.remove(release.name.as_str()).unwrap_or_default();
        let running = running.remove(release.name.as_str()).unwrap_or_default();
        let mut channels = Vec::new();
        for (channel, sites) in &all {
            let progress = ChannelProgress {
                name: (*channel).to_owned(),
                sites: sites.len(),
                desired: desiring.get(channel).map_or(0, HashSet::len),
                running: running.get(channel).map_or(0, HashSet::len),
            };
            if progress.desired + progress.running > 0 {
                channels.push(progress);
            }
        }
        releases.push(Progress {
            name: release.name.clone(),
            recalled: policy.is_recalled(release),
            desired: distinct(&desiring),
            running: distinct(&running),
            channels,
        });
    }
    releases
}

fn conflicts(rows: &[Row]) -> Vec<Conflict> {
    let mut by_deployment = BTreeMap::<_, Vec<&Row>>::new();
    for row in rows {
        let key = (&row.cluster, &row.namespace, &row.deployment);
        by_deployment.entry(key).or_default().push(row);
    }
    let mut conflicts = Vec::new();
    for ((cluster, namespace, deployment), rows) in by_deployment {
        let mut names: Vec<_> = rows.iter().map(|row| row.name.clone()).collect();
        names.sort_unstable();
        names.dedup();
        // Monitors of one name, as in a folder for each environment, cannot be in one cluster.
        let in_one_cluster = names.len() == rows.len();
        let first = rows[0];
        let differ = rows.iter().any(|row| {
            !drifts(&first.desired, &row.desired).is_empty()
                || row.desired.image() != first.desired.image()
        });
        if in_one_cluster && differ {
            conflicts.push(Conflict {
                cluster: cluster.clone(),
                namespace: namespace.clone(),
                deployment: deployment.clone(),
                monitors: names,
            });
        }
    }
    conflicts
}
