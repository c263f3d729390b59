//! What a site's own pods add to all that its Deployment and its ConfigMap state.

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::Timestamp;

use super::config_use::ConfigUse;
use super::containers::{Container, Containers};
use super::field::Field;
use super::generated_name::{have_one_stem, stem_of_generated};
use super::image::Image;
use super::mounts::Consumed;
use super::pod::{Pod, PodContainer};
use super::status::{Loaded, Status};
use super::stored_config::{NamedConfig, StoredConfig};
use super::unavailable::Problem;
use super::values::Values;
use crate::text::shown;

/// What a runtime states, with the image of one container.
#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    pub values: Values,
    pub repository: Arc<str>,
    /// What tells the image from every other build, if that is known.
    pub build: Option<Arc<str>>,
    /// It has neither the name nor the repository of the container that is compared with the monitor.
    pub is_sidecar: bool,
}

impl Statement {
    pub(super) fn new(values: &Values, image: &Image, is_sidecar: bool) -> Self {
        Self {
            values: values.clone().with_image(image),
            repository: image.repository().clone(),
            build: image.digest().cloned(),
            is_sidecar,
        }
    }

    /// One for each container of `pod`, and for each digest that its image is known by.
    pub fn of_pod(
        pod: &Pod,
        values: &Values,
        is_sidecar: impl Fn(&PodContainer) -> bool,
    ) -> Vec<Self> {
        let mut statements = Vec::new();
        for container in &pod.containers {
            statements.extend(container.images().map(|image| Self {
                build: container.build().cloned(),
                ..Self::new(values, &image, is_sidecar(container))
            }));
        }
        statements
    }

    /// A sidecar's tag may be a recalled one by chance, but its digest cannot.
    pub(super) fn forget_the_tags_of_sidecars(statements: &mut Vec<Self>) {
        statements
            .retain(|statement| !statement.is_sidecar || statement.values.image_digest().is_some());
        for Self { values, .. } in statements
            .iter_mut()
            .filter(|statement| statement.is_sidecar)
        {
            let image = Image::known_as(values.image_digest().unwrap_or_default());
            *values = values.clone().with_image(&image);
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct OwnPod {
    pub pod: Arc<Pod>,
    pub statements: Vec<Statement>,
    /// What it was given as it started: by its `env`, and by the ConfigMap if it reads that only once.
    pub given: Values,
    /// The first field in which its `env` is not its Deployment's.
    pub(super) odd_variable: Option<Field>,
    /// `None` with no ConfigMap, and for a pod that does not do its Deployment's work.
    pub(super) config_use: Option<ConfigUse>,
}

/// A ConfigMap that is taken at its word, for want of a version URL.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Config {
    pub deployment: String,
    pub name: String,
    pub stored: Arc<StoredConfig>,
    /// It counts where no pod does its work. A mutating webhook can give the pods another.
    pub use_by_the_template: ConfigUse,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct OwnPods {
    pods: Vec<OwnPod>,
    config: Option<Config>,
    /// Why they are not known, if they are not. There are none then.
    pub failure: Option<String>,
    /// Names a pod that does not run what its Deployment states, although that has rolled out.
    pub odd_one: Option<String>,
}

/// Whether the pods have read what their ConfigMap now states. Each text says why.
#[derive(Debug, PartialEq)]
pub enum Restart {
    NotNeeded,
    Pending(String),
    Unknown(String),
}

impl OwnPods {
    pub(super) fn new(
        pods: Vec<OwnPod>,
        config: Option<Config>,
        failure: Option<&Problem>,
    ) -> Self {
        Self {
            pods,
            config,
            failure: failure.map(Problem::of_pods),
            odd_one: None,
        }
    }

    /// The terminating ones too.
    pub fn iter(&self) -> impl Iterator<Item = &OwnPod> {
        self.pods.iter()
    }

    pub fn is_empty(&self) -> bool {
        self.pods.is_empty()
    }

    pub(super) fn statements_mut(&mut self) -> impl Iterator<Item = &mut Statement> {
        self.pods.iter_mut().flat_map(|own| &mut own.statements)
    }

    fn staying(&self) -> impl Iterator<Item = &Pod> {
        self.iter()
            .map(|own| &*own.pod)
            .filter(|pod| !pod.is_terminating)
    }

    /// The digests that the pods which are not terminating have pulled for the image of `values`.
    pub fn digests_of(&self, values: &Values) -> BTreeSet<&str> {
        let staying = self.iter().filter(|own| !own.pod.is_terminating);
        staying
            .flat_map(|own| &own.statements)
            .filter(|statement| !statement.is_sidecar && statement.values.image() == values.image())
            .filter_map(|statement| statement.values.image_digest())
            .collect()
    }

    pub(super) fn look_for_an_odd_one(&mut self, compared: &Container, template: &Containers) {
        // No rollout replaces a Job's pod.
        let odd_one = self
            .iter()
            .filter(|own| !own.pod.is_terminating && !own.pod.is_of_another_kind())
            .find_map(|own| {
                let pod = &own.pod;
                let how = has_another_image(pod, compared, template)
                    .or_else(|| reads_another_version(pod, &self.config.as_ref()?.name))
                    .or_else(|| {
                        let key = own.odd_variable?.names().key;
                        Some(format!("has another {key} in its env than its Deployment"))
                    })?;
                Some(format!("the pod {} {how}", shown(&pod.name)))
            });
        self.odd_one = odd_one;
    }

    /// Those that read the ConfigMap as they started.
    fn readers(&self) -> impl Iterator<Item = &Pod> {
        let config = self.config.as_ref();
        self.staying().filter(move |pod| {
            config.is_some_and(|config| pod.consumes(&config.name) == Some(Consumed::AtStart))
        })
    }

    fn config_uses(&self) -> impl Iterator<Item = (&Pod, &ConfigUse)> {
        let staying = self.iter().filter(|own| !own.pod.is_terminating);
        staying.filter_map(|own| Some((&*own.pod, own.config_use.as_ref()?)))
    }

    fn why_it_may_not_count(&self, config: &Config, were_read: &[Field]) -> Option<String> {
        let dropped =
            |used: &ConfigUse| used.dropped(config.named(), |field| were_read.contains(&field));
        if self.config_uses().next().is_none() {
            return Some(format!(
                "its Deployment {}",
                dropped(&config.use_by_the_template)?
            ));
        }
        self.config_uses().find_map(|(pod, used)| {
            let how = dropped(used).or_else(|| Some(used.doubt.as_ref()?.to_string()))?;
            Some(format!("the pod {} {how}", shown(&pod.name)))
        })
    }

    /// `stored` is the monitor's status, which may know more exactly than Kubernetes' own times do.
    pub fn restart(&self, stored: Option<&Status>) -> Restart {
        let Some(config) = &self.config else {
            return Restart::NotNeeded;
        };
        if let Some(why) = &self.failure {
            return Restart::Unknown(why.clone());
        }
        let loaded = stored
            .and_then(|status| status.loaded.as_deref())
            .filter(|loaded| {
                loaded.deployment == config.deployment
                    && have_one_stem(&loaded.config_map, &config.name)
            });
        let seen = loaded
            .filter(|loaded| loaded.config_map == config.name)
            .map(|loaded| (loaded.digest == config.stored.digest(), loaded.started_by));
        let were_read = loaded.map_or(&[][..], |loaded| &loaded.fields);
        let mut restart = self
            .why_it_may_not_count(config, were_read)
            .map_or(Restart::NotNeeded, Restart::Unknown);
        for pod in self.readers() {
            let (name, config_map) = (shown(&pod.name), shown(&config.name));
            match config.is_current_in(pod, seen) {
                Some(true) => {}
                Some(false) => {
                    return Restart::Pending(format!(
                        "the pod {name} read the ConfigMap {config_map} as it started, and that has changed since"
                    ));
                }
                None => {
                    restart = Restart::Unknown(format!(
                        "nothing says whether the ConfigMap {config_map} has changed since the pod {name} read it; \
                         export both with --show-managed-fields"
                    ));
                }
            }
        }
        restart
    }

    /// What the next status is to say that they have loaded, if `restart` shows that they are current.
    pub fn loaded(&self, restart: &Restart) -> Option<Box<Loaded>> {
        if *restart != Restart::NotNeeded {
            return None;
        }
        let config = self.config.as_ref()?;
        let starts = self.staying().flat_map(|pod| &pod.starts);
        let started_by = starts.map(|started| *started.end()).max()?;
        let mut uses = self.config_uses().map(|(_, used)| &used.read);
        let mut fields = uses.next()?.clone();
        for read in uses {
            fields.retain(|field| read.contains(field));
        }
        Some(Box::new(Loaded {
            deployment: config.deployment.clone(),
            config_map: config.name.clone(),
            digest: config.stored.digest(),
            started_by,
            fields,
        }))
    }
}

impl Config {
    fn named(&self) -> NamedConfig<'_> {
        NamedConfig {
            name: &self.name,
            stored: &self.stored,
        }
    }

    /// Whether each container of `pod` read the values that it has now. `None` if nothing tells.
    ///
    /// `seen` says whether these are the values that the pods were last seen to have, and by when those pods had started.
    fn is_current_in(&self, pod: &Pod, seen: Option<(bool, Timestamp)>) -> Option<bool> {
        pod.started()?;
        for start in &pod.starts {
            let is_current = match seen {
                Some((true, seen_by)) if *start.end() <= seen_by => true,
                Some((false, seen_by)) if *start.start() <= seen_by => false,
                // Both times are to the second. Helm, Argo CD and Flux write a ConfigMap and then its Deployment within one.
                _ => *start.start() >= self.stored.written?,
            };
            if !is_current {
                return Some(false);
            }
        }
        Some(true)
    }
}

fn has_another_image(pod: &Pod, compared: &Container, template: &Containers) -> Option<String> {
    let is_of_the_runtime = |image: &&Image| image.repository() == compared.image.repository();
    let stated = || {
        template
            .iter()
            .map(|container| &container.image)
            .filter(is_of_the_runtime)
    };
    let mut images = pod
        .containers
        .iter()
        .map(|container| &container.image)
        .filter(is_of_the_runtime);
    let odd = images.find(|image| stated().all(|stated| image.differing(stated).is_some()))?;
    let image = odd.differing(&compared.image)?;
    Some(format!(
        "runs the image {}, and not its Deployment's",
        shown(image)
    ))
}

/// `rollout undo` brings back the name of an older ConfigMap, which the monitor does not name.
fn reads_another_version(pod: &Pod, config_map: &str) -> Option<String> {
    let stem = without_its_version(config_map).filter(|_| pod.consumes(config_map).is_none())?;
    let mut names = pod.config_maps().map(|(name, _)| name);
    let other = names.find(|name| without_its_version(name) == Some(stem))?;
    Some(format!(
        "reads the ConfigMap {}, and not {}",
        shown(other),
        shown(config_map)
    ))
}

/// The part of `name` before a hash, or before a last word with a digit, such as `v2`.
fn without_its_version(name: &str) -> Option<&str> {
    let (stem, last) = name.rsplit_once('-')?;
    (last.contains(|c: char| c.is_ascii_digit()) || stem_of_generated(name).is_some())
        .then_some(stem)
}
