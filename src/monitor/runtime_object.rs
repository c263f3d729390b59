//! A Deployment or a ConfigMap, as one half of a runtime.

use serde::Deserialize;
use serde_json::Value;

use super::config_use::ConfigUse;
use super::containers::Container;
use super::environment::Source;
use super::field::Field;
use super::generated_name::have_one_stem;
use super::marks::{Annotations, Marks, is_a_reason};
use super::names::{ANNOTATION_PREFIX, CONFIG_MAP, DEPLOYMENT, KEYS, RETIRE};
use super::observed::Target;
use super::reading::Reading;
use super::stored_config::{NamedConfig, StoredConfig};
use super::unavailable::Problem;
use super::values::Values;
use super::workload::Workload;
use crate::manifest::FieldPath;
use crate::schema::Violation;

/// Only the fields that are compared. A ConfigMap's other keys are never kept.
#[derive(Clone, Debug, PartialEq)]
pub enum RuntimeObject {
    Deployment(Workload),
    ConfigMap(ConfigMap),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ConfigMap {
    name: Box<str>,
    stored: StoredConfig,
    marks: Marks,
    is_retired: bool,
}

#[derive(PartialEq)]
pub struct Unreadable {
    pub violation: Violation,
    /// The rest of the change may yet make it readable.
    pub awaits_a_config_map: bool,
}

impl ConfigMap {
    /// One of which only the values are known.
    pub fn unmarked(name: &str, stored: &StoredConfig) -> Self {
        Self {
            name: name.into(),
            stored: stored.clone(),
            ..Self::default()
        }
    }

    fn read(object: &Value) -> serde_json::Result<Self> {
        let annotations = Option::<Annotations>::deserialize(&object["metadata"]["annotations"])?;
        let annotations = annotations.unwrap_or_default();
        Ok(Self {
            name: object["metadata"]["name"]
                .as_str()
                .unwrap_or_default()
                .into(),
            stored: StoredConfig {
                // When it was written is no part of what it states.
                written: None,
                ..StoredConfig::read(object)?
            },
            marks: Marks::read(&annotations),
            is_retired: annotations.get(RETIRE).is_some_and(|why| is_a_reason(why)),
        })
    }
}

impl RuntimeObject {
    /// `kind` is Deployment or ConfigMap.
    pub fn read(kind: &str, object: &Value) -> serde_json::Result<Self> {
        if kind == DEPLOYMENT {
            Workload::from_deployment(object).map(Self::Deployment)
        } else {
            ConfigMap::read(object).map(Self::ConfigMap)
        }
    }

    pub fn kind(&self) -> &'static str {
        match self {
            Self::Deployment(_) => DEPLOYMENT,
            Self::ConfigMap(_) => CONFIG_MAP,
        }
    }

    pub fn marks(&self) -> &Marks {
        match self {
            Self::Deployment(workload) => &workload.marks,
            Self::ConfigMap(config_map) => &config_map.marks,
        }
    }

    /// Whether its annotations say that it is part of some site's runtime.
    pub fn is_marked(&self) -> bool {
        !self.marks().is_empty()
    }

    /// The site that it claims to be of.
    pub fn site(&self) -> Option<&str> {
        match self {
            Self::Deployment(workload) => {
                let configured = workload.configured_container(None, None);
                match configured.and_then(|it| workload.entry_for(Field::SiteId, it, None)) {
                    Some((_, Source::Literal(site))) => Some(site),
                    _ => workload.marks.claims.site(),
                }
            }
            Self::ConfigMap(ConfigMap { stored, marks, .. }) => {
                stored.values.site().or(marks.claims.site())
            }
        }
    }

    /// Whether it is a ConfigMap that is not marked and has no key that riskgate reads.
    pub fn states_nothing(&self) -> bool {
        match self {
            Self::Deployment(_) => false,
            Self::ConfigMap(config_map) => config_map.stored.values.is_empty() && !self.is_marked(),
        }
    }

    pub fn is_retired(&self) -> bool {
        match self {
            Self::Deployment(workload) => workload.is_retired,
            Self::ConfigMap(config_map) => config_map.is_retired,
        }
    }

    /// Whether it is a Deployment that asks for no pods.
    pub fn is_stopped(&self) -> bool {
        matches!(self, Self::Deployment(workload) if workload.replicas == Some(0))
    }

    /// Whether Kubernetes' controller is about to replace its pod template with an old one.
    pub fn awaits_rollback(&self) -> bool {
        matches!(self, Self::Deployment(workload) if workload.awaits_rollback)
    }

    /// The runtime's Deployment and its ConfigMap, each if it is this object or the `other` one.
    fn halves<'a>(
        &'a self,
        other: Option<&'a Self>,
    ) -> (Option<&'a Workload>, Option<NamedConfig<'a>>) {
        let (mut workload, mut config) = (None, None);
        for object in other.into_iter().chain([self]) {
            match object {
                Self::Deployment(found) => workload = Some(found),
                Self::ConfigMap(ConfigMap { name, stored, .. }) => {
                    config = Some(NamedConfig { name, stored });
                }
            }
        }
        (workload, config)
    }

    /// What the policy is asked about: this object's own values, once for each container that may be the runtime's.
    /// They leave out the replicas, and there is at least one.
    pub fn statements(&self, other: Option<&Self>, container: Option<&str>) -> Vec<Values> {
        match self {
            Self::Deployment(workload) => {
                let own = workload.own_values(container, self.halves(other).1);
                workload.with_each_image(own, container)
            }
            Self::ConfigMap(ConfigMap { stored, marks, .. }) => {
                vec![stored.values.or(&marks.claims)]
            }
        }
    }

    /// The same, for the runtime that is made of this object and the `other` one.
    pub fn statements_with(&self, other: Option<&Self>, container: Option<&str>) -> Vec<Values> {
        match self.halves(other) {
            (Some(workload), config @ Some(_)) => {
                let configured = workload.configured_container(container, config);
                workload.with_each_image(workload.reading(configured, config).values, container)
            }
            _ => self.statements(other, container),
        }
    }

    /// What a monitor with this `target` observes, with this object and the `other` one if that is known.
    pub fn observed_with(&self, other: Option<&Self>, target: &Target<'_>) -> Values {
        let (workload, config) = self.halves(other);
        let Some(workload) = workload else {
            let stored = config.map(|config| config.stored);
            return Reading::default().with_config_map(stored).values;
        };
        let compared = workload.containers.compared(target.container).ok();
        let reading = match compared {
            _ if config.is_some() || target.config_map.is_none() => {
                workload.reading(compared, config)
            }
            // The ConfigMap that is not known may override any annotation.
            Some(Container { environment, .. }) => {
                Reading::default().with_environment(environment, &workload.marks.keys, None)
            }
            None => Reading::default(),
        };
        workload.states(reading.values, target)
    }

    /// What this object means to state, and no rule can read.
    pub fn unreadables(&self, other: Option<&Self>, container: Option<&str>) -> Vec<Unreadable> {
        let (workload, config) = self.halves(other);
        let (problem, mut reading) = match self {
            Self::Deployment(workload) => (workload.misspelling(), Reading::default()),
            Self::ConfigMap(ConfigMap { stored, .. }) => {
                let mistake = stored.keys.mistake().map(str::to_owned);
                let reading = Reading::default().with_config_map(Some(stored));
                (mistake.map(Problem::UnreadableKeys), reading)
            }
        };
        // An edit to either object can break a variable's way to the ConfigMap.
        if let Some(workload) = workload
            && let Some(container) = workload.configured_container(container, config)
        {
            reading =
                reading.with_environment(&container.environment, &workload.marks.keys, config);
        }
        let unreadable = |problem: Problem, awaits_a_config_map| {
            let key = match &problem {
                Problem::UnknownAnnotation { key, .. } => key,
                _ => KEYS,
            };
            let field = FieldPath::of(["metadata", "annotations", key]).name_itself();
            Unreadable {
                violation: Violation::new(field, format!("the {} {problem}", self.kind())),
                awaits_a_config_map,
            }
        };
        let of_values = (reading.unknown.iter())
            .map(|unknown| unreadable(unknown.problem(), unknown.awaits_a_config_map));
        (problem
            .map(|problem| unreadable(problem, false))
            .into_iter())
        .chain(of_values)
        .collect()
    }

    /// If, with the `other` object, the runtime stops reading keys that it read with the `old` version of this one.
    pub fn dropped_keys(
        &self,
        old: &Self,
        other: Option<&Self>,
        container: Option<&str>,
    ) -> Option<Unreadable> {
        let ((Some(workload), Some(config)), (Some(old_workload), Some(old_config))) =
            (self.halves(other), old.halves(other))
        else {
            return None;
        };
        if workload.marks.version_url.is_some() {
            return None;
        }
        // The same edit may rename the container, or give the ConfigMap another hash.
        let after = workload.containers.judged(container).first()?;
        let before = old_workload.containers.judged(container).first()?;
        let was_read = |field| {
            let mut names = before
                .environment
                .giving(old_config.stored.keys.key_of(field));
            names.any(|name| have_one_stem(name, old_config.name))
        };
        let used = ConfigUse::new(&after.environment, &workload.marks.keys, config);
        let problem = format!("the {DEPLOYMENT} {}", used.dropped(config, was_read)?);
        let field = match self {
            Self::Deployment(_) => after.path(),
            Self::ConfigMap(_) => FieldPath::of(["metadata", "annotations", KEYS]),
        };
        Some(Unreadable {
            violation: Violation::new(field, problem),
            awaits_a_config_map: true,
        })
    }

    /// Where this object gives `field`, in the one of its [`Self::statements`] that has this `position`.
    pub fn path_of(
        &self,
        field: Field,
        other: Option<&Self>,
        container: Option<&str>,
        position: usize,
    ) -> FieldPath {
        let found = match self {
            Self::Deployment(workload) if field == Field::DesiredImageTag => {
                let container = workload.containers.judged(container).get(position);
                container.map(|container| container.path().key("image"))
            }
            Self::Deployment(workload) => {
                let config = self.halves(other).1;
                let container = workload.configured_container(container, config);
                container.and_then(|container| {
                    match workload.entry_for(field, container, config)? {
                        (index, Source::Literal(_)) => {
                            Some(container.path().key("env").index(index).key("value"))
                        }
                        _ => None,
                    }
                })
            }
            Self::ConfigMap(ConfigMap { stored, .. }) => (stored.values.get(field))
                .map(|_| FieldPath::of(["data", stored.keys.key_of(field)])),
        };
        found.unwrap_or_else(|| match field.names().annotation {
            Some(annotation) => FieldPath::of(["metadata", "annotations"])
                .key([ANNOTATION_PREFIX, annotation].concat()),
            None => FieldPath::of(["spec", field.names().key]),
        })
    }
}
