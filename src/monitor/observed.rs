//! What is known about a monitor's runtime, and the one way in which it reaches the core.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::field::Field;
use super::image::Image;
use super::key::ObjectKey;
use super::names::{CONFIG_MAP, DEPLOYMENT};
use super::own_pods::{OwnPods, Restart, Statement};
use super::stated::stated;
use super::status::Status;
use super::unavailable::Unavailable;
use super::values::Values;

/// A source of observed state. It answers from memory.
pub trait Observer {
    fn observe(&self, target: &Target<'_>) -> Observation;
}

pub type Observation = Result<Runtime, Unavailable>;

impl Observer for Observation {
    fn observe(&self, _: &Target<'_>) -> Observation {
        self.clone()
    }
}

/// The objects that make up a monitor's runtime, all in the monitor's namespace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target<'a> {
    pub namespace: &'a str,
    pub monitor: &'a str,
    pub workload: &'a str,
    pub config_map: Option<&'a str>,
    pub container: Option<&'a str>,
}

impl<'a> Target<'a> {
    /// A Deployment by itself.
    pub fn of_deployment(key: &'a ObjectKey) -> Self {
        Self {
            namespace: &key.namespace,
            monitor: &key.name,
            workload: &key.name,
            config_map: None,
            container: None,
        }
    }

    /// Each by its kind and key.
    pub fn objects(self) -> impl Iterator<Item = (&'static str, ObjectKey)> + use<'a> {
        let names = [
            (DEPLOYMENT, Some(self.workload)),
            (CONFIG_MAP, self.config_map),
        ];
        names
            .into_iter()
            .filter_map(move |(kind, name)| Some((kind, ObjectKey::new(self.namespace, name?))))
    }
}

/// What a runtime runs, as far as it says.
#[derive(Clone, Debug, PartialEq)]
pub struct Runtime {
    pub values: Values,
    /// Its values with the image of each container of the pod template that may score patients. The compared one is first.
    pub template: Vec<Statement>,
    /// Its monitor says which container scores patients, so that is no guess.
    pub names_its_container: bool,
    pub pods: OwnPods,
    pub has_pods: bool,
    pub rollout: Rollout,
    pub health: Health,
    pub version_url: VersionUrl,
    /// Why `values` may lack something that it means to state, as with a misspelt annotation or a missing key.
    pub unreadable: Option<Unavailable>,
}

/// What became of a runtime's version URL, whose answer outranks every other source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VersionUrl {
    None,
    Answered,
    /// This source does not call it.
    Skipped,
    NoPodToAsk,
    /// Old pods may still answer it, so the values have only the image and the replicas.
    Unsettled,
}

impl Runtime {
    /// All that its pods run, and all that its Deployment would start.
    pub fn statements(&self) -> impl Iterator<Item = &Statement> {
        let of_pods = self.pods.iter().flat_map(|own| &own.statements);
        self.template.iter().chain(of_pods)
    }

    /// All that its pods run. Where no pod is found, its Deployment speaks for them.
    pub fn running(&self) -> impl Iterator<Item = &Statement> {
        let of_the_template = if self.pods.is_empty() {
            0
        } else {
            self.template.len()
        };
        self.statements().skip(of_the_template)
    }

    /// Takes in what somebody else has heard from its version URL.
    pub fn hear(&mut self, field: Field, value: Option<Arc<str>>) {
        for statement in self.template.iter_mut().chain(self.pods.statements_mut()) {
            statement.values.set(field, value.clone());
        }
        self.values.set(field, value);
        self.version_url = VersionUrl::Answered;
    }

    /// Whether waiting would change nothing: its rollout has finished, or is paused or stalled.
    pub fn has_settled(&self) -> bool {
        matches!(self.rollout, Rollout::Finished | Rollout::Stalled)
    }

    /// Whether it is in doubt for no other reason than that its version URL was not called.
    pub fn lacks_only_its_url(&self) -> bool {
        self.version_url == VersionUrl::Skipped
            && self.rollout == Rollout::Finished
            && self.unreadable.is_none()
    }

    /// Why some pod may be running other values than these. `stored` is the status that its monitor has.
    pub fn doubt(&self, stored: Option<&Status>) -> Option<String> {
        if let Some(why) = &self.unreadable {
            return Some(why.to_string());
        }
        if let Some(why) = &self.pods.odd_one {
            return Some(why.clone());
        }
        let doubt = match (self.rollout, self.version_url) {
            _ if !self.has_pods => return None,
            (Rollout::Settling | Rollout::Unfinished, _) | (_, VersionUrl::Unsettled) => {
                "its rollout is unfinished"
            }
            (Rollout::Stalled, _) => "its rollout is paused or has stalled",
            (_, VersionUrl::Skipped) => {
                "its version URL's answer is not known: only the controller calls it"
            }
            (_, VersionUrl::NoPodToAsk) => {
                "its version URL's answer is not known: no pod is available to answer"
            }
            (Rollout::Finished, VersionUrl::None | VersionUrl::Answered) => {
                return match self.pods.restart(stored) {
                    Restart::NotNeeded => None,
                    Restart::Pending(why) | Restart::Unknown(why) => Some(why),
                };
            }
        };
        Some(doubt.to_owned())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rollout {
    Finished,
    /// The Deployment counts no old pod, but one may still answer its URLs.
    Settling,
    Unfinished,
    Stalled,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Health {
    Healthy,
    /// The workload is available, and has a readiness URL that this source does not call.
    ReadinessSkipped,
    /// The readiness URL does not pass, at a time when pods come and go behind it.
    ReadinessUnsettled,
    WorkloadUnavailable,
    CheckFailed(String),
    Unknown(Unavailable),
}

/// A stand-in for the runtime, for the command line only. The API server refuses this field.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct RuntimeState {
    observed_model_version: String,
    observed_image_tag: String,
    observed_policy_version: String,
    observed_preprocessing_version: String,
    healthy: bool,
}

impl Observer for RuntimeState {
    fn observe(&self, _: &Target<'_>) -> Observation {
        let image = Image::known_as(&self.observed_image_tag);
        let mut values = Values::default().with_image(&image);
        for (field, value) in [
            (Field::DesiredModelVersion, &self.observed_model_version),
            (Field::DesiredPolicyVersion, &self.observed_policy_version),
            (
                Field::DesiredPreprocessingVersion,
                &self.observed_preprocessing_version,
            ),
        ] {
            values.set(field, stated(value));
        }
        Ok(Runtime {
            template: vec![Statement::new(&values, &image, false)],
            names_its_container: true,
            pods: OwnPods::default(),
            values,
            has_pods: true,
            rollout: Rollout::Finished,
            health: if self.healthy {
                Health::Healthy
            } else {
                Health::CheckFailed("runtimeState says healthy: false".into())
            },
            version_url: VersionUrl::None,
            unreadable: None,
        })
    }
}
