//! The few facts that riskgate keeps of a Pod, from a file or a cluster alike.

use std::ops::RangeInclusive;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Deserializer};

use super::environment::{Environment, Source};
use super::image::{Image, is_digest};
use super::keys::Keys;
use super::marks::Marks;
use super::mounts::Consumed;
use super::pod_json::{ContainerStatus, Owner, PodJson};
use super::string_map::StringMap;
use super::values::Values;
use super::weight;

/// The kubelet reads a container's environment before it starts the container, and reports that start to the second.
const START_UP: SignedDuration = SignedDuration::from_secs(2);

#[derive(Clone, Debug, PartialEq)]
pub struct Pod {
    pub name: Box<str>,
    pub(super) labels: StringMap,
    pub(super) owner: Option<Owner>,
    pub has_ended: bool,
    pub is_terminating: bool,
    /// For each container, the time in which it read its environment. Empty if the pod gives no times.
    pub(super) starts: Box<[RangeInclusive<Timestamp>]>,
    /// Init and ephemeral containers too.
    pub containers: Box<[PodContainer]>,
    /// What its annotations state, if anything.
    pub claims: Option<Box<Values>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PodContainer {
    pub(super) name: Box<str>,
    /// As the pod's spec names it.
    pub(super) image: Image,
    pub(super) environment: Environment,
    /// The digest in its `imageID`, once it has started.
    build: Option<Arc<str>>,
    /// An image that came from no registry has only the node's own id, which no digest in a policy can be told from.
    is_pulled: bool,
}

impl Pod {
    pub fn read<'de, D: Deserializer<'de>>(pod: D) -> Result<Self, D::Error> {
        let PodJson {
            metadata,
            spec,
            status,
        } = PodJson::deserialize(pod)?;
        let status = status.unwrap_or_default();

        let mut containers = Vec::new();
        let scheduled = status.start_time.or(metadata.creation_timestamp);
        let mut starts = Vec::new();
        for container in spec.containers() {
            let status = status.of_container(&container.name);
            let started = status.and_then(ContainerStatus::started_at);
            starts.extend(scheduled.map(|scheduled| time_of_start(scheduled, started)));
            let id = status.and_then(|status| status.image_id.as_deref());
            containers.push(PodContainer {
                environment: container.environment(&spec),
                ..PodContainer::new(&container.name, &container.image, id)
            });
        }

        let claims = Marks::read(&metadata.annotations.unwrap_or_default()).claims;
        Ok(Self {
            name: metadata.name,
            labels: StringMap::from_map(&metadata.labels.unwrap_or_default()),
            owner: metadata.owner_references.into_iter().flatten().next(),
            has_ended: matches!(status.phase.as_deref(), Some("Succeeded" | "Failed")),
            is_terminating: metadata.deletion_timestamp.is_some(),
            starts: starts.into(),
            containers: containers.into(),
            claims: (!claims.is_empty()).then(|| Box::new(claims)),
        })
    }

    /// The Deployment that its owner is named after. A Deployment names each of its ReplicaSets NAME-HASH.
    pub(super) fn deployment(&self) -> Option<&str> {
        let owner = self.owner.as_ref()?;
        let (deployment, _hash) = owner.name.rsplit_once('-')?;
        (&*owner.kind == "ReplicaSet").then_some(deployment)
    }

    /// Whether a Job, a StatefulSet or the like owns it.
    pub fn is_of_another_kind(&self) -> bool {
        self.owner
            .as_ref()
            .is_some_and(|owner| &*owner.kind != "ReplicaSet")
    }

    /// No container that it now has read its environment before this.
    pub fn started(&self) -> Option<Timestamp> {
        self.starts.iter().map(|start| *start.start()).min()
    }

    /// Each use that a container makes of a ConfigMap.
    pub(super) fn config_maps(&self) -> impl Iterator<Item = (&str, Consumed)> {
        let containers = self.containers.iter();
        containers.flat_map(|container| container.environment.uses())
    }

    pub(super) fn consumes(&self, config_map: &str) -> Option<Consumed> {
        let of_it = self.config_maps().filter(|(name, _)| *name == config_map);
        of_it.map(|(_, how)| how).max()
    }

    /// What its annotations state, and over that the entries of its containers' `env` that `keys` name.
    pub fn values_under<'a>(&self, keys: impl Iterator<Item = &'a Keys>) -> Values {
        let mut values = self.claims.as_deref().cloned().unwrap_or_default();
        for (field, name) in keys.flat_map(Keys::iter) {
            let mut containers = self.containers.iter();
            let entry = containers.find_map(|container| container.environment.entry(name));
            if let Some((_, Source::Literal(value))) = entry {
                values.set(field, Some(value.clone()));
            }
        }
        values
    }

    pub fn consumes_a_config_map(&self) -> bool {
        self.config_maps().next().is_some()
    }

    /// Roughly the bytes that this holds on the heap.
    pub fn weight(&self) -> usize {
        let owner = self.owner.iter().map(|owner| owner.name.len());
        let claims = (self.claims.iter()).map(|claims| size_of::<Values>() + claims.weight());
        let containers = self.containers.iter().map(|container| {
            let build = container.build.as_deref().map_or(0, str::len);
            size_of_val(container)
                + container.name.len()
                + container.image.weight()
                + container.environment.weight()
                + build
        });
        let own = [
            self.name.len(),
            self.labels.heap_bytes(),
            size_of_val(&*self.starts),
        ];
        let parts = owner.chain(claims).chain(containers).chain(own);
        parts.map(weight::allocation).sum()
    }
}

/// A container may wait long for an image or a ConfigMap, or be restarted, so its own start counts once it has one.
fn time_of_start(scheduled: Timestamp, started: Option<Timestamp>) -> RangeInclusive<Timestamp> {
    let latest = started.map_or(scheduled, |started| started.max(scheduled));
    let earliest = latest.checked_sub(START_UP).unwrap_or(scheduled);
    earliest.max(scheduled)..=latest
}

impl PodContainer {
    /// An `id` is `[docker-pullable://]REPOSITORY@DIGEST`, or `[docker://]DIGEST` for an image that was not pulled.
    fn new(name: &str, image: &str, id: Option<&str>) -> Self {
        let id = id.unwrap_or_default();
        let digest = id.rsplit(['@', '/']).next();
        Self {
            name: name.into(),
            image: Image::parse(image),
            environment: Environment::default(),
            build: digest.filter(|digest| is_digest(digest)).map(Arc::from),
            is_pulled: id.contains('@'),
        }
    }

    pub fn repository(&self) -> &Arc<str> {
        self.image.repository()
    }

    /// What tells its image from every other build, whatever their tags.
    pub(super) fn build(&self) -> Option<&Arc<str>> {
        self.build.as_ref().or(self.image.digest())
    }

    /// Its image, once with each digest that is known for it. A registry's index and its entries have different ones.
    pub(super) fn images(&self) -> impl Iterator<Item = Image> {
        let pulled = (self.build.as_ref())
            .filter(|build| self.is_pulled && Some(*build) != self.image.digest())
            .map(|digest| self.image.with_digest(digest.clone()));
        let is_told_by_its_spec = pulled.is_none() || self.image.digest().is_some();
        pulled
            .into_iter()
            .chain(is_told_by_its_spec.then(|| self.image.clone()))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn read(pod: Value) -> Pod {
        Pod::read(&pod).unwrap()
    }

    #[test]
    fn only_env_and_a_sub_path_are_read_once() {
        let pod = read(json!({"spec": {
            "initContainers": [{"env": [{"value": "x"}, {"valueFrom": {"configMapKeyRef": {"name": "key"}}}]}],
            "containers": [{
                "envFrom": [{"configMapRef": {"name": "all"}}, {"secretRef": {"name": "secret"}}],
                "volumeMounts": [
                    {"name": "a", "subPath": null}, {"name": "b", "subPath": "model"}, {"name": "b"},
                    {"name": "c", "subPathExpr": "$(SITE)"}, {"name": "token"},
                ],
            }],
            "volumes": [
                {"name": "a", "configMap": {"name": "folder"}},
                {"name": "b", "configMap": {"name": "file"}},
                {"name": "c", "projected": {"sources": [{"configMap": {"name": "projected"}}]}},
                {"name": "token", "projected": {"sources": [{"configMap": {"name": "kube-root-ca.crt"}}]}},
                {"name": "unmounted", "configMap": {"name": "unmounted"}},
            ],
        }}));
        assert_eq!(
            format!("{:?}", Vec::from_iter(pod.config_maps())),
            r#"[("all", AtStart), ("folder", Mounted), ("file", AtStart), ("file", Mounted), ("projected", AtStart), ("key", AtStart)]"#
        );
        assert_eq!(pod.consumes("file"), Some(Consumed::AtStart));
    }

    #[test]
    fn only_a_registrys_digest_names_the_image() {
        for (image, id, names, build) in [
            ("r/a:1", "r/a@sha256:b", "1 sha256:b", Some("sha256:b")),
            (
                "r/a:1",
                "docker-pullable://r/a@sha256:b",
                "1 sha256:b",
                Some("sha256:b"),
            ),
            ("r/a:1", "sha256:b", "1", Some("sha256:b")),
            ("r/a:1", "docker://sha256:b", "1", Some("sha256:b")),
            ("r/a:1", "", "1", None),
            ("r/a@sha256:a", "r/a@sha256:a", "sha256:a", Some("sha256:a")),
            (
                "r/a@sha256:a",
                "r/a@sha256:b",
                "sha256:b, sha256:a",
                Some("sha256:b"),
            ),
        ] {
            let container = PodContainer::new("api", image, Some(id));
            let images = container
                .images()
                .map(|image| Vec::from_iter(image.names()).join(" "));
            assert_eq!(Vec::from_iter(images).join(", "), names, "{image} {id}");
            assert_eq!(
                container.build().map(|build| &**build),
                build,
                "{image} {id}"
            );
        }
    }
}
