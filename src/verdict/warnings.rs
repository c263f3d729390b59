//! A verdict as admission warnings, within the limits past which the API server cuts or drops them.

use sha2::{Digest, Sha256};

use super::advice;
use super::effect::{Cause, Effect, NotReady};
use crate::monitor::{Drift, Finding, ObjectKey, RuleId, Severity};
use crate::reconcile::describe_unreported;
use crate::text::{clip, escape, listed};

/// Where the API server cuts every line, without a mark, once the total passes 4,096.
pub const MAX_WARNING_CHARS: usize = 256;
/// Leaves a quarter of the API server's total for its own warnings, which come first.
pub const MAX_TOTAL_WARNING_CHARS: usize = 3000;
/// A namespace and a name can fill a line by themselves. This leaves room to say something.
const MAX_SUBJECT_CHARS: usize = 150;

pub(super) struct Line {
    pub text: String,
    pub is_finding: bool,
}

/// The prediction first, then the findings that warn, then the other effects.
pub(super) fn lines(subject: &ObjectKey, findings: &[Finding], effects: &[Effect]) -> Vec<Line> {
    if findings.is_empty() && effects.is_empty() {
        return Vec::new();
    }
    // Every line names the monitor, as kubectl drops a line that it has shown for another object.
    let prefix = format!("{}: ", short_name(subject));
    let room = MAX_WARNING_CHARS - width(&prefix);
    let line = |body: String, is_finding| Line {
        text: [&*prefix, &clip(&escape(&body), room)].concat(),
        is_finding,
    };

    let mut lines = Vec::new();
    for finding in findings {
        if finding.severity == Severity::Warning {
            lines.push(line(finding.to_string(), true));
        }
    }
    for effect in effects {
        let position = if matches!(effect, Effect::NotReady(_)) {
            0
        } else {
            lines.len()
        };
        lines.insert(position, line(describe(effect, room), false));
    }
    fit_in_total(&mut lines, &prefix);
    lines
}

/// Replaces the lines that do not fit with one that counts them.
fn fit_in_total(lines: &mut Vec<Line>, prefix: &str) {
    let count = lines.len();
    let mut total: usize = lines.iter().map(|line| width(&line.text)).sum();
    if total <= MAX_TOTAL_WARNING_CHARS {
        return;
    }
    while let Some(dropped) = lines.pop() {
        total -= width(&dropped.text);
        let text = format!("{prefix}and {} more", count - lines.len());
        if total + width(&text) <= MAX_TOTAL_WARNING_CHARS {
            lines.push(Line {
                text,
                is_finding: false,
            });
            return;
        }
    }
}

/// The length in code points, which is what the API server counts.
fn width(text: &str) -> usize {
    if text.is_ascii() {
        text.len()
    } else {
        text.chars().count()
    }
}

/// `namespace/name`. One that is too long ends in a hash, which keeps it distinct.
fn short_name(key: &ObjectKey) -> String {
    let whole = format!("{}/{}", escape(&key.namespace), escape(&key.name));
    if width(&whole) <= MAX_SUBJECT_CHARS {
        return whole;
    }
    format!(
        "{}{:.8x}",
        clip(&whole, MAX_SUBJECT_CHARS - 8),
        Sha256::digest(&whole)
    )
}

fn describe(effect: &Effect, room: usize) -> String {
    match effect {
        Effect::NotReady(not_ready) => describe_not_ready(not_ready),
        Effect::ThresholdMoves { from, to } => {
            let (verb, amount) = if to > from {
                ("raising", "fewer")
            } else {
                ("lowering", "more")
            };
            format!(
                "{verb} highRiskThreshold from {from} to {to} flags {amount} patients as high risk"
            )
        }
        Effect::Drift {
            drift,
            is_inherited,
        } => describe_drift(drift, *is_inherited, room),
        Effect::Advisory(advisory) => advice::describe(advisory),
        Effect::ThresholdUnconfirmable => {
            "the runtime does not report its threshold, so this change can never be confirmed"
                .to_owned()
        }
        Effect::LosesRuntime { kind } => {
            format!("loses its {kind}, so what the site runs will be Unknown")
        }
        Effect::Removed => "is removed by this change".to_owned(),
        Effect::Replaces { removed, from, to } => {
            let threshold = if from == to {
                format!("stays {to}")
            } else {
                format!("moves from {from} to {to}")
            };
            format!(
                "seems to replace {}, which is removed; the threshold {threshold}, and no step is checked",
                short_name(removed)
            )
        }
        Effect::NeedsTheNewPolicy { rules } => format!(
            "passes only because this change also edits the policy; the old one refuses it by {}",
            listed(rules.iter().map(RuleId::as_str))
        ),
    }
}

fn describe_not_ready(
    NotReady {
        status,
        reason,
        action,
        cause,
    }: &NotReady,
) -> String {
    let line = format!("predicted Ready={status} ({reason}), action {action}");
    match cause {
        None => line,
        Some(Cause::Unavailable(why)) => format!("{line}: {why}"),
        Some(Cause::NotReported(fields)) => format!("{line}: {}", describe_unreported(fields)),
        Some(Cause::Unhealthy(how)) => format!("{line}: {how}"),
    }
}

/// If the line would not fit in `room`, its two values are shortened so that the action survives.
fn describe_drift(drift: &Drift, is_inherited: bool, room: usize) -> String {
    let Drift { field, action, .. } = drift;
    let note = if is_inherited {
        ", already drifting"
    } else {
        ""
    };
    let line = |observed: &str, desired: &str| {
        format!("drift {field}: running {observed}, desired {desired} ({action}){note}")
    };
    let (observed, desired) = (escape(&drift.observed), escape(&drift.desired));
    let whole = line(&observed, &desired);
    if width(&whole) <= room {
        return whole;
    }
    // Each value gets half of what is left, and whatever the other does not need.
    let spare = room.saturating_sub(width(&line("", "")));
    let observed = clip(
        &observed,
        spare.saturating_sub(width(&desired)).max(spare / 2),
    );
    let desired = clip(&desired, spare.saturating_sub(width(&observed)));
    line(&observed, &desired)
}
