//! The objects that sites are made of.

use std::collections::{BTreeMap, BTreeSet};

use kube::core::{Selector, SelectorExt};
use serde::Deserialize;
use serde_json::Value;

use crate::monitor::{CONFIG_MAP, Consumer, DEPLOYMENT, ObjectKey, seems_marked};
use crate::text::shown;

/// The Deployments to describe and the ConfigMaps, each with its JSON or why that cannot be had.
#[derive(Default)]
pub struct Objects {
    pub(super) deployments: BTreeMap<ObjectKey, Result<Value, String>>,
    config_maps: BTreeMap<ObjectKey, Result<Value, String>>,
    /// They come from a cluster, so a ConfigMap that is not among them does not exist.
    pub has_all_that_exist: bool,
}

impl Objects {
    /// Keeps a ConfigMap, and a Deployment that is marked or that `selector` matches.
    pub fn add(&mut self, key: ObjectKey, object: Value, selector: Option<&Selector>) {
        let objects = match object["kind"].as_str() {
            Some(CONFIG_MAP) => &mut self.config_maps,
            Some(DEPLOYMENT) if is_wanted(&object, selector) => &mut self.deployments,
            _ => return,
        };
        let object = match objects.get(&key) {
            Some(earlier) if earlier.as_ref() != Ok(&object) => {
                Err("it is given more than once, with different content".to_owned())
            }
            _ => Ok(object),
        };
        objects.insert(key, object);
    }

    pub fn add_unread_config_map(&mut self, key: ObjectKey, why: String) {
        self.config_maps.insert(key, Err(why));
    }

    pub fn has_no_deployment(&self) -> bool {
        self.deployments.is_empty()
    }

    /// Those that the Deployments consume.
    pub fn needed_config_maps(&self) -> BTreeSet<ObjectKey> {
        let mut needed = BTreeSet::new();
        for (key, deployment) in &self.deployments {
            for container in deployment.iter().flat_map(Consumer::all_of).flatten() {
                let names = container.config_maps();
                needed.extend(names.map(|name| ObjectKey::new(&key.namespace, name)));
            }
        }
        needed
    }

    /// Those that `deployment` consumes, and that are not here.
    pub(super) fn missing_config_maps(
        &self,
        key: &ObjectKey,
        deployment: &Value,
    ) -> BTreeSet<String> {
        let containers = Consumer::all_of(deployment).unwrap_or_default();
        let names = containers.iter().flat_map(Consumer::config_maps);
        names
            .filter(|name| {
                !self
                    .config_maps
                    .contains_key(&ObjectKey::new(&key.namespace, name))
            })
            .map(str::to_owned)
            .collect()
    }

    pub(super) fn config_map(&self, namespace: &str, name: &str) -> Result<Option<&Value>, String> {
        let found = self.config_maps.get(&ObjectKey::new(namespace, name));
        (found.map(Result::as_ref).transpose())
            .map_err(|why| format!("its ConfigMap {} cannot be read: {why}", shown(name)))
    }
}

fn is_wanted(deployment: &Value, selector: Option<&Selector>) -> bool {
    let labels = BTreeMap::deserialize(&deployment["metadata"]["labels"]).unwrap_or_default();
    selector.is_some_and(|selector| selector.matches(&labels)) || seems_marked(deployment)
}
