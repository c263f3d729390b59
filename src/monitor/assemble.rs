//! From a stored Deployment, its ConfigMap and its pods to one monitor's observation.

use std::sync::Arc;

use super::config_use::ConfigUse;
use super::containers::Container;
use super::environment::Environment;
use super::field::Field;
use super::key::ObjectKey;
use super::mounts::Consumed;
use super::names::{CONFIG_MAP, DEPLOYMENT};
use super::observed::{Health, Observation, Rollout, Runtime, Target, VersionUrl};
use super::own_pods::{Config, OwnPod, OwnPods, Statement};
use super::pod::{Pod, PodContainer};
use super::reading::Reading;
use super::stored_config::{NamedConfig, StoredConfig};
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

/// Combines a runtime's objects.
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

    let named_config =
        (target.config_map.zip(config_map)).map(|(name, stored)| NamedConfig { name, stored });
    let mut reading = workload.reading(Some(compared), named_config);
    let version_url = match &workload.marks.version_url {
        None => VersionUrl::None,
        Some(_) if !workload.available => VersionUrl::NoPodToAsk,
        Some(_) if !has_settled => {
            reading = Reading::default();
            VersionUrl::Unsettled
        }
        Some(_) => match probes.versions {
            Probe::Answered(answer) => {
                reading = reading.with(&answer);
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
    let unreadable = (workload.misspelling().map(unavailable))
        .or_else(|| {
            let NamedConfig { name, stored } = named_config?;
            let problem = Problem::UnreadableKeys(stored.keys.mistake()?.to_owned());
            Some(ObjectKey::new(target.namespace, name).unavailable(CONFIG_MAP, problem))
        })
        .or_else(|| Some(unavailable(reading.unknown.first()?.problem())));
    let values = workload.states(reading.values, target);

    let mut template = vec![Statement::new(&values, &compared.image, false)];
    for other in containers.iter().filter(|other| *other != compared) {
        let is_sidecar = !compared.is_like(&other.name, &other.image);
        template.push(Statement::new(&values, &other.image, is_sidecar));
    }
    let site = Site {
        workload,
        compared,
        config: named_config,
        values: &values,
        has_a_version_url: version_url != VersionUrl::None,
    };
    let pods = selected.unwrap_or_default().iter();
    let mut own = Vec::from_iter(
        pods.filter(|pod| !workload.disowns(target.workload, pod))
            .map(|pod| site.own_pod(pod)),
    );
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
            use_by_the_template: ConfigUse::new(
                &compared.environment,
                &workload.marks.keys,
                NamedConfig { name, stored },
            ),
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
        unreadable,
    })
}

/// What a pod is read against.
struct Site<'a> {
    workload: &'a Workload,
    compared: &'a Container,
    config: Option<NamedConfig<'a>>,
    values: &'a Values,
    has_a_version_url: bool,
}

impl Site<'_> {
    fn own_pod(&self, pod: &Arc<Pod>) -> OwnPod {
        let is_sidecar =
            |container: &PodContainer| !self.compared.is_like(&container.name, &container.image);
        let containers = || pod.containers.iter();
        let scoring = (containers().find(|container| *container.name == self.compared.name))
            .or_else(|| containers().find(|container| !is_sidecar(container)));
        let no_env = Environment::default();
        let env = scoring.map_or(&no_env, |container| &container.environment);
        let keys = &self.workload.marks.keys;
        let with_its_env = |reading: Reading| reading.with_environment(env, keys, self.config);

        let read_once =
            (self.config).filter(|config| pod.consumes(config.name) == Some(Consumed::AtStart));
        let read_once = Reading::default().with_config_map(read_once.map(|config| config.stored));
        let given = with_its_env(read_once);

        let mut stated = self.values.clone();
        let mut odd_variable = None;
        // A version URL tells what was loaded, however it was.
        if !self.has_a_version_url {
            let without_env = || self.workload.reading(None, self.config);
            let alike = with_its_env(without_env()).values;
            odd_variable = Field::stated().find(|&field| alike.get(field) != stated.get(field));
            let own = match &pod.claims {
                Some(claims) => with_its_env(without_env().with(claims)).values,
                None => alike,
            };
            stated = own.with(Field::DesiredReplicas, stated.get(Field::DesiredReplicas));
        }
        // What a Job's pod reads says nothing of the runtime.
        let config = (self.config).filter(|_| scoring.is_some() && !pod.is_of_another_kind());
        let config_use =
            config.map(|config| ConfigUse::new(env, keys, config).with_doubt_of(&given));
        OwnPod {
            statements: Statement::of_pod(pod, &stated, is_sidecar),
            pod: pod.clone(),
            given: given.values,
            config_use,
            odd_variable,
        }
    }
}
