//! One running Deployment as a site: the annotations that it needs, and the monitor that desires what it runs.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::objects::Objects;
use super::placement::{Finder, Hints, Placement};
use super::scalar;
use crate::manifest::{merge_patch, to_yaml};
use crate::monitor::{
    ANNOTATION_PREFIX, API_VERSION, Consumer, DEPLOYMENT, Exports, Field, KEYS, KIND, Keys,
    Monitor, ObjectKey, Observer, RUNTIME_CONFIG_MAP, RUNTIME_CONTAINER, Target, UNVERSIONED,
    Values, VersionUrl, Workload,
};
use crate::text::{listed, shown};
use crate::unseen::{Cause, Unseen};

/// That of a site which states none.
const DEFAULT_CHANNEL: &str = "prod";

pub(super) type Annotations = BTreeMap<String, String>;

pub struct Site {
    /// The Deployment's, and its monitor's.
    pub key: ObjectKey,
    /// What it runs.
    pub(super) values: Values,
    pub(super) monitor: Value,
    pub(super) deployment_annotations: Annotations,
    /// Its name, and the annotations that it needs.
    pub(super) config_map: Option<(String, Annotations)>,
    /// The container that was taken to score patients, if that is a guess.
    pub guessed_container: Option<String>,
    /// The names of `--key` that it lacks, so that only an annotation's claim gives their values.
    pub absent_names: Vec<String>,
}

impl Site {
    pub fn get(&self, field: Field) -> &str {
        self.values.get(field).unwrap_or_default()
    }

    pub(super) fn channel(&self) -> &str {
        self.get(Field::RolloutChannel)
    }

    pub(super) fn monitor_yaml(&self) -> String {
        let metadata = to_yaml(&json!({"metadata": self.monitor["metadata"]}));
        let mut text = format!("apiVersion: {API_VERSION}\nkind: {KIND}\n{metadata}spec:\n");
        for (name, value) in self.monitor["spec"].as_object().into_iter().flatten() {
            let value = value.as_str().map_or_else(|| value.to_string(), scalar);
            text += &format!("  {name}: {value}\n");
        }
        text
    }
}

#[derive(Default)]
pub struct Described {
    pub sites: Vec<Site>,
    pub left_out: Vec<Unseen>,
}

pub fn describe(objects: &Objects, hints: &Hints<'_>) -> Described {
    let mut described = Described::default();
    let mut leave_out = |key: &ObjectKey, why: String| {
        let subject = format!("{DEPLOYMENT} {key}");
        let unseen = Cause::NotObserved.of(subject, format_args!("is left out: {why}"));
        described.left_out.push(unseen);
    };

    // Sites may share a ConfigMap, so all its keys must be known before any site is observed.
    let mut shared_keys = BTreeMap::<ObjectKey, BTreeMap<Field, String>>::new();
    let mut placed = Vec::new();
    for (key, deployment) in &objects.deployments {
        let outcome = deployment.clone().and_then(|deployment| {
            let placement = place(key, &deployment, objects, hints)?;
            share_keys(key, &placement, &mut shared_keys)?;
            Ok((key, deployment, placement))
        });
        match outcome {
            Ok(found) => placed.push(found),
            Err(why) => leave_out(key, why),
        }
    }
    let mut sites = Vec::new();
    for (key, deployment, placement) in placed {
        let draft = Draft {
            key,
            deployment,
            placement,
            objects,
            hints,
        };
        match draft.finish(&shared_keys) {
            Ok(site) => sites.push(site),
            Err(why) => leave_out(key, why),
        }
    }
    described.sites = sites;
    described
}

fn place(
    key: &ObjectKey,
    deployment: &Value,
    objects: &Objects,
    hints: &Hints<'_>,
) -> Result<Placement, String> {
    let unreadable =
        |error: serde_json::Error| format!("it is unreadable: {}", shown(&error.to_string()));
    let finder = Finder {
        key,
        workload: &Workload::from_deployment(deployment).map_err(unreadable)?,
        objects,
        hints,
    };
    finder.place(&Consumer::all_of(deployment).map_err(unreadable)?)
}

fn share_keys(
    key: &ObjectKey,
    placement: &Placement,
    shared: &mut BTreeMap<ObjectKey, BTreeMap<Field, String>>,
) -> Result<(), String> {
    let Some((name, keys)) = &placement.config_map else {
        return Ok(());
    };
    let known = shared
        .entry(ObjectKey::new(&key.namespace, name))
        .or_default();
    for (field, key) in keys {
        if let Some(other) = known.get(field).filter(|other| *other != key) {
            return Err(format!(
                "it reads {} from the key {} of the ConfigMap {}, and another Deployment from {}",
                field.names().key,
                shown(key),
                shown(name),
                shown(other)
            ));
        }
    }
    known.extend(keys.clone());
    Ok(())
}

struct Draft<'a> {
    key: &'a ObjectKey,
    deployment: Value,
    placement: Placement,
    objects: &'a Objects,
    hints: &'a Hints<'a>,
}

impl Draft<'_> {
    /// Observes the objects as they will be once they are annotated, so that the monitor desires what riskgate will see.
    fn finish(
        self,
        shared_keys: &BTreeMap<ObjectKey, BTreeMap<Field, String>>,
    ) -> Result<Site, String> {
        let namespace = &self.key.namespace;
        let mut exports = Exports::default();
        let mut deployment_annotations =
            keys_annotation(&self.deployment, &self.placement.variables);
        exports.add(
            annotated(&self.deployment, &deployment_annotations),
            namespace,
        )?;
        let mut config_map = None;
        if let Some((name, _)) = &self.placement.config_map {
            let object = self.objects.config_map(namespace, name)?;
            let object =
                object.ok_or_else(|| format!("its ConfigMap {} was not found", shown(name)))?;
            let annotations =
                keys_annotation(object, &shared_keys[&ObjectKey::new(namespace, name)]);
            exports.add(annotated(object, &annotations), namespace)?;
            config_map = Some((name.clone(), annotations));
        }
        let target = Target {
            config_map: config_map.as_ref().map(|(name, _)| name.as_str()),
            container: self.placement.container.as_deref(),
            ..Target::of_deployment(self.key)
        };
        let runtime = exports.observe(&target).map_err(|why| why.to_string())?;
        if let Some(why) = runtime.unreadable {
            return Err(why.to_string());
        }

        let mut values = runtime.values;
        for field in Field::stated() {
            if values.get(field).is_none() {
                let value = self.stand_in_for(field, runtime.version_url)?;
                let name = field.names().annotation.unwrap_or_default();
                deployment_annotations.insert([ANNOTATION_PREFIX, name].concat(), value.to_owned());
                values.set(field, Some(value.into()));
            }
        }
        Ok(Site {
            monitor: monitor_of(&target, &values)?,
            key: self.key.clone(),
            values,
            deployment_annotations,
            guessed_container: self.placement.guessed_container.clone(),
            absent_names: (self.hints.keys.iter())
                .filter(|(field, _)| !self.placement.has(*field))
                .map(|(_, name)| name.to_owned())
                .collect(),
            config_map: config_map.clone(),
        })
    }

    /// What the Deployment is to state for a value that it lacks.
    fn stand_in_for(&self, field: Field, version_url: VersionUrl) -> Result<&str, String> {
        let key = field.names().key;
        let needed = self.objects.missing_config_maps(self.key, &self.deployment);
        let missing = match needed.is_empty() {
            true => String::new(),
            false => format!("; the ConfigMap {} was not found", listed(needed)),
        };
        match (field, self.hints.keys.name_of(field)) {
            (_, Some(name)) => Err(format!(
                "neither its env nor a ConfigMap that it reads has {}{missing}",
                shown(name)
            )),
            (Field::HighRiskThreshold, None) => Err(format!(
                "its threshold was not found; name it with --key {key}=NAME{missing}"
            )),
            (Field::SiteId, None) => Ok(&self.key.namespace),
            (Field::RolloutChannel, None) => Ok(DEFAULT_CHANNEL),
            _ if version_url != VersionUrl::None => Err(format!(
                "only its version URL may tell its {key}, and only the controller calls that"
            )),
            _ => Ok(UNVERSIONED),
        }
    }
}

/// The annotation that adds `names` to the keys which `object` already names, unless it has them all.
fn keys_annotation(object: &Value, names: &BTreeMap<Field, String>) -> Annotations {
    let present = Keys::of(object);
    let added = (names.iter().map(|(field, name)| (*field, name.as_str())))
        .filter(|(field, _)| present.name_of(*field).is_none());
    let all = Keys::from_iter(present.iter().chain(added));
    // A mistake stays, so that observing reports it.
    if all == present || present.mistake().is_some() {
        return Annotations::new();
    }
    Annotations::from([(KEYS.to_owned(), all.to_string())])
}

fn annotated(object: &Value, annotations: &Annotations) -> Value {
    merge_patch(
        object.clone(),
        json!({"metadata": {"annotations": annotations}}),
    )
}

fn monitor_of(target: &Target<'_>, values: &Values) -> Result<Value, String> {
    let mut spec = values.stated_as_a_spec();
    // A pinned image runs by its digest, whatever tag stands beside that.
    let image = values.image_digest().or(values.image());
    spec.insert(Field::DesiredImageTag.name().to_owned(), json!(image));

    let mut metadata = json!({"name": target.monitor, "namespace": target.namespace});
    for (key, name) in [
        (RUNTIME_CONFIG_MAP, target.config_map),
        (RUNTIME_CONTAINER, target.container),
    ] {
        if let Some(name) = name {
            metadata["annotations"][key] = name.into();
        }
    }
    let json = json!({"apiVersion": API_VERSION, "kind": KIND, "metadata": metadata, "spec": spec});
    let monitor = Monitor::from_manifest(json.clone(), target.namespace);
    let mistakes = (monitor.violations())
        .map(|violation| format!("{}: {}", violation.field, violation.message));
    match Vec::from_iter(mistakes).join("; ") {
        mistakes if mistakes.is_empty() => Ok(json),
        mistakes => Err(format!("no monitor can desire what it runs: {mistakes}")),
    }
}
