//! Who is still exposed to a recall, as text or CSV.

use super::grid::{Csv, Grid};
use super::style::{BAD, GOOD};
use super::text::{problem, sections, unseen};
use crate::fleet::{Exposure, SiteExposure, State};
use crate::monitor::Severity;
use crate::text::{counted, listed};

pub fn text(exposure: &Exposure) -> String {
    let mut grid = Grid::new(&["STATE", "SITE", "CLUSTER", "NAMESPACE", "NAME", "WHY"]);
    for site in &exposure.sites {
        grid.push(&cells(site));
    }
    let warnings = exposure.warnings.iter();
    let warnings = warnings
        .map(|warning| problem(Severity::Warning, warning))
        .collect();

    let (style, answer) = if exposure.is_over() {
        (GOOD, "No site is exposed to")
    } else if exposure.is_exposed() {
        (BAD, "Sites are exposed to")
    } else {
        (BAD, "Cannot rule out exposure to")
    };
    let basis = if exposure.saw_pods {
        ""
    } else {
        " No pod was read, so this rests on what the Deployments state."
    };
    let summary = format!(
        "{style}{answer} {}: {}.{style:#}{basis}\n",
        listed(&exposure.names),
        counts(exposure)
    );
    let inactive = match &exposure.inactive[..] {
        [] => String::new(),
        sites => format!("inactive, by the policy: {}\n", sites.join(", ")),
    };
    sections([
        grid.aligned(),
        inactive,
        unseen(&exposure.unseen),
        warnings,
        summary,
    ])
}

/// Such as `2 running, 1 unknown, 9 clear`.
pub fn counts(exposure: &Exposure) -> String {
    let mut counts = Vec::new();
    for &state in State::ALL {
        match exposure.count(state) {
            0 => {}
            count => counts.push(format!("{count} {state}")),
        }
    }
    if !exposure.unseen.is_empty() {
        counts.push(counted(exposure.unseen.len(), "error"));
    }
    counts.join(", ")
}

pub fn csv(exposure: &Exposure) -> String {
    let mut grid = Csv::new(&["state", "site", "cluster", "namespace", "name", "detail"]);
    for site in &exposure.sites {
        grid.push(&cells(site));
    }
    // Whoever opens the file does not see the exit code.
    for error in &exposure.unseen {
        grid.push(&[State::Unknown.name(), "", "", "", "", &error.to_string()]);
    }
    grid.finish()
}

fn cells(site: &SiteExposure) -> [&str; 6] {
    [
        site.state.name(),
        site.site.as_deref().unwrap_or_default(),
        site.cluster.as_deref().unwrap_or_default(),
        site.namespace.as_deref().unwrap_or_default(),
        site.name.as_deref().unwrap_or_default(),
        &site.detail,
    ]
}
