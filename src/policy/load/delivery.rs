//! Undoes what kustomize and an API server do to a policy, so that it keeps the digest of its file.

use serde_json::Value;

use crate::manifest::boolean;
use crate::policy::document::MIDNIGHT;

const SET_BY_THE_SERVER: [&str; 4] = ["uid", "resourceVersion", "generation", "creationTimestamp"];
const SWITCHES: [&str; 3] = ["requireRelease", "requirePolicyVersionChange", "protect"];

pub(super) fn undo(policy: &mut Value) {
    let has_metadata = |key: &&str| policy["metadata"].get(key).is_some();
    let was_stored = policy.get("status").is_some() || SET_BY_THE_SERVER.iter().any(has_metadata);
    let has_a_namespace = has_metadata(&"namespace");
    if (was_stored || has_a_namespace)
        && let Some(Value::Object(metadata)) = policy.get_mut("metadata")
    {
        metadata.retain(|key, _| key == "name");
    }
    let Value::Object(fields) = policy else {
        return;
    };
    fields.remove("status");
    let Some(spec) = fields.get_mut("spec") else {
        return;
    };
    if was_stored {
        restore_emptied_mappings(spec, &spec.clone());
    }
    restore_dates(spec);
    restore_switches(spec);
}

/// Server-side apply sends a mapping that it has emptied as null. A null with nothing in its place `before` was
/// typed, and stays a mistake.
pub(in crate::policy) fn restore_emptied_mappings(value: &mut Value, before: &Value) {
    let Value::Object(fields) = value else {
        return;
    };
    for (key, field) in fields {
        match before.get(key) {
            Some(Value::Null | Value::Object(_)) if field.is_null() => {
                *field = Value::Object(Default::default());
            }
            Some(before) => restore_emptied_mappings(field, before),
            None => {}
        }
    }
}

fn restore_dates(spec: &mut Value) {
    let exceptions = spec.get_mut("exceptions").and_then(Value::as_array_mut);
    for exception in exceptions.into_iter().flatten() {
        if let Some(expires) = exception.get_mut("expires")
            && let Some(day) = expires
                .as_str()
                .and_then(|text| text.strip_suffix(MIDNIGHT))
        {
            *expires = day.into();
        }
    }
}

/// To kustomize only `true` and `false` are booleans, so it puts `yes` and `off` in quotes.
fn restore_switches(spec: &mut Value) {
    let channels = spec.get_mut("channels").and_then(Value::as_object_mut);
    for channel in channels
        .into_iter()
        .flat_map(|channels| channels.values_mut())
    {
        for key in SWITCHES {
            if let Some(switch) = channel.get_mut(key)
                && let Some(value) = switch.as_str().and_then(boolean)
            {
                *switch = value.into();
            }
        }
    }
}
