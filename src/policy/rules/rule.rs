//! What a built-in rule consists of.

use crate::monitor::{Finding, Leniency, RuleId, Severity};
use crate::policy::edit::Edit;
use crate::policy::enforcement::{channel_severity, enforce, policy_severity};
use crate::schema::Violation;

pub(super) struct Rule {
    pub id: RuleId,
    /// What the rule asks for, in one sentence.
    pub summary: &'static str,
    pub enforced_by: EnforcedBy,
    pub guards: Guards,
    /// Each way in which the edit breaks the rule.
    pub check: fn(&Edit<'_>) -> Vec<Violation>,
}

/// Whose `enforcement` setting can turn a rule's errors into warnings or notes.
#[derive(Clone, Copy)]
pub(super) enum EnforcedBy {
    /// Nobody's.
    Always,
    /// The policy's, in `spec.enforcement`.
    Policy,
    /// The policy's, and that of the monitor's channel.
    Channel,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Guards {
    /// What a site runs. Such a rule is not asked about a delete, and refuses no harmless update.
    WhatRuns,
    /// That a site is monitored at all. Such a rule is asked about everything.
    Monitoring,
}

impl Rule {
    /// What this rule finds wrong with `edit`, reported under `id`. An exception to either id covers it.
    pub(super) fn findings(&self, edit: &Edit<'_>, id: &RuleId) -> Vec<Finding> {
        if self.guards == Guards::WhatRuns && edit.is_delete() {
            return Vec::new();
        }
        let enforced = |violation| {
            let severity = match self.enforced_by {
                EnforcedBy::Always => Severity::Error,
                EnforcedBy::Policy => policy_severity(edit.policy),
                EnforcedBy::Channel => policy_severity(edit.policy).min(channel_severity(edit)),
            };
            let is_spared = self.guards == Guards::WhatRuns && edit.is_harmless();
            enforce(
                edit,
                Finding::error(id.clone(), violation),
                Some(&self.id),
                severity,
                is_spared.then_some(Leniency::NoClinicalChange),
            )
        };
        (self.check)(edit).into_iter().map(enforced).collect()
    }

    pub(super) fn refuses(&self, edit: &Edit<'_>) -> bool {
        let findings = self.findings(edit, &self.id);
        findings.iter().any(Finding::is_error)
    }
}
