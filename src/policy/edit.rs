//! A request as the rules see it.

use std::cell::OnceCell;

use serde_json::Value;

use super::Policy;
use super::document::Channel;
use super::request::{Operation, Request};
use super::subject::{Named, Subject};
use crate::monitor::{Monitor, Values};
use crate::text::is_invisible;

/// A monitor and its old version, each looked up in the policy.
pub(super) struct Edit<'a> {
    pub policy: &'a Policy,
    pub request: Request<'a>,
    /// The monitor as it will be. In a delete or an audit, as it is.
    pub new: Subject<'a>,
    /// Only an update has one.
    pub old: Option<Subject<'a>>,
    /// Whether it creates or deletes the monitor, or alters what decides which patients are flagged.
    pub is_clinical: bool,
    pub is_retired: bool,
    /// Nobody asks for it. A runtime is judged by the edit that would desire its values.
    pub is_imagined: bool,
    is_harmless: OnceCell<bool>,
}

/// The threshold before and after an update.
#[derive(Clone, Copy)]
pub(super) struct Move {
    pub from: f64,
    pub to: f64,
}

impl<'a> Edit<'a> {
    pub fn new(policy: &'a Policy, request: Request<'a>) -> Self {
        let operation = request.operation;
        let is_clinical = match operation {
            Operation::Create(_) | Operation::Delete(_) => true,
            Operation::Update { old, new } => differ_clinically(old, new),
            Operation::Audit(_) => false,
        };
        Self {
            policy,
            request,
            new: Subject::new(policy, operation.monitor()),
            old: operation.old().map(|old| Subject::new(policy, old)),
            is_clinical,
            is_retired: operation.monitor().is_retired(),
            is_imagined: false,
            is_harmless: OnceCell::new(),
        }
    }

    /// The edit by which the monitor of `request` would go from desiring `old` to desiring `new`.
    pub fn imagined(
        policy: &'a Policy,
        request: Request<'a>,
        old: Option<&'a Values>,
        new: &'a Values,
        is_retired: bool,
    ) -> Self {
        let desiring = |values| Subject::desiring(policy, request.operation.monitor(), values);
        Self {
            policy,
            request,
            new: desiring(new),
            old: old.map(desiring),
            is_clinical: true,
            is_retired,
            is_imagined: true,
            is_harmless: OnceCell::from(false),
        }
    }

    pub fn is_delete(&self) -> bool {
        matches!(self.request.operation, Operation::Delete(_))
    }

    pub fn is_audit(&self) -> bool {
        matches!(self.request.operation, Operation::Audit(_))
    }

    /// The channel that an update takes the monitor off, if the policy defines it.
    pub fn channel_left(&self) -> Option<Named<'a, Channel>> {
        let old = self.old.as_ref()?;
        if old.spec.channel() == self.new.spec.channel() {
            return None;
        }
        old.channel
    }

    /// The channel that the monitor is on, then the one that it leaves.
    pub fn channels(&self) -> impl Iterator<Item = Named<'a, Channel>> + use<'a> {
        self.new.channel.into_iter().chain(self.channel_left())
    }

    /// The threshold's move, unless it only brings a monitor back from outside its limits.
    pub fn limited_move(&self) -> Option<Move> {
        let old = self.old.as_ref()?;
        let from = old.spec.threshold()?;
        let to = self.new.spec.threshold()?;
        if from == to {
            return None;
        }
        // The limits to get back into may be those of a release that the same edit adopts.
        let lands_inside = || self.channel_left().is_none() && self.new.is_inside(to);
        let is_way_back = !old.is_inside(from) && (old.is_way_back(from, to) || lands_inside());
        (!is_way_back).then_some(Move { from, to })
    }

    /// Whether this update is admitted whatever the monitor already breaks, so that a tightened
    /// policy cannot stop anyone from relabelling it or scaling it down.
    pub fn is_harmless(&self) -> bool {
        *self
            .is_harmless
            .get_or_init(|| self.find_whether_harmless())
    }

    fn find_whether_harmless(&self) -> bool {
        let Some(old) = &self.old else { return false };
        let adds_replicas = match (old.spec.replicas(), self.new.spec.replicas()) {
            // A count that was not stated may have been zero.
            (before, Some(after)) => after > before.unwrap_or(0).max(0),
            // No longer stating it lets a stopped monitor run again.
            (before, None) => before == Some(0),
        };
        let adds_schema_errors = || {
            self.new.monitor.adds_violations_to(old.monitor)
                || self.new_invisible_characters().next().is_some()
        };
        !self.is_clinical && !adds_replicas && !adds_schema_errors()
    }

    /// Each field of the spec whose value is new and holds an invisible character, with that character.
    pub fn new_invisible_characters(&self) -> impl Iterator<Item = (&'a str, char)> + use<'a, '_> {
        self.new.monitor.spec_fields().filter_map(|(name, value)| {
            let character = value
                .as_str()
                .filter(|text| !text.is_ascii())?
                .chars()
                .find(|c| is_invisible(*c))?;
            let is_stored = self.is_audit()
                || self
                    .old
                    .as_ref()
                    .is_some_and(|old| old.monitor.spec_field(name) == Some(value));
            (!is_stored).then_some((name, character))
        })
    }

    /// Whether this deletes a monitor that a recall covers, or does nothing clinical but stop it.
    /// No rule may refuse that.
    pub fn stops_a_recalled_monitor(&self) -> bool {
        let stops = self
            .old
            .as_ref()
            .is_some_and(|old| old.spec.replicas() != Some(0))
            && self.new.spec.replicas() == Some(0);
        self.new.is_recalled() && (self.is_delete() || (stops && !self.is_clinical))
    }
}

fn differ_clinically(old: &Monitor, new: &Monitor) -> bool {
    let same_spec = clinical_fields(old).eq(clinical_fields(new));
    let same_runtime = old.runtime_annotations().eq(new.runtime_annotations());
    !same_spec || !same_runtime
}

fn clinical_fields(monitor: &Monitor) -> impl Iterator<Item = (&str, &Value)> {
    monitor
        .spec_fields()
        .filter(|(name, _)| !matches!(*name, "desiredReplicas" | "sourceRevision"))
}
