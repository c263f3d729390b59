//! From a field of a rendered object back to the line that set it.

use std::cmp::Reverse;

use serde_json::Value;

use super::trace::{HeadValue, Trace};
use crate::check::Location;
use crate::git::File;
use crate::gitops::model::{Definition, Fields, Object, map_scalars};
use crate::gitops::provenance::Origin;
use crate::gitops::render::{Build, Job, Renderer, Resource};
use crate::manifest::{FieldPath, Position, Source};

/// Values that are tried for one field. Each costs a render.
const MAX_SUSPECTS: usize = 4;

/// A field of a rendered object.
struct Field<'a> {
    object: &'a Object,
    path: &'a FieldPath,
    value: &'a Value,
}

pub(super) fn locate(
    resource: &Resource,
    path: &FieldPath,
    definition: &Definition,
    traces: &[Trace<'_>],
    renderer: &Renderer,
) -> Option<Location> {
    let object = &*resource.object;
    if object.written.is_some() {
        return written_at(object, path);
    }
    let field = Field {
        object,
        path,
        value: path.get(&object.json)?,
    };
    match &*resource.job {
        Job::Helm(release) => {
            let trace = traces
                .iter()
                .find(|trace| trace.layers.release == release)?;
            let templates = release
                .chart
                .files
                .iter()
                .filter(|(path, _)| path.contains("templates/"));
            let from_values = field.in_values(trace, renderer).and_then(location_of);
            from_values.or_else(|| field.in_text(templates.filter_map(|(_, file)| decode(file))))
        }
        Job::Kustomize(build) => field.in_build(build, definition),
        Job::Manifests(_) | Job::Generated(_) | Job::Stopped(..) => None,
    }
}

impl Field<'_> {
    /// The origin of the Helm value that sets the field. A value that equals the field is a suspect,
    /// and is confirmed if changing it makes Helm render the field differently.
    fn in_values<'t>(&self, trace: &'t Trace<'_>, renderer: &Renderer) -> Option<&'t Origin> {
        let has_the_value = |suspect: &HeadValue| is_alike(&suspect.leaf.value, self.value);
        let name_similarity = |suspect: &HeadValue| {
            let (own, theirs) = (
                self.path.to_string().to_lowercase(),
                suspect.leaf.path.to_lowercase(),
            );
            (strsim::sorensen_dice(&theirs, &own) * 100.0) as i32
        };
        let is_the_cause = |suspect: &&HeadValue| {
            let release = trace
                .layers
                .release_with(&suspect.leaf, &nudged(&suspect.leaf.value, self.value));
            // If the chart refuses the other value, nothing is confirmed.
            let objects = renderer.try_out(release).unwrap_or_default();
            objects.iter().any(|other| {
                other.kind() == self.object.kind()
                    && other.name() == self.object.name()
                    && self.path.get(&other.json) != Some(self.value)
            })
        };

        let mut suspects = Vec::from_iter(&trace.values);
        // A template may also compute the field, from a value that has just changed.
        suspects.retain(|value| value.leaf.verified && (has_the_value(value) || value.changed));
        suspects.sort_by_key(|suspect| {
            Reverse((
                has_the_value(suspect),
                suspect.changed,
                name_similarity(suspect),
            ))
        });
        let cause = suspects.into_iter().take(MAX_SUSPECTS).find(is_the_cause)?;
        Some(&cause.leaf.origin)
    }

    /// The outermost patch or manifest that gives the field this value. kustomize does not confirm it.
    fn in_build(&self, build: &Build, definition: &Definition) -> Option<Location> {
        if let Some((own, _)) = &definition.object.written
            && let Some(location) = self.in_source(own)
        {
            return Some(location);
        }
        let mut files = Vec::from_iter(&build.files);
        files.sort_by_key(|(path, _)| !path.starts_with(&build.folder));
        let sources = || files.iter().filter_map(|(_, file)| decode(file));
        for stored in sources().flat_map(Object::read).flatten() {
            // The build may have added a prefix or a suffix to the name.
            let is_the_object =
                stored.kind() == self.object.kind() && self.object.name().contains(stored.name());
            if is_the_object && self.path.get(&stored.json) == Some(self.value) {
                return written_at(&stored, self.path);
            }
        }
        self.in_text(sources())
    }

    fn in_text(&self, mut sources: impl Iterator<Item = Source>) -> Option<Location> {
        sources.find_map(|source| self.in_source(&source))
    }

    /// The first line that has the value, with the field's name on it or just above.
    fn in_source(&self, source: &Source) -> Option<Location> {
        let path = self.path.to_string();
        let name = path.rsplit('.').next()?;
        let mut previous = "";
        for (index, line) in source.text().lines().enumerate() {
            let mut words = line.split([' ', '"', '\'', ',', '}']);
            if (line.contains(name) || previous.contains(name))
                && words.any(|word| is_alike(&word.into(), self.value))
            {
                let indentation = line.len() - line.trim_start().len();
                return Some(location(
                    source.name(),
                    Position {
                        line: index + 1,
                        column: indentation + 1,
                    },
                ));
            }
            previous = line;
        }
        None
    }
}

fn decode(file: &File) -> Option<Source> {
    Source::decode(&file.origin, &file.content).ok()
}

/// With no excerpt, for the rest of the line may hold a secret.
fn location(file: &str, position: Position) -> Location {
    Location {
        file: file.to_owned(),
        position,
        excerpt: Default::default(),
        width: 0,
    }
}

fn location_of(origin: &Origin) -> Option<Location> {
    let position = Position {
        line: origin.line?,
        column: origin.column?,
    };
    Some(location(origin.file.as_ref()?, position))
}

fn written_at(object: &Object, path: &FieldPath) -> Option<Location> {
    let (file, position) = object.locate(path)?;
    Some(location(file, position))
}

/// Whether two scalars read the same, or are the same number.
fn is_alike(first: &Value, second: &Value) -> bool {
    let (first, second) = (first.as_text(), second.as_text());
    let is_same_number = match (first.parse::<f64>(), second.parse::<f64>()) {
        (Ok(first), Ok(second)) => first == second,
        _ => false,
    };
    !first.is_empty() && (first == second || is_same_number)
}

/// `value`, changed so little that it should still pass the chart's own checks. In a list, only what is like `actual` changes.
fn nudged(value: &Value, actual: &Value) -> Value {
    let is_a_list = value.is_array();
    map_scalars(value, &mut |scalar| match scalar {
        _ if is_a_list && !is_alike(scalar, actual) => scalar.clone(),
        Value::Number(number) => match number.as_i64() {
            Some(integer) => integer.saturating_sub(1).into(),
            None => number.as_f64().map(|float| float - 0.01).into(),
        },
        Value::String(text) => format!("{text}1").into(),
        other => other.clone(),
    })
}
