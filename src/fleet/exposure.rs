//! The question at the end of a recall: does anybody still desire or run this?

use std::collections::HashSet;

use serde::Serialize;

use super::in_force;
use super::question::{Question, State};
use super::site_state::state_of;
use super::sought::Sought;
use super::survey::Survey;
use super::unmonitored::Sites;
use crate::policy::{KnownVersions, PolicyId};
use crate::text::{counted, listed, quoted, shown};
use crate::unseen::{Cause, Unseen};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Exposure {
    pub policy: PolicyId,
    /// The recalls or the release that were asked about.
    pub names: Vec<String>,
    pub sites: Vec<SiteExposure>,
    /// The sites that have no monitor, and need none, as the policy calls them inactive.
    pub inactive: Vec<String>,
    /// Without any, the answer rests on what the Deployments state.
    pub saw_pods: bool,
    /// Apart from the sites that are unknown.
    #[serde(rename = "errors")]
    pub unseen: Vec<Unseen>,
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
pub struct SiteExposure {
    pub site: Option<String>,
    pub cluster: Option<String>,
    /// The monitor's, or else the Deployment's or the pod's. `None` for a site of which nothing was found.
    pub namespace: Option<String>,
    pub name: Option<String>,
    pub state: State,
    /// Why it is in that state.
    pub detail: String,
}

impl Exposure {
    pub fn new(sought: &[Sought<'_>], survey: &Survey<'_>) -> Self {
        let sites = Sites::of(&survey.inventories);
        let question = Question::new(sought, survey.policy, sites.builds(&survey.inventories));
        let mut exposure = Self {
            policy: survey.policy.id().clone(),
            names: Vec::from_iter(sought.iter().map(|subject| subject.name().to_owned())),
            sites: Vec::new(),
            inactive: survey.inactive_sites.clone(),
            saw_pods: false,
            unseen: survey
                .unseen
                .iter()
                .cloned()
                .chain(survey.missing_sites())
                .collect(),
            warnings: [survey.warnings.clone(), question.digests_to_add()].concat(),
        };
        let mut known = KnownVersions::new(survey.policy);
        exposure.add_monitors(survey, &question, &mut known);
        exposure.add_unmonitored(survey, &sites, &question, &mut known);
        exposure.add_missing_sites(survey);
        exposure.add_misspellings(sought, &known);
        for inventory in &survey.inventories {
            exposure.unseen.extend(in_force::lacking(inventory, sought));
            exposure
                .warnings
                .extend(in_force::untold(inventory, survey.policy));
        }
        exposure.sites.sort_by_key(|site| site.state);
        exposure
    }

    fn add_monitors(
        &mut self,
        survey: &Survey<'_>,
        question: &Question<'_>,
        known: &mut KnownVersions<'_>,
    ) {
        for row in &survey.rows {
            let (state, detail) = state_of(row, question);
            self.sites.push(SiteExposure {
                site: row.site.clone(),
                cluster: row.cluster.clone(),
                namespace: Some(row.namespace.clone()),
                name: Some(row.name.clone()),
                state,
                detail,
            });
            for statement in row.runtime.iter().flat_map(|runtime| runtime.statements()) {
                known.add(&statement.values);
            }
        }
        for listed in survey
            .inventories
            .iter()
            .flat_map(|inventory| &inventory.monitors)
        {
            known.add(listed.monitor.desired());
            for period in listed
                .monitor
                .status()
                .iter()
                .flat_map(|status| &status.history)
            {
                known.add(&period.running);
            }
        }
    }

    fn add_unmonitored(
        &mut self,
        survey: &Survey<'_>,
        sites: &Sites,
        question: &Question<'_>,
        known: &mut KnownVersions<'_>,
    ) {
        let mut listed = HashSet::new();
        for (inventory, cluster) in survey.inventories.iter().zip(&survey.clusters) {
            if let Some(runtimes) = &inventory.runtimes {
                self.saw_pods |= runtimes.exports.pods().next().is_some();
                let failure = runtimes.exports.pods_failure.as_ref();
                self.unseen
                    .extend(failure.map(|problem| {
                        Cause::NotObserved.of(&inventory.source, problem.of_pods())
                    }));
            }
            for found in sites.unmonitored_in(inventory, question) {
                found
                    .statements
                    .iter()
                    .for_each(|statement| known.add(&statement.values));
                let site = found
                    .statements
                    .first()
                    .and_then(|statement| statement.values.site());
                let is_wanted = survey.filter.allows_namespace(&found.key.namespace)
                    && (site.is_none() || survey.filter.allows_site(site));
                if let Some((state, detail)) = found.answer
                    && is_wanted
                    && listed.insert((cluster, found.key.clone(), detail.clone()))
                {
                    self.sites.push(SiteExposure {
                        site: site.map(String::from),
                        cluster: inventory.cluster.clone(),
                        namespace: Some(found.key.namespace),
                        name: Some(found.key.name),
                        state,
                        detail,
                    });
                }
            }
        }
    }

    fn add_missing_sites(&mut self, survey: &Survey<'_>) {
        let has_read_all = survey
            .unseen
            .iter()
            .all(|unseen| unseen.cause == Cause::NothingFound);
        let detail = if has_read_all {
            "no monitor of it was read; give its --context, or call it inactive in the policy"
        } else {
            "its monitor may be in what could not be read"
        };
        let (left_out, missing): (Vec<_>, _) = (survey.unmonitored_sites.iter())
            .partition(|site| survey.filter.leaves_out(site, survey.policy));
        self.sites
            .extend(missing.into_iter().map(|site| SiteExposure {
                site: Some(site.clone()),
                cluster: None,
                namespace: None,
                name: None,
                state: State::Unknown,
                detail: detail.to_owned(),
            }));
        if !left_out.is_empty() {
            self.warnings.push(format!(
                "this says nothing of {} of the policy with no monitor in what was read: {}",
                counted(left_out.len(), "site"),
                listed(left_out)
            ));
        }
    }

    fn add_misspellings(&mut self, sought: &[Sought<'_>], known: &KnownVersions<'_>) {
        for recall in sought.iter().filter_map(|subject| subject.recall()) {
            for (field, value) in known.missing_from(recall) {
                let why = format!(
                    "the {} {} is in no release, monitor, runtime or recorded period; correct its spelling, or add a release that names it",
                    field.names().for_people,
                    quoted(value)
                );
                self.unseen
                    .push(Cause::NothingFound.of(format!("recall {}", shown(&recall.name)), why));
            }
        }
    }

    pub fn count(&self, state: State) -> usize {
        self.sites.iter().filter(|site| site.state == state).count()
    }

    pub fn is_exposed(&self) -> bool {
        self.count(State::Running) + self.count(State::Desired) > 0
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
