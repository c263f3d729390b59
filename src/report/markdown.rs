//! GitHub-flavoured Markdown, for a job summary or a comment.

use std::fmt::Write;

use super::Run;
use crate::check::Checked;
use crate::text::escape;

pub fn render(run: &Run<'_>) -> String {
    let mut out = format!("## riskgate\n\n{}\n", inert(&run.summary()));
    let remarkable = |it: &&Checked| !it.verdict.findings.is_empty() || !it.verdict.warnings.is_empty();
    run.report.results.iter().filter(remarkable).for_each(|checked| out.extend(["\n", &verdict(checked)]));
    if !run.report.errors.is_empty() {
        out.push_str("\n**Could not be checked**\n\n");
        run.report.errors.iter().for_each(|error| out.extend(["- error: ", &inert(&error.to_string()), "\n"]));
    }
    out
}

/// A heading line, and a list of the findings and warnings. Any prefix of its lines is valid too.
pub(super) fn verdict(checked: &Checked) -> String {
    let decision = if checked.verdict.allowed() { "Allowed" } else { "Denied" };
    let file = checked.file.as_ref().map(|file| format!(" in {}", inert(file))).unwrap_or_default();
    let mut items = String::new();
    for (finding, place) in checked.findings() {
        let at = place.map(|it| format!(" ({}:{})", inert(&it.file), it.position.line)).unwrap_or_default();
        let _ = writeln!(
            items,
            "- {} `{}`: {}: {}{at}",
            finding.severity,
            finding.rule,
            inert(&finding.field.to_string()),
            inert(&finding.message)
        );
    }
    checked.verdict.remarks().for_each(|remark| items.extend(["- effect on ", &inert(remark), "\n"]));
    format!("**{decision}:** {}{file}\n{}{items}", inert(&checked.subject()), if items.is_empty() { "" } else { "\n" })
}

/// One line of text that is no markup, link or mention, in Markdown and in an HTML element alike.
pub(super) fn inert(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    let text = escape(text);
    for (at, c) in text.char_indices() {
        let links = (c == ':' && text[at..].starts_with("://")) || (c == '.' && text[..at].ends_with("www"));
        let _ = match c {
            '<' => out.write_str("&lt;"),
            '>' => out.write_str("&gt;"),
            '&' => out.write_str("&amp;"),
            // Hosts look for mentions after decoding, so these need an invisible space too.
            '@' | '#' | '!' => write!(out, "{c}&#8203;"),
            _ if links || "`*_[]|~\\$".contains(c) => write!(out, "&#{};", u32::from(c)),
            _ => out.write_char(c),
        };
    }
    out
}
