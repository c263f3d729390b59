//! Findings as a compiler would show them.

use std::fmt::Display;
use std::sync::LazyLock;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::style::{BAD, CAUTION, GOOD};
use super::{Run, policy_change};
use crate::check::{CaseOutcome, Checked, Location};
use crate::manifest::Position;
use crate::monitor::{Finding, Severity};
use crate::text::escape;
use crate::unseen::Unseen;

/// A large fleet has thousands of warnings, and a style is slow to spell.
static WARNING: LazyLock<String> = LazyLock::new(|| label(Severity::Warning));

pub fn render(run: &Run<'_>) -> String {
    let mut out = String::new();
    if let Some(edit) = &run.report.policy_change {
        out += &policy_change::text(edit);
        out += "\n";
    }
    for checked in run.report.verdicts() {
        verdict(&mut out, checked);
    }
    out += &warnings(run);
    out + &unseen(&run.report.unseen) + &summary(run)
}

pub(super) fn warnings(run: &Run<'_>) -> String {
    let line = |warning| problem(Severity::Warning, warning);
    run.report.warnings.iter().map(line).collect()
}

pub(super) fn summary(run: &Run<'_>) -> String {
    let style = if run.failures() == 0 && run.report.unseen.is_empty() {
        GOOD
    } else {
        BAD
    };
    format!("{style}{}{style:#}\n", run.summary())
}

/// A monitor's findings, then the rest of what the webhook would warn of.
pub(super) fn verdict(out: &mut String, checked: &Checked) {
    for (finding, location) in checked.findings() {
        *out += &diagnostic(checked, finding, location);
        *out += "\n\n";
    }
    let remarks = checked.verdict.remarks();
    for remark in &remarks {
        out.extend([WARNING.as_str(), remark, "\n"]);
    }
    if !remarks.is_empty() {
        *out += "\n";
    }
}

/// A finding, with the line that it is about if that is known.
fn diagnostic(checked: &Checked, finding: &Finding, location: Option<&Location>) -> String {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let title = format!("{}: {}", checked.subject(), finding.field);
    let group = Group::with_title(level.primary_title(title).id(finding.rule.as_str()));
    let renderer = Renderer::styled().term_width(1000);
    let Some(location) = location else {
        let note = Level::NOTE.no_name().message(finding.message());
        return renderer.render(&[group.element(note)]);
    };

    let file = escape(&location.file);
    let Position { line, column } = location.position;
    let [before, value, _after] = &location.excerpt;
    // The parts are escaped already, but joining them could form a command to a CI runner.
    let excerpt = escape(&location.excerpt.concat()).into_owned();
    let start = excerpt.floor_char_boundary(before.len());
    let end = excerpt.floor_char_boundary(before.len() + value.len());
    let column_in_excerpt = excerpt[..start].chars().count() + 1;

    let underline = AnnotationKind::Primary
        .span(start..end)
        .label(finding.message());
    let snippet = Snippet::source(excerpt)
        .path(&*file)
        .line_start(line)
        .annotation(underline);
    // The renderer prints the column in the excerpt, which clipping and escaping may have shifted from the file's.
    renderer.render(&[group.element(snippet)]).replacen(
        &format!("{file}:{line}:{column_in_excerpt}"),
        &format!("{file}:{line}:{column}"),
        1,
    )
}

/// A line for each.
pub fn unseen(unseen: &[Unseen]) -> String {
    unseen
        .iter()
        .map(|unseen| problem(Severity::Error, unseen))
        .collect()
}

/// The sections that are not empty, with an empty line between each two.
pub(super) fn sections<const N: usize>(sections: [String; N]) -> String {
    let mut sections = Vec::from(sections);
    sections.retain(|section| !section.is_empty());
    sections.join("\n")
}

/// One line, after its severity.
pub fn problem(severity: Severity, error: &impl Display) -> String {
    format!("{}{error}\n", label(severity))
}

fn label(severity: Severity) -> String {
    let style = if severity == Severity::Error {
        BAD
    } else {
        CAUTION
    };
    format!("{style}{severity}{style:#}: ")
}

/// One line for a policy's test case, and the findings if it failed.
pub fn case(file: &str, outcome: &CaseOutcome) -> String {
    let name = escape(&outcome.name);
    let Some(mismatch) = &outcome.mismatch else {
        return format!("{GOOD}ok{GOOD:#}    {name}\n");
    };
    let findings: String = outcome
        .findings
        .iter()
        .map(|finding| format!("      {} {finding}\n", finding.severity))
        .collect();
    format!(
        "{BAD}FAIL{BAD:#}  {name}\n      at {}:{}: {mismatch}\n{findings}",
        escape(file),
        outcome.line
    )
}
