//! One file for each way of writing results. In all of them, users' text stays text.

pub mod adoption;
pub mod alerts;
mod budget;
pub mod comment;
pub mod diff;
pub mod exposure;
pub mod fleet;
pub mod github;
mod grid;
pub mod history;
pub mod json;
pub mod junit;
pub mod markdown;
pub mod policy_change;
pub mod policy_report;
pub mod sarif;
pub mod style;
pub mod table;
pub mod text;
pub mod tree;
pub mod values;

use crate::check::{FailOn, Report};
use crate::policy::PolicyId;
use crate::text::counted;

/// The results of `check` or `audit`, and what they were held to.
pub struct Run<'a> {
    pub report: &'a Report,
    pub policy: &'a PolicyId,
    pub fail_on: FailOn,
    /// Gives a file's path from the top of its repository, which is what GitHub knows it by.
    pub path_in_repository: fn(&str) -> Option<String>,
}

impl Run<'_> {
    pub fn failures(&self) -> usize {
        self.report
            .verdicts()
            .filter(|checked| checked.fails(self.fail_on))
            .count()
    }

    /// The change to the policy and the warnings, as plain lines.
    fn notices(&self) -> Vec<String> {
        let mut lines = self
            .report
            .policy_change
            .as_ref()
            .map(policy_change::plain)
            .unwrap_or_default();
        lines.extend_from_slice(&self.report.warnings);
        lines
    }

    /// The path to give GitHub for `file`.
    fn repository_path(&self, file: &str) -> String {
        (self.path_in_repository)(file).unwrap_or_else(|| file.to_owned())
    }

    /// One plain sentence that counts what was checked, and what was not.
    fn summary(&self) -> String {
        let report = self.report;
        let denied = report.denied();
        // Of a running monitor, a clinician reads "denied" as stopped.
        let outcome = if report.results.iter().any(|checked| checked.is_stored) {
            "breaking the policy"
        } else {
            "denied"
        };
        let mut counts = vec![format!("{denied} {outcome}")];
        let allowed_but_failing = self.failures() - denied;
        if allowed_but_failing > 0 {
            counts.push(format!(
                "{allowed_but_failing} more failing --fail-on {}",
                self.fail_on
            ));
        }
        if !report.removed.is_empty() {
            counts.insert(0, format!("{} more removed", report.removed.len()));
        }
        let unjudged = report.skipped - report.judged_others;
        if unjudged > 0 {
            counts.push(counted(unjudged, "other document") + " skipped");
        }
        if !report.skipped_paths.is_empty() {
            counts.push(counted(report.skipped_paths.len(), "path") + " not read (-v says why)");
        }
        if !report.unseen.is_empty() {
            counts.push(counted(report.unseen.len(), "error"));
        }
        let mut checked = counted(report.results.len(), "RiskMonitor");
        if !report.runtimes.is_empty() {
            checked += &format!(" and {}", counted(report.runtimes.len(), "runtime object"));
        }
        format!(
            "Checked {checked} against policy {}: {}.",
            self.policy.name,
            counts.join(", ")
        )
    }
}
