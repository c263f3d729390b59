//! A diff for a terminal, and the wording that it shares with the pull-request comment.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};

use super::policy_change;
use super::style::{BAD, CAUTION, FAINT, GOOD};
use super::values::attribution;
use crate::check::Checked;
use crate::gitops::diff::{AppDiff, Change, Concern, Diff, Edit, EditGroup, ResourceDiff};
use crate::gitops::provenance::Leaf;
use crate::manifest::yaml_scalar;
use crate::monitor::Severity;
use crate::text::{clip, counted, escape, listed};

const BOLD: Style = Style::new().bold();

/// Unread files that are named. JSON has them all.
const MAX_UNREAD: usize = 200;
/// Monitors that are named in a line of the summary. More are counted.
const MAX_NAMED: usize = 3;

/// A failure, a warning or a gap in the comparison.
pub(super) struct Notice {
    pub heading: String,
    pub text: String,
}

pub fn render(diff: &Diff) -> String {
    let mut out = String::new();
    if let Some(edit) = &diff.policy_change {
        out += &(policy_change::text(edit) + "\n");
    }
    for app in &diff.applications {
        if !app.resources.is_empty() {
            write_objects(&mut out, app);
        }
    }
    for checked in &diff.policies {
        write_verdict(&mut out, checked, None);
    }
    for app in &diff.applications {
        for checked in app.verdicts() {
            write_verdict(&mut out, checked, Some(app));
        }
    }
    for Notice { heading, text } in notices(diff) {
        let _ = writeln!(out, "{CAUTION}{}{CAUTION:#}", escape(&heading));
        for line in text.lines() {
            let _ = writeln!(out, "  | {}", escape(line));
        }
        out.push('\n');
    }
    for group in &diff.summary {
        let _ = writeln!(out, "- {}", escape(&summary_line(group)));
    }
    let _ = writeln!(out, "{BOLD}{}{BOLD:#}", headline(diff));
    let _ = writeln!(out, "{FAINT}{}{FAINT:#}", escape(&versions(diff)));
    out
}

fn write_objects(out: &mut String, app: &AppDiff) {
    let _ = writeln!(
        out,
        "{BOLD}=== {}: {}{BOLD:#}",
        escape(&label(app)),
        app.status
    );
    for resource in &app.resources {
        let _ = writeln!(out, "{BOLD}--- {}{BOLD:#}", escape(&title(resource)));
        for line in resource.diff.lines() {
            let style = match line.chars().next() {
                Some('+') => AnsiColor::Green.on_default(),
                Some('-') => AnsiColor::Red.on_default(),
                Some('@') => AnsiColor::Cyan.on_default(),
                _ => Style::new(),
            };
            let _ = writeln!(out, "{style}{line}{style:#}");
        }
    }
    for value in app.values.iter().filter(|value| value.changed) {
        let _ = writeln!(out, "set {}", escape(&provenance(&value.leaf)));
    }
    out.push('\n');
}

fn write_verdict(out: &mut String, checked: &Checked, app: Option<&AppDiff>) {
    let (style, decision) = if checked.verdict.allowed() {
        (GOOD, "allowed")
    } else {
        (BAD, "denied")
    };
    let owner = app.map_or_else(String::new, |app| format!(" of {}", escape(&label(app))));
    let _ = writeln!(
        out,
        "{style}{decision}{style:#}: {}{owner}",
        checked.subject()
    );
    for (finding, place) in checked.findings() {
        let style = if finding.severity == Severity::Error {
            BAD
        } else {
            CAUTION
        };
        let _ = write!(out, "  {style}{}{style:#} {finding}", finding.severity);
        if let Some(place) = place {
            let _ = write!(out, " ({}:{})", escape(&place.file), place.position.line);
        }
        out.push('\n');
    }
    for remark in checked.verdict.remarks() {
        let _ = writeln!(out, "  effect on {remark}");
    }
    out.push('\n');
}

/// Says "No changes" only if there is evidence for that.
pub(super) fn headline(diff: &Diff) -> String {
    let total = counted(diff.applications.len(), "application");
    let mut headline = if diff.changes_nothing() {
        format!("No changes in {total}.")
    } else {
        let mut counts = Vec::new();
        for &status in Change::ALL {
            let count = diff.count(status);
            if count > 0 {
                counts.push(format!("{count} {}", status.name().replace('-', " ")));
            }
        }
        format!("Of {total}: {}.", counts.join(", "))
    };
    let pinned = diff
        .applications
        .iter()
        .filter(|app| app.pinned.is_some())
        .count();
    if pinned > 0 {
        headline += &format!(" {pinned} pinned to another revision.");
    }
    let (runtimes, monitors): (Vec<_>, Vec<_>) = diff
        .verdicts()
        .partition(|checked| checked.runtime_kind.is_some());
    for (verdicts, noun) in [(monitors, "RiskMonitor"), (runtimes, "runtime object")] {
        let denied = verdicts
            .iter()
            .filter(|checked| !checked.verdict.allowed())
            .count();
        if !verdicts.is_empty() {
            headline += &format!(
                " {} changed, {denied} denied.",
                counted(verdicts.len(), noun)
            );
        }
    }
    if !diff.policies.is_empty() {
        headline += " The policy is refused.";
    }
    if !diff.unread.files.is_empty() {
        headline += &format!(
            " {} unread.",
            counted(diff.unread.files.len(), "changed file")
        );
    }
    if !diff.unseen.is_empty() {
        headline += " Not all of it could be checked.";
    }
    if diff.policy_changed && diff.policy_change.is_none() {
        headline += " The policy's file changed, but says the same.";
    }
    headline
}

/// `seoul: moves from prod to staging`, or `40 sites: threshold 0.8 to 0.82`.
pub(super) fn summary_line(group: &EditGroup) -> String {
    let count = group.monitors.len();
    let names_are_distinct = group.monitors.windows(2).all(|pair| pair[0] != pair[1]);
    let subject = if count <= MAX_NAMED && names_are_distinct {
        let names: Vec<_> = group.monitors.iter().map(|name| clip(name, 63)).collect();
        names.join(", ")
    } else if group.sites == count {
        counted(count, "site")
    } else {
        format!(
            "{} at {}",
            counted(count, "monitor"),
            counted(group.sites, "site")
        )
    };
    let from_to = |from: &str, to: &str| format!("{} to {}", clip(from, 80), clip(to, 80));
    let change = match &group.edit {
        Edit::Removed => "removed".to_owned(),
        Edit::Added => "added".to_owned(),
        Edit::Channel { from, to } => format!("moves from {}", from_to(from, to)),
        Edit::Release { from, to } => from_to(from, to),
        Edit::Field { field, from, to } => format!("{field} {}", from_to(from, to)),
        Edit::Other => "other fields change".to_owned(),
    };
    format!("{subject}: {change}")
}

pub(super) fn versions(diff: &Diff) -> String {
    let tools: String = diff
        .tools
        .iter()
        .map(|(name, version)| format!(", {name} {}", clip(version, 40)))
        .collect();
    format!("Policy {}{tools}.", clip(&diff.policy.name, 80))
}

pub(super) fn label(app: &AppDiff) -> String {
    let address = app
        .address
        .as_ref()
        .map(|address| format!(" ({})", clip(address, 200)))
        .unwrap_or_default();
    format!(
        "{}/{}{address}",
        clip(&app.namespace, 63),
        clip(&app.name, 253)
    )
}

pub(super) fn title(resource: &ResourceDiff) -> String {
    let ResourceDiff {
        kind,
        namespace,
        name,
        status,
        unstable,
        ..
    } = resource;
    let unstable = if unstable.is_empty() {
        String::new()
    } else {
        format!(
            " (unstable, differs with each render: {})",
            listed(unstable)
        )
    };
    format!(
        "{status} {} {}{}{}{unstable}",
        clip(kind, 63),
        clip(namespace, 63),
        if namespace.is_empty() { "" } else { "/" },
        clip(name, 253)
    )
}

pub(super) fn provenance(leaf: &Leaf) -> String {
    format!(
        "{} to {} in {}",
        clip(&leaf.path, 200),
        clip(&yaml_scalar(&leaf.value), 120),
        attribution(leaf, true)
    )
}

/// The worst first.
pub(super) fn notices(diff: &Diff) -> Vec<Notice> {
    let with_reason = |what: &str, app: &AppDiff| Notice {
        heading: format!("{what}: {}", label(app)),
        text: app.reason.clone().unwrap_or_default(),
    };
    let mut notices = Vec::new();
    if !diff.unseen.is_empty() {
        let lines: Vec<_> = diff.unseen.iter().map(ToString::to_string).collect();
        notices.push(Notice {
            heading: "Could not be checked".to_owned(),
            text: lines.join("\n"),
        });
    }
    for app in diff.with_status(Change::Failed) {
        notices.push(with_reason("Failed", app));
    }
    for app in diff
        .with_status(Change::NotRendered)
        .filter(|app| app.inputs_changed && !app.unjudged)
    {
        notices.push(with_reason("Not rendered, though its inputs changed", app));
    }
    notices.extend(unread_notice(diff));
    for warning in &diff.warnings {
        notices.push(Notice {
            heading: "Warning".to_owned(),
            text: warning.clone(),
        });
    }
    for app in diff
        .applications
        .iter()
        .filter(|app| !app.warnings.is_empty())
    {
        notices.push(Notice {
            heading: format!("Warning: {}", label(app)),
            text: app.warnings.join("\n"),
        });
    }
    notices.extend(pinned_notice(diff));
    notices.extend(unjudged_notice(diff));

    if let Some(example) = diff
        .with_status(Change::NotRendered)
        .find(|app| !app.inputs_changed && !app.unjudged)
    {
        if diff.count(Change::NotRendered) == diff.applications.len() {
            notices.push(with_reason("Nothing was rendered. For example", example));
        } else if !diff.unread.files.is_empty() {
            notices.push(with_reason(
                "What was not rendered may read those files. For example",
                example,
            ));
        }
    }
    notices
}

fn unread_notice(diff: &Diff) -> Option<Notice> {
    let unread = &diff.unread;
    if unread.files.is_empty() {
        return None;
    }
    let mut lines = Vec::new();
    for (path, concern) in &unread.concerns {
        lines.push(match concern {
            Concern::Monitor => format!("{} holds a RiskMonitor", escape(path)),
            Concern::Application => format!("{} holds an application", escape(path)),
            Concern::Unreadable(error) => error.to_string(),
        });
    }
    let others = unread
        .files
        .iter()
        .filter(|path| !unread.concerns.contains_key(*path));
    lines.extend(others.map(|path| escape(path).into_owned()));
    if lines.len() > MAX_UNREAD {
        let more = lines.split_off(MAX_UNREAD).len();
        lines.push(format!("and {more} more, which -o json lists"));
    }
    Some(Notice {
        heading: "Unread: changed, but read by no rendered application".to_owned(),
        text: lines.join("\n"),
    })
}

fn pinned_notice(diff: &Diff) -> Option<Notice> {
    let mut lines = Vec::new();
    for app in &diff.applications {
        if let Some(revision) = &app.pinned {
            let unrendered = if app.status == Change::NotRendered {
                ", and not rendered"
            } else {
                ""
            };
            lines.push(format!("{} at {revision}{unrendered}", label(app)));
        }
    }
    if lines.is_empty() {
        return None;
    }
    Some(Notice {
        heading: "Pinned, so not following this change (give --branch if one does)".to_owned(),
        text: lines.join("\n"),
    })
}

fn unjudged_notice(diff: &Diff) -> Option<Notice> {
    let line = |app: &AppDiff| {
        let remark = if app.inputs_changed {
            ", which this change touches"
        } else {
            ""
        };
        label(app) + remark
    };
    let unjudged = diff.applications.iter().filter(|app| app.unjudged);
    let lines: Vec<_> = unjudged.map(line).collect();
    (!lines.is_empty()).then(|| Notice {
        heading: "Not rendered and not judged, as --unjudged allows".to_owned(),
        text: lines.join("\n"),
    })
}
