//! Observed state that was read once: from exported files, or from a cluster by a command.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, OnceLock};

use serde_json::Value;

use super::assemble::{Probes, assemble};
use super::key::ObjectKey;
use super::names::{CONFIG_MAP, DEPLOYMENT, KIND, POD};
use super::observed::{Observation, Observer, RuntimeState, Target};
use super::pod::Pod;
use super::pod_selector::{PodsByDeployment, Selectors};
use super::stored_config::StoredConfig;
use super::unavailable::{Problem, Unavailable};
use super::view::Monitor;
use super::workload::Workload;

/// Objects of one kind, or for each why it cannot be read.
type Objects<T> = HashMap<ObjectKey, Result<T, Problem>>;

#[derive(Debug, Default)]
pub struct Exports {
    workloads: Objects<Workload>,
    config_maps: Objects<Arc<StoredConfig>>,
    /// The unfinished ones. Exports of two clusters may each have one of a name, and both count.
    pods: BTreeMap<ObjectKey, Vec<Arc<Pod>>>,
    /// Made once everything has been added.
    selected: OnceLock<PodsByDeployment>,
    /// Why the pods could not be listed, if they could not.
    pub pods_failure: Option<Problem>,
    /// By the key of the monitor that carries each.
    fixtures: HashMap<ObjectKey, RuntimeState>,
}

impl Exports {
    pub fn workload(&self, key: &ObjectKey) -> Option<&Workload> {
        self.workloads.get(key)?.as_ref().ok()
    }

    /// Every Deployment that can be read.
    pub fn workloads(&self) -> impl Iterator<Item = (&ObjectKey, &Workload)> {
        let all = self.workloads.iter();
        all.filter_map(|(key, workload)| Some((key, workload.as_ref().ok()?)))
    }

    /// Every Deployment, and whether it may be a runtime by its annotations.
    pub fn deployments(&self) -> impl Iterator<Item = (&ObjectKey, bool)> {
        let may_be_marked =
            |workload: &Workload| workload.is_marked() || workload.misspelling().is_some();
        let all = self.workloads.iter();
        all.map(move |(key, workload)| (key, workload.as_ref().map_or(true, may_be_marked)))
    }

    /// The repository, the tag and the build of each image for which all three are known.
    pub fn builds(&self) -> impl Iterator<Item = (&str, &str, &str)> {
        let templates = self
            .workloads()
            .flat_map(|(_, workload)| workload.containers.iter());
        let pinned = templates.map(|container| (&container.image, container.image.digest()));
        let containers = self.pods().flat_map(|(_, pod)| &pod.containers);
        let started = containers.map(|container| (&container.image, container.build()));
        pinned
            .chain(started)
            .filter_map(|(image, build)| Some((&**image.repository(), image.tag()?, &**build?)))
    }

    /// Every unfinished pod, in the order of their keys.
    pub fn pods(&self) -> impl Iterator<Item = (&ObjectKey, &Arc<Pod>)> {
        let all = self.pods.iter();
        all.flat_map(|(key, pods)| pods.iter().map(move |pod| (key, pod)))
    }

    /// Adds one object, and ignores other kinds. Only a malformed Pod or `runtimeState` is an error.
    pub fn add(&mut self, object: Value, default_namespace: &str) -> Result<(), String> {
        let key = ObjectKey::in_metadata(&object["metadata"], default_namespace);
        self.selected.take();
        match object["kind"].as_str() {
            Some(DEPLOYMENT) => {
                let workload =
                    Workload::from_deployment(&object).map_err(|error| Problem::malformed(&error));
                insert(&mut self.workloads, key, workload);
            }
            Some(CONFIG_MAP) => {
                let stored =
                    StoredConfig::read(&object).map_err(|error| Problem::malformed(&error));
                insert(&mut self.config_maps, key, stored.map(Arc::new));
            }
            Some(POD) => {
                let pod = Pod::read(&object).map_err(|error| {
                    key.unavailable(POD, Problem::malformed(&error)).to_string()
                })?;
                self.add_pod(key, pod);
            }
            Some(KIND) if object.get("runtimeState").is_some() => {
                self.fixtures
                    .insert(key, fixture_of(object, default_namespace)?);
            }
            _ => {}
        }
        Ok(())
    }

    pub fn add_pod(&mut self, key: ObjectKey, pod: Pod) {
        self.selected.take();
        if !pod.has_ended {
            let pods = self.pods.entry(key).or_default();
            if pods.iter().all(|known| **known != pod) {
                pods.push(Arc::new(pod));
            }
        }
    }

    fn selected_by(&self, deployment: &ObjectKey) -> Result<&[Arc<Pod>], &Problem> {
        if let Some(problem) = &self.pods_failure {
            return Err(problem);
        }
        let selected = self.selected.get_or_init(|| {
            let selectors = self
                .workloads()
                .map(|(key, workload)| (key.clone(), workload.selector.clone()));
            Selectors::from_iter(selectors).sort(self.pods())
        });
        Ok(selected.get(deployment).map_or(&[], Vec::as_slice))
    }

    /// Records that a Deployment or a ConfigMap could not be read from a cluster.
    pub fn add_failure(&mut self, kind: &str, key: ObjectKey, cause: impl ToString) {
        let problem = Problem::RequestFailed(cause.to_string());
        if kind == DEPLOYMENT {
            self.workloads.insert(key, Err(problem));
        } else {
            self.config_maps.insert(key, Err(problem));
        }
    }
}

/// Exports of two clusters may each have an object of one name. Keeping either could hide the other's drift.
fn insert<T: PartialEq>(objects: &mut Objects<T>, key: ObjectKey, object: Result<T, Problem>) {
    let object = match objects.get(&key) {
        Some(earlier) if *earlier != object => Err(Problem::Malformed(
            "it is given more than once, with different content".to_owned(),
        )),
        _ => object,
    };
    objects.insert(key, object);
}

fn fixture_of(manifest: Value, default_namespace: &str) -> Result<RuntimeState, String> {
    let monitor = Monitor::from_manifest(manifest, default_namespace);
    if let Some(fixture) = monitor.runtime_state() {
        return Ok(fixture.clone());
    }
    let problems: Vec<_> = monitor
        .violations()
        .map(|violation| format!("{}: {}", violation.field, violation.message))
        .collect();
    Err(problems.join("; "))
}

fn find<'a, T>(
    objects: &'a Objects<T>,
    kind: &'static str,
    key: &ObjectKey,
) -> Result<&'a T, Unavailable> {
    match objects.get(key) {
        Some(Ok(object)) => Ok(object),
        Some(Err(problem)) => Err(key.unavailable(kind, problem.clone())),
        None => Err(key.unavailable(kind, Problem::NotFound)),
    }
}

impl Observer for Exports {
    fn observe(&self, target: &Target<'_>) -> Observation {
        let key = |name| ObjectKey::new(target.namespace, name);
        // A fixture stands in only where there is no Deployment, and not for one that cannot be read.
        if !self.workloads.contains_key(&key(target.workload))
            && let Some(fixture) = self.fixtures.get(&key(target.monitor))
        {
            return fixture.observe(target);
        }
        let workload = find(&self.workloads, DEPLOYMENT, &key(target.workload))?;
        let config_map = match target.config_map {
            Some(name) => Some(find(&self.config_maps, CONFIG_MAP, &key(name))?),
            None => None,
        };
        let selected = self.selected_by(&key(target.workload));
        assemble(target, workload, config_map, selected, Probes::SKIPPED)
    }
}
