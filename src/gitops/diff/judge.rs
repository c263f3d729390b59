//! The verdict on each monitor that a change alters in an application's output.

use std::collections::BTreeMap;

use serde_json::Value;

use super::blame;
use super::monitors::{MonitorChanges, RenderedMonitor};
use super::outcome::{AppDiff, Change};
use super::runtime::RenderedEdit;
use super::trace::Trace;
use crate::check::{Checked, Gate, Location, Removals};
use crate::gitops::model::Definition;
use crate::gitops::render::{Renderer, Resource};
use crate::manifest::FieldPath;
use crate::monitor::Severity;
use crate::verdict::Verdict;

/// What is known of every application.
pub(super) struct AcrossApps<'a> {
    /// The monitors that any application removes, since one that is renamed may also move to another.
    pub removals: Removals<'a>,
    /// Each rendered monitor at the head, after the index of its pair.
    pub head_monitors: &'a [(usize, RenderedMonitor<'a>)],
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
        edits: &[RenderedEdit<'_>],
        app: &mut AppDiff,
    ) {
        let head_monitors = self.across_apps.head_monitors;
        let mut by_monitor = BTreeMap::<_, Vec<_>>::new();
        for rendered in edits.iter().filter(|rendered| rendered.edit.is_judged()) {
            match rendered.edit.monitor_in_the_input() {
                Some(position) => by_monitor.entry(position).or_default().push(rendered),
                None => self.add_runtime_alone(rendered, app),
            }
        }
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
            if old.is_some() && written.may_be_created {
                self.gate.hold_to_a_create(&mut verdict, &new.monitor);
            }
            self.leave_variables_to_the_webhook(new.resource, &mut verdict, app);
            let mut checked = self.locate(new, verdict);
            let is_this_one =
                |position: &usize| std::ptr::eq(head_monitors[*position].1.resource, new.resource);
            if let Some(position) = by_monitor.keys().copied().find(is_this_one)
                && let Some(edits) = by_monitor.remove(&position)
            {
                self.add_runtime_verdicts(&mut checked, &edits, app);
            }
            app.monitors.push(checked);
        }
        for (position, edits) in by_monitor {
            let (_, unchanged) = &head_monitors[position];
            let verdict = Verdict {
                subject: unchanged.monitor.key(),
                ..Verdict::default()
            };
            let mut checked = self.locate(unchanged, verdict);
            self.add_runtime_verdicts(&mut checked, &edits, app);
            app.monitors.push(checked);
        }
        for RenderedMonitor { monitor, .. } in &changes.removed {
            app.removed
                .push(Checked::new(self.gate.judge_removal(monitor), |_| None));
        }
    }

    fn add_runtime_verdicts(
        &self,
        checked: &mut Checked,
        edits: &[&RenderedEdit<'_>],
        app: &mut AppDiff,
    ) {
        for rendered in edits {
            let verdict = self.judge_runtime_edit(rendered, app);
            checked.merge(verdict, |field| self.blame(rendered.resource?, field));
        }
    }

    /// For an object whose monitor is not at the head.
    fn add_runtime_alone(&self, rendered: &RenderedEdit<'_>, app: &mut AppDiff) {
        let RenderedEdit { edit, resource } = rendered;
        let verdict = self.judge_runtime_edit(rendered, app);
        app.lacks_a_monitor |= !edit.has_a_monitor();
        if let Some(mut checked) = edit.result(verdict, |field| self.blame((*resource)?, field)) {
            place(&mut checked, *resource);
            app.runtimes.push(checked);
        }
    }

    fn judge_runtime_edit(
        &self,
        RenderedEdit { edit, resource }: &RenderedEdit<'_>,
        app: &mut AppDiff,
    ) -> Verdict {
        let mut verdict = edit.judge(self.gate, false);
        let Some(resource) = resource else {
            return verdict;
        };
        self.leave_variables_to_the_webhook(resource, &mut verdict, app);
        app.has_unjudged_field |= match &edit.part.object {
            Ok(object) => {
                let paths = edit.paths_of_values(object).into_iter();
                let mut values = paths.filter_map(|path| path.get(&resource.object.json));
                values.any(|value| self.holds_a_variable(resource, value))
            }
            Err(_) => true,
        };
        verdict
    }

    fn leave_variables_to_the_webhook(
        &self,
        resource: &Resource,
        verdict: &mut Verdict,
        app: &mut AppDiff,
    ) {
        for finding in &mut verdict.findings {
            let value = finding
                .field
                .get(&resource.object.json)
                .filter(|value| value.is_string());
            if value.is_some_and(|value| self.holds_a_variable(resource, value)) {
                finding.severity = finding.severity.min(Severity::Warning);
                finding.leniency = None;
                finding.problem =
                    "holds a variable from substituteFrom, so only the webhook can judge it".into();
                app.has_unjudged_field = true;
            }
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
        place(&mut checked, Some(resource));
        checked
    }
}

/// Gives `checked` the file and line at which `resource` is written, or else those of its first finding.
fn place(checked: &mut Checked, resource: Option<&Resource>) {
    let file_and_line = match resource.and_then(|resource| resource.object.written.as_ref()) {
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
}
