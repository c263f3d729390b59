//! A diff as the comment on a pull request.

use super::budget::Block;
use super::diff::{Notice, headline, label, notices, provenance, summary_line, title, versions};
use super::markdown::verdict;
use super::policy_change;
use super::style::inert;
use crate::check::Checked;
use crate::gitops::diff::{AppDiff, Change, Diff, ResourceDiff};
use crate::text::{counted, escape};

/// By this, CI finds its comment to update.
const MARKER: &str = "<!-- riskgate-diff -->\n";
const CUT: &str = "**This report was cut to fit.** `--full-report` writes all of it.\n\n";
const SCOPE: &str = "This compares desired state in git, not the live cluster.\n";
/// Holds the marker and says that the rest was cut.
pub const MIN_BYTES: usize = MARKER.len() + 20;

pub fn render(diff: &Diff, max_bytes: usize) -> String {
    let lead = match &diff.policy_change {
        Some(edit) => format!("**{}** ", policy_change::headline(edit)),
        None => String::new(),
    };
    let top = format!(
        "{MARKER}## riskgate diff\n\n{lead}{}\n\n",
        inert(&headline(diff))
    );
    let bottom = format!("{} {SCOPE}", inert(&versions(diff)));
    let body = Block::group(
        "",
        sections(diff).into_iter().flatten().collect(),
        "",
        "section",
    );
    let frame = top.len() + bottom.len();
    if frame + body.size() <= max_bytes {
        return [top, body.fit(max_bytes), bottom].concat();
    }
    match max_bytes.checked_sub(frame + CUT.len()) {
        Some(room) => [&top, CUT, &body.fit(room), &bottom].concat(),
        None => {
            let shorter = [
                format!("{top}Cut to fit. {SCOPE}"),
                format!("{top}Cut to fit.\n"),
            ];
            shorter
                .into_iter()
                .find(|text| text.len() <= max_bytes)
                .unwrap_or_else(|| format!("{MARKER}All cut to fit.\n"))
        }
    }
}

fn sections(diff: &Diff) -> [Option<Block>; 7] {
    let policy_items = diff
        .policy_change
        .iter()
        .flat_map(policy_change::markdown_items);

    let summary = diff
        .summary
        .iter()
        .map(|group| Block::text(format!("- {}\n", inert(&summary_line(group)))))
        .collect();

    let affected = diff
        .applications
        .iter()
        .filter(|app| !matches!(app.status, Change::Unchanged | Change::NotRendered));
    let names = affected
        .map(|app| Block::text(format!("- {}: {}\n", app.status, inert(&label(app)))))
        .collect();

    let mut monitors: Vec<_> = diff
        .applications
        .iter()
        .flat_map(|app| app.verdicts().map(move |checked| (app, checked)))
        .collect();
    monitors.sort_by_key(|(_, checked)| checked.verdict.allowed());
    let verdicts = monitors
        .into_iter()
        .map(|(app, checked)| verdict_block(checked, Some(&label(app))));
    let refused_policies = diff
        .policies
        .iter()
        .map(|checked| verdict_block(checked, None));

    let notices = notices(diff).into_iter().map(|Notice { heading, text }| {
        let lines: Vec<_> = text.lines().map(escape).collect();
        // A runner would obey a line of the log that starts with two colons.
        Block::fenced(
            &format!("**{}**\n\n", inert(&heading)),
            "text",
            &format!("> {}", lines.join("\n> ")),
        )
    });
    [
        Block::section("", refused_policies.collect(), "", "policy"),
        Block::section(
            "",
            policy_items.map(Block::text).collect(),
            "\n",
            "policy change",
        ),
        Block::section(
            if diff.policy_change.is_some() {
                "### Monitors that change\n\n"
            } else {
                ""
            },
            summary,
            "\n",
            "change",
        ),
        Block::section("### Applications\n\n", names, "\n", "application"),
        Block::section("### RiskMonitors\n\n", verdicts.collect(), "", "monitor"),
        Block::section(
            "### Changes\n\n",
            diff.applications.iter().filter_map(application).collect(),
            "",
            "application",
        ),
        Block::section(
            "### Warnings and errors\n\n",
            notices.collect(),
            "",
            "notice",
        ),
    ]
}

fn verdict_block(checked: &Checked, application: Option<&str>) -> Block {
    let (heading, items) = verdict(checked, application);
    Block::group(
        heading,
        items.into_iter().map(Block::text).collect(),
        "\n",
        "finding",
    )
}

fn application(app: &AppDiff) -> Option<Block> {
    let changed_values = app.values.iter().filter(|value| value.changed);
    let origins = changed_values
        .map(|value| Block::text(format!("- set {}\n", inert(&provenance(&value.leaf)))))
        .collect();
    let origins = Block::section(
        "<details><summary>Where the changed values come from</summary>\n\n",
        origins,
        "\n</details>\n\n",
        "value",
    );
    let objects = Block::section(
        "",
        app.resources.iter().map(resource).collect(),
        "",
        "object",
    )?;
    let open = format!(
        "<details><summary>{}: {}, {}</summary>\n\n",
        inert(&label(app)),
        app.status,
        counted(app.resources.len(), "object")
    );
    Some(Block::group(
        open,
        [objects].into_iter().chain(origins).collect(),
        "</details>\n\n",
        "part",
    ))
}

fn resource(resource: &ResourceDiff) -> Block {
    Block::fenced(
        &format!("**{}**\n\n", inert(&title(resource))),
        "diff",
        &resource.diff,
    )
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::gitops::Kind;
    use crate::policy::Policy;
    use crate::testing::{any_text, seeded};

    fn any_application() -> impl Strategy<Value = AppDiff> {
        let line = prop_oneof![
            any_text(),
            "[ +-]? {0,3}`{0,6}",
            "</details>",
            "~~~",
            Just("x".repeat(2000))
        ];
        let resources =
            prop::collection::vec((any_text(), prop::collection::vec(line, 0..30)), 0..4);
        (any_text(), resources, prop::option::of(any_text())).prop_map(
            |(name, resources, failure)| {
                let resource = |(name, lines): (String, Vec<String>)| {
                    let diff = lines
                        .iter()
                        .map(|line| format!("{}\n", escape(line)))
                        .collect();
                    ResourceDiff {
                        kind: "ConfigMap".into(),
                        namespace: String::new(),
                        unstable: vec![name.clone()],
                        name,
                        status: Change::Changed,
                        diff,
                    }
                };
                AppDiff {
                    kind: Kind::Application,
                    namespace: "argocd".into(),
                    parent: None,
                    address: None,
                    inputs_changed: true,
                    status: if failure.is_some() {
                        Change::Failed
                    } else {
                        Change::Changed
                    },
                    reason: failure.map(|reason| reason + "\n```\n<details>"),
                    unjudged: false,
                    pinned: None,
                    warnings: vec![name.clone()],
                    name,
                    resources: resources.into_iter().map(resource).collect(),
                    values: Vec::new(),
                    monitors: Vec::new(),
                    removed: Vec::new(),
                    runtimes: Vec::new(),
                    lacks_a_monitor: false,
                    has_unjudged_field: false,
                    unseen: Vec::new(),
                    is_unknown_at_the_base: false,
                }
            },
        )
    }

    /// The lines outside code fences, by CommonMark's rules. `None` if a fence is left open.
    fn prose(markdown: &str) -> Option<String> {
        let (mut fence, mut prose) = (None, String::new());
        for line in markdown.split(['\n', '\r']) {
            let rest = line.trim_start_matches(' ');
            let run = if line.len() - rest.len() <= 3 {
                rest.len() - rest.trim_start_matches('`').len()
            } else {
                0
            };
            match fence {
                Some(length) if run >= length && rest[run..].trim().is_empty() => fence = None,
                Some(_) => {}
                None if run >= 3 => fence = Some(run),
                None => prose.extend([line, "\n"]),
            }
        }
        fence.is_none().then_some(prose)
    }

    proptest! {
        #![proptest_config(seeded(200))]

        #[test]
        fn the_comment_fits_its_budget_with_everything_closed(
            applications in prop::collection::vec(any_application(), 1..12), budget in prop_oneof![MIN_BYTES..700, 700..9000usize, 9000..200_000usize],
        ) {
            let diff = Diff { tools: Default::default(), policy: Policy::absent().id().clone(), policy_changed: false, policy_change: None, policies: Vec::new(), summary: Vec::new(), unread: Default::default(), applications, warnings: Vec::new(), unseen: Vec::new() };
            let (comment, whole) = (render(&diff, budget), render(&diff, usize::MAX));
            prop_assert!(comment.len() <= budget, "{} bytes", comment.len());
            prop_assert!(comment.starts_with(MARKER), "{comment}");
            prop_assert!(!comment.contains("No changes"), "{comment}");
            prop_assert_eq!(comment == whole, whole.len() <= budget);
            prop_assert_eq!(comment != whole, comment.contains("ut to fit."));
            let prose = prose(&comment).expect("every fence is closed");
            prop_assert_eq!(prose.matches("<details>").count(), prose.matches("</details>").count());
            prop_assert!(!prose.contains("~~~"), "{prose}");
            prop_assert!(budget < 700 || prose.trim_end().ends_with(SCOPE.trim_end()), "{prose}");
        }
    }
}
