//! The verdict on what a change does to one Deployment or ConfigMap, as the webhook would give it.

use super::gate::Gate;
use super::location::Location;
use super::old_monitors::KnownMonitor;
use super::outcome::Checked;
use super::runtime_parts::RuntimePart;
use crate::manifest::FieldPath;
use crate::monitor::{
    CONFIG_MAP, DEPLOYMENT, Field, Finding, Monitor, ObjectKey, RuleId, RuntimeObject, Unreadable,
    Values,
};
use crate::schema::Violation;
use crate::verdict::{Effect, MonitorOf, RuntimeEdit, Verdict};

pub struct PartEdit<'a> {
    /// That of the new part among the new ones, or of a deleted part among the old ones.
    pub position: usize,
    /// The new part, or the deleted one.
    pub part: &'a RuntimePart,
    old: Option<&'a RuntimePart>,
    pub is_delete: bool,
    monitor: Option<KnownMonitor<'a>>,
    /// The runtime's other object, before the change and after it.
    other_before: Option<&'a RuntimeObject>,
    other_after: Option<&'a RuntimeObject>,
}

impl<'a> PartEdit<'a> {
    pub(super) fn new(
        position: usize,
        old: Option<&'a RuntimePart>,
        new: Option<&'a RuntimePart>,
        monitor: Option<KnownMonitor<'a>>,
    ) -> Self {
        Self {
            position,
            part: new.or(old).expect("an edit has at least one side"),
            old,
            is_delete: new.is_none(),
            monitor,
            other_before: None,
            other_after: None,
        }
    }

    /// Finds the runtime's other object among its monitor's parts, as they are `before` and `after` the change.
    pub(super) fn among(mut self, before: &[&'a RuntimePart], after: &[&'a RuntimePart]) -> Self {
        let (stored, next) = (self.stored_monitor(), self.next_monitor());
        self.other_before = self.other_object(stored.or(next), before);
        self.other_after = self.other_object(next.or(stored), after);
        self
    }

    /// The one in the same file, or else the only one.
    fn other_object(
        &self,
        monitor: Option<&Monitor>,
        parts: &[&'a RuntimePart],
    ) -> Option<&'a RuntimeObject> {
        let kind = self.other_kind();
        let key = target_of(monitor?, kind)?;
        let named = parts
            .iter()
            .filter(|part| part.kind == kind && part.key == key);
        let beside = named
            .clone()
            .find(|part| part.is_in_the_place_of(self.part));
        let only = || {
            let first = named.clone().next();
            first.filter(|first| named.clone().all(|part| part.object == first.object))
        };
        beside.or_else(only)?.object.as_ref().ok()
    }

    fn other_kind(&self) -> &'static str {
        if self.part.kind == DEPLOYMENT {
            CONFIG_MAP
        } else {
            DEPLOYMENT
        }
    }

    fn if_it_targets_the_part(&self, monitor: &'a Monitor) -> Option<&'a Monitor> {
        (target_of(monitor, self.part.kind)? == self.part.key).then_some(monitor)
    }

    fn stored_monitor(&self) -> Option<&'a Monitor> {
        let stored = &self.monitor?.stored?.monitor;
        // A new object that takes the place of another still takes its step from the stored monitor.
        let is_a_successor = self.old.is_none() && self.next_monitor().is_some();
        self.if_it_targets_the_part(stored)
            .or(is_a_successor.then_some(stored))
    }

    fn next_monitor(&self) -> Option<&'a Monitor> {
        self.if_it_targets_the_part(self.monitor?.next?.monitor)
    }

    /// The position of its monitor among those of the input, if the input has that.
    pub fn monitor_in_the_input(&self) -> Option<usize> {
        Some(self.monitor?.next?.position)
    }

    pub fn has_a_monitor(&self) -> bool {
        self.monitor.is_some()
    }

    /// Whether its monitor is, or was, in its own file or application.
    pub fn is_beside_its_monitor(&self) -> bool {
        let mut versions = self.monitor.iter().flat_map(KnownMonitor::versions);
        versions.any(|(defined_in, _)| defined_in.path == self.part.defined_in.path)
    }

    /// Whether its monitor targets another object too, which was not found.
    pub fn lacks_the_other_object(&self) -> bool {
        let monitor = self.next_monitor().or(self.stored_monitor());
        monitor.is_some_and(|monitor| target_of(monitor, self.other_kind()).is_some())
            && self.other_before.or(self.other_after).is_none()
    }

    /// Whether it is marked, or a monitor targets it.
    pub fn is_judged(&self) -> bool {
        self.has_a_monitor() || self.part.is_marked || self.old.is_some_and(|old| old.is_marked)
    }

    /// Whether it adds or deletes the part, or changes a field that riskgate reads, or cannot be read.
    pub fn changes_anything(&self) -> bool {
        self.is_delete
            || self.part.object.is_err()
            || self.old.is_none_or(|old| old.object != self.part.object)
    }

    /// Each place in `object`, the part's own, from which a value is read.
    pub fn paths_of_values(&self, object: &RuntimeObject) -> Vec<FieldPath> {
        let monitor = self.next_monitor().or(self.stored_monitor());
        let container = monitor.and_then(|monitor| monitor.target().container);
        let mut paths = Vec::new();
        for position in 0..object.statements(self.other_after, container).len() {
            for &field in Field::ALL {
                paths.push(object.path_of(field, self.other_after, container, position));
            }
        }
        paths
    }

    /// What its monitor in the input would observe after the change.
    pub(super) fn values_after(&self) -> Option<Values> {
        let target = self.next_monitor()?.target();
        Some(
            self.as_requested()
                .new?
                .observed_with(self.other_after, &target),
        )
    }

    /// As the webhook sees it, if it arrives before the rest of the change.
    fn as_requested(&self) -> RuntimeEdit<'a> {
        RuntimeEdit {
            key: &self.part.key,
            old: self.old.and_then(|old| old.object.as_ref().ok()),
            new: self.part.object.as_ref().ok().filter(|_| !self.is_delete),
            other: self.other_before,
            monitor: match (self.stored_monitor(), self.next_monitor()) {
                (Some(stored), _) => MonitorOf::Stored(stored),
                (None, Some(next)) => MonitorOf::Proposed(next),
                (None, None) => MonitorOf::Unknown,
            },
        }
    }

    /// With `reports_every_drift`, also a drift that the edit leaves as it was.
    pub fn judge(&self, gate: &Gate<'_>, reports_every_drift: bool) -> Verdict {
        if let (Err(cause), false) = (&self.part.object, self.is_delete) {
            return self.not_judged(cause);
        }
        let first = self.as_requested();
        let last = RuntimeEdit {
            other: self.other_after,
            ..first
        };
        // It must also pass if the other object arrives first. But a stop may have been needed before that.
        let mut orders = vec![first];
        if last.other.is_some() && last.other != first.other && !first.stops() {
            orders.push(last);
        }
        let mut verdict = gate.judge_runtime_edit(&orders);
        if self.has_a_monitor() && !self.lacks_the_other_object() {
            // The webhook only warns of what the rest of the change may mend. Here that is known.
            for Unreadable { violation, .. } in last.new_unreadables() {
                (verdict.findings).retain(|finding| finding.problem != violation.message);
                (verdict.findings).push(Finding::not_evaluated(RuleId::SCHEMA, violation));
            }
        }
        verdict
            .effects
            .splice(..0, self.effects(last, reports_every_drift));
        verdict
    }

    /// Its `verdict` as a result of its own. `None` for a delete of which there is nothing to say.
    pub fn result(
        &self,
        verdict: Verdict,
        locate: impl Fn(&FieldPath) -> Option<Location>,
    ) -> Option<Checked> {
        let RuntimePart { kind, key, .. } = self.part;
        (!self.is_delete || !verdict.findings.is_empty())
            .then(|| Checked::of_runtime(kind, key, verdict, locate))
    }

    /// On its monitor, as that is after the change.
    fn effects(&self, edit: RuntimeEdit<'_>, reports_every_drift: bool) -> Vec<Effect> {
        let monitor = match self.monitor_in_the_input() {
            Some(_) => self.next_monitor(),
            None => self.stored_monitor(),
        };
        let Some(monitor) = monitor else {
            return Vec::new();
        };
        let effects = edit.effects_on(monitor);
        if effects.is_empty() && reports_every_drift {
            return RuntimeEdit { old: None, ..edit }.effects_on(monitor);
        }
        effects
    }

    fn not_judged(&self, cause: &str) -> Verdict {
        let RuntimePart { kind, key, .. } = self.part;
        let problem = format!("{kind} {key} cannot be read, so it was not judged: {cause}");
        let violation = Violation::new(FieldPath::default(), problem);
        Verdict {
            subject: key.clone(),
            findings: vec![Finding::not_evaluated(RuleId::SCHEMA, violation)],
            ..Verdict::default()
        }
    }
}

/// The object of this `kind` that `monitor` observes.
fn target_of(monitor: &Monitor, kind: &str) -> Option<ObjectKey> {
    let mut objects = monitor.target().objects();
    objects.find_map(|(its_kind, key)| (its_kind == kind).then_some(key))
}
