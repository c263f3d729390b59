//! What a command reads from a cluster, once.

use std::collections::BTreeSet;

use anyhow::{Result, anyhow};
use futures_util::{StreamExt, stream};
use hyper::StatusCode;
use serde_json::Value;
use serde_json::value::RawValue;

use super::api::{Api, ApiError, Resource};
use super::cacheable::Cacheable;
use super::watch::Metadata;
use crate::monitor::{Exports, Monitor, ObjectKey, Pod, Problem};

/// Requests in flight.
const CONCURRENCY: usize = 32;
/// With more objects than this to read, one list is cheaper than asking for each.
const MOST_GETS: usize = 200;
/// With runtimes in more namespaces than this, one list of all pods is cheaper than a list for each.
const MOST_POD_LISTS: usize = 20;

/// An object's key, and the object or why it cannot be read.
type Fetched = (ObjectKey, Result<Value, String>);

/// The object of each monitor that `name_of` gives, in the monitor's namespace.
fn keys(monitors: &[&Monitor], name_of: fn(&Monitor) -> Option<&str>) -> BTreeSet<ObjectKey> {
    let key = |monitor: &&Monitor| Some(ObjectKey::new(monitor.namespace(), name_of(monitor)?));
    let keys = monitors.iter().filter_map(key);
    keys.filter(|key| could_exist(&key.namespace) && could_exist(&key.name))
        .collect()
}

/// The API server allows no object such a name, since in a URL's path it would mean something else.
fn could_exist(name: &str) -> bool {
    !name.trim_matches('.').is_empty() && !name.contains(['/', '%'])
}

/// The versions of `monitors` that the cluster has stored, for those that it has.
pub async fn stored_monitors(api: &Api, monitors: &[&Monitor]) -> Result<Vec<Monitor>> {
    let wanted = keys(monitors, |monitor| Some(monitor.name()));
    let mut stored = Vec::new();
    for (key, outcome) in fetch(api, Resource::MONITORS, &wanted).await {
        let object =
            outcome.map_err(|error| anyhow!("cannot read the stored RiskMonitors: {error}"))?;
        stored.push(Monitor::from_cluster(object, &key.namespace));
    }
    Ok(stored)
}

/// What a cluster holds of some runtimes.
#[derive(Default)]
pub struct StoredRuntimes {
    pub monitors: Vec<Monitor>,
    /// Deployments and ConfigMaps.
    pub objects: Vec<Value>,
}

/// The monitors that target these `objects`, each given by kind and key. With them come the stored versions of the
/// objects, and of all that those monitors or the `proposed` ones target.
pub async fn stored_runtimes(
    api: &Api,
    objects: &[(&'static str, &ObjectKey)],
    proposed: &[&Monitor],
) -> Result<StoredRuntimes> {
    let mut given = BTreeSet::from_iter(objects.iter().map(|&(kind, key)| (kind, key.clone())));
    given.retain(|(_, key)| could_exist(&key.namespace) && could_exist(&key.name));
    let mut stored = StoredRuntimes::default();
    for namespace in BTreeSet::from_iter(given.iter().map(|(_, key)| &key.namespace)) {
        let listed = api
            .objects_where(Resource::MONITORS, Some(namespace), |_| true)
            .await;
        let listed = listed.map_err(|error| {
            anyhow!("cannot tell which RiskMonitors target a Deployment or a ConfigMap: {error}")
        })?;
        let monitors = listed
            .into_iter()
            .map(|json| Monitor::from_cluster(json, namespace));
        let targets_one = |monitor: &Monitor| {
            monitor
                .target()
                .objects()
                .any(|object| given.contains(&object))
        };
        stored.monitors.extend(monitors.filter(targets_one));
    }
    let monitors = stored.monitors.iter().chain(proposed.iter().copied());
    given.extend(monitors.flat_map(|monitor| monitor.target().objects()));
    for resource in [Resource::DEPLOYMENTS, Resource::CONFIG_MAPS] {
        let of_this_kind = given.iter().filter(|(kind, _)| *kind == resource.kind);
        let wanted = of_this_kind.map(|(_, key)| key.clone());
        let wanted = wanted
            .filter(|key| could_exist(&key.namespace) && could_exist(&key.name))
            .collect();
        for (key, outcome) in fetch(api, resource, &wanted).await {
            let object = outcome.map_err(|error| {
                anyhow!("cannot read the stored {} {key}: {error}", resource.kind)
            })?;
            stored.objects.push(object);
        }
    }
    Ok(stored)
}

/// The Deployments, ConfigMaps and pods that `monitors` observe. One that cannot be read is recorded as such.
pub async fn observed_state(api: &Api, monitors: &[&Monitor]) -> Exports {
    let mut exports = Exports::default();
    let wanted = deployment_keys(monitors);
    observe(api, Resource::DEPLOYMENTS, &wanted, &mut exports).await;
    observe_config_maps(api, monitors, &mut exports).await;
    let namespaces = BTreeSet::from_iter(exports.workloads().map(|(key, _)| key.namespace.clone()));
    let scopes = if namespaces.len() > MOST_POD_LISTS {
        vec![None]
    } else {
        namespaces
            .iter()
            .map(|namespace| Some(namespace.as_str()))
            .collect()
    };
    observe_pods(api, &scopes, &mut exports).await;
    exports
}

/// Each of the `scopes` is a namespace, or with `None` all.
pub(super) async fn observe_pods(api: &Api, scopes: &[Option<&str>], exports: &mut Exports) {
    for &scope in scopes {
        let add = |object: &RawValue| {
            let pod = Metadata::of(object)
                .and_then(|metadata| Ok((metadata.key(), Pod::from_object(object)?)));
            match pod {
                Ok((key, pod)) => exports.add_pod(key, pod),
                Err(error) => exports.pods_failure = Some(Problem::malformed(&error)),
            }
        };
        if let Err(error) = api.list(Resource::PODS.in_full_pages(), scope, add).await {
            exports.pods_failure = Some(Problem::RequestFailed(error.to_string()));
            return;
        }
    }
}

pub(super) fn deployment_keys(monitors: &[&Monitor]) -> BTreeSet<ObjectKey> {
    keys(monitors, |monitor| Some(monitor.target().workload))
}

pub(super) async fn observe_config_maps(api: &Api, monitors: &[&Monitor], exports: &mut Exports) {
    let wanted = keys(monitors, |monitor| monitor.target().config_map);
    observe(api, Resource::CONFIG_MAPS, &wanted, exports).await;
}

async fn observe(
    api: &Api,
    resource: Resource,
    wanted: &BTreeSet<ObjectKey>,
    exports: &mut Exports,
) {
    for (key, outcome) in fetch(api, resource, wanted).await {
        let added = outcome.and_then(|object| exports.add(object, &key.namespace));
        if let Err(cause) = added {
            exports.add_failure(resource.kind, key, cause);
        }
    }
}

/// Reads the `wanted` objects. One is left out only if the API server says that it does not exist.
pub async fn fetch(api: &Api, resource: Resource, wanted: &BTreeSet<ObjectKey>) -> Vec<Fetched> {
    if wanted.len() <= MOST_GETS {
        return get_each(api, resource, wanted, None).await;
    }
    let [first, last] =
        [wanted.first(), wanted.last()].map(|key| key.map(|key| key.namespace.as_str()));
    let only_namespace = first.filter(|_| first == last);
    let key_of = |object: &Value| ObjectKey::in_metadata(&object["metadata"], "");
    let is_wanted = |object: &Value| wanted.contains(&key_of(object));
    match api.objects_where(resource, only_namespace, is_wanted).await {
        Ok(objects) => objects
            .into_iter()
            .map(|object| (key_of(&object), Ok(object)))
            .collect(),
        Err(refusal) => get_each(api, resource, wanted, Some(&refusal)).await,
    }
}

/// Asks for each object, unless an `earlier` error would befall them too.
///
/// A user who may not list may still get, and a Role can allow some names and not others. So a 403 is one request's.
pub(super) async fn get_each(
    api: &Api,
    resource: Resource,
    wanted: &BTreeSet<ObjectKey>,
    earlier: Option<&ApiError>,
) -> Vec<Fetched> {
    let befalls_the_rest =
        |error: &ApiError| (!error.is(StatusCode::FORBIDDEN)).then(|| error.to_string());
    let mut failure = earlier.and_then(befalls_the_rest);
    let mut answers = stream::iter(wanted)
        .map(|key| api.get(resource, Some(&key.namespace), &key.name))
        .buffered(CONCURRENCY);
    let mut outcomes = Vec::new();
    for key in wanted {
        if let Some(why) = &failure {
            outcomes.push((key.clone(), Err(why.clone())));
        } else if let Some(answer) = answers.next().await.and_then(Result::transpose) {
            failure = answer.as_ref().err().and_then(befalls_the_rest);
            outcomes.push((key.clone(), answer.map_err(|error| error.to_string())));
        }
    }
    outcomes
}
