//! The ways in which a change may do something that the report does not show.

use std::str::FromStr;

use globset::{Glob, GlobMatcher};

use super::outcome::{AppDiff, Change, Diff};
use crate::check::FailOn;
use crate::text::listed;
use crate::unseen::{Cause, Unseen};

/// A glob of `--unjudged`.
#[derive(Clone, Debug)]
pub struct Unjudged(GlobMatcher);

impl FromStr for Unjudged {
    type Err = globset::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(Self(Glob::new(text)?.compile_matcher()))
    }
}

impl Unjudged {
    /// Whether `app` was not rendered, and this names it.
    pub(super) fn excuses(&self, app: &AppDiff) -> bool {
        let names = [app.name.clone(), key(app)];
        is_unrendered(app) && names.iter().any(|name| self.0.is_match(name))
    }
}

fn is_unrendered(app: &AppDiff) -> bool {
    match app.status {
        Change::NotRendered => true,
        Change::Removed => app.is_unknown_at_the_base,
        _ => false,
    }
}

/// What leaves open the verdict on a monitor that the change does write.
///
/// `new_roots` are those of `--root` that the base does not have.
pub(super) fn of_verdicts(diff: &Diff, new_roots: &[&String]) -> Vec<Unseen> {
    let mut unseen = Vec::from_iter(
        diff.verdicts()
            .filter_map(|checked| checked.unseen(FailOn::Error)),
    );
    let passes_a_monitor = |app: &AppDiff| {
        app.monitors
            .iter()
            .chain(&app.runtimes)
            .any(|checked| checked.verdict.allowed())
    };
    for app in &diff.applications {
        unseen.extend((app.unseen.iter()).map(|(cause, why)| cause.of(name(app), why)));
        if app.is_unknown_at_the_base && passes_a_monitor(app) {
            let why = "did not render at the base, so the old versions of its monitors are unknown; give --base a commit at which it rendered";
            unseen.push(Cause::NoOldVersion.of(name(app), why));
        }
    }
    // A root that has moved leaves its old files unread.
    if !new_roots.is_empty()
        && !diff.unread.concerns.is_empty()
        && diff.applications.iter().any(passes_a_monitor)
    {
        let why = "is not at the base, and the old versions of its monitors may be in a file that is unread; give the old root too";
        unseen.push(Cause::NoOldVersion.of(format!("--root {}", listed(new_roots)), why));
    }
    unseen
}

/// Where the change may write a monitor that was not judged at all.
pub(super) fn blind_spots(diff: &Diff) -> Vec<Unseen> {
    let mut unseen = Vec::new();
    let mut add = |cause: Cause, why: &str| unseen.push(cause.of("--strict", why));
    let unrendered: Vec<_> = (diff.applications.iter())
        .filter(|app| is_unrendered(app) && !app.unjudged)
        .collect();
    if !unrendered.is_empty() && diff.count(Change::NotRendered) == diff.applications.len() {
        add(
            Cause::NotRendered,
            "no application could be rendered; the report says why",
        );
    }
    let names = |apps: &[&AppDiff]| listed(apps.iter().copied().map(key));
    let touched = Vec::from_iter(unrendered.iter().copied().filter(|app| app.inputs_changed));
    if !touched.is_empty() {
        add(
            Cause::NotRendered,
            &format!(
                "part of this change may be in what was not rendered ({}); the report says why; if one holds no monitor, name it with --unjudged",
                names(&touched)
            ),
        );
    }
    let readers = Vec::from_iter(
        unrendered
            .iter()
            .copied()
            .filter(|app| app.status == Change::NotRendered),
    );
    if !readers.is_empty() && !diff.unread.files.is_empty() {
        add(
            Cause::Unread,
            &format!(
                "an application that was not rendered may deploy a changed file that is unread ({}); if none does, give --not-deployed; if one holds no monitor, name it with --unjudged",
                names(&readers)
            ),
        );
    }
    if !readers.is_empty() && diff.applications.iter().any(|app| app.lacks_a_monitor) {
        add(
            Cause::NotRendered,
            &format!(
                "the monitor of a changed Deployment or ConfigMap may be in what was not rendered ({}); if one holds no monitor, name it with --unjudged",
                names(&readers)
            ),
        );
    }
    if !diff.unread.concerns.is_empty() {
        add(
            Cause::Unread,
            "a changed file that is unread holds a RiskMonitor or an application, or cannot be parsed; if it is not deployed, give --not-deployed",
        );
    }
    if diff.applications.iter().any(|app| app.has_unjudged_field) {
        add(
            Cause::NotEvaluated,
            "a changed RiskMonitor or runtime holds a variable that only the cluster knows; give its value with --var",
        );
    }
    unseen
}

fn name(app: &AppDiff) -> String {
    app.address.clone().unwrap_or_else(|| key(app))
}

fn key(app: &AppDiff) -> String {
    format!("{}/{}", app.namespace, app.name)
}
