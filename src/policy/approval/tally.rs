//! The rule `policy-unapproved`: which approvals count, and whose are missing.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::state::ApprovalState;
use crate::manifest::FieldPath;
use crate::monitor::{Finding, RuleId};
use crate::policy::Policy;
use crate::policy::document::{Approval, ApproverKey, Approvers, Recall};
use crate::schema::Violation;
use crate::text::{listed, shown};

/// The approvals of a new policy, held against its own approvers and those in force.
pub(super) struct Tally<'a> {
    new: &'a Policy,
    old: Option<&'a Policy>,
    /// Other content was signed and in force, and the record no longer says who its approvers were.
    has_lost_the_approvers: bool,
    /// Each approval with its key, or with why it does not count.
    entries: Vec<(&'a Approval, Result<&'a ApproverKey, String>)>,
}

impl<'a> Tally<'a> {
    pub fn new(
        new: &'a Policy,
        old: Option<&'a Policy>,
        state: &ApprovalState,
        now: Timestamp,
    ) -> Self {
        let in_force = old.and_then(Policy::approvers);
        let count = |approval: &Approval, key: &'a ApproverKey| {
            let mut approvers = in_force.into_iter().chain(new.approvers());
            let (time, newest) = (approval.time(), state.newest_approval);
            if state.approvals.contains(approval) {
                Ok(key)
            } else if !approvers.any(|approvers| approvers.lists(&approval.by, key)) {
                Err(format!("no approver of that name has its key, {key}"))
            } else if time > Some(now) {
                Err(format!(
                    "its time, {}, is in the future; is the signer's clock right?",
                    shown(&approval.at)
                ))
            } else if let Some(newest) = newest.filter(|_| time <= newest) {
                Err(format!(
                    "it is no newer than an approval of {newest} that has been in force, so this may be an old file; sign it again"
                ))
            } else {
                Ok(key)
            }
        };
        let entries = new.signers().map(|(approval, signer)| {
            let signer = signer.map_err(ToString::to_string);
            (approval, signer.and_then(|key| count(approval, key)))
        });
        let is_for_other_content = |approval: &Approval| approval.content != new.content();
        Self {
            new,
            old,
            has_lost_the_approvers: old.is_none()
                && state.approvals.iter().any(is_for_other_content),
            entries: entries.collect(),
        }
    }

    pub fn counted(&self) -> impl Iterator<Item = &'a Approval> {
        self.signed().map(|(approval, _)| approval)
    }

    /// Each quorum that is missing, and then why each other approval is of no help.
    pub fn findings(&self) -> Vec<Finding> {
        let list = FieldPath::of(["spec", "approvals"]);
        let shortfalls = self.shortfalls().into_iter();
        let mut violations =
            Vec::from_iter(shortfalls.map(|why| Violation::new(list.clone(), why)));
        for (index, (approval, outcome)) in self.entries.iter().enumerate() {
            if let Err(why) = outcome {
                let problem = format!(
                    "the approval by {} does not count: {why}",
                    shown(&approval.by)
                );
                violations.push(Violation::new(list.clone().index(index).key("by"), problem));
            }
        }
        violations.extend(self.recalls_that_need_signing());
        let finding = |violation| Finding::error(RuleId::POLICY_UNAPPROVED, violation);
        violations.into_iter().map(finding).collect()
    }

    /// Nobody who recalls a model should wait for a signature, for want of knowing the other way to write it.
    fn recalls_that_need_signing(&self) -> Vec<Violation> {
        let Some(old) = self.old else {
            return Vec::new();
        };
        let mut found = Vec::new();
        for (index, release) in self.new.releases().iter().enumerate() {
            let is_its_recall = |recall: &Recall| recall.name == release.name;
            let is_new = release.recalled.is_some()
                && release.lifted.is_none()
                && !old.recalls().iter().any(is_its_recall);
            let was_a_release = || old.releases().iter().any(|was| was.name == release.name);
            if is_new && !(release.approves() && was_a_release()) {
                let field = FieldPath::of(["spec", "releases"])
                    .index(index)
                    .key("recalled");
                let advice =
                    "this is a change to the releases; an entry of `recalls` needs no approval";
                found.push(Violation::new(field, advice));
            }
        }
        found
    }

    fn signed(&self) -> impl Iterator<Item = (&'a Approval, &'a ApproverKey)> {
        let entries = self.entries.iter();
        entries.filter_map(|(approval, key)| Some((*approval, *key.as_ref().ok()?)))
    }

    pub fn shortfalls(&self) -> Vec<String> {
        let (own, in_force) = (self.new.approvers(), self.old.and_then(Policy::approvers));
        let quorums = [
            ("its approvers", own),
            (
                "the approvers in force",
                in_force.filter(|old| Some(*old) != own),
            ),
        ];
        let mut shortfalls = Vec::new();
        if self.has_lost_the_approvers {
            shortfalls.push("the policy needs the approval of the approvers in force, and their policy cannot be read from the record".to_owned());
        }
        for (who, approvers) in quorums {
            let Some(approvers) = approvers else { continue };
            let signed = approvers.among(self.signed());
            if signed.len() < approvers.quorum {
                let people = approvers.people.keys();
                let missing = people.filter(|name| !signed.contains(name.as_str()));
                shortfalls.push(format!(
                    "the policy needs the approval of {} of {who}, and has {}; not signed by {}",
                    approvers.quorum,
                    signed.len(),
                    listed(missing)
                ));
            }
        }
        shortfalls
    }
}

impl Approvers {
    pub fn has_a_quorum_in<'a>(
        &self,
        signed: impl Iterator<Item = (&'a Approval, &'a ApproverKey)>,
    ) -> bool {
        self.among(signed).len() >= self.quorum
    }

    /// The names of those who made one of these signatures. Each counts once, with however many keys.
    fn among<'a>(
        &self,
        signed: impl Iterator<Item = (&'a Approval, &'a ApproverKey)>,
    ) -> BTreeSet<&'a str> {
        let theirs = signed.filter(|(approval, key)| self.lists(&approval.by, key));
        theirs.map(|(approval, _)| approval.by.as_str()).collect()
    }
}

impl Policy {
    /// Whether enough of its approvers have signed it, at any time. That is so if it has none.
    pub(super) fn has_its_own_quorum(&self) -> bool {
        let Some(approvers) = self.approvers() else {
            return true;
        };
        let signers = self.signers();
        let signed = signers.filter_map(|(approval, key)| Some((approval, key.ok()?)));
        approvers.has_a_quorum_in(signed)
    }
}
