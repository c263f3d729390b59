//! From a stored Deployment, its ConfigMap and its pods to one monitor's observation.

use std::sync::Arc;

use super::key::ObjectKey;
use super::names::DEPLOYMENT;
use super::observed::{Health, Observation, Rollout, Runtime, Target, VersionUrl};
use super::own_pods::{Config, OwnPod, OwnPods, Statement};
use super::pod::Pod;
use super::stored_config::StoredConfig;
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
///
/// `selected` has the unfinished pods that the Deployment's selector matches.
pub fn assemble(
    target: &Target<'_>,
    workload: &Workload,
    config_map: Option<&Arc<StoredConfig>>,
    selected: Result<&[Arc<Pod>], &Problem>,
    probes: Probes,
) -> Observation {
    let unavailable = |problem| {
        ObjectKey::new(target.namespace, target.workload).unavailable(DEPLOYMENT, problem)
    };
    let containers = &workload.containers;
    let compared = containers.compared(target.container).map_err(unavailable)?;

    let has_settled = probes.has_settled;
    let mut rollout = match workload.rollout {
        Rollout::Finished if !has_settled => Rollout::Settling,
        rollout => rollout,
    };

    let mut values = match config_map {
        Some(config_map) => config_map.values.or(&workload.marks.claims),
        None => workload.marks.claims.clone(),
    };
    let version_url = match &workload.marks.version_url {
        None => VersionUrl::None,
        Some(_) if !workload.available => VersionUrl::NoPodToAsk,
        Some(_) if !has_settled => {
            values = Values::default();
            VersionUrl::Unsettled
        }
        Some(_) => match probes.versions {
            Probe::Answered(answer) => {
                values = answer.or(&values);
                VersionUrl::Answered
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
    let values = workload.states(values, target);

    let mut template = vec![Statement::new(&values, &compared.image, false)];
    for other in containers.iter().filter(|other| *other != compared) {
        let is_sidecar = !compared.is_like(&other.name, &other.image);
        template.push(Statement::new(&values, &other.image, is_sidecar));
    }
    let mut own = Vec::new();
    for pod in selected.unwrap_or_default() {
        if !workload.disowns(target.workload, pod) {
            let claims = (pod.claims.as_ref()).filter(|_| version_url == VersionUrl::None);
            let stated = claims.map_or_else(|| values.clone(), |claims| claims.or(&values));
            let statements = Statement::of_pod(pod, &stated, |container| {
                !compared.is_like(&container.name, &container.image)
            });
            own.push(OwnPod {
                pod: pod.clone(),
                statements,
            });
        }
    }
    if target.container.is_some() {
        let of_pods = own.iter_mut().map(|own| &mut own.statements);
        of_pods
            .chain([&mut template])
            .for_each(Statement::forget_the_tags_of_sidecars);
    }

    // A version URL tells what was loaded, however it was.
    let config = (target.config_map.zip(config_map))
        .filter(|(_, stored)| version_url == VersionUrl::None && !stored.values.is_empty())
        .map(|(name, stored)| Config {
            deployment: target.workload.to_owned(),
            name: name.to_owned(),
            stored: stored.clone(),
        });
    let mut pods = OwnPods::new(own, config, selected.err());
    if workload.has_rolled_out() {
        pods.look_for_an_odd_one(compared, containers);
    }
    if pods.odd_one.is_some() {
        rollout = Rollout::Unfinished;
    }
    Ok(Runtime {
        values,
        template,
        names_its_container: target.container.is_some(),
        has_pods: workload.has_pods || !pods.is_empty(),
        pods,
        rollout,
        health,
        version_url,
        misspelling: workload.misspelling().map(unavailable),
    })
}
