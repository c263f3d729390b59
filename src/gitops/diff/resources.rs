//! The differences between two renders of one application, object by object.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde_json::{Value, json};
use similar::TextDiff;

use super::ignore::Ignore;
use super::outcome::{Change, ResourceDiff};
use super::pairing::Pair;
use crate::gitops::discovery::App;
use crate::gitops::model::{Kind, map_scalars};
use crate::gitops::render::{Renderer, ResourceKey};
use crate::gitops::secrets::{Numbering, Secrets};
use crate::manifest::{FieldPath, merge_patch, to_yaml};
use crate::text::escape;

/// Past this, a diff is still right but may be longer than it need be.
const DIFF_TIME_LIMIT: Duration = Duration::from_secs(2);
const CONTEXT_LINES: usize = 3;

/// An object that is not the same on both sides.
struct Difference {
    key: ResourceKey,
    old: Option<Value>,
    new: Option<Value>,
}

pub(super) fn compare(
    pair: &Pair<'_>,
    ignores: &[Ignore],
    renderer: &Renderer,
    secrets: &Secrets,
) -> Vec<ResourceDiff> {
    let without_ignored = |object: Value| {
        ignores
            .iter()
            .fold(object, |object, ignore| ignore.apply(object))
    };
    let mut old_objects = pair.base.map(|app| objects(app, pair)).unwrap_or_default();
    let mut new_objects = pair.head.map(|app| objects(app, pair)).unwrap_or_default();
    let head_is_partial = pair.head.is_some_and(|head| head.stop().is_some());

    let mut differences = Vec::new();
    for key in old_objects
        .keys()
        .chain(new_objects.keys())
        .cloned()
        .collect::<BTreeSet<_>>()
    {
        let old = old_objects.remove(&key).map(without_ignored);
        let new = new_objects.remove(&key).map(without_ignored);
        // What a source that did not render would have held is not known to be gone.
        let is_unknown = new.is_none() && head_is_partial;
        if old != new && !is_unknown {
            differences.push(Difference { key, old, new });
        }
    }

    let second_render = match pair.head {
        Some(head) if !differences.is_empty() && !head_is_partial => {
            renderer
                .render_again(&head.definition, &head.plan.jobs)
                .resources
        }
        _ => BTreeMap::new(),
    };
    let mut diffs = Vec::new();
    for difference in differences {
        let mut unstable = Vec::new();
        if let (Some(first), Some(second)) = (&difference.new, second_render.get(&difference.key)) {
            let second = without_ignored(second.object.json.clone());
            unstable = differing_fields(first, &second);
        }
        diffs.push(describe(difference, unstable, secrets));
    }
    diffs
}

fn describe(
    Difference { key, old, new }: Difference,
    unstable: Vec<String>,
    secrets: &Secrets,
) -> ResourceDiff {
    let status = match (&old, &new) {
        (None, _) => Change::Added,
        (_, None) => Change::Removed,
        _ => Change::Changed,
    };
    let mut numbering = Numbering::default();
    let [old, new] = [old, new].map(|object| match object {
        Some(object) => {
            let masked = secrets.mask_object(&object, &mut numbering);
            to_yaml(&map_scalars(&masked, &mut printable))
        }
        None => String::new(),
    });
    ResourceDiff {
        kind: key.kind,
        namespace: key.namespace,
        name: key.name,
        status,
        diff: unified(&old, &new),
        unstable,
    }
}

/// What an application renders, and for a root its own manifest, which no parent shows.
fn objects(app: &App, pair: &Pair<'_>) -> BTreeMap<ResourceKey, Value> {
    let mut objects = BTreeMap::new();
    if pair.apps().all(|app| app.parent.is_none()) && app.definition.kind != Kind::Folder {
        let definition = &app.definition;
        let key = ResourceKey::of(&definition.object, Some(&definition.key.namespace));
        let mut manifest = definition.object.json.clone();
        let renders_on_both_sides = pair.apps().filter(|app| app.is_rendered()).count() == 2;
        if definition.kind == Kind::ApplicationSet && renders_on_both_sides {
            // The whole effect of these fields shows in the applications that they generate.
            for field in [
                "generators",
                "template",
                "templatePatch",
                "goTemplate",
                "goTemplateOptions",
            ] {
                manifest = merge_patch(manifest, json!({"spec": {field: null}}));
            }
        }
        objects.insert(key, manifest);
    }
    for (key, resource) in app.resources() {
        objects.insert(key.clone(), resource.object.json.clone());
    }
    objects
}

pub(super) fn differing_fields(first: &Value, second: &Value) -> Vec<String> {
    let mut found = Vec::new();
    add_differing_fields(first, second, FieldPath::default(), &mut found);
    found
}

fn add_differing_fields(first: &Value, second: &Value, path: FieldPath, found: &mut Vec<String>) {
    match (first, second) {
        _ if first == second => {}
        (Value::Object(first_fields), Value::Object(second_fields)) => {
            for key in first_fields
                .keys()
                .chain(second_fields.keys())
                .collect::<BTreeSet<_>>()
            {
                add_differing_fields(&first[key], &second[key], path.clone().key(key), found);
            }
        }
        (Value::Array(first), Value::Array(second)) if first.len() == second.len() => {
            for (index, (first, second)) in first.iter().zip(second).enumerate() {
                add_differing_fields(first, second, path.clone().index(index), found);
            }
        }
        _ => found.push(path.to_string()),
    }
}

/// Escapes within each line of a long string, so that it is still compared line by line.
fn printable(scalar: &Value) -> Value {
    match scalar {
        Value::String(text) if text.contains('\n') => Vec::from_iter(text.split('\n').map(escape))
            .join("\n")
            .into(),
        other => other.clone(),
    }
}

fn unified(old: &str, new: &str) -> String {
    let diff = TextDiff::configure()
        .timeout(DIFF_TIME_LIMIT)
        .diff_lines(old, new);
    let mut out = String::new();
    for hunk in diff
        .unified_diff()
        .context_radius(CONTEXT_LINES)
        .iter_hunks()
    {
        out += &format!("{}\n", hunk.header());
        for change in hunk.iter_changes() {
            let line = escape(change.value().trim_end_matches('\n'));
            out += &format!("{}{line}\n", change.tag());
        }
    }
    out
}
