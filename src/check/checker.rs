//! Judges the monitors in a set of files, and the objects that they target.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use rayon::prelude::*;

use super::gate::Gate;
use super::location::Location;
use super::manifest_file::ManifestFile;
use super::old_monitors::{OldMonitor, OldMonitors};
use super::open_questions::OpenQuestions;
use super::outcome::{Checked, FailOn, Report};
use super::policy_objects::PolicyObject;
use super::renames::Removals;
use super::runtime_change::RuntimeChange;
use super::runtime_edits::PartEdit;
use crate::manifest::{FieldPath, Node, Source};
use crate::monitor::{Exports, Finding, Monitor, Observation, Observer, RuleId, Severity};
use crate::schema::Violation;
use crate::unseen::{Cause, Unseen};
use crate::verdict::Verdict;

pub struct Checker<'a> {
    pub gate: &'a Gate<'a>,
    pub old_monitors: &'a OldMonitors,
    /// Without it, each monitor's own `runtimeState` is observed.
    pub observed: Option<&'a Exports>,
    pub removals: &'a Removals<'a>,
    /// Whether the old objects are those of a base commit.
    pub has_a_base: bool,
    pub fail_on: FailOn,
}

/// The index of a file, and that of a monitor in it.
type Indices = (usize, usize);

/// An edit to a Deployment or a ConfigMap, and where the input has that, unless it is deleted.
type WrittenEdit<'f> = (PartEdit<'f>, Option<(&'f Source, &'f Node)>);

#[derive(Default)]
struct RuntimeEdits<'f> {
    by_monitor: BTreeMap<Indices, Vec<WrittenEdit<'f>>>,
    /// Those whose monitor is not in the input.
    alone: Vec<WrittenEdit<'f>>,
}

impl Checker<'_> {
    pub fn check(&self, files: &[ManifestFile]) -> Report {
        let edits = self.runtime_edits(files);
        let file_reports: Vec<_> = (0..files.len())
            .into_par_iter()
            .map(|index| self.check_file(files, index, &edits.by_monitor))
            .collect();
        let mut report = Report::default();
        report.results.reserve(files.len());
        report.extend(file_reports);
        report.runtimes = edits
            .alone
            .par_iter()
            .filter_map(|edit| self.check_alone(edit))
            .collect();

        let all = edits.by_monitor.values().flatten().chain(&edits.alone);
        let judged = all.filter_map(|(edit, written)| Some((edit.position, written.as_ref()?.1)));
        let judged = BTreeMap::from_iter(judged);
        report.unseen.extend(runtime_overrides(files, &judged));
        let policies: Vec<_> = files.iter().flat_map(ManifestFile::policies).collect();
        report.judged_others = judged.len() + policies.len();
        report.policies = self.refused_policies(files, &policies);
        report
    }

    fn refused_policies(&self, files: &[ManifestFile], all: &[&PolicyObject]) -> Vec<Checked> {
        let mut refused = Vec::new();
        for file in files {
            for (node, policy) in &file.policies {
                let old = policy.predecessors(&self.old_monitors.policies, all);
                let locate =
                    |field: &FieldPath| Some(Location::new(&file.source, node.locate(field)));
                refused.extend(policy.refusal(&old, self.gate.now, locate));
            }
        }
        self.gate.add_refusal_of_the_policy(&mut refused);
        refused
    }

    fn runtime_edits<'f>(&'f self, files: &'f [ManifestFile]) -> RuntimeEdits<'f> {
        let mut edits = RuntimeEdits::default();
        let (mut parts, mut places) = (Vec::new(), Vec::new());
        for file in files {
            for (node, part) in &file.runtime_parts {
                parts.push(part);
                places.push((&file.source, node));
            }
        }
        if parts.is_empty() && self.old_monitors.runtime_parts.is_empty() {
            return edits;
        }
        let (mut monitors, mut indices) = (Vec::new(), Vec::new());
        for (file_index, file) in files.iter().enumerate() {
            for (index, monitor) in file.monitors().enumerate() {
                monitors.push((&file.defined_in, monitor));
                indices.push((file_index, index));
            }
        }
        let change = RuntimeChange {
            monitors: self.old_monitors.with_the_input(monitors),
            old: &self.old_monitors.runtime_parts,
            new: parts,
            is_of_one_repository: self.has_a_base,
        };
        for edit in change.edits().into_iter().filter(PartEdit::is_judged) {
            let written = (!edit.is_delete).then(|| places[edit.position]);
            let list = match edit.monitor_in_the_input() {
                Some(position) => edits.by_monitor.entry(indices[position]).or_default(),
                None => &mut edits.alone,
            };
            list.push((edit, written));
        }
        edits
    }

    fn check_alone(&self, (edit, written): &WrittenEdit<'_>) -> Option<Checked> {
        let verdict = edit.judge(self.gate, self.fail_on == FailOn::Drift);
        let mut checked = edit.result(verdict, |field| locate(*written, field))?;
        checked.file = Some(edit.part.defined_in.name.clone());
        checked.line = written.map(|(source, node)| source.line_number(node.span.start()));
        Some(checked)
    }

    fn check_file(
        &self,
        files: &[ManifestFile],
        file_index: usize,
        runtime_edits: &BTreeMap<Indices, Vec<WrittenEdit<'_>>>,
    ) -> Report {
        let file = &files[file_index];
        let source = &file.source;
        let mut report = Report {
            results: Vec::with_capacity(file.found.len()),
            unseen: file.unseen().collect(),
            skipped: file.skipped,
            ..Report::default()
        };
        for (index, (node, monitor)) in file.found.iter().enumerate() {
            let old = match self.old_monitors.pair(&file.defined_in, monitor) {
                Ok(old) => old,
                Err(ambiguity) => {
                    let message = ambiguity + "; name the right one with --old";
                    report
                        .unseen
                        .push(Cause::NoOldVersion.at(source.error_at(node.span.start(), message)));
                    continue;
                }
            };
            let observation = self.observe(monitor);
            let verdict = self.judge(old, monitor, observation.as_ref());
            let mut checked = Checked::new(verdict, |field| {
                Some(Location::new(source, node.locate(field)))
            });
            checked.file = Some(source.name().to_owned());
            checked.line = Some(source.line_number(node.span.start()));
            let edits = runtime_edits
                .get(&(file_index, index))
                .map_or(&[][..], Vec::as_slice);
            checked.open = self.open_questions(old, monitor, observation, edits);
            for (edit, written) in edits {
                let verdict = edit.judge(self.gate, self.fail_on == FailOn::Drift);
                checked.merge(verdict, |field| locate(*written, field));
            }
            report.results.push(checked);
        }
        report
    }

    /// Its findings have no location, as its file is gone or has other lines now.
    pub fn check_removed(&self, old: &OldMonitor) -> Checked {
        let mut checked = Checked::new(self.gate.judge_removal(&old.monitor), |_| None);
        checked.file = Some(old.defined_in.name.clone());
        checked
    }

    fn observe(&self, monitor: &Monitor) -> Option<Observation> {
        let observer: &dyn Observer = match self.observed {
            Some(exports) => exports,
            None => monitor.runtime_state()?,
        };
        Some(observer.observe(&monitor.target()))
    }

    fn judge(
        &self,
        old: Option<&Monitor>,
        new: &Monitor,
        observation: Option<&Observation>,
    ) -> Verdict {
        let observer: Option<&dyn Observer> = match self.observed {
            Some(exports) => Some(exports),
            None => observation.map(|fixture| fixture as _),
        };
        let mut verdict = self.gate.judge_write(old, new, self.removals, observer);
        if new.runtime_state().is_some() {
            verdict.findings.push(fixture_note());
        }
        verdict
    }

    fn open_questions(
        &self,
        old: Option<&Monitor>,
        monitor: &Monitor,
        observation: Option<Observation>,
        edits: &[WrittenEdit<'_>],
    ) -> OpenQuestions {
        let desired = monitor.desired();
        let Some(observation) = observation else {
            let deploys = edits.iter().find_map(|(edit, _)| edit.values_after());
            return OpenQuestions::unobserved(desired, deploys);
        };
        let stored = old.unwrap_or(monitor).status();
        let doubt = (observation.as_ref().ok()).and_then(|runtime| runtime.doubt(stored));
        let mut open = OpenQuestions::new(desired, &observation, doubt, self.gate.policy);
        // A monitor is often written before its runtime exists.
        open.rules
            .take_if(|_| observation.is_err_and(|why| why.is_absence()));
        open
    }
}

fn locate(written: Option<(&Source, &Node)>, field: &FieldPath) -> Option<Location> {
    written.map(|(source, node)| Location::new(source, node.locate(field)))
}

/// Each override of one of the `judged` runtime parts, or of a monitor's ConfigMap.
fn runtime_overrides(files: &[ManifestFile], judged: &BTreeMap<usize, &Node>) -> Vec<Unseen> {
    let parts = LazyCell::new(|| Vec::from_iter(judged.values().map(|node| node.to_json())));
    let overrides = files.iter().flat_map(|file| &file.overrides);
    overrides
        .filter(|entry| {
            let mut monitors = files.iter().flat_map(ManifestFile::monitors);
            parts.iter().any(|part| entry.applies_to(part))
                || monitors.any(|monitor| entry.generates_the_config_map_of(monitor))
        })
        .map(|entry| Cause::NotRendered.at(entry.error.clone()))
        .collect()
}

fn fixture_note() -> Finding {
    let violation = Violation::new(
        FieldPath::of(["runtimeState"]),
        "is a fixture for the command line; the API server will refuse it, so remove it before \
         applying",
    );
    Finding {
        severity: Severity::Note,
        ..Finding::error(RuleId::SCHEMA, violation)
    }
}
