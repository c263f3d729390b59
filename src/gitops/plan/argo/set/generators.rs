//! An ApplicationSet's generators, each of which yields sets of parameters for its template.

use std::collections::BTreeMap;

use kube::core::SelectorExt;
use serde_json::{Map, Value};

use super::{clusters, git};
use crate::gitops::model::argo::{CombiningGenerator, Generator, ListGenerator};
use crate::gitops::model::{Fields, parse, typed, with_usual_case};
use crate::gitops::plan::planner::Planner;
use crate::gitops::stop::{Result, fail, not_rendered};
use crate::gitops::template::{Language, Parameters, go};

/// Applications from one generator. A matrix multiplies them.
const MAX_APPLICATIONS: usize = 20_000;

pub fn generate(
    written: &Value,
    language: &Language,
    planner: &mut Planner<'_>,
) -> Result<Vec<Parameters>> {
    language.pay_for_a_copy(written)?;
    let generator: Generator = typed(written, "a generator")?;
    if let Some(kind) = generator.others.keys().next() {
        not_rendered!("what its {kind} generator yields cannot be worked out from the repository");
    }
    let Generator {
        list,
        git,
        clusters,
        matrix,
        merge,
        selector,
        ..
    } = &generator;
    let mut sets = match (list, git, clusters, matrix, merge) {
        (Some(list), None, None, None, None) => from_list(list, language)?,
        (None, Some(git), None, None, None) => git::generate(git, language, planner)?,
        (None, None, Some(clusters), None, None) => {
            clusters::generate(clusters, language, planner)?
        }
        (None, None, None, Some(matrix), None) => from_matrix(matrix, language, planner)?,
        (None, None, None, None, Some(merge)) => from_merge(merge, language, planner)?,
        (None, None, None, None, None) => fail!("it has an empty generator"),
        _ => not_rendered!(
            "one item of its generators has several kinds; give each an item of its own"
        ),
    };
    for parameters in &sets {
        language.pay_for(parameters)?;
    }
    sets.retain(|parameters| selector.matches(&parameters.flattened()));
    Ok(sets)
}

fn from_list(list: &ListGenerator, language: &Language) -> Result<Vec<Parameters>> {
    let mut sets = Vec::new();
    for element in &list.elements {
        sets.push(if language.is_go() {
            element.clone().into()
        } else {
            flat_element(element)?
        });
    }
    let more = parse("elementsYaml", list.elements_yaml.as_bytes())?;
    let Ok(more) = serde_json::from_value::<Option<Vec<Map<String, Value>>>>(more) else {
        fail!("its elementsYaml is not a list of mappings");
    };
    sets.extend(more.into_iter().flatten().map(Parameters::from));
    Ok(sets)
}

/// Without Go templates an element may hold only strings, and a mapping of strings called `values`.
fn flat_element(element: &Map<String, Value>) -> Result<Parameters> {
    let mut parameters = Parameters::default();
    for (key, value) in element {
        if key == "values" && value.is_object() {
            for (name, value) in value.entries() {
                parameters.set(format!("values.{name}"), value.clone());
            }
        } else {
            parameters.set(key, value.clone());
        }
    }
    match parameters
        .values
        .iter()
        .find(|(key, value)| !value.is_string() || *key == "values")
    {
        Some((key, _)) => {
            fail!("its list generator has a {key} that Argo CD accepts only with goTemplate: true")
        }
        None => Ok(parameters),
    }
}

fn from_matrix(
    matrix: &CombiningGenerator,
    language: &Language,
    planner: &mut Planner<'_>,
) -> Result<Vec<Parameters>> {
    let [first, second] = &children(matrix)?[..] else {
        fail!("a matrix generator needs exactly two generators");
    };
    let mut sets = Vec::new();
    for outer in generate(first, language, planner)? {
        for mut inner in generate(&interpolate(second, &outer, language)?, language, planner)? {
            language.pay_for(&outer)?;
            if language.is_go() {
                inner.merge(&outer)?;
                sets.push(inner);
            } else {
                sets.push(combine_flat(&outer, &inner)?);
            }
            if sets.len() > MAX_APPLICATIONS {
                fail!("its matrix yields more than the limit of {MAX_APPLICATIONS} applications");
            }
        }
    }
    Ok(sets)
}

/// The API server stores a matrix or a merge among them as it is written, so that is first read by Go.
fn children(parent: &CombiningGenerator) -> Result<Vec<Value>> {
    let mut children = parent.generators.clone();
    for child in &mut children {
        for kind in ["matrix", "merge"] {
            if let Some(nested) = child.get_mut(kind) {
                *nested = with_usual_case(nested.take(), "its nested generator")?;
            }
        }
    }
    Ok(children)
}

/// The second generator of a matrix, with the parameters of the first filled in.
fn interpolate(generator: &Value, parameters: &Parameters, language: &Language) -> Result<Value> {
    if parameters.values.is_empty() {
        return Ok(generator.clone());
    }
    let own_values = ["git", "clusters"].map(|kind| &generator[kind]["values"]);
    for (name, template) in own_values.into_iter().flat_map(Fields::entries) {
        if parameters.are_read_by(&template.as_text()) {
            not_rendered!(
                "values.{name} of the second generator of its matrix reads a parameter of the first, which versions of Argo CD do differently; read that in the set's template"
            );
        }
    }
    // Argo CD leaves the selector alone, and a generator fills in its own `values` later.
    let mut template = generator.clone();
    let mut kept = Vec::new();
    for pointer in ["/selector", "/git/values", "/clusters/values"] {
        if let Some(field) = template.pointer_mut(pointer) {
            kept.push((pointer, std::mem::replace(field, Map::new().into())));
        }
    }
    let mut filled = language.fill(&template, parameters)?;
    for (pointer, original) in kept {
        if let Some(field) = filled.pointer_mut(pointer) {
            *field = original;
        }
    }
    Ok(filled)
}

fn combine_flat(outer: &Parameters, inner: &Parameters) -> Result<Parameters> {
    let mut combined = Parameters::default();
    for (key, value) in outer.values.iter().chain(&inner.values) {
        let text = Value::from(go::print(&go::from_json(value)));
        if combined
            .values
            .get(key)
            .is_some_and(|earlier| *earlier != text)
        {
            fail!("the generators of its matrix give the parameter {key} different values");
        }
        combined.set(key, text);
    }
    Ok(combined)
}

/// The sets of the first generator, each overridden by those of the others that have the same merge keys.
fn from_merge(
    merge: &CombiningGenerator,
    language: &Language,
    planner: &mut Planner<'_>,
) -> Result<Vec<Parameters>> {
    let [first, others @ ..] = &children(merge)?[..] else {
        fail!("a merge generator needs at least two generators");
    };
    if others.is_empty() || merge.merge_keys.is_empty() {
        fail!("a merge generator needs mergeKeys and at least two generators");
    }
    let mut merged = by_merge_keys(generate(first, language, planner)?, &merge.merge_keys)?;
    for generator in others {
        for (identity, stronger) in
            by_merge_keys(generate(generator, language, planner)?, &merge.merge_keys)?
        {
            match merged.get_mut(&identity) {
                Some(base) if language.is_go() => base.merge(&stronger)?,
                Some(base) => base.values.extend(stronger.values),
                None => {}
            }
        }
    }
    Ok(merged.into_values().collect())
}

fn by_merge_keys(sets: Vec<Parameters>, keys: &[String]) -> Result<BTreeMap<String, Parameters>> {
    let mut by_identity = BTreeMap::new();
    for parameters in sets {
        let identity: Value = keys
            .iter()
            .map(|key| (key, parameters.values.get(key).cloned()))
            .collect();
        if by_identity
            .insert(identity.to_string(), parameters)
            .is_some()
        {
            fail!("a generator of its merge yields {identity} twice");
        }
    }
    Ok(by_identity)
}
