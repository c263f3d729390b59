//! Documents that are no monitors, and still decide what one will be: patches, and values that embed one.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::outline::Outline;
use crate::manifest::FieldPath;
use crate::monitor::{Field, GROUP, KIND};
use crate::policy::POLICY_KIND;

/// The keys under which kustomize, Flux and Argo CD take patches, or name what a transformer changes.
const PATCH_KEYS: [&str; 5] = [
    "patches",
    "patchesJson6902",
    "patchesStrategicMerge",
    "replacements",
    "patch",
];

const PATCHES: &str = "patches a RiskMonitor or its runtime";
const PATCHES_A_POLICY: &str = "patches a ThresholdPolicy";
const HOLDS: &str = "holds a RiskMonitor";

static MONITORS_KIND: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&format!(r"kind\W+{KIND}\b")).expect("the pattern is a constant"));

/// Whether `text` has one of riskgate's kinds or their group, or a field of a monitor's spec as a patch would name it.
pub(super) fn may_be_about_a_monitor(text: &str) -> bool {
    text.contains(KIND)
        || text.contains(POLICY_KIND)
        || text.contains(GROUP)
        || Field::ALL.iter().any(|field| text.contains(field.name()))
}

/// Where `document` patches a monitor or a policy, or embeds a monitor, and which it does.
pub(super) fn find(document: &Value) -> Option<(FieldPath, &'static str)> {
    // A policy's test cases hold monitors that nobody deploys.
    if document.get("cases").is_some() {
        return None;
    }
    find_below(document, FieldPath::default())
}

fn find_below(value: &Value, path: FieldPath) -> Option<(FieldPath, &'static str)> {
    match value {
        Value::Object(_) if value.get("op").is_some() && names_a_monitor(&value["path"]) => {
            Some((path, PATCHES))
        }
        Value::Object(_)
            if value.get("spec").is_some() && Outline::from(value).resembles_a_monitor() =>
        {
            Some((path, HOLDS))
        }
        Value::Object(fields) => fields.iter().find_map(|(key, field)| {
            let path = path.clone().key(key);
            let is_a_patch = PATCH_KEYS.contains(&key.as_str());
            if is_a_patch && names_a_monitor(field) {
                return Some((path, PATCHES));
            }
            if is_a_patch && field.to_string().contains(POLICY_KIND) {
                return Some((path, PATCHES_A_POLICY));
            }
            find_below(field, path)
        }),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .find_map(|(index, item)| find_below(item, path.clone().index(index))),
        Value::String(text) if is_a_monitors_text(text) => Some((path, HOLDS)),
        _ => None,
    }
}

/// Helm's values often hold a manifest as text. It may be a template, so it is not parsed.
fn is_a_monitors_text(text: &str) -> bool {
    text.contains(Field::HighRiskThreshold.name()) && MONITORS_KIND.is_match(text)
}

/// Whether `patch` names a monitor's kind or field, or an annotation by which its runtime states one.
///
/// A ConfigMap has some of a monitor's keys too, so a field counts only under `spec`.
fn names_a_monitor(patch: &Value) -> bool {
    let text = patch.to_string();
    let is_named = |field: &Field| {
        ['/', '.']
            .iter()
            .any(|separator| text.contains(&format!("spec{separator}{field}")))
    };
    let mut annotations = Field::ALL
        .iter()
        .filter_map(|field| field.names().annotation);
    let names_an_annotation = text.contains(GROUP) && annotations.any(|name| text.contains(name));
    text.contains(KIND) || names_an_annotation || Field::ALL.iter().any(is_named)
}
