//! What a command reads from a cluster, once.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, anyhow, bail};
use futures_util::{StreamExt, stream};
use hyper::StatusCode;
use serde_json::Value;

use super::api::{Api, ApiError, Resource};
use crate::manifest::Source;
use crate::monitor::{Exports, Monitor, ObjectKey};
use crate::text::listed;

/// Namespaces that are read at once, and requests in flight for each.
const CONCURRENCY: usize = 8;
/// With more objects than this to read in one namespace, listing it is cheaper than asking for each.
const MOST_GETS: usize = 50;
/// With more namespaces than this to read from, so is one list of the whole cluster.
const MOST_NAMESPACES: usize = 100;

/// The names of the objects to read, by namespace.
#[derive(Default)]
struct Wanted<'a>(BTreeMap<&'a str, BTreeSet<&'a str>>);

/// An object's key, and the object or why it cannot be read.
type Fetched = (ObjectKey, Result<Value, String>);

impl<'a> Wanted<'a> {
    fn add(&mut self, namespace: &'a str, name: &'a str) {
        if could_exist(namespace) && could_exist(name) {
            self.0.entry(namespace).or_default().insert(name);
        }
    }

    fn contains(&self, key: &ObjectKey) -> bool {
        let names = self.0.get(key.namespace.as_str());
        names.is_some_and(|names| names.contains(key.name.as_str()))
    }

    /// The same outcome for each object of `namespace`.
    fn all_failed(&self, namespace: &str, error: &ApiError) -> Vec<Fetched> {
        let names = self.0[namespace].iter();
        names
            .map(|name| (ObjectKey::new(namespace, name), Err(error.to_string())))
            .collect()
    }
}

/// The API server allows no object such a name, since in a URL's path it would mean something else.
fn could_exist(name: &str) -> bool {
    !name.trim_matches('.').is_empty() && !name.contains(['/', '%'])
}

/// The versions of `monitors` that the cluster has stored, for those that it has.
pub async fn stored_monitors(api: &Api, monitors: &[&Monitor]) -> Result<Vec<Monitor>> {
    let mut wanted = Wanted::default();
    for monitor in monitors {
        wanted.add(monitor.namespace(), monitor.name());
    }
    let mut stored = Vec::new();
    for (key, outcome) in fetch(api, Resource::MONITORS, &wanted).await {
        let object =
            outcome.map_err(|error| anyhow!("cannot read the stored RiskMonitors: {error}"))?;
        stored.push(Monitor::from_cluster(object, &key.namespace));
    }
    Ok(stored)
}

/// The Deployments and ConfigMaps that `monitors` observe. One that cannot be read is recorded as such.
pub async fn observed_state(api: &Api, monitors: &[&Monitor]) -> Exports {
    let mut exports = Exports::default();
    observe(
        api,
        Resource::DEPLOYMENTS,
        wanted_deployments(monitors),
        &mut exports,
    )
    .await;
    observe_config_maps(api, monitors, &mut exports).await;
    exports
}

fn wanted_deployments<'a>(monitors: &[&'a Monitor]) -> Wanted<'a> {
    let mut deployments = Wanted::default();
    for target in monitors.iter().map(|monitor| monitor.target()) {
        deployments.add(target.namespace, target.workload);
    }
    deployments
}

/// The Deployments of `monitors`, after a list of all of them got `refusal`. Those that cannot be read go to `failures`.
pub(super) async fn deployments_of(
    api: &Api,
    monitors: &[&Monitor],
    refusal: &ApiError,
    failures: &mut Exports,
) -> Vec<Value> {
    let (resource, wanted) = (Resource::DEPLOYMENTS, wanted_deployments(monitors));
    let mut deployments = Vec::new();
    for (key, outcome) in fetch_after(refusal, api, resource, &wanted).await {
        match outcome {
            Ok(deployment) => deployments.push(deployment),
            Err(cause) => failures.add_failure(resource.kind, key, cause),
        }
    }
    deployments
}

pub(super) async fn observe_config_maps(api: &Api, monitors: &[&Monitor], exports: &mut Exports) {
    let mut config_maps = Wanted::default();
    for target in monitors.iter().map(|monitor| monitor.target()) {
        if let Some(name) = target.config_map {
            config_maps.add(target.namespace, name);
        }
    }
    observe(api, Resource::CONFIG_MAPS, config_maps, exports).await;
}

async fn observe(api: &Api, resource: Resource, wanted: Wanted<'_>, exports: &mut Exports) {
    for (key, outcome) in fetch(api, resource, &wanted).await {
        let added = outcome.and_then(|object| exports.add(object, &key.namespace));
        if let Err(cause) = added {
            exports.add_failure(resource.kind, key, cause);
        }
    }
}

/// The policy in a ConfigMap: its `policy.yaml`, or its only entry.
pub async fn config_map_source(api: &Api, namespace: &str, name: &str) -> Result<Source> {
    let label = format!("configmap:{namespace}/{name}");
    let object = api
        .get(Resource::CONFIG_MAPS, namespace, name)
        .await
        .with_context(|| format!("cannot read {label}"))?;
    let object = object.with_context(|| format!("{label} does not exist"))?;
    let data = object["data"].as_object().cloned().unwrap_or_default();
    let entry = if data.len() == 1 {
        data.values().next()
    } else {
        data.get("policy.yaml")
    };
    let Some(text) = entry.and_then(Value::as_str) else {
        bail!(
            "{label} has no policy.yaml; its keys are {}",
            listed(data.keys())
        );
    };
    Ok(Source::decode(label, text.as_bytes())?)
}

/// Reads the `wanted` objects. One is left out only if the API server says that it does not exist.
async fn fetch(api: &Api, resource: Resource, wanted: &Wanted<'_>) -> Vec<Fetched> {
    if wanted.0.len() <= MOST_NAMESPACES {
        return fetch_by_namespace(api, resource, wanted).await;
    }
    match list(api, resource, None, wanted).await {
        Ok(outcomes) => outcomes,
        Err(refusal) => fetch_after(&refusal, api, resource, wanted).await,
    }
}

/// A user who may not list everything may still have rights in each namespace, or to each object.
async fn fetch_after(
    refusal: &ApiError,
    api: &Api,
    resource: Resource,
    wanted: &Wanted<'_>,
) -> Vec<Fetched> {
    if refusal.is(StatusCode::FORBIDDEN) {
        return fetch_by_namespace(api, resource, wanted).await;
    }
    wanted
        .0
        .keys()
        .flat_map(|namespace| wanted.all_failed(namespace, refusal))
        .collect()
}

async fn fetch_by_namespace(api: &Api, resource: Resource, wanted: &Wanted<'_>) -> Vec<Fetched> {
    stream::iter(wanted.0.keys())
        .map(async |namespace| {
            let outcomes = fetch_in(api, resource, namespace, wanted).await;
            outcomes.unwrap_or_else(|error| wanted.all_failed(namespace, &error))
        })
        .buffered(CONCURRENCY)
        .concat()
        .await
}

async fn fetch_in(
    api: &Api,
    resource: Resource,
    namespace: &str,
    wanted: &Wanted<'_>,
) -> Result<Vec<Fetched>, ApiError> {
    let names = &wanted.0[namespace];
    if names.len() > MOST_GETS {
        match list(api, resource, Some(namespace), wanted).await {
            // The right to get does not imply the right to list.
            Err(error) if error.is(StatusCode::FORBIDDEN) => {}
            listed => return listed,
        }
    }
    get_each(api, resource, namespace, names).await
}

async fn list(
    api: &Api,
    resource: Resource,
    namespace: Option<&str>,
    wanted: &Wanted<'_>,
) -> Result<Vec<Fetched>, ApiError> {
    let objects = api
        .objects_where(resource, namespace, |object| {
            wanted.contains(&key_of(object))
        })
        .await?;
    Ok(objects
        .into_iter()
        .map(|object| (key_of(&object), Ok(object)))
        .collect())
}

fn key_of(object: &Value) -> ObjectKey {
    ObjectKey::in_metadata(&object["metadata"], "")
}

/// A Role can allow some names and not others, so a 403 is one object's. Any other error would befall the rest too.
async fn get_each(
    api: &Api,
    resource: Resource,
    namespace: &str,
    names: &BTreeSet<&str>,
) -> Result<Vec<Fetched>, ApiError> {
    let mut answers = stream::iter(names)
        .map(async |name| (*name, api.get(resource, namespace, name).await))
        .buffered(CONCURRENCY);
    let mut outcomes = Vec::new();
    while let Some((name, answer)) = answers.next().await {
        let key = ObjectKey::new(namespace, name);
        match answer {
            Ok(Some(object)) => outcomes.push((key, Ok(object))),
            Ok(None) => {}
            Err(error) if error.is(StatusCode::FORBIDDEN) => {
                outcomes.push((key, Err(error.to_string())));
            }
            Err(error) => return Err(error),
        }
    }
    Ok(outcomes)
}
