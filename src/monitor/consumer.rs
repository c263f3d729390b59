//! What each container of a Deployment takes its settings from.

use serde::Deserialize;
use serde_json::Value;

use super::containers::DEFAULT_CONTAINER;
use super::environment::Environment;
use super::pod_json::PodJson;

pub struct Consumer {
    pub name: String,
    pub environment: Environment,
    /// The ConfigMaps in its volumes.
    pub mounted: Vec<String>,
}

impl Consumer {
    /// The default container comes first. Init containers are left out.
    pub fn all_of(deployment: &Value) -> serde_json::Result<Vec<Self>> {
        let template = Option::<PodJson>::deserialize(&deployment["spec"]["template"])?;
        let PodJson { metadata, spec, .. } = template.unwrap_or_default();
        let mut all = Vec::from_iter(spec.containers.iter().flatten().map(|container| {
            let mounted = container.mounted_config_maps(&spec).into_iter();
            Self {
                name: container.name.clone(),
                environment: container.environment(),
                mounted: mounted.map(|(name, _)| name.to_owned()).collect(),
            }
        }));
        let annotations = metadata.annotations.unwrap_or_default();
        all.sort_by_key(|container| annotations.get(DEFAULT_CONTAINER) != Some(&container.name));
        Ok(all)
    }

    pub fn config_maps(&self) -> impl Iterator<Item = &str> {
        let mounted = self.mounted.iter().map(String::as_str);
        self.environment.config_maps().chain(mounted)
    }
}
