//! The cluster generator, which yields parameters for each of Argo CD's cluster Secrets.

use std::collections::BTreeMap;

use kube::core::SelectorExt;
use serde_json::{Map, Value};

use crate::gitops::model::argo::{ClusterGenerator, IN_CLUSTER};
use crate::gitops::model::{Fields, Object};
use crate::gitops::plan::planner::Planner;
use crate::gitops::stop::{Result, not_rendered};
use crate::gitops::template::{Language, Parameters, normalize};

pub fn generate(
    generator: &ClusterGenerator,
    language: &Language,
    planner: &mut Planner<'_>,
) -> Result<Vec<Parameters>> {
    let Some(secrets) = planner.cluster_secrets() else {
        not_rendered!("its clusters generator needs Argo CD's cluster Secrets; give --clusters");
    };
    let mut by_name = BTreeMap::new();
    for secret in &secrets {
        let labels = secret.json["metadata"]["labels"].entries();
        let labels = labels
            .map(|(key, value)| (key.clone(), value.as_text()))
            .collect();
        if generator.selector.matches(&labels) {
            by_name.insert(field(secret, "name")?, from_secret(secret, language)?);
        }
    }
    let mut sets: Vec<_> = by_name.into_values().collect();
    // Argo CD's own cluster needs no Secret. Without one it has no labels, so any selector leaves it out.
    if generator.selector.selects_all()
        && !sets
            .iter()
            .any(|cluster| cluster.values["server"] == IN_CLUSTER)
    {
        sets.push(identity("in-cluster", IN_CLUSTER, ""));
    }
    for parameters in &mut sets {
        language.add_values(&generator.values, parameters)?;
    }
    if generator.flat_list && !sets.is_empty() {
        let mut all = Parameters::default();
        all.set(
            "clusters",
            Value::from_iter(sets.into_iter().map(|cluster| cluster.values)),
        );
        return Ok(vec![all]);
    }
    Ok(sets)
}

fn from_secret(secret: &Object, language: &Language) -> Result<Parameters> {
    let mut parameters = identity(
        &field(secret, "name")?,
        &field(secret, "server")?,
        &field(secret, "project")?,
    );
    let mut metadata = Map::new();
    for kind in ["labels", "annotations"] {
        let entries = &secret.json["metadata"][kind];
        for (key, value) in entries.entries() {
            if language.is_go() {
                metadata.entry(kind).or_insert_with(|| entries.clone());
            } else {
                parameters.set(format!("metadata.{kind}.{key}"), value.as_text());
            }
        }
    }
    if language.is_go() {
        parameters.set("metadata", metadata);
        parameters.string_maps = vec![&["metadata", "labels"], &["metadata", "annotations"]];
    }
    Ok(parameters)
}

fn identity(name: &str, server: &str, project: &str) -> Parameters {
    let mut parameters = Parameters::default();
    parameters.set("name", name);
    parameters.set("nameNormalized", normalize(name));
    parameters.set("server", server);
    parameters.set("project", project);
    parameters
}

fn field(secret: &Object, key: &str) -> Result<String> {
    match secret.data().into_iter().find(|(name, _)| *name == key) {
        Some((_, Some(value))) => Ok(value),
        Some((_, None)) => not_rendered!(
            "the {key} in the cluster Secret {} is encrypted; give --clusters",
            secret.name()
        ),
        None => Ok(String::new()),
    }
}
