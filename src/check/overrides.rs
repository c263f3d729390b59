//! kustomize's `images`, `replicas` and `configMapGenerator`, by which a runtime is something else than is written.

use serde_json::Value;

use crate::manifest::{FieldPath, FileError, Node, Source};
use crate::monitor::{DEPLOYMENT, Monitor, repository_of, stem_of_generated};

/// Where a kustomization, a Flux Kustomization and an Argo CD Application list them.
const PARENTS: [&[&str]; 3] = [&[], &["spec"], &["spec", "source", "kustomize"]];
const LISTS: [&str; 3] = ["images", "replicas", "configMapGenerator"];

pub(super) struct Override {
    sets: Sets,
    pub error: FileError,
}

enum Sets {
    /// Replaces this image, which is given without a tag or a digest.
    Image(String),
    Replicas {
        deployment: String,
        is_zero: bool,
    },
    ConfigMap(String),
}

impl Sets {
    fn read(list: &str, entry: &Value) -> Option<Self> {
        let name = entry["name"].as_str();
        Some(match list {
            "images" => {
                // Argo CD writes an entry as `OLD=NEW`, or as only the new one.
                let old = name.or(entry.as_str())?.split('=').next()?;
                Self::Image(repository_of(old).to_owned())
            }
            "replicas" => Self::Replicas {
                deployment: name?.to_owned(),
                is_zero: entry["count"] == 0 || entry["count"] == "0",
            },
            _ => Self::ConfigMap(name?.to_owned()),
        })
    }

    fn describe(&self) -> &'static str {
        match self {
            Self::Image(_) => "sets the image of",
            Self::Replicas { .. } => "stops or starts",
            Self::ConfigMap(_) => "generates the ConfigMap of",
        }
    }
}

impl Override {
    pub fn find(source: &Source, document: &Node) -> Vec<Self> {
        let mut found = Vec::new();
        for keys in PARENTS {
            let Some(parent) = keys.iter().try_fold(document, |node, key| node.get(key)) else {
                continue;
            };
            for list in LISTS {
                let entries = parent.get(list).and_then(Node::items).unwrap_or_default();
                for (index, entry) in entries.iter().enumerate() {
                    let Some(sets) = Sets::read(list, &entry.to_json()) else {
                        continue;
                    };
                    let field = FieldPath::of(keys.iter().copied()).key(list).index(index);
                    let why = format!(
                        "{} a monitor's runtime, and is not rendered here; use `riskgate diff`, give the rendered \
                         text, or list the file in .riskgateignore",
                        sets.describe()
                    );
                    let error = source.field_error(document, &field, &why);
                    found.push(Self { sets, error });
                }
            }
        }
        found
    }

    /// Whether it could change the verdict on this Deployment or ConfigMap.
    pub fn applies_to(&self, part: &Value) -> bool {
        match &self.sets {
            Sets::Image(repository) => {
                let containers = part["spec"]["template"]["spec"]["containers"].as_array();
                let mut images = containers
                    .into_iter()
                    .flatten()
                    .filter_map(|container| container["image"].as_str());
                images.any(|image| repository_of(image) == repository)
            }
            // No rule minds any other number of replicas.
            Sets::Replicas {
                deployment,
                is_zero,
            } => {
                part["kind"] == DEPLOYMENT
                    && part["metadata"]["name"] == *deployment
                    && *is_zero != (part["spec"]["replicas"] == 0)
            }
            Sets::ConfigMap(_) => false,
        }
    }

    pub fn generates_the_config_map_of(&self, monitor: &Monitor) -> bool {
        let (Sets::ConfigMap(name), Some(target)) = (&self.sets, monitor.target().config_map)
        else {
            return false;
        };
        target == name || stem_of_generated(target) == Some(name)
    }
}
