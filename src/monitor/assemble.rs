//! From stored Deployments and ConfigMaps to one monitor's observation.

use super::key::ObjectKey;
use super::names::DEPLOYMENT;
use super::observed::{Health, Observation, Rollout, Runtime, Target, VersionUrl};
use super::unavailable::Problem;
use super::values::Values;
use super::workload::Workload;

/// The latest call of a URL.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Probe<T> {
    /// This source calls no URLs.
    Skipped,
    Answered(T),
    /// There is no usable answer, for this reason.
    Silent(String),
}

/// What the URLs of one Deployment answered.
pub struct Probes {
    /// False from the start of a rollout until only its own pods can have given these answers.
    pub has_settled: bool,
    /// The HTTP status code.
    pub readiness: Probe<u16>,
    pub versions: Probe<Values>,
}

impl Probes {
    /// For sources that call no URLs.
    pub(super) const SKIPPED: Self = Self {
        has_settled: true,
        readiness: Probe::Skipped,
        versions: Probe::Skipped,
    };
}

/// Combines a runtime's objects. The version URL outranks the ConfigMap, which outranks annotations.
pub fn assemble(
    target: &Target<'_>,
    workload: &Workload,
    config_map: Option<&Values>,
    probes: Probes,
) -> Observation {
    let unavailable = |problem| {
        ObjectKey::new(target.namespace, target.workload).unavailable(DEPLOYMENT, problem)
    };
    let containers = &workload.containers;
    containers.compared(target.container).map_err(unavailable)?;

    let has_settled = probes.has_settled;
    let rollout = match workload.rollout {
        Rollout::Finished if !has_settled => Rollout::Settling,
        rollout => rollout,
    };

    let mut values = match config_map {
        Some(config_map) => config_map.or(&workload.marks.claims),
        None => workload.marks.claims.clone(),
    };
    let version_url = match &workload.marks.version_url {
        None => VersionUrl::Settled,
        Some(_) if !workload.available => VersionUrl::NoPodToAsk,
        Some(_) if !has_settled => {
            values = Values::default();
            VersionUrl::Unsettled
        }
        Some(_) => match probes.versions {
            Probe::Answered(answer) => {
                values = answer.or(&values);
                VersionUrl::Settled
            }
            Probe::Silent(why) => return Err(unavailable(Problem::VersionUrl(why))),
            Probe::Skipped => VersionUrl::Skipped,
        },
    };

    let health = match &workload.marks.readiness_url {
        _ if !workload.available => Health::WorkloadUnavailable,
        None => Health::Healthy,
        Some(_) => match probes.readiness {
            Probe::Skipped => Health::ReadinessSkipped,
            Probe::Answered(200..300) => Health::Healthy,
            // A stalled rollout does not end by waiting, so a failure during it is reported.
            _ if !has_settled && rollout != Rollout::Stalled => Health::ReadinessUnsettled,
            Probe::Answered(code) => {
                Health::CheckFailed(format!("the readiness URL answered {code}"))
            }
            Probe::Silent(why) => Health::Unknown(unavailable(Problem::ReadinessUrl(why))),
        },
    };
    let others = containers.judged(target.container).iter().skip(1);
    Ok(Runtime {
        values: workload.states(values, target),
        other_images: others.map(|other| other.image.clone()).collect(),
        has_pods: workload.has_pods,
        rollout,
        health,
        version_url,
        misspelling: workload.misspelling().map(unavailable),
    })
}
