//! The words for what a policy advises.

use crate::policy::{Advisory, Measure, Reading, Validated};
use crate::text::{escape, quoted, shown};

pub(super) fn describe(advisory: &Advisory) -> String {
    match advisory {
        Advisory::OperatingPoints { old, new } => {
            describe_operating_points(old.as_ref(), new.as_ref())
        }
        Advisory::ModelOfARecalledRelease {
            model,
            release,
            reason,
        } => format!(
            "model {} is in the recalled release {}, though not with this image and preprocessing: {}",
            quoted(model),
            shown(release),
            escape(reason)
        ),
        Advisory::UnknownAnnotation { key, nearest } => {
            format!(
                "the annotation {} means nothing on a monitor; the nearest that does is {nearest}",
                shown(key)
            )
        }
    }
}

fn describe_operating_points(old: Option<&Validated>, new: Option<&Validated>) -> String {
    match (old, new) {
        (Some(old), Some(new)) if old.outcome == new.outcome => compare(old, new),
        (Some(old), Some(new)) => format!(
            "{}; not compared with {}, which was validated for another outcome",
            quote(new),
            shown(&old.release)
        ),
        (None, Some(new)) => format!(
            "{}; the old versions match no release with operating points",
            quote(new)
        ),
        (Some(old), None) => format!(
            "the new versions match no release with operating points; before, {}",
            quote(old)
        ),
        (None, None) => "neither version has operating points".to_owned(),
    }
}

fn compare(old: &Validated, new: &Validated) -> String {
    let mut changes = Vec::new();
    for measure in measures_to_show(&[old, new]) {
        let [before, after] =
            [old, new].map(|side| value(side, measure).unwrap_or_else(|| "unknown".to_owned()));
        let is_exact = |side: &Validated| matches!(reading(side, measure), Some(Reading::Exact(_)));
        changes.push(if is_exact(old) && is_exact(new) {
            format!("{measure} {before} to {after}")
        } else {
            format!("{measure} was {before} and will be {after}")
        });
    }
    let mut parts = Vec::new();
    if !changes.is_empty() {
        parts.push(changes.join(", "));
    }
    parts.extend(outside(old));
    parts.extend(outside(new));
    if parts.is_empty() {
        parts.push("nothing was measured at these thresholds".to_owned());
    }
    let releases = if old.release == new.release {
        format!("validation of {}", shown(&new.release))
    } else {
        format!(
            "validations of {} and {}",
            shown(&old.release),
            shown(&new.release)
        )
    };
    format!("by the {releases}: {}", parts.join("; "))
}

/// One side alone.
fn quote(side: &Validated) -> String {
    let figures: Vec<_> = measures_to_show(&[side])
        .into_iter()
        .filter_map(|measure| Some(format!("{measure} {}", value(side, measure)?)))
        .collect();
    let figures = match outside(side) {
        Some(outside) => outside,
        None if figures.is_empty() => "nothing was measured at this threshold".to_owned(),
        None => figures.join(", "),
    };
    format!("by the validation of {}: {figures}", shown(&side.release))
}

/// Sensitivity says what a threshold misses, and the alert rate what it costs. PPV stands in for
/// the alert rate in a table that has none.
fn measures_to_show(sides: &[&Validated]) -> Vec<Measure> {
    let is_measured = |measure: &Measure| sides.iter().any(|side| value(side, *measure).is_some());
    let cost = if is_measured(&Measure::Alerts) {
        Measure::Alerts
    } else {
        Measure::Ppv
    };
    [Measure::Sensitivity, cost]
        .into_iter()
        .filter(is_measured)
        .collect()
}

fn reading(side: &Validated, measure: Measure) -> Option<Reading> {
    let (_, reading) = side.readings.iter().find(|(of, _)| *of == measure)?;
    Some(*reading)
}

fn value(side: &Validated, measure: Measure) -> Option<String> {
    Some(match reading(side, measure)? {
        Reading::Exact(value) => measure.show(value),
        Reading::Between(lower, higher) => format!(
            "between {} and {}",
            measure.show(lower),
            measure.show(higher)
        ),
    })
}

fn outside(side: &Validated) -> Option<String> {
    let Validated {
        threshold, span, ..
    } = side;
    (!span.contains(*threshold))
        .then(|| format!("{threshold} is outside the table, which covers {span}"))
}
