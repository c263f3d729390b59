//! The question at the end of a recall: does anybody still desire or run this?

use serde::Serialize;

use super::row::Row;
use super::sought::Sought;
use super::survey::{Survey, UnmonitoredDeployment};
use crate::monitor::Values;
use crate::policy::{Match, Missing, Policy, PolicyId};
use crate::schema::vocabulary;
use crate::text::{counted, listed, shown};
use crate::unseen::{Cause, Unseen};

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
    /// Apart from the sites that are unknown.
    #[serde(rename = "errors")]
    pub unseen: Vec<Unseen>,
    pub warnings: Vec<String>,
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
    pub fn new(sought: &[Sought<'_>], survey: Survey<'_>) -> Self {
        let policy = survey.policy;
        let missing_sites = Vec::from_iter(survey.missing_sites());
        let mut sites = Vec::new();
        for row in &survey.rows {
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
        let deployments = survey.unmonitored_deployments.into_iter();
        sites.extend(deployments.filter_map(|deployment| without_a_monitor(deployment, sought)));
        let mut warnings = possible_typos(sought, &sites, policy);
        let unmonitored = survey.unmonitored_sites;
        if survey
            .unseen
            .iter()
            .all(|unseen| unseen.cause == Cause::NothingFound)
        {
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
            unseen: [survey.unseen, missing_sites].concat(),
        }
    }

    pub fn count(&self, state: State) -> usize {
        self.sites.iter().filter(|site| site.state == state).count()
    }

    pub fn is_exposed(&self) -> bool {
        self.sites.iter().any(|site| site.state.is_exposed())
    }

    /// All that could change the answer. Once one site is known to be exposed, nothing can.
    pub fn open_questions(&self) -> Vec<Unseen> {
        if self.is_exposed() {
            return Vec::new();
        }
        let unknown = self
            .sites
            .iter()
            .filter(|site| site.state == State::Unknown);
        let unknown = unknown
            .map(|site| Cause::NotObserved.of(site.site.clone().unwrap_or_default(), &site.detail));
        self.unseen.iter().cloned().chain(unknown).collect()
    }

    /// Whether every site is known to be clear or stopped.
    pub fn is_over(&self) -> bool {
        !self.is_exposed() && self.open_questions().is_empty()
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
    if let Some(missing) = undecided(running, sought) {
        return (
            State::Unknown,
            format!("its runtime does not state its {missing}"),
        );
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

/// A value that `values` lack, and that would tell whether one of `sought` covers them.
fn undecided(values: &Values, sought: &[Sought<'_>]) -> Option<Missing> {
    sought
        .iter()
        .find_map(|subject| match subject.covers(values) {
            Match::Unknown(missing) => Some(missing),
            Match::Yes | Match::No => None,
        })
}

/// `None` if it is known to run something else, or states no version at all.
fn without_a_monitor(
    deployment: UnmonitoredDeployment,
    sought: &[Sought<'_>],
) -> Option<SiteExposure> {
    let UnmonitoredDeployment {
        cluster,
        key,
        stated,
        doubt,
    } = deployment;
    // With only a change reference it may be any Deployment, since `commonAnnotations` puts that on everything.
    let missing = undecided(&stated, sought)
        .filter(|_| stated.model().is_some() || stated.threshold().is_some());
    let (state, why) = match (covering(&stated, sought), doubt, missing) {
        (Some(name), _, _) => (State::Running, format!("it states versions of {name}")),
        (None, Some(doubt), _) => (State::Unknown, doubt),
        (None, None, Some(missing)) => (State::Unknown, format!("it does not state its {missing}")),
        (None, None, None) => return None,
    };
    Some(SiteExposure {
        site: stated.site().map(String::from),
        cluster,
        namespace: Some(key.namespace),
        name: Some(key.name),
        state,
        detail: format!("this Deployment has no monitor, and {why}"),
    })
}
