//! What each container of a Deployment takes its settings from.

use serde::Deserialize;
use serde_json::Value;

use super::containers::DEFAULT_CONTAINER;
use super::environment::Environment;
use super::pod_json::PodJson;

pub struct Consumer {
    pub name: String,
    pub environment: Environment,
}

impl Consumer {
    /// The default container comes first. Init containers are left out.
    pub fn all_of(deployment: &Value) -> serde_json::Result<Vec<Self>> {
        let template = Option::<PodJson>::deserialize(&deployment["spec"]["template"])?;
        let PodJson { metadata, spec, .. } = template.unwrap_or_default();
        let mut all = Vec::from_iter(spec.containers.iter().flatten().map(|container| Self {
            name: container.name.clone(),
            environment: container.environment(&spec),
        }));
        let annotations = metadata.annotations.unwrap_or_default();
        all.sort_by_key(|container| annotations.get(DEFAULT_CONTAINER) != Some(&container.name));
        Ok(all)
    }

    pub fn config_maps(&self) -> impl Iterator<Item = &str> {
        self.environment.uses().map(|(name, _)| name)
    }
}
