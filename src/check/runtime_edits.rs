//! Adds to a monitor's result the verdict on each edit to its Deployment and its ConfigMap.

use super::gate::Gate;
use super::location::Location;
use super::outcome::Checked;
use super::runtime_parts::{RuntimeChange, RuntimePart};
use crate::manifest::FieldPath;
use crate::monitor::{CONFIG_MAP, DEPLOYMENT, Finding, Monitor, RuleId, RuntimeObject, Values};
use crate::schema::Violation;
use crate::verdict::{Effect, RuntimeEdit, Verdict, drifts_with};

#[derive(Clone, Copy)]
pub struct RuntimeJudge<'a> {
    pub gate: &'a Gate<'a>,
    /// Whether an old part that the input lacks was deleted. One in a cluster was just not given.
    pub sees_deletions: bool,
    /// Whether to report a drift even if the parts were not edited.
    pub reports_every_drift: bool,
}

impl RuntimeJudge<'_> {
    pub fn add_verdicts<W: Copy>(
        &self,
        checked: &mut Checked,
        monitor: &Monitor,
        change: &RuntimeChange<'_, W>,
        locate: impl Fn(W, &FieldPath) -> Option<Location>,
    ) {
        for &(part, written) in &change.new {
            let verdict = self.judge_write(part, monitor, change);
            checked.merge(verdict, |field| locate(written, field));
        }
        for kind in [DEPLOYMENT, CONFIG_MAP] {
            let was_there = change.old.iter().any(|part| part.kind == kind);
            let is_there = change.new.iter().any(|(part, _)| part.kind == kind);
            if self.sees_deletions && was_there && !is_there {
                checked.verdict.effects.push(Effect::LosesRuntime { kind });
            }
        }
    }

    /// What the parts that the input has for `monitor` state together, if it has any.
    pub(super) fn values_after<W>(
        &self,
        monitor: &Monitor,
        change: &RuntimeChange<'_, W>,
    ) -> Option<Values> {
        let (part, _) = change.new.first()?;
        Some(
            part.object
                .as_ref()
                .ok()?
                .states_with(self.other_part(part, change), &monitor.target()),
        )
    }

    fn judge_write<W>(
        &self,
        part: &RuntimePart,
        monitor: &Monitor,
        change: &RuntimeChange<'_, W>,
    ) -> Verdict {
        let new = match &part.object {
            Ok(object) => object,
            Err(cause) => return not_judged(part, cause),
        };
        let other = self.other_part(part, change);
        let edit = RuntimeEdit {
            old: old_version(part, change),
            new: Some(new),
            other,
        };
        let mut verdict = self.gate.judge_runtime_edit(edit, monitor);
        if self.reports_every_drift && verdict.drifts().next().is_none() {
            for drift in drifts_with(new, other, monitor) {
                verdict.effects.push(Effect::Drift {
                    drift,
                    is_inherited: false,
                });
            }
        }
        verdict
    }

    /// The ConfigMap for a Deployment, or the reverse, as it is after the change.
    fn other_part<'p, W>(
        &self,
        part: &RuntimePart,
        change: &RuntimeChange<'p, W>,
    ) -> Option<&'p RuntimeObject> {
        let is_other = |other: &&RuntimePart| other.kind != part.kind;
        let mut others: Vec<_> = change
            .new
            .iter()
            .map(|(new, _)| *new)
            .filter(is_other)
            .collect();
        if others.is_empty() && !self.sees_deletions {
            others = change.old.iter().copied().filter(is_other).collect();
        }
        only_object(&others)
    }
}

/// The one in the same file, or else the only one. With `None` the part is judged as new, which denies more, never less.
fn old_version<'p, W>(
    part: &RuntimePart,
    change: &RuntimeChange<'p, W>,
) -> Option<&'p RuntimeObject> {
    let same_kind = change
        .old
        .iter()
        .copied()
        .filter(|old| old.kind == part.kind);
    let (same_file, elsewhere): (Vec<_>, Vec<_>) =
        same_kind.partition(|old| old.defined_in.path == part.defined_in.path);
    if same_file.is_empty() {
        only_object(&elsewhere)
    } else {
        only_object(&same_file)
    }
}

fn only_object<'p>(parts: &[&'p RuntimePart]) -> Option<&'p RuntimeObject> {
    match parts {
        [only] => only.object.as_ref().ok(),
        _ => None,
    }
}

fn not_judged(part: &RuntimePart, cause: &str) -> Verdict {
    let problem = format!(
        "{} {} cannot be read, so it was not judged: {cause}",
        part.kind, part.key
    );
    let violation = Violation::new(FieldPath::default(), problem);
    Verdict {
        findings: vec![Finding::not_evaluated(RuleId::SCHEMA, violation)],
        ..Verdict::default()
    }
}
