//! Which questions an edit to a runtime puts to the policy, and where in the object each answer points.

use jiff::Timestamp;

use super::edit::{MonitorOf, RuntimeEdit};
use crate::monitor::{
    Field, Finding, Leniency, Monitor, RuleId, RuntimeObject, Severity, Values, stem_of_generated,
};
use crate::policy::{Policy, RuntimeFinding, RuntimeRequest};
use crate::schema::Violation;
use crate::text::shown;

pub(super) struct Judge<'a> {
    pub edit: RuntimeEdit<'a>,
    pub policy: &'a Policy,
    pub now: Timestamp,
}

impl Judge<'_> {
    pub fn findings(&self) -> Vec<Finding> {
        let mut findings = self.of_a_stop();
        let Some(new) = self.edit.new else {
            return findings;
        };
        // A site that is stopped for a recall must be restorable from a backup. And until a refused rollback is let
        // through, Kubernetes' controller would not stop the pods.
        let is_inert = new.is_stopped()
            && (self.edit.old).is_none_or(|old| old.is_stopped() && old.awaits_rollback());
        if self.edit.changes_values() && !is_inert {
            findings.extend(self.of_new_values(new));
            findings.extend(self.of_a_shed_tag(new));
        }
        if self.edit.starts() && matches!(new, RuntimeObject::Deployment(_)) {
            let more = self.of_a_start(new, &findings);
            findings.extend(more);
        }
        findings.extend(self.of_unreadable_values());
        findings
    }

    fn of_unreadable_values(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        for unreadable in self.edit.new_unreadables() {
            if !unreadable.awaits_a_config_map {
                findings.push(Finding::not_evaluated(RuleId::SCHEMA, unreadable.violation));
            } else if self.edit.monitor.known().is_some() && !self.edit.awaits_its_config_map() {
                // Its monitor may be about to follow, and a legal change must pass in any order.
                findings.push(Finding {
                    severity: Severity::Warning,
                    ..Finding::error(RuleId::SCHEMA, unreadable.violation)
                });
            }
        }
        findings
    }

    fn of_a_stop(&self) -> Vec<Finding> {
        let edit = &self.edit;
        let Some(monitor) = edit.monitor.stored().filter(|_| edit.stops()) else {
            return Vec::new();
        };
        let is_delete = edit.new.is_none();
        let follows = !is_delete && monitor.desired().replicas() == Some(0);
        // Argo CD prunes it before it creates the next one, and before the monitor names that.
        let is_swapped = matches!(edit.old, Some(RuntimeObject::ConfigMap(_)))
            && stem_of_generated(&edit.key.name).is_some();
        if follows || is_swapped || edit.is_at_a_recalled_site(self.policy) {
            return Vec::new();
        }
        let mut findings =
            self.policy
                .assess_runtime_stop(monitor, is_delete, self.is_retired(), self.now);
        for finding in &mut findings {
            match (edit.old, edit.new) {
                (_, Some(new)) => finding.field = edit.path_of(new, Field::DesiredReplicas, 0),
                (Some(old), None) => {
                    let lost = format!(
                        "it would lose its {} {}; ",
                        old.kind(),
                        shown(&edit.key.name)
                    );
                    finding.problem.insert_str(0, &lost);
                }
                (None, None) => {}
            }
        }
        findings
    }

    fn of_new_values(&self, new: &RuntimeObject) -> Vec<Finding> {
        let mut findings = self.assess(new, &self.edit.statements(Some(new)));
        if self.edit.starts() || !self.edit.follows_its_monitor() {
            return findings;
        }
        let before = self.assess(new, &self.edit.statements(self.edit.old));
        for finding in findings.iter_mut().filter(|finding| finding.is_error()) {
            let starts_a_recalled_version = finding.rule == RuleId::RUNTIME_RECALLED
                && before.iter().all(|known| known.problem != finding.problem);
            if !starts_a_recalled_version {
                finding.severity = Severity::Warning;
                finding.leniency = Some(Leniency::FollowsMonitor);
            }
        }
        findings
    }

    /// A digest is the whole image, so the recall of the tag that stood beside it still holds.
    fn of_a_shed_tag(&self, new: &RuntimeObject) -> Vec<Finding> {
        let before = self.edit.statements(self.edit.old);
        let mut statements = new.statements_with(self.edit.other, self.edit.container());
        if statements
            .iter()
            .any(|values| self.policy.is_under_recall(values))
        {
            return Vec::new();
        }
        for values in &mut statements {
            let digest = values.image_digest();
            if let Some(old) = before
                .iter()
                .find(|old| digest.is_some() && old.image_digest() == digest)
            {
                *values = values.with_the_image_of(old);
            }
        }
        if !statements
            .iter()
            .any(|values| self.policy.is_under_recall(values))
        {
            return Vec::new();
        }
        let mut findings = Vec::new();
        for RuntimeFinding {
            mut finding,
            statement,
        } in self.ask(&statements)
        {
            if finding.rule == RuleId::RUNTIME_RECALLED {
                finding.field = self.edit.path_of(new, Field::DesiredImageTag, statement);
                finding
                    .problem
                    .insert_str(0, "keeps the digest, so it is the same image: ");
                findings.push(finding);
            }
        }
        findings
    }

    /// What the pods would break with their ConfigMap, beyond what is `known`.
    fn of_a_start(&self, new: &RuntimeObject, known: &[Finding]) -> Vec<Finding> {
        let statements = new.statements_with(self.edit.other, self.edit.container());
        let mut findings = self.assess(new, &statements);
        findings.retain(|finding| {
            (known.iter())
                .all(|known| known.rule != finding.rule || known.severity < finding.severity)
        });
        if statements != self.edit.statements(Some(new)) {
            for finding in &mut findings {
                finding.field = self.edit.path_of(new, Field::DesiredReplicas, 0);
                finding.problem.insert_str(0, "with its ConfigMap, ");
            }
        }
        findings
    }

    /// What is wrong with these `statements`, with each finding at a field of `object`.
    fn assess(&self, object: &RuntimeObject, statements: &[Values]) -> Vec<Finding> {
        let path_of = |field, statement| self.edit.path_of(object, field, statement);
        let mut findings = Vec::new();
        for (field, problem) in Monitor::schema_errors_in(&statements[0]) {
            findings.push(Finding::error(
                RuleId::SCHEMA,
                Violation::new(path_of(field, 0), problem),
            ));
        }
        for RuntimeFinding {
            mut finding,
            statement,
        } in self.ask(statements)
        {
            // It may be about a value that was filled in.
            let fields = Field::at(&finding.field)
                .into_iter()
                .chain(Field::ALL.iter().copied());
            let mut stated = fields.filter(|&field| statements[statement].get(field).is_some());
            finding.field = stated
                .next()
                .map(|field| path_of(field, statement))
                .unwrap_or_default();
            findings.push(finding);
        }
        findings
    }

    fn ask(&self, statements: &[Values]) -> Vec<RuntimeFinding> {
        if statements.iter().all(Values::is_empty) {
            return Vec::new();
        }
        let before = self.edit.statements(self.edit.old);
        let from = match self.edit.monitor {
            MonitorOf::Stored(monitor) => Some(monitor.desired()),
            MonitorOf::Proposed(_) | MonitorOf::Unknown => before.first(),
        };
        self.policy.assess_runtime(RuntimeRequest {
            key: self.edit.key,
            monitor: self.edit.monitor.known(),
            from,
            statements,
            is_retired: self.is_retired(),
            now: self.now,
        })
    }

    fn is_retired(&self) -> bool {
        let object = self.edit.new.or(self.edit.old);
        object.is_some_and(RuntimeObject::is_retired)
            || self.edit.monitor.known().is_some_and(Monitor::is_retired)
    }
}
