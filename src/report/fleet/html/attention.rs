//! What a committee should look at, the most serious first.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use crate::fleet::{AlertState, Fleet, Row, SiteAlerts};
use crate::monitor::{ConditionStatus, Reason};
use crate::report::alerts::words::comparison;
use crate::report::fleet::words;
use crate::text::escape;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
enum Kind {
    #[serde(rename = "Recalled")]
    Recalled,
    #[serde(rename = "Not monitored")]
    NotMonitored,
    #[serde(rename = "Breaks the policy")]
    BreaksPolicy,
    #[serde(rename = "Alerts above")]
    AlertsAbove,
    #[serde(rename = "Alerts below")]
    AlertsBelow,
    #[serde(rename = "Not as desired")]
    NotAsDesired,
    #[serde(rename = "Not confirmed")]
    NotConfirmed,
    #[serde(rename = "Stopped")]
    Stopped,
}

/// All that is amiss at some monitors or sites alike, under the heading of the most serious thing.
#[derive(Serialize)]
pub struct Concern {
    kind: Kind,
    is_serious: bool,
    sites: Vec<String>,
    details: Vec<String>,
}

impl Concern {
    pub fn site_count(&self) -> usize {
        self.sites.len()
    }

    pub fn is_a_recall(&self) -> bool {
        self.kind == Kind::Recalled
    }

    fn new(site: &str, mut problems: Vec<(Kind, String)>) -> Option<Self> {
        problems.sort_by_key(|(kind, _)| *kind);
        let kind = problems.first()?.0;
        Some(Self {
            kind,
            is_serious: kind <= Kind::AlertsBelow,
            sites: vec![escape(site).into_owned()],
            details: problems
                .iter()
                .map(|(_, text)| escape(text).into_owned())
                .collect(),
        })
    }
}

pub fn concerns(fleet: &Fleet) -> Vec<Concern> {
    let compared = fleet.alerts.iter().flat_map(|alerts| &alerts.sites);
    let mut of_alerts: BTreeMap<_, _> = compared
        .filter_map(|site| Some((&site.site, alert_problem(site)?)))
        .collect();
    let mut concerns = Vec::new();
    for row in &fleet.monitors {
        let site = row.site.clone().unwrap_or_else(|| row.monitor());
        let mut problems = problems(row, fleet.observed);
        problems.extend(of_alerts.remove(&site));
        concerns.extend(Concern::new(&site, problems));
    }
    let no_monitor = if fleet.partial {
        "The policy lists this site, and no monitor of it is in what could be read."
    } else {
        "The policy lists this site, but it has no monitor."
    };
    for site in &fleet.unmonitored {
        let mut problems = vec![(Kind::NotMonitored, no_monitor.to_owned())];
        problems.extend(of_alerts.remove(site));
        concerns.extend(Concern::new(site, problems));
    }
    for (site, problem) in of_alerts {
        concerns.extend(Concern::new(site, vec![problem]));
    }
    for conflict in &fleet.conflicts {
        let text = format!(
            "The monitors {} ask different things of this Deployment.",
            conflict.monitors.join(" and ")
        );
        let deployment = format!("{}/{}", conflict.namespace, conflict.deployment);
        concerns.extend(Concern::new(&deployment, vec![(Kind::NotAsDesired, text)]));
    }
    concerns.sort_by_key(|concern| concern.kind);
    merge_alike(concerns)
}

/// In a wave or a recall, dozens of sites have the very same concern.
fn merge_alike(concerns: Vec<Concern>) -> Vec<Concern> {
    let mut merged: Vec<Concern> = Vec::new();
    let mut positions: HashMap<Vec<String>, usize> = HashMap::new();
    for concern in concerns {
        match positions.entry(concern.details.clone()) {
            Entry::Occupied(position) => merged[*position.get()].sites.extend(concern.sites),
            Entry::Vacant(position) => {
                position.insert(merged.len());
                merged.push(concern);
            }
        }
    }
    merged
}

fn alert_problem(site: &SiteAlerts) -> Option<(Kind, String)> {
    let (kind, lead) = match site.state() {
        AlertState::Above => (
            Kind::AlertsAbove,
            "It raises more alerts than were validated",
        ),
        AlertState::Below => (
            Kind::AlertsBelow,
            "It raises fewer alerts than were validated",
        ),
        AlertState::Unknown => (Kind::NotConfirmed, "Its alerts could not be compared"),
        AlertState::Unclear | AlertState::Within => return None,
    };
    Some((kind, format!("{lead}: {}.", comparison(site))))
}

fn problems(row: &Row, observed: bool) -> Vec<(Kind, String)> {
    let mut problems = Vec::new();
    if let Some(recall) = &row.running_recall {
        let text = format!(
            "It runs a version that is recalled by {}: {}",
            recall.name,
            recall.reason.trim()
        );
        problems.push((Kind::Recalled, text));
    }
    for finding in row
        .findings()
        .filter(|finding| finding.exception().is_none())
    {
        let kind = match finding.rule.as_str() {
            "release-recalled" if row.running_recall.is_some() => {
                let text = "Its monitor still asks for a recalled version, too.";
                problems.push((Kind::Recalled, text.to_owned()));
                continue;
            }
            "release-recalled" => Kind::Recalled,
            // Said above, in plainer words.
            "runtime-recalled" if row.running_recall.is_some() => continue,
            _ => Kind::BreaksPolicy,
        };
        problems.push((kind, format!("{} ({})", finding.message(), finding.rule)));
    }
    if row.stopped {
        problems.push((
            Kind::Stopped,
            "It is stopped on purpose, so it flags no patient.".to_owned(),
        ));
        return problems;
    }

    let drifts = words::drifts(row);
    if !drifts.is_empty() {
        problems.push((
            Kind::NotAsDesired,
            format!("It runs {}.", drifts.join("; ")),
        ));
    }
    if row.has_no_pods
        || matches!(
            row.reason,
            Reason::RuntimeUnhealthy | Reason::HealthCheckFailed
        )
    {
        problems.push((
            Kind::NotMonitored,
            "Its runtime is not serving, so it may flag no patient.".to_owned(),
        ));
    }
    // With nothing observed at all, the page says so once.
    if observed {
        if let Some(doubt) = &row.doubt {
            problems.push((
                Kind::NotConfirmed,
                format!("What it runs is not confirmed: {doubt}."),
            ));
        } else if problems.is_empty() && row.ready != ConditionStatus::True {
            let kind = match row.ready {
                ConditionStatus::Unknown => Kind::NotConfirmed,
                _ => Kind::NotAsDesired,
            };
            problems.push((kind, format!("It is not Ready: {}.", row.ready_message)));
        }
        if row.states_no_threshold() {
            let text = "Its threshold is not confirmed, as its runtime states none.";
            problems.push((Kind::NotConfirmed, text.to_owned()));
        }
    }
    problems.dedup();
    problems
}
