//! The Deployment or ConfigMap of a request, and what the cache knows of the site around it.

use std::sync::Arc;

use serde_json::Value;

use super::review::{AdmissionRequest, RuntimeKind, Verb};
use crate::cluster::Cache;
use crate::monitor::{
    CONFIG_MAP, ConfigMap, DEPLOYMENT, Monitor, ObjectKey, Problem, RuntimeObject,
    stem_of_generated,
};
use crate::verdict::{MonitorOf, RuntimeEdit};

/// The object of a request, before and after.
pub(super) struct Submission {
    pub kind: RuntimeKind,
    pub key: ObjectKey,
    old: Option<RuntimeObject>,
    new: Option<RuntimeObject>,
}

/// Each stored monitor that targets the object, with the other half of its runtime.
#[derive(Default)]
pub(super) struct Surroundings(Vec<(Arc<Monitor>, Option<RuntimeObject>)>);

/// Why an edit cannot be judged, or not in full. The text continues "as".
#[derive(Debug, thiserror::Error)]
pub(super) enum Unknown {
    #[error("the server runs without --live")]
    NotLive,
    #[error("no policy is in force")]
    NoPolicy,
    /// The parser's own message is left out, since it may quote a ConfigMap's value.
    #[error("it cannot be read")]
    Unreadable,
    #[error("{what} {problem}")]
    Cache {
        what: &'static str,
        problem: Problem,
    },
}

impl Unknown {
    pub fn is_outside_the_watch(&self) -> bool {
        matches!(
            self,
            Self::Cache {
                problem: Problem::NamespaceNotWatched,
                ..
            }
        )
    }
}

impl Submission {
    /// Takes the objects out of `request`. An error comes with the key of the object that it is about.
    pub fn read(
        request: &mut AdmissionRequest<'_>,
        cache: Option<&Cache>,
    ) -> Result<Self, (ObjectKey, Unknown)> {
        let (old, new) = request.take_objects();
        // A deletecollection names its object only in `oldObject`.
        let own_name = new
            .as_ref()
            .or(old.as_ref())
            .and_then(|object| object["metadata"]["name"].as_str());
        let key = request.key_named(own_name);
        // Without its new object, a write would be taken for a delete.
        let is_whole = request.parse_error.is_none()
            && new.is_none() == (request.operation == Some(Verb::Delete));
        let Some(kind) = request.runtime_kind().filter(|_| is_whole) else {
            return Err((key, Unknown::Unreadable));
        };
        let read = |object: Option<Value>| {
            let object = object.map(|object| read_object(kind, &key, &object, cache));
            object.transpose().map_err(|why| (key.clone(), why))
        };
        let (old, new) = (read(old)?, read(new)?);
        Ok(Self {
            kind,
            key,
            old,
            new,
        })
    }

    /// To whoever scales a Deployment, it is no Scale.
    pub fn object_kind(&self) -> &'static str {
        match self.kind {
            RuntimeKind::Deployment | RuntimeKind::Scale => DEPLOYMENT,
            RuntimeKind::ConfigMap => CONFIG_MAP,
        }
    }

    pub fn surroundings(&self, cache: Option<&Cache>) -> Result<Surroundings, Unknown> {
        let cache = cache.ok_or(Unknown::NotLive)?;
        let targets_it = |monitor: &Monitor| match self.kind {
            RuntimeKind::Deployment | RuntimeKind::Scale => {
                monitor.target().workload == self.key.name
            }
            RuntimeKind::ConfigMap => {
                monitor.target().config_map == Some(&self.key.name)
                    || self.is_the_next_config_map_of(monitor)
            }
        };
        let monitors = cache
            .monitors_in(&self.key.namespace, targets_it)
            .map_err(|problem| Unknown::Cache {
                what: "the list of its namespace's monitors",
                problem,
            })?;
        let mut surroundings = Surroundings::default();
        for monitor in monitors {
            let other = self.other_object(&monitor, cache)?;
            surroundings.0.push((monitor, other));
        }
        Ok(surroundings)
    }

    /// One for each monitor, or one alone if the object is marked and has none. Empty for another team's object.
    pub fn edits<'a>(&'a self, surroundings: &'a Surroundings) -> Vec<RuntimeEdit<'a>> {
        let alone = RuntimeEdit {
            key: &self.key,
            old: self.old.as_ref(),
            new: self.new.as_ref(),
            other: None,
            monitor: MonitorOf::Unknown,
        };
        if surroundings.0.is_empty() {
            return Vec::from_iter(alone.is_marked().then_some(alone));
        }
        let sites = surroundings.0.iter().map(|(monitor, other)| RuntimeEdit {
            other: other.as_ref(),
            monitor: MonitorOf::Stored(monitor),
            ..alone
        });
        sites.collect()
    }

    /// Whether it creates the successor of `monitor`'s hash-named ConfigMap, which no stored monitor can name yet.
    fn is_the_next_config_map_of(&self, monitor: &Monitor) -> bool {
        let (None, Some(new), Some(stem)) =
            (&self.old, &self.new, stem_of_generated(&self.key.name))
        else {
            return false;
        };
        monitor.target().config_map.and_then(stem_of_generated) == Some(stem)
            && new
                .site()
                .is_none_or(|site| monitor.desired().site() == Some(site))
    }

    /// The other half of `monitor`'s runtime, if it has one and that exists.
    fn other_object(
        &self,
        monitor: &Monitor,
        cache: &Cache,
    ) -> Result<Option<RuntimeObject>, Unknown> {
        let target = monitor.target();
        let key = |name| ObjectKey::new(target.namespace, name);
        let found = match (self.kind, target.config_map) {
            (RuntimeKind::ConfigMap, _) => cache
                .workload(&key(target.workload))
                .map(|workload| RuntimeObject::Deployment((*workload).clone())),
            (_, Some(name)) => cache
                .config_map(&key(name))
                .map(|stored| RuntimeObject::ConfigMap(ConfigMap::unmarked(name, &stored))),
            (_, None) => return Ok(None),
        };
        match found {
            Ok(object) => Ok(Some(object)),
            Err(Problem::NotFound | Problem::Malformed(_)) => Ok(None),
            Err(problem) => Err(Unknown::Cache {
                what: "the rest of its runtime",
                problem,
            }),
        }
    }
}

impl Surroundings {
    pub fn monitor_names(&self) -> Vec<&str> {
        self.0.iter().map(|(monitor, _)| monitor.name()).collect()
    }
}

fn read_object(
    kind: RuntimeKind,
    key: &ObjectKey,
    object: &Value,
    cache: Option<&Cache>,
) -> Result<RuntimeObject, Unknown> {
    let read = match kind {
        RuntimeKind::Deployment => RuntimeObject::read(DEPLOYMENT, object),
        RuntimeKind::ConfigMap => RuntimeObject::read(CONFIG_MAP, object),
        RuntimeKind::Scale => return scaled_deployment(key, object, cache),
    };
    read.map_err(|_| Unknown::Unreadable)
}

/// A Scale holds only the replicas, so the rest comes from the cached Deployment.
fn scaled_deployment(
    key: &ObjectKey,
    scale: &Value,
    cache: Option<&Cache>,
) -> Result<RuntimeObject, Unknown> {
    let replicas = match &scale["spec"]["replicas"] {
        // The API server leaves a zero out.
        Value::Null => 0,
        replicas => replicas.as_i64().ok_or(Unknown::Unreadable)?,
    };
    let cached = cache.ok_or(Unknown::NotLive)?.workload(key);
    let deployment = cached.map_err(|problem| Unknown::Cache {
        what: "its Deployment",
        problem,
    })?;
    Ok(RuntimeObject::Deployment(
        deployment.with_replicas(replicas),
    ))
}
