//! GitHub-flavoured Markdown, for a job summary or a comment.

use super::style::inert;
use super::{Run, policy_change};
use crate::check::Checked;

pub fn render(run: &Run<'_>) -> String {
    let mut out = "## riskgate\n\n".to_owned();
    if let Some(edit) = &run.report.policy_change {
        out += &(policy_change::markdown(edit) + "\n");
    }
    out += &format!("{}\n", inert(&run.summary()));
    for warning in &run.report.warnings {
        out += &format!("\nWarning: {}\n", inert(warning));
    }
    for checked in run.report.verdicts() {
        let (heading, items) = verdict(checked, None);
        if !items.is_empty() {
            out += &format!("\n{heading}{}", items.concat());
        }
    }
    if !run.report.unseen.is_empty() {
        out += "\n**Could not be checked**\n\n";
        for error in &run.report.unseen {
            out += &format!("- error: {}\n", inert(&error.to_string()));
        }
    }
    out
}

/// A heading, and a list item for each finding and predicted effect.
pub(super) fn verdict(checked: &Checked, application: Option<&str>) -> (String, Vec<String>) {
    let decision = match (checked.verdict.allowed(), checked.is_stored) {
        (true, _) => "Allowed",
        (false, false) => "Denied",
        (false, true) => "Breaks the policy",
    };
    let mut heading = format!("**{decision}:** {}", inert(&checked.subject()));
    if let Some(defined_in) = application.or(checked.file.as_deref()) {
        heading += &format!(" in {}", inert(defined_in));
    }

    let mut items = Vec::new();
    for (finding, location) in checked.findings() {
        let mut item = format!(
            "- {} `{}`: {}: {}",
            finding.severity,
            finding.rule,
            inert(&finding.field.to_string()),
            inert(&finding.message())
        );
        if let Some(location) = location {
            item += &format!(" ({}:{})", inert(&location.file), location.position.line);
        }
        items.push(item + "\n");
    }
    for remark in checked.verdict.remarks() {
        items.push(format!("- effect on {}\n", inert(&remark)));
    }
    (heading + "\n\n", items)
}
