//! The verdict on each monitor that a change alters in an application's output.

use std::collections::BTreeMap;

use serde_json::Value;

use super::blame;
use super::monitors::{MonitorChanges, RenderedMonitor};
use super::outcome::{AppDiff, Change};
use super::runtime::{HeadMonitors, RuntimeParts};
use super::trace::Trace;
use crate::check::{Checked, Gate, Location, Removals, RuntimeChange, RuntimeJudge};
use crate::gitops::model::Definition;
use crate::gitops::render::{Renderer, Resource};
use crate::manifest::FieldPath;
use crate::monitor::{Field, Monitor, Severity};
use crate::verdict::Verdict;

/// What is known of every application.
pub(super) struct AcrossApps<'a> {
    /// The monitors that any application removes, since one that is renamed may also move to another.
    pub removals: Removals<'a>,
    pub head_monitors: HeadMonitors<'a>,
}

/// What is needed to judge the monitors of one application, and to find the lines behind the findings.
pub(super) struct Judge<'a> {
    pub gate: &'a Gate<'a>,
    pub across_apps: &'a AcrossApps<'a>,
    pub renderer: &'a Renderer,
    pub definition: &'a Definition,
    pub traces: &'a [Trace<'a>],
}

impl Judge<'_> {
    /// Judges the monitors that the application writes or removes, and its edits to their runtimes.
    pub fn add_verdicts(
        &self,
        changes: &MonitorChanges<'_>,
        parts: &RuntimeParts<'_>,
        app: &mut AppDiff,
    ) {
        let head_monitors = &self.across_apps.head_monitors;
        // What did not render at the head is not known to be gone.
        let mut runtimes = match app.status {
            Change::Failed | Change::NotRendered => BTreeMap::new(),
            _ => parts.by_monitor(head_monitors),
        };
        for written in &changes.written {
            let old = match &written.old {
                Ok(old) => old.as_ref(),
                Err(why) => {
                    app.status = Change::Failed;
                    app.reason = Some(why.clone());
                    continue;
                }
            };
            let new = &written.new;
            let mut verdict =
                self.gate
                    .judge_write(old, &new.monitor, &self.across_apps.removals, None);
            if let (None, Some(twin)) = (old, &written.twin) {
                self.gate.hold_to_twin(&mut verdict, twin, &new.monitor);
            }
            for finding in &mut verdict.findings {
                let value = finding
                    .field
                    .get(&new.resource.object.json)
                    .filter(|value| value.is_string());
                if value.is_some_and(|value| self.holds_a_variable(new.resource, value)) {
                    finding.severity = finding.severity.min(Severity::Warning);
                    finding.leniency = None;
                    finding.problem =
                        "holds a variable from substituteFrom, so only the webhook can judge it"
                            .into();
                    app.has_unjudged_field = true;
                }
            }
            let mut checked = self.locate(new, verdict);
            let is_this_one = |position: &usize| {
                std::ptr::eq(head_monitors.all[*position].resource, new.resource)
            };
            if let Some(position) = runtimes.keys().copied().find(is_this_one)
                && let Some(change) = runtimes.remove(&position)
            {
                self.add_runtime_verdicts(&mut checked, &new.monitor, &change, app);
            }
            app.monitors.push(checked);
        }
        for (position, change) in runtimes {
            let unchanged = &head_monitors.all[position];
            if change.is_an_edit() {
                let verdict = Verdict {
                    subject: unchanged.monitor.key(),
                    ..Verdict::default()
                };
                let mut checked = self.locate(unchanged, verdict);
                self.add_runtime_verdicts(&mut checked, &unchanged.monitor, &change, app);
                app.monitors.push(checked);
            }
        }
        for RenderedMonitor { monitor, .. } in &changes.removed {
            app.removed
                .push(Checked::new(self.gate.judge_removal(monitor), |_| None));
        }
    }

    fn add_runtime_verdicts(
        &self,
        checked: &mut Checked,
        monitor: &Monitor,
        change: &RuntimeChange<'_, &Resource>,
        app: &mut AppDiff,
    ) {
        let judge = RuntimeJudge {
            gate: self.gate,
            sees_deletions: true,
            reports_every_drift: false,
        };
        judge.add_verdicts(checked, monitor, change, |resource, field| {
            self.blame(resource, field)
        });
        if !change.is_an_edit() {
            return;
        }
        for (part, resource) in &change.new {
            app.has_unjudged_field |= match &part.object {
                Ok(object) => Field::ALL.iter().any(|field| {
                    let value = object
                        .path_of(*field, &monitor.target())
                        .get(&resource.object.json);
                    value.is_some_and(|value| self.holds_a_variable(resource, value))
                }),
                Err(_) => true,
            };
        }
    }

    fn blame(&self, resource: &Resource, field: &FieldPath) -> Option<Location> {
        blame::locate(resource, field, self.definition, self.traces, self.renderer)
    }

    /// Whether a part of `resource` holds a Flux variable, left there by its own build or in the values of its HelmRelease.
    fn holds_a_variable(&self, resource: &Resource, part: &Value) -> bool {
        let text = part.to_string();
        resource.job.leaves_unresolved(&text)
            || (self.definition.has_unresolved_variables && text.contains("${"))
    }

    /// Gives the monitor and each of its findings a file and a line.
    fn locate(&self, rendered: &RenderedMonitor<'_>, verdict: Verdict) -> Checked {
        let resource = rendered.resource;
        let mut checked = Checked::new(verdict, |field| self.blame(resource, field));
        let file_and_line = match &resource.object.written {
            Some((source, node)) => Some((
                source.name().to_owned(),
                source.line_number(node.span.start()),
            )),
            None => {
                let first_place = checked.findings().find_map(|(_, place)| place);
                first_place.map(|place| (place.file.clone(), place.position.line))
            }
        };
        (checked.file, checked.line) = file_and_line.unzip();
        checked
    }
}
