//! Judges the monitors in a set of files, and the objects that they target.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashSet};

use rayon::prelude::*;

use super::gate::Gate;
use super::location::Location;
use super::manifest_file::ManifestFile;
use super::old_monitors::{OldMonitor, OldMonitors};
use super::open_questions::OpenQuestions;
use super::outcome::{Checked, FailOn, Report};
use super::policy_objects::PolicyObject;
use super::renames::Removals;
use super::runtime_edits::RuntimeJudge;
use super::runtime_parts::{RuntimeChange, Targets};
use crate::manifest::{FieldPath, Node};
use crate::monitor::{Exports, Finding, Monitor, Observation, Observer, RuleId, Runtime, Severity};
use crate::schema::Violation;
use crate::unseen::{Cause, Unseen};
use crate::verdict::Verdict;

pub struct Checker<'a> {
    pub gate: &'a Gate<'a>,
    pub old_monitors: &'a OldMonitors,
    /// Without it, each monitor's own `runtimeState` is observed.
    pub observed: Option<&'a Exports>,
    pub removals: &'a Removals<'a>,
    /// Whether the old objects are those of a base commit, so that one that is missing now was deleted.
    pub sees_deletions: bool,
    pub fail_on: FailOn,
}

/// The index of a file, and that of a monitor or a runtime part in it.
type Indices = (usize, usize);

impl Checker<'_> {
    pub fn check(&self, files: &[ManifestFile]) -> Report {
        let runtimes = self.runtime_changes(files);
        let file_reports: Vec<_> = (0..files.len())
            .into_par_iter()
            .map(|index| self.check_file(files, index, &runtimes))
            .collect();
        let mut report = Report::default();
        report.results.reserve(files.len());
        report.extend(file_reports);

        let new_parts = runtimes.values().flat_map(|change| &change.new);
        let judged: HashSet<_> = new_parts.map(|(_, indices)| indices).collect();
        report.unseen.extend(overridden_images(files, &judged));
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
                refused.extend(policy.refusal(&old, locate));
            }
        }
        self.gate.add_dropped_recalls(&mut refused);
        refused
    }

    fn runtime_changes<'f>(
        &'f self,
        files: &'f [ManifestFile],
    ) -> BTreeMap<Indices, RuntimeChange<'f, Indices>> {
        let mut parts = Vec::new();
        for (file_index, file) in files.iter().enumerate() {
            for (index, (_, part)) in file.runtime_parts.iter().enumerate() {
                parts.push((part, (file_index, index)));
            }
        }
        if parts.is_empty() && self.old_monitors.runtime_parts.is_empty() {
            return BTreeMap::new();
        }
        let mut targets = Targets::new();
        for (file_index, file) in files.iter().enumerate() {
            for (index, monitor) in file.monitors().enumerate() {
                targets.add((file_index, index), monitor, &file.defined_in);
            }
        }
        targets.assign(&self.old_monitors.runtime_parts, parts)
    }

    fn check_file(
        &self,
        files: &[ManifestFile],
        file_index: usize,
        runtimes: &BTreeMap<Indices, RuntimeChange<'_, Indices>>,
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
            let change = runtimes.get(&(file_index, index));
            checked.open = self.open_questions(monitor, observation, change);
            if let Some(change) = change {
                self.runtime_judge().add_verdicts(
                    &mut checked,
                    monitor,
                    change,
                    |(file_index, index), field| {
                        let file = &files[file_index];
                        let (node, _) = &file.runtime_parts[index];
                        Some(Location::new(&file.source, node.locate(field)))
                    },
                );
            }
            report.results.push(checked);
        }
        report
    }

    fn runtime_judge(&self) -> RuntimeJudge<'_> {
        RuntimeJudge {
            gate: self.gate,
            sees_deletions: self.sees_deletions,
            reports_every_drift: self.fail_on == FailOn::Drift,
        }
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
        monitor: &Monitor,
        observation: Option<Observation>,
        change: Option<&RuntimeChange<'_, Indices>>,
    ) -> OpenQuestions {
        let desired = monitor.desired();
        let Some(observation) = observation else {
            let deploys =
                change.and_then(|change| self.runtime_judge().values_after(monitor, change));
            return OpenQuestions::unobserved(desired, deploys);
        };
        let doubt = observation.as_ref().ok().and_then(Runtime::doubt);
        let mut open = OpenQuestions::new(desired, &observation, doubt, self.gate.policy);
        // A monitor is often written before its runtime exists.
        open.rules
            .take_if(|_| observation.is_err_and(|why| why.is_absence()));
        open
    }
}

/// Each override of an image of the `judged` runtime parts.
fn overridden_images(files: &[ManifestFile], judged: &HashSet<&Indices>) -> Vec<Unseen> {
    let parts = LazyCell::new(|| {
        let nodes = judged
            .iter()
            .map(|&&(file, part)| &files[file].runtime_parts[part].0);
        Vec::from_iter(nodes.map(Node::to_json))
    });
    let overrides = files.iter().flat_map(|file| &file.image_overrides);
    overrides
        .filter(|entry| parts.iter().any(|part| entry.applies_to(part)))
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
