//! Workflow commands, which GitHub Actions shows beside the lines of a pull request.

use super::Run;
use crate::monitor::Severity;
use crate::text::escape;
use crate::unseen::Unseen;

/// Where an annotation is shown.
struct Anchor {
    file: String,
    line: Option<usize>,
    column: Option<usize>,
}

pub fn render(run: &Run<'_>) -> String {
    let mut out = String::new();
    let notices = run.notices();
    if !notices.is_empty() {
        out += &annotation(Severity::Warning, "policy", None, &notices.join("\n"));
    }
    for checked in run.report.verdicts() {
        for (finding, location) in checked.findings() {
            let anchor = location.map(|location| Anchor {
                file: run.repository_path(&location.file),
                line: Some(location.position.line),
                column: Some(location.position.column),
            });
            let message = format!("{}: {finding}", checked.subject());
            out += &annotation(finding.severity, finding.rule.as_str(), anchor, &message);
        }
        let remarks = checked.verdict.remarks();
        if !remarks.is_empty() {
            let anchor = checked.file.as_deref().map(|file| Anchor {
                file: run.repository_path(file),
                line: checked.line,
                column: None,
            });
            // One annotation for all of them, as GitHub shows only ten of each level for a step.
            out += &annotation(Severity::Warning, "effect", anchor, &remarks.join("\n"));
        }
    }
    for Unseen { error, .. } in &run.report.unseen {
        let anchor = Anchor {
            file: run.repository_path(&error.file),
            line: error.line,
            column: error.column,
        };
        out += &annotation(
            Severity::Error,
            "input",
            Some(anchor),
            &escape(&error.message),
        );
    }
    out + &run.summary() + "\n"
}

fn annotation(severity: Severity, title: &str, anchor: Option<Anchor>, message: &str) -> String {
    let command = match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "notice",
    };
    let mut properties = Vec::new();
    if let Some(Anchor { file, line, column }) = anchor {
        properties.push(format!("file={}", encode_property(&escape(&file))));
        if let Some(line) = line {
            properties.push(format!("line={line}"));
        }
        if let Some(column) = column {
            properties.push(format!("col={column}"));
        }
    }
    properties.push(format!("title=riskgate {title}"));
    format!(
        "::{command} {}::{}\n",
        properties.join(","),
        encode_message(message)
    )
}

/// A line break would end the command.
fn encode_message(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}

/// A colon or a comma would end the property.
fn encode_property(text: &str) -> String {
    encode_message(text).replace(':', "%3A").replace(',', "%2C")
}
