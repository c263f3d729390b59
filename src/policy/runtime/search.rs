//! Tries each edit that could ask for a runtime's values, and keeps the findings of the one that is nearest to legal.

use super::completions::{completions, releases_fitting};
use super::places::{possible_channels, possible_monitors, possible_sites};
use super::{RuntimeFinding, RuntimeRequest};
use crate::monitor::{Field, Finding, Monitor, Severity, Values};
use crate::policy::Policy;
use crate::policy::rules::runtime::{FITS_A_RECALL, RANGE, RECALLED, STEP, UNAPPROVED};

/// Keeps an object that states little from costing much under a policy of thousands of sites and releases.
const MAX_ATTEMPTS: usize = 20_000;

/// What is wrong with one edit.
struct Attempt {
    findings: Vec<RuntimeFinding>,
    distance: Distance,
}

/// How far an edit is from legal. Earlier fields weigh more, and the later ones only choose the clearest refusal.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Distance {
    worst: Option<Severity>,
    /// It is recalled only for a value that was filled in.
    fits_a_recall: bool,
    is_unapproved: bool,
    findings: usize,
}

/// One place that the object may be in.
struct Place<'a> {
    monitor: &'a Monitor,
    site: &'a str,
    channel: &'a str,
}

/// At `site`, or with `None` at any.
pub(super) fn nearest_to_legal(
    policy: &Policy,
    request: &RuntimeRequest<'_>,
    site: Option<&str>,
) -> Vec<RuntimeFinding> {
    let sites = site.map_or_else(|| possible_sites(policy, request), |site| vec![site]);
    let monitors = possible_monitors(policy, request);
    let mut places = Vec::new();
    for site in &sites {
        for monitor in &monitors {
            let channels = possible_channels(policy, request, monitor, site).into_iter();
            places.extend(channels.map(|channel| Place {
                monitor,
                site,
                channel,
            }));
        }
    }
    let search = Search { policy, request };
    let (mut findings, gave_up) = search.best_of(&places);

    let is_on_one_channel = places
        .iter()
        .all(|place| place.channel == places[0].channel);
    let remark = match (site.is_some() || sites.len() == 1, is_on_one_channel) {
        _ if gave_up => {
            "too much is left open to try it all, so state the site, channel and versions"
        }
        (true, true) => return findings,
        (true, false) => "its channel is unknown, and it is wrong on every one",
        (false, _) => "its site is unknown, and it is wrong at every one",
    };
    for RuntimeFinding { finding, .. } in &mut findings {
        if finding.is_error() && finding.rule != RECALLED.id {
            finding.problem += &format!(" ({remark})");
        }
    }
    findings
}

struct Search<'a> {
    policy: &'a Policy,
    request: &'a RuntimeRequest<'a>,
}

impl Search<'_> {
    /// The findings, and whether some edits were left untried.
    fn best_of(&self, places: &[Place<'_>]) -> (Vec<RuntimeFinding>, bool) {
        let likely = self.likely_statements();
        let mut best: Option<Attempt> = None;
        let mut attempts = 0;
        'places: for place in places {
            let statements = self.request.statements.iter();
            let placed = Vec::from_iter(statements.map(|values| place.fill(values)));
            for &position in &likely {
                for spec in completions(self.policy, place.monitor, &placed[position]) {
                    let attempt = self.attempt(place, &placed, position, &spec);
                    if attempt.findings.is_empty() {
                        return (Vec::new(), false);
                    }
                    if best
                        .as_ref()
                        .is_none_or(|best| attempt.distance < best.distance)
                    {
                        best = Some(attempt);
                    }
                    attempts += placed.len();
                    if attempts >= MAX_ATTEMPTS {
                        break 'places;
                    }
                }
            }
        }
        let best = best.expect("there is always a place, a statement and a completion");
        (best.findings, attempts >= MAX_ATTEMPTS)
    }

    /// The containers whose image fits a release, if any does. A sidecar's would escape that release's limits.
    fn likely_statements(&self) -> Vec<usize> {
        let statements = self.request.statements;
        let all = 0..statements.len();
        let fits = |&position: &usize| {
            let mut releases = releases_fitting(self.policy, &statements[position]);
            releases.next().is_some()
        };
        let fitting = Vec::from_iter(all.clone().filter(fits));
        if fitting.is_empty() {
            all.collect()
        } else {
            fitting
        }
    }

    /// Judges `spec`, which completes the one of the `placed` statements at this `position`.
    fn attempt(
        &self,
        place: &Place<'_>,
        placed: &[Values],
        position: usize,
        spec: &Values,
    ) -> Attempt {
        let Self { policy, request } = *self;
        let stated = &placed[position];
        let from = self.start_of_the_step(stated, spec);
        let edit = request.imagine(policy, place.monitor, from.as_ref(), spec);

        let mut findings = self.recalls(place, placed, spec);
        let is_recalled = policy.is_under_recall(stated);
        let fits_a_recall = if is_recalled {
            Vec::new()
        } else {
            FITS_A_RECALL.findings(&edit)
        };
        let unapproved = UNAPPROVED.findings(&edit);
        let (is_unapproved, adds_a_recall) = (!unapproved.is_empty(), !fits_a_recall.is_empty());
        let of_the_spec = [
            RANGE.findings(&edit),
            STEP.findings(&edit),
            unapproved,
            fits_a_recall,
        ];
        findings.extend(
            of_the_spec
                .into_iter()
                .flatten()
                .map(|finding| RuntimeFinding {
                    finding,
                    statement: position,
                }),
        );
        let distance = Distance {
            worst: findings.iter().map(|found| found.finding.severity).max(),
            fits_a_recall: adds_a_recall,
            is_unapproved,
            findings: findings.len(),
        };
        Attempt { findings, distance }
    }

    /// The recalls that cover any container, each once.
    fn recalls(&self, place: &Place<'_>, placed: &[Values], spec: &Values) -> Vec<RuntimeFinding> {
        let mut findings = Vec::<RuntimeFinding>::new();
        for (statement, stated) in placed.iter().enumerate() {
            if !self.policy.is_under_recall(stated) {
                continue;
            }
            // An exception may hold only at some thresholds.
            let stated = stated.with(Field::HighRiskThreshold, spec.get(Field::HighRiskThreshold));
            let edit = self
                .request
                .imagine(self.policy, place.monitor, None, &stated);
            let is_new = |finding: &Finding| findings.iter().all(|known| known.finding != *finding);
            let new = Vec::from_iter(RECALLED.findings(&edit).into_iter().filter(is_new));
            findings.extend(
                new.into_iter()
                    .map(|finding| RuntimeFinding { finding, statement }),
            );
        }
        findings
    }

    /// What the monitor would desire before it desires `spec`. Only the `stated` values can break the rules on a step.
    fn start_of_the_step(&self, stated: &Values, spec: &Values) -> Option<Values> {
        let from = self.request.from?;
        let mut old = from.or(spec);
        for field in [Field::HighRiskThreshold, Field::DesiredPolicyVersion] {
            if from.get(field).is_none() || stated.get(field).is_none() {
                old.set(field, None);
            }
        }
        // Another model may have another scale. With no monitor, only the object can tell that it stays the same.
        if from.model().is_none() {
            old.set(Field::HighRiskThreshold, None);
        }
        Some(old)
    }
}

impl Place<'_> {
    fn fill(&self, stated: &Values) -> Values {
        let mut placed = stated.clone();
        for (field, value) in [
            (Field::SiteId, self.site),
            (Field::RolloutChannel, self.channel),
        ] {
            if placed.get(field) != Some(value) {
                placed.set(field, Some(value.into()));
            }
        }
        placed
    }
}
