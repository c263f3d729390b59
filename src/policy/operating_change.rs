//! What the validation measured before and after a change of threshold or release, in words.

use super::document::OperatingPoints;
use super::edit::Edit;
use super::subject::Subject;
use super::validation::{Measure, Reading};
use crate::text::shown;

/// A threshold, and the table of the release that it is used with.
struct Validated<'a> {
    release: &'a str,
    table: &'a OperatingPoints,
    threshold: f64,
}

/// `None` if neither changes, or if neither side has operating points.
pub(super) fn describe(edit: &Edit<'_>) -> Option<String> {
    let (old, new) = (edit.old.as_ref()?, &edit.new);
    if old.spec.threshold() == new.spec.threshold() && old.release_name() == new.release_name() {
        return None;
    }
    Some(match (Validated::of(old), Validated::of(new)) {
        (Some(old), Some(new)) if old.table.outcome.trim() == new.table.outcome.trim() => {
            compare(&old, &new)
        }
        (Some(old), Some(new)) => format!(
            "{}; not compared with {}, which was validated for another outcome",
            new.quote(),
            shown(old.release)
        ),
        (None, Some(new)) => format!(
            "{}; the old versions match no release with operating points",
            new.quote()
        ),
        (Some(old), None) => format!(
            "the new versions match no release with operating points; before, {}",
            old.quote()
        ),
        (None, None) => return None,
    })
}

fn compare(old: &Validated<'_>, new: &Validated<'_>) -> String {
    let mut changes = Vec::new();
    for measure in measures_to_show(&[old, new]) {
        let [before, after] =
            [old, new].map(|side| side.value(measure).unwrap_or("unknown".to_owned()));
        changes.push(if old.is_exact(measure) && new.is_exact(measure) {
            format!("{measure} {before} to {after}")
        } else {
            format!("{measure} was {before} and will be {after}")
        });
    }
    let mut parts = Vec::new();
    if !changes.is_empty() {
        parts.push(changes.join(", "));
    }
    parts.extend(old.outside());
    parts.extend(new.outside());
    if parts.is_empty() {
        parts.push("nothing was measured at these thresholds".to_owned());
    }
    let releases = if old.release == new.release {
        format!("validation of {}", shown(new.release))
    } else {
        format!(
            "validations of {} and {}",
            shown(old.release),
            shown(new.release)
        )
    };
    format!("by the {releases}: {}", parts.join("; "))
}

/// Sensitivity says what a threshold misses, and the alert rate what it costs. PPV stands in for
/// the alert rate in a table that has none.
fn measures_to_show(sides: &[&Validated<'_>]) -> Vec<Measure> {
    let is_measured = |measure: &Measure| sides.iter().any(|side| side.value(*measure).is_some());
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

impl<'a> Validated<'a> {
    fn of(subject: &Subject<'a>) -> Option<Self> {
        let release = subject.release?;
        Some(Self {
            release: &release.name,
            table: release.operating_points.as_ref()?,
            threshold: subject.spec.threshold()?,
        })
    }

    /// This side alone.
    fn quote(&self) -> String {
        let figures: Vec<_> = measures_to_show(&[self])
            .into_iter()
            .filter_map(|measure| Some(format!("{measure} {}", self.value(measure)?)))
            .collect();
        let figures = match self.outside() {
            Some(outside) => outside,
            None if figures.is_empty() => "nothing was measured at this threshold".to_owned(),
            None => figures.join(", "),
        };
        format!("by the validation of {}: {figures}", shown(self.release))
    }

    fn is_exact(&self, measure: Measure) -> bool {
        let reading = self.table.read(measure, self.threshold);
        matches!(reading, Some(Reading::Exact(_)))
    }

    fn value(&self, measure: Measure) -> Option<String> {
        Some(match self.table.read(measure, self.threshold)? {
            Reading::Exact(value) => measure.show(value),
            Reading::Between(lower, higher) => format!(
                "between {} and {}",
                measure.show(lower),
                measure.show(higher)
            ),
        })
    }

    fn outside(&self) -> Option<String> {
        let (threshold, span) = (self.threshold, self.table.span());
        (!span.contains(threshold))
            .then(|| format!("{threshold} is outside the table, which covers {span}"))
    }
}
