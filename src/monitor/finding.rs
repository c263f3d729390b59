//! A broken rule.

use std::borrow::Cow;
use std::fmt;

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::rule_id::RuleId;
use crate::manifest::FieldPath;
use crate::schema::{Violation, vocabulary};

vocabulary! {
    /// What a finding does: an error refuses, a warning is shown, a note is only recorded.
    Severity {
        Note = "note",
        Warning = "warning",
        Error = "error",
    }
}

/// What a rule found wrong with one field.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub rule: RuleId,
    pub severity: Severity,
    pub field: FieldPath,
    /// One escaped line that gives the value and what would be accepted. People get [`Self::message`].
    pub problem: String,
    pub leniency: Option<Leniency>,
}

/// Why an error became a warning, or nearly did.
#[derive(Clone, Debug, PartialEq)]
pub enum Leniency {
    /// An exception of the policy covers it. This cites the exception.
    Exception(String),
    /// The exception that this cites would have covered it. The finding is still an error.
    ExpiredException(String),
    /// The old object broke the rule too, and the update changes nothing that affects patients.
    NoClinicalChange,
    /// The edit to a runtime only moves values to what its stored monitor desires.
    FollowsMonitor,
    /// There must always be a way to stop or delete a monitor that a recall covers.
    StopsRecalledMonitor,
    /// The rule needs a value that is not known here. No command passes on such a finding.
    NotEvaluated,
}

impl Finding {
    pub fn error(rule: RuleId, violation: Violation) -> Self {
        Self {
            rule,
            severity: Severity::Error,
            field: violation.field,
            problem: violation.message,
            leniency: None,
        }
    }

    /// A warning in place of what might have been an error.
    pub fn not_evaluated(rule: RuleId, violation: Violation) -> Self {
        Self {
            severity: Severity::Warning,
            leniency: Some(Leniency::NotEvaluated),
            ..Self::error(rule, violation)
        }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// The problem, and why it is admitted if it is.
    pub fn message(&self) -> Cow<'_, str> {
        let problem = &self.problem;
        match &self.leniency {
            None | Some(Leniency::NotEvaluated) => problem.into(),
            Some(Leniency::Exception(citation)) => {
                format!("{problem} (exception: {citation})").into()
            }
            Some(Leniency::ExpiredException(citation)) => {
                format!("{problem} (an exception has expired: {citation})").into()
            }
            Some(Leniency::StopsRecalledMonitor) => {
                format!("{problem} (admitted, as this stops a recalled monitor)").into()
            }
            Some(Leniency::FollowsMonitor) => {
                format!("{problem} (admitted, as this edit follows its monitor)").into()
            }
            Some(Leniency::NoClinicalChange) => {
                format!("{problem} (admitted, as this update makes no clinical change)").into()
            }
        }
    }

    /// The citation of the exception that turned this error into a warning.
    pub fn exception(&self) -> Option<&str> {
        match &self.leniency {
            Some(Leniency::Exception(citation)) => Some(citation),
            _ => None,
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}] {}: {}", self.rule, self.field, self.message())
    }
}

impl Serialize for Finding {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("rule", &self.rule)?;
        map.serialize_entry("severity", &self.severity)?;
        map.serialize_entry("field", &self.field)?;
        map.serialize_entry("message", &self.message())?;
        if let Some(citation) = self.exception() {
            map.serialize_entry("exception", citation)?;
        }
        map.end()
    }
}
