//! A verdict as admission warnings, within the limits past which the API server cuts or drops them.

use sha2::{Digest, Sha256};

use super::effect::Effect;
use crate::monitor::{Drift, Finding, ObjectKey, RuleId, Severity};
use crate::text::{clip, escape, listed};

/// Where the API server cuts every line, without a mark, once the total passes 4,096.
pub(super) const MAX_WARNING_CHARS: usize = 256;
/// Leaves a quarter of the API server's total for its own warnings, which come first.
pub(super) const MAX_TOTAL_WARNING_CHARS: usize = 3000;
/// A namespace and a name can fill a line by themselves. This leaves room to say something.
const MAX_SUBJECT_CHARS: usize = 150;

/// The prediction first, then the findings that warn, then the other effects.
pub(super) fn of_verdict(
    subject: &ObjectKey,
    findings: &[Finding],
    effects: &[Effect],
) -> Vec<String> {
    if findings.is_empty() && effects.is_empty() {
        return Vec::new();
    }
    let subject = subject.to_string();
    let prefix = prefix(&subject);
    let room = MAX_WARNING_CHARS - width(&prefix);
    let warns = |finding: &&Finding| finding.severity == Severity::Warning;
    let mut lines: Vec<_> = findings
        .iter()
        .filter(warns)
        .map(Finding::to_string)
        .collect();
    for effect in effects {
        let position = if matches!(effect, Effect::NotReady(_)) {
            0
        } else {
            lines.len()
        };
        lines.insert(position, describe(effect, room));
    }
    fit_in_total(&subject, each_after(&prefix, &lines))
}

/// Puts `subject` in front of each line, as kubectl drops a line that it has shown for another object, and keeps to
/// both limits.
pub fn about(subject: &str, lines: &[String]) -> Vec<String> {
    fit_in_total(subject, each_after(&prefix(subject), lines))
}

fn each_after(prefix: &str, lines: &[String]) -> Vec<String> {
    let room = MAX_WARNING_CHARS - width(prefix);
    let warning = |line: &String| [prefix, &clip(&escape(line), room)].concat();
    lines.iter().map(warning).collect()
}

/// Replaces the warnings that do not fit with one that counts them.
pub fn fit_in_total(subject: &str, mut warnings: Vec<String>) -> Vec<String> {
    let count = warnings.len();
    let mut total: usize = warnings.iter().map(|warning| width(warning)).sum();
    if total <= MAX_TOTAL_WARNING_CHARS {
        return warnings;
    }
    while let Some(dropped) = warnings.pop() {
        total -= width(&dropped);
        let rest = format!("{}and {} more", prefix(subject), count - warnings.len());
        if total + width(&rest) <= MAX_TOTAL_WARNING_CHARS {
            warnings.push(rest);
            break;
        }
    }
    warnings
}

fn prefix(subject: &str) -> String {
    short_name(subject) + ": "
}

/// The length in code points, which is what the API server counts.
fn width(text: &str) -> usize {
    if text.is_ascii() {
        text.len()
    } else {
        text.chars().count()
    }
}

/// A name that is too long ends in a hash, which keeps it distinct.
fn short_name(name: &str) -> String {
    let whole = escape(name).into_owned();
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
        Effect::NotReady(text) | Effect::Advisory(text) => text.clone(),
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
                short_name(&removed.to_string())
            )
        }
        Effect::NeedsTheNewPolicy { rules } => format!(
            "passes only because this change also edits the policy; the old one refuses it by {}",
            listed(rules.iter().map(RuleId::as_str))
        ),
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_escaped_and_clipped_and_the_rest_are_counted() {
        let warnings = about("p", &vec![format!("a\nb{}", "한".repeat(300)); 30]);
        assert!(warnings[0].starts_with("p: a\\nb한"), "{}", warnings[0]);
        assert_eq!(warnings[0].chars().count(), MAX_WARNING_CHARS);
        assert_eq!(warnings[11..], ["p: and 19 more"]);
    }
}
