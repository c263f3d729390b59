//! The values that a HelmRelease takes from ConfigMaps and Secrets.

use serde_json::Value;

use crate::git::File;
use crate::gitops::model::flux::{DataReference, Reference};
use crate::gitops::model::{at, parse};
use crate::gitops::plan::planner::Planner;
use crate::gitops::render::{Release, Resource, ValuesInput, split_escaped};
use crate::gitops::stop::{Result, fail, not_rendered};

pub fn add(
    release: &mut Release,
    from: &DataReference,
    namespace: &str,
    planner: &mut Planner<'_>,
) -> Result<()> {
    let reference = Reference::new(&from.kind, namespace, &from.name);
    let key = from.values_key.as_deref().unwrap_or("values.yaml");
    let Some(resource) = planner.find_rendered(&reference) else {
        if !from.optional {
            not_rendered!(
                "it takes values from the {reference}, which this repository does not render"
            );
        }
        planner.warn(format!(
            "it is rendered without the optional {reference}, which this repository does not render"
        ));
        return Ok(());
    };
    let text = match resource
        .object
        .data()
        .into_iter()
        .find(|(name, _)| *name == key)
    {
        Some((_, Some(text))) => text,
        Some((_, None)) => {
            not_rendered!("it takes values from the {reference}, which is encrypted")
        }
        None if from.optional => return Ok(()),
        None => fail!("the {reference} has no key {key}"),
    };
    if from.kind == "Secret" {
        release.from_secrets.push(text.clone());
    }
    release.inputs.push(if from.target_path.is_empty() {
        let origin = file_behind(&resource, &text)
            .map_or(format!("{reference} {key}"), |file| file.origin.clone());
        ValuesInput::File(File::new(origin, first_document(&text)))
    } else {
        parameter(from, &text)?
    });
    Ok(())
}

/// The file that a ConfigMap was generated from, so that each value has a file and a line.
fn file_behind<'a>(resource: &'a Resource, text: &str) -> Option<&'a File> {
    let mut files = resource
        .job
        .manifests()
        .filter(|file| *file.content == *text.as_bytes());
    files.next().filter(|_| files.next().is_none())
}

/// Flux reads no further, where Helm 4 would merge all the documents.
fn first_document(text: &str) -> &str {
    let text = text.trim_start_matches('\u{feff}');
    let (mut end, mut has_begun) = (0, false);
    for line in text.split_inclusive('\n') {
        let is_a_marker = |marker| {
            line.strip_prefix(marker)
                .is_some_and(|rest: &str| rest.chars().next().is_none_or(char::is_whitespace))
        };
        if has_begun && (is_a_marker("---") || is_a_marker("...")) {
            break;
        }
        has_begun |= !line.trim().is_empty() && !line.trim_start().starts_with(['#', '%']);
        end += line.len();
    }
    &text[..end]
}

fn parameter(from: &DataReference, text: &str) -> Result<ValuesInput> {
    let is_quoted = ['"', '\'']
        .iter()
        .any(|&quote| text.starts_with(quote) && text.ends_with(quote));
    let value = if from.literal {
        text.replace('\\', r"\\")
            .replace(',', r"\,")
            .replace('{', r"\{")
    } else if is_quoted {
        text.trim_matches(['"', '\'']).to_owned()
    } else {
        text.to_owned()
    };
    let name = from.target_path.clone();
    if split_escaped(&value, ',')[1..]
        .iter()
        .any(|part| part.contains('='))
    {
        not_rendered!(
            "the value for its targetPath {name} sets other values after a comma; set each by itself"
        );
    }
    Ok(ValuesInput::Parameter {
        name,
        value,
        is_string: is_quoted || from.literal,
    })
}

/// Flux applies each `targetPath` in its turn, and Helm applies them after all other values, the strings last.
/// This refuses the `inputs` for which that could matter.
pub fn refuse_contested_paths(inputs: &[ValuesInput]) -> Result<()> {
    let mut layers = Vec::new();
    let mut paths = Vec::new();
    for (position, input) in inputs.iter().enumerate() {
        match input {
            ValuesInput::Parameter {
                name, is_string, ..
            } => {
                let up_to_an_index = name.split('[').next().unwrap_or(name);
                paths.push((
                    position,
                    name,
                    *is_string,
                    split_escaped(up_to_an_index, '.'),
                ));
            }
            // Helm reports one that cannot be read.
            ValuesInput::File(File { content, .. }) | ValuesInput::Inline(content) => {
                layers.push((position, parse("", content).unwrap_or_default()));
            }
            _ => {}
        }
    }
    for (index, (position, name, is_string, keys)) in paths.iter().enumerate() {
        let is_in_the_way = |values: &Value| {
            let mut parents = (1..keys.len()).filter_map(|length| at(values, &keys[..length]));
            parents.any(|parent| !parent.is_object())
        };
        let by_values = layers.iter().any(|(other, values)| {
            is_in_the_way(values) || (other > position && at(values, keys).is_some())
        });
        let by_a_path = paths[index + 1..]
            .iter()
            .any(|(_, _, is_also_a_string, other)| {
                *is_string
                    && !is_also_a_string
                    && (other.starts_with(keys) || keys.starts_with(other))
            });
        if by_values || by_a_path {
            not_rendered!(
                "both a targetPath and other values set {name}, and Flux may take either; set it in one place"
            );
        }
    }
    Ok(())
}
