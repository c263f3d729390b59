//! What breaking a rule does: enforcement modes, and exceptions.

use super::Policy;
use super::document::{Enforcement, Exception};
use super::edit::Edit;
use super::subject::Subject;
use crate::monitor::{Finding, Leniency, RuleId, Severity};

/// Gives `finding` its final severity, which is at most the `configured` one.
///
/// An exception comes before any other `leniency`, so that the record shows who approved it.
/// One to the `mirrored` rule counts too.
pub(super) fn enforce(
    edit: &Edit<'_>,
    finding: Finding,
    mirrored: Option<&RuleId>,
    configured: Severity,
    leniency: Option<Leniency>,
) -> Finding {
    if configured != Severity::Error {
        return Finding {
            severity: configured,
            ..finding
        };
    }
    let (severity, leniency) = match (longest_exception(edit, &finding.rule, mirrored), leniency) {
        (Some(exception), _) if edit.request.now < exception.end() => (
            Severity::Warning,
            Some(Leniency::Exception(exception.citation())),
        ),
        (_, Some(leniency)) => (Severity::Warning, Some(leniency)),
        (Some(expired), None) => (
            Severity::Error,
            Some(Leniency::ExpiredException(expired.citation())),
        ),
        (None, None) => (Severity::Error, None),
    };
    Finding {
        severity,
        leniency,
        ..finding
    }
}

/// Whether an exception to `rule` holds for this edit.
pub(super) fn is_excepted(edit: &Edit<'_>, rule: &RuleId) -> bool {
    longest_exception(edit, rule, None).is_some_and(|exception| edit.request.now < exception.end())
}

fn longest_exception<'a>(
    edit: &Edit<'a>,
    rule: &RuleId,
    mirrored: Option<&RuleId>,
) -> Option<&'a Exception> {
    let exceptions = edit
        .policy
        .exceptions_for(edit.new.spec.site(), edit.new.monitor);
    let is_for_the_rule = |exception: &&Exception| {
        exception
            .rules
            .iter()
            .any(|id| id == rule || Some(id) == mirrored)
    };
    exceptions
        .filter(is_for_the_rule)
        .filter(|exception| exception.covers(&edit.new))
        .max_by_key(|exception| exception.expires)
}

/// The most that any rule but `schema` may do.
pub(super) fn policy_severity(policy: &Policy) -> Severity {
    Enforcement::severity(policy.spec.enforcement)
}

/// The stricter of the monitor's channel and the one that it leaves.
pub(super) fn channel_severity(edit: &Edit<'_>) -> Severity {
    let Some(channel) = edit.new.channel else {
        // A channel that the policy does not define softens nothing.
        return Severity::Error;
    };
    let severity = Enforcement::severity(channel.settings.enforcement);
    match edit.channel_left() {
        Some(left) => severity.max(Enforcement::severity(left.settings.enforcement)),
        None => severity,
    }
}

impl Exception {
    /// Whether this is for `subject` at its threshold, expired or not.
    fn covers(&self, subject: &Subject<'_>) -> bool {
        let key = (subject.monitor.namespace(), subject.monitor.name());
        let site_fits = self.site.is_none() || self.site.as_deref() == subject.spec.site();
        let monitor_fits = self
            .monitor
            .as_deref()
            .is_none_or(|monitor| monitor.split_once('/') == Some(key));
        let threshold_fits = match (self.threshold, subject.spec.threshold()) {
            (None, _) => true,
            (Some(range), Some(threshold)) => {
                // A side that is left out keeps its usual limit.
                range.contains(threshold)
                    && (range.min.is_some() || !subject.is_too_low(threshold))
                    && (range.max.is_some() || !subject.is_too_high(threshold))
            }
            (Some(_), None) => false,
        };
        site_fits && monitor_fits && threshold_fits
    }
}
