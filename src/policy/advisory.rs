//! What whoever edits a monitor should know, though it breaks no rule.

use super::edit::Edit;
use super::operating_change;
use crate::monitor::{ANNOTATION_PREFIX, MONITOR_ANNOTATIONS};
use crate::text::{clip, shown};

/// More would only bury the other warnings.
const MAX_UNKNOWN_ANNOTATIONS: usize = 3;

/// Each is one escaped line.
pub(super) fn advisories(edit: &Edit<'_>) -> Vec<String> {
    let mut advisories = Vec::new();
    if edit.is_delete() {
        return advisories;
    }
    advisories.extend(operating_change::describe(edit));
    advisories.extend(unknown_annotations(edit));
    advisories
}

/// A misspelt `runtime-workload-name` would silently leave the monitor watching another Deployment.
fn unknown_annotations<'a>(edit: &Edit<'a>) -> impl Iterator<Item = String> + use<'a> {
    let ours = edit
        .new
        .monitor
        .annotations()
        .with_prefix(ANNOTATION_PREFIX);
    let unknown = ours.filter(|(key, _)| !MONITOR_ANNOTATIONS.contains(key));
    unknown.take(MAX_UNKNOWN_ANNOTATIONS).map(|(key, _)| {
        format!(
            "the annotation {} means nothing on a monitor; the nearest that does is {}",
            shown(key),
            nearest_annotation(key)
        )
    })
}

fn nearest_annotation(key: &str) -> &'static str {
    let distance = |known: &&str| strsim::damerau_levenshtein(&clip(key, 100), known);
    MONITOR_ANNOTATIONS
        .into_iter()
        .min_by_key(distance)
        .unwrap_or_default()
}
