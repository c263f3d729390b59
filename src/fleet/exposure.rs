//! The question at the end of a recall: does anybody still desire or run this?

use std::collections::HashSet;

use jiff::Timestamp;
use serde::Serialize;

use super::filter::Filter;
use super::inventory::{Inventory, Survey};
use super::row::Row;
use super::running::Running;
use super::sought::Sought;

use crate::manifest::FileError;
use crate::monitor::{ObjectKey, Target, Values};
use crate::policy::{Match, Policy, PolicyId};
use crate::schema::vocabulary;
use crate::text::{counted, listed, shown};

vocabulary! {
    /// A site's state, the most urgent first.
    State {
        Running = "running",
        Desired = "desired",
        Unknown = "unknown",
        Stopped = "stopped",
        Clear = "clear",
    }
}

impl State {
    fn is_exposed(self) -> bool {
        matches!(self, Self::Running | Self::Desired)
    }
}

#[derive(Serialize)]
pub struct Exposure {
    pub policy: PolicyId,
    /// The recalls or the release that were asked about.
    pub names: Vec<String>,
    pub sites: Vec<SiteExposure>,
    pub errors: Vec<FileError>,
    pub warnings: Vec<String>,
    #[serde(skip)]
    pub has_monitors: bool,
}

#[derive(Serialize)]
pub struct SiteExposure {
    pub site: Option<String>,
    pub cluster: Option<String>,
    /// The monitor's, or else the Deployment's. `None` for a site of which nothing was found.
    pub namespace: Option<String>,
    pub name: Option<String>,
    pub state: State,
    /// Why it is in that state.
    pub detail: String,
}

impl Exposure {
    pub fn new(
        sought: &[Sought<'_>],
        survey: &Survey,
        filter: &Filter,
        policy: &Policy,
        now: Timestamp,
    ) -> Self {
        let mut rows = filter.rows_of_any_release(survey, policy, now);
        rows.retain(|row| filter.allows_release_of(row));
        let mut sites = Vec::new();
        for row in &rows {
            let (state, detail) = state_of(row, sought);
            sites.push(SiteExposure {
                site: row.site.clone(),
                cluster: row.cluster.clone(),
                namespace: Some(row.namespace.clone()),
                name: Some(row.name.clone()),
                state,
                detail,
            });
        }
        for inventory in &survey.inventories {
            sites.extend(unmonitored_deployments(inventory, sought, filter));
        }
        let mut warnings = possible_typos(sought, &sites, policy);
        let unmonitored = filter.unmonitored_sites(survey, policy);
        if survey.errors.is_empty() {
            warnings.extend(not_looked_at(&unmonitored));
        } else {
            for site in unmonitored {
                sites.push(SiteExposure {
                    site: Some(site),
                    cluster: None,
                    namespace: None,
                    name: None,
                    state: State::Unknown,
                    detail: "its monitor may be in what could not be read".to_owned(),
                });
            }
        }
        sites.sort_by_key(|site| site.state);
        Self {
            policy: policy.id().clone(),
            names: sought
                .iter()
                .map(|subject| subject.name().to_owned())
                .collect(),
            warnings,
            sites,
            errors: survey.errors.clone(),
            has_monitors: !rows.is_empty(),
        }
    }

    pub fn count(&self, state: State) -> usize {
        self.sites.iter().filter(|site| site.state == state).count()
    }

    pub fn is_exposed(&self) -> bool {
        self.sites.iter().any(|site| site.state.is_exposed())
    }

    /// Whether every site is known to be clear or stopped.
    pub fn is_over(&self) -> bool {
        self.has_monitors
            && self.errors.is_empty()
            && !self.is_exposed()
            && self.count(State::Unknown) == 0
    }
}

/// A forgotten `--context` would otherwise go unnoticed. It is no error, as a site may not have begun yet.
fn not_looked_at(sites: &[String]) -> Option<String> {
    if sites.is_empty() {
        return None;
    }
    Some(format!(
        "this says nothing of {} of the policy with no monitor in what was read: {}",
        counted(sites.len(), "site"),
        listed(sites)
    ))
}

/// A misspelt recall finds every site clear.
fn possible_typos(sought: &[Sought<'_>], sites: &[SiteExposure], policy: &Policy) -> Vec<String> {
    if sites.iter().any(|site| site.state.is_exposed()) {
        return Vec::new();
    }
    let warn = |subject: &Sought<'_>| {
        format!(
            "recall {} names no release's model; if you expected a site to be exposed, check its spelling",
            shown(subject.name())
        )
    };
    sought
        .iter()
        .filter(|subject| subject.may_be_misspelt(policy))
        .map(warn)
        .collect()
}

fn state_of(row: &Row, sought: &[Sought<'_>]) -> (State, String) {
    if row.stopped {
        return (
            State::Stopped,
            "it asks for no replicas, and has no pods".to_owned(),
        );
    }
    if let Some(name) = row
        .running
        .as_ref()
        .and_then(|running| covering(running, sought))
    {
        return (
            State::Running,
            format!("its runtime states versions of {name}"),
        );
    }
    if let Some(name) = covering(&row.desired, sought) {
        return (
            State::Desired,
            format!("its monitor asks for versions of {name}"),
        );
    }
    let running = match (&row.running, &row.doubt) {
        (_, Some(doubt)) => return (State::Unknown, doubt.clone()),
        (None, None) => return (State::Unknown, "nothing was observed".to_owned()),
        (Some(running), None) => running,
    };
    for subject in sought {
        if let Match::Unknown(value) = subject.covers(running) {
            return (
                State::Unknown,
                format!("its runtime does not state its {value}"),
            );
        }
    }
    let detail = match (row.running_release.as_deref(), running.model()) {
        (Some(name), _) | (None, Some(name)) => format!("its runtime states {name}"),
        (None, None) => "its runtime states other versions".to_owned(),
    };
    (State::Clear, detail)
}

/// The name of the first subject that lists `versions`.
fn covering<'a>(versions: &Values, sought: &[Sought<'a>]) -> Option<&'a str> {
    let subject = sought
        .iter()
        .find(|subject| subject.covers(versions) == Match::Yes)?;
    Some(subject.name())
}

/// Deleting a monitor stops no pod, so an annotated Deployment that none observes is looked at too.
fn unmonitored_deployments(
    inventory: &Inventory,
    sought: &[Sought<'_>],
    filter: &Filter,
) -> Vec<SiteExposure> {
    let Some(runtimes) = &inventory.runtimes else {
        return Vec::new();
    };
    let mut monitored = HashSet::new();
    for listed in &inventory.monitors {
        let target = listed.monitor.target();
        monitored.insert(ObjectKey::new(target.namespace, target.workload));
    }

    let mut exposed = Vec::new();
    for (key, deployment) in &runtimes.deployments {
        if !deployment.is_annotated
            || monitored.contains(key)
            || !filter.allows_namespace(&key.namespace)
        {
            continue;
        }
        let target = Target {
            namespace: &key.namespace,
            monitor: &key.name,
            workload: &key.name,
            config_map: None,
            container: None,
        };
        let running = Running::of_deployment(&target, runtimes);
        let runtime = running.observation.as_ref().ok();
        let site = runtime.and_then(|runtime| runtime.values.site());
        if running.has_no_pods || (site.is_some() && !filter.allows_site(site)) {
            continue;
        }
        let stated = runtime.map(|runtime| &runtime.values);
        let (state, why) = if let Some(name) = stated.and_then(|stated| covering(stated, sought)) {
            (State::Running, format!("it states versions of {name}"))
        } else if deployment.has_version_url {
            (State::Unknown, "nothing calls its version URL".to_owned())
        } else if let Some(doubt) = running.doubt {
            (State::Unknown, doubt)
        } else {
            continue;
        };
        exposed.push(SiteExposure {
            site: site.map(String::from),
            cluster: inventory.cluster.clone(),
            namespace: Some(key.namespace.clone()),
            name: Some(key.name.clone()),
            state,
            detail: format!("this Deployment has no monitor, and {why}"),
        });
    }
    exposed
}
