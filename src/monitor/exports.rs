//! Observed state that was read once: from exported files, or from a cluster by a command.

use std::collections::HashMap;

use serde_json::Value;

use super::assemble::{Probes, assemble};
use super::key::ObjectKey;
use super::names::{CONFIG_MAP, DEPLOYMENT, KIND};
use super::observed::{Observation, Observer, RuntimeState, Target};
use super::unavailable::{Problem, Unavailable};
use super::values::Values;
use super::view::Monitor;
use super::workload::Workload;

/// Objects of one kind, or for each why it cannot be read.
type Objects<T> = HashMap<ObjectKey, Result<T, Problem>>;

#[derive(Debug, Default)]
pub struct Exports {
    workloads: Objects<Workload>,
    config_maps: Objects<Values>,
    /// By the key of the monitor that carries each.
    fixtures: HashMap<ObjectKey, RuntimeState>,
}

impl Exports {
    pub fn workload(&self, key: &ObjectKey) -> Option<&Workload> {
        self.workloads.get(key)?.as_ref().ok()
    }

    /// Adds one object, and ignores other kinds. Only a malformed `runtimeState` is an error.
    pub fn add(&mut self, object: Value, default_namespace: &str) -> Result<(), String> {
        let key = ObjectKey::in_metadata(&object["metadata"], default_namespace);
        match object["kind"].as_str() {
            Some(DEPLOYMENT) => {
                let workload =
                    Workload::from_deployment(&object).map_err(|error| Problem::malformed(&error));
                insert(&mut self.workloads, key, workload);
            }
            Some(CONFIG_MAP) => {
                let reported =
                    Values::from_config_map(&object).map_err(|error| Problem::malformed(&error));
                insert(&mut self.config_maps, key, reported);
            }
            Some(KIND) if object.get("runtimeState").is_some() => {
                self.fixtures
                    .insert(key, fixture_of(object, default_namespace)?);
            }
            _ => {}
        }
        Ok(())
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
        assemble(target, workload, config_map, Probes::SKIPPED)
    }
}
