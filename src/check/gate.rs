//! What the edits of a pull request are held to.

use jiff::Timestamp;

use super::location::Location;
use super::old_monitors::OldMonitor;
use super::outcome::Checked;
use super::policy_change::{BasePolicy, ChangedBy, PolicyFile};
use super::renames::Removals;
use crate::manifest::{FieldPath, FileError};
use crate::monitor::{Finding, Monitor, Observer, RuleId};
use crate::policy::{Operation, Policy, Request, Succession, User, with_document};
use crate::schema::Violation;
use crate::text::shown;
use crate::verdict::{Effect, RuntimeEdit, Verdict, judge, judge_runtime_edit};

pub struct Gate<'a> {
    pub policy: &'a Policy,
    /// `None` unless the base has another policy.
    pub file: Option<PolicyFile>,
    /// Whether an edit must pass the base's policy too, so that it cannot bring its own exception.
    pub must_pass_base: bool,
    pub writer: Option<User>,
    pub now: Timestamp,
}

impl Gate<'_> {
    fn judge(&self, operation: Operation<'_>, observer: Option<&dyn Observer>) -> Verdict {
        let request = Request {
            operation,
            user: self.writer.as_ref(),
            now: self.now,
        };
        let mut verdict = judge(request, self.policy, observer);
        let is_an_edit = operation.old() != Some(operation.monitor());
        // The change that makes a recall may also stop the sites that it covers.
        if self.file.is_some() && is_an_edit && !self.policy.stops_a_recalled_monitor(request) {
            self.hold_to_base(&mut verdict, |policy| judge(request, policy, None));
        }
        verdict
    }

    /// Judges writing `new`. If there is no `old`, it may be one of the `removals` under a new name.
    pub fn judge_write(
        &self,
        old: Option<&Monitor>,
        new: &Monitor,
        removals: &Removals<'_>,
        observer: Option<&dyn Observer>,
    ) -> Verdict {
        let mut verdict = self.judge(Operation::write(old, new), observer);
        if old.is_none() {
            verdict.effects.extend(removals.replaced_by(new));
        }
        verdict
    }

    /// Adds to the `verdict` on creating `new` what refuses it as an update of its `twin`, which is still deployed.
    pub fn hold_to_twin(&self, verdict: &mut Verdict, twin: &OldMonitor, new: &Monitor) {
        let as_update = self.judge(
            Operation::Update {
                old: &twin.monitor,
                new,
            },
            None,
        );
        for mut error in further_errors(verdict, &as_update) {
            error.problem += &format!(
                " (as an update of the monitor in {})",
                shown(&twin.defined_in.name)
            );
            verdict.findings.push(error);
        }
    }

    /// Adds to the `verdict` on updating a monitor to `new` what refuses creating that.
    pub fn hold_to_a_create(&self, verdict: &mut Verdict, new: &Monitor) {
        let as_create = self.judge(Operation::Create(new), None);
        for mut error in further_errors(verdict, &as_create) {
            error.problem += " (as it is created anew)";
            verdict.findings.push(error);
        }
    }

    pub fn judge_removal(&self, monitor: &Monitor) -> Verdict {
        let mut verdict = self.judge(Operation::Delete(monitor), None);
        verdict.effects.push(Effect::Removed);
        verdict
    }

    /// Judges one edit in each of these `orders`, of which there is at least one. Leaves out its effects on a monitor.
    pub(super) fn judge_runtime_edit(&self, orders: &[RuntimeEdit<'_>]) -> Verdict {
        let edit = orders[0];
        let judge_by = |policy: &Policy| {
            let mut verdict = judge_runtime_edit(edit, policy, self.now);
            verdict.effects.clear();
            for &later in &orders[1..] {
                let errors = further_errors(&verdict, &judge_runtime_edit(later, policy, self.now));
                verdict.findings.extend(errors);
            }
            verdict
        };
        let mut verdict = judge_by(self.policy);
        if edit.old != edit.new && !edit.only_stops_a_recalled_site(self.policy) {
            self.hold_to_base(&mut verdict, judge_by);
        }
        verdict
    }

    pub fn edits_the_policy(&self) -> bool {
        self.file
            .as_ref()
            .is_some_and(|file| file.changed_by != ChangedBy::Base)
    }

    /// Adds the refusal of the change to the policy's file, unless `refused` already has it.
    pub fn add_refusal_of_the_policy(&self, refused: &mut Vec<Checked>) {
        let Some(file) = self.file.as_ref().filter(|_| self.edits_the_policy()) else {
            return;
        };
        let succession = Succession::after(file.at_base.policy(), self.now);
        let mut findings = succession.judge(self.policy).err().unwrap_or_default();
        findings.retain(|finding| {
            !refused
                .iter()
                .any(|known| known.verdict.findings.contains(finding))
        });
        if findings.is_empty() {
            return;
        }
        let locate = |field: &FieldPath| {
            let located = with_document(&file.source, |source, document| {
                Ok::<_, FileError>(Location::new(source, document.locate(field)))
            });
            located.ok()
        };
        refused.push(Checked::of_policy(&self.policy.id().name, findings, locate));
    }

    /// Adds to the `verdict` on an edit what the base's policy says of it.
    fn hold_to_base(&self, verdict: &mut Verdict, judge_by: impl FnOnce(&Policy) -> Verdict) {
        let Some(file) = &self.file else { return };
        let base = &file.at_base;
        let Some(policy) = base.policy() else {
            // The change that first adds a policy has no other to be held to.
            if self.must_pass_base && !matches!(base, BasePolicy::Missing { .. }) {
                let message =
                    format!("cannot be held to the base's policy: {base}; merge the policy first");
                verdict.findings.push(Finding::error(
                    RuleId::SCHEMA,
                    Violation::new(FieldPath::default(), message),
                ));
            }
            return;
        };
        let mut errors = further_errors(verdict, &judge_by(policy));
        if self.must_pass_base {
            let advice = match file.changed_by {
                ChangedBy::Branch => "; merge the change to the policy first",
                ChangedBy::Base | ChangedBy::Both => ", which has changed since this branch began",
            };
            for error in &mut errors {
                error.problem += &format!(" (by the policy at the base{advice})");
            }
            verdict.findings.extend(errors);
        } else if verdict.allowed() && !errors.is_empty() {
            let mut rules: Vec<_> = errors.into_iter().map(|error| error.rule).collect();
            rules.dedup();
            verdict.effects.push(Effect::NeedsTheNewPolicy { rules });
        }
    }
}

/// The errors of `other` that `verdict` does not have.
fn further_errors(verdict: &Verdict, other: &Verdict) -> Vec<Finding> {
    let is_new = |error: &&Finding| {
        !verdict
            .errors()
            .any(|known| known.rule == error.rule && known.field == error.field)
    };
    other.errors().filter(is_new).cloned().collect()
}
