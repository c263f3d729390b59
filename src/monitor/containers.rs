//! The containers of a pod template, and which of them may be the one that scores patients.

use serde::Deserialize;

use super::environment::Environment;
use super::image::Image;
use super::keys::Keys;
use super::marks::Annotations;
use super::pod_json::Spec;
use super::unavailable::Problem;
use crate::manifest::FieldPath;

pub(super) const DEFAULT_CONTAINER: &str = "kubectl.kubernetes.io/default-container";

/// The default container comes first, and the init containers last.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Containers(Box<[Container]>);

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Container {
    pub name: String,
    pub image: Image,
    pub environment: Environment,
    pub is_init: bool,
    /// In its own list.
    position: usize,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct PodTemplate {
    metadata: Option<PodMetadata>,
    spec: Spec,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PodMetadata {
    annotations: Option<Annotations>,
}

impl Containers {
    /// `keys` are those that the Deployment names.
    pub fn new(PodTemplate { metadata, spec }: PodTemplate, keys: &Keys) -> Self {
        let mut all = Vec::new();
        for (is_init, list) in [(false, &spec.containers), (true, &spec.init_containers)] {
            for (position, container) in list.iter().flatten().enumerate() {
                let mut environment = container.environment(&spec);
                if keys.is_empty() {
                    environment.forget_what_states_nothing();
                }
                all.push(Container {
                    environment,
                    image: Image::parse(&container.image),
                    name: container.name.clone(),
                    is_init,
                    position,
                });
            }
        }
        let annotations = metadata.and_then(|metadata| metadata.annotations);
        if let Some(default) = annotations.unwrap_or_default().get(DEFAULT_CONTAINER) {
            all.sort_by_key(|container| container.is_init || container.name != *default);
        }
        Self(all.into())
    }

    /// The one that is compared with the monitor: the `named` one, or without a name the default one.
    pub fn compared(&self, named: Option<&str>) -> Result<&Container, Problem> {
        let mut regular = self.0.iter().filter(|container| !container.is_init);
        let Some(wanted) = named else {
            return regular.next().ok_or(Problem::NoContainers);
        };
        let found = regular.clone().find(|container| container.name == wanted);
        found.ok_or_else(|| Problem::NoSuchContainer {
            wanted: wanted.to_owned(),
            present: regular.map(|container| container.name.clone()).collect(),
        })
    }

    /// Those that the policy is asked about: the `named` one if it is there, and else all.
    pub fn judged(&self, named: Option<&str>) -> &[Container] {
        match self.compared(named) {
            Ok(container) if named.is_some() => std::slice::from_ref(container),
            _ => &self.0,
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Container> {
        self.0.iter()
    }

    /// Roughly the bytes that this holds on the heap.
    pub fn weight(&self) -> usize {
        let each = self.0.iter().map(|container| {
            size_of_val(container)
                + container.name.len()
                + container.image.weight()
                + container.environment.weight()
        });
        each.sum()
    }
}

impl Container {
    /// Whether a container with this `name` and `image` may do this one's work, and is not merely beside it.
    pub fn is_like(&self, name: &str, image: &Image) -> bool {
        self.name == name || self.image.repository() == image.repository()
    }

    /// Where its Deployment gives it.
    pub fn path(&self) -> FieldPath {
        let list = if self.is_init {
            "initContainers"
        } else {
            "containers"
        };
        FieldPath::of(["spec", "template", "spec", list]).index(self.position)
    }
}
