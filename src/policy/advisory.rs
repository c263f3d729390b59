//! What whoever edits a monitor should know, though it breaks no rule.

use super::document::Range;
use super::edit::Edit;
use super::subject::Subject;
use super::validation::{Measure, Reading};
use crate::monitor::{ANNOTATION_PREFIX, MONITOR_ANNOTATIONS};
use crate::text::{clip, visible};

/// More would only bury the other warnings.
const MAX_UNKNOWN_ANNOTATIONS: usize = 3;

#[derive(Clone, Debug, PartialEq)]
pub enum Advisory {
    /// What the validation measured, before and after a change of threshold or release.
    OperatingPoints {
        old: Option<Validated>,
        new: Option<Validated>,
    },
    /// The monitor has the model of a recalled release, and escapes only by that release's lists.
    ModelOfARecalledRelease {
        model: String,
        release: String,
        reason: String,
    },
    UnknownAnnotation {
        key: String,
        nearest: &'static str,
    },
}

/// What one release's table says of one threshold.
#[derive(Clone, Debug, PartialEq)]
pub struct Validated {
    pub release: String,
    pub outcome: String,
    pub threshold: f64,
    /// The thresholds that the table covers.
    pub span: Range,
    pub readings: Vec<(Measure, Reading)>,
}

pub(super) fn advisories(edit: &Edit<'_>) -> Vec<Advisory> {
    let mut advisories = Vec::new();
    if edit.is_delete() {
        return advisories;
    }
    advisories.extend(operating_points(edit));
    advisories.extend(model_of_a_recalled_release(edit));
    advisories.extend(unknown_annotations(edit));
    advisories
}

fn operating_points(edit: &Edit<'_>) -> Option<Advisory> {
    let (old, new) = (edit.old.as_ref()?, &edit.new);
    if old.spec.threshold() == new.spec.threshold() && old.release_name() == new.release_name() {
        return None;
    }

    let (old, new) = (validated(old), validated(new));
    (old.is_some() || new.is_some()).then_some(Advisory::OperatingPoints { old, new })
}

fn validated(subject: &Subject<'_>) -> Option<Validated> {
    let release = subject.release?;
    let table = release.operating_points.as_ref()?;
    let threshold = subject.spec.threshold()?;
    let readings = Measure::ALL
        .into_iter()
        .filter_map(|measure| Some((measure, table.read(measure, threshold)?)));
    Some(Validated {
        release: release.name.clone(),
        outcome: table.outcome.trim().to_owned(),
        threshold,
        span: table.span(),
        readings: readings.collect(),
    })
}

fn model_of_a_recalled_release(edit: &Edit<'_>) -> Option<Advisory> {
    if edit.new.is_recalled() || edit.new.release.is_some() {
        return None;
    }
    let model = visible(edit.new.spec.model()?);
    let recall = edit
        .policy
        .recalls_of(Some(&model))
        .find(|recall| recall.is_release)?;
    Some(Advisory::ModelOfARecalledRelease {
        model: model.into_owned(),
        release: recall.name.clone(),
        reason: recall.reason.trim().to_owned(),
    })
}

/// A misspelt `runtime-workload-name` would silently leave the monitor watching another Deployment.
fn unknown_annotations<'a>(edit: &Edit<'a>) -> impl Iterator<Item = Advisory> + use<'a> {
    let ours = edit
        .new
        .monitor
        .annotations()
        .with_prefix(ANNOTATION_PREFIX);
    let unknown = ours.filter(|(key, _)| !MONITOR_ANNOTATIONS.contains(key));
    unknown
        .take(MAX_UNKNOWN_ANNOTATIONS)
        .map(|(key, _)| Advisory::UnknownAnnotation {
            key: key.to_owned(),
            nearest: nearest_annotation(key),
        })
}

fn nearest_annotation(key: &str) -> &'static str {
    let distance = |known: &&str| strsim::damerau_levenshtein(&clip(key, 100), known);
    MONITOR_ANNOTATIONS
        .into_iter()
        .min_by_key(distance)
        .unwrap_or_default()
}
