//! Versioned JSON, for programs.

use serde::Serialize;

use super::Run;
use crate::check::{Checked, PolicyEdit, SkippedPath};
use crate::policy::PolicyId;
use crate::text::inert_json;
use crate::unseen::Unseen;

/// Raised only when a field goes away or changes its meaning.
const VERSION: u32 = 1;

pub fn render(run: &Run<'_>) -> String {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Results<'a> {
        policy: &'a PolicyId,
        policy_change: &'a Option<PolicyEdit>,
        results: &'a [Checked],
        removed: &'a [Checked],
        runtimes: &'a [Checked],
        policies: &'a [Checked],
        warnings: &'a [String],
        errors: &'a [Unseen],
        skipped_paths: &'a [SkippedPath],
        summary: Summary,
    }
    #[derive(Serialize)]
    struct Summary {
        checked: usize,
        denied: usize,
        skipped: usize,
    }
    let report = run.report;
    let summary = Summary {
        checked: report.results.len(),
        denied: report.denied(),
        skipped: report.skipped,
    };
    versioned(&Results {
        policy: run.policy,
        policy_change: &report.policy_change,
        results: &report.results,
        removed: &report.removed,
        runtimes: &report.runtimes,
        policies: &report.policies,
        warnings: &report.warnings,
        errors: &report.unseen,
        skipped_paths: &report.skipped_paths,
        summary,
    })
}

/// The fields of `content`, after a `version`.
pub fn versioned(content: &impl Serialize) -> String {
    #[derive(Serialize)]
    struct Versioned<T> {
        version: u32,
        #[serde(flatten)]
        content: T,
    }
    pretty(&Versioned {
        version: VERSION,
        content,
    })
}

pub fn pretty(value: &impl Serialize) -> String {
    inert_json(serde_json::to_string_pretty(value).expect("reports have only string keys")) + "\n"
}
