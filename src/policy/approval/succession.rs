//! Whether one policy may follow another. The webhook, the server's loader, CI and `policy approve` all ask this.

use jiff::Timestamp;

use super::state::ApprovalState;
use super::tally::Tally;
use crate::monitor::Finding;
use crate::policy::Policy;
use crate::policy::document::Approval;

/// All that a new policy is held to.
pub struct Succession<'a> {
    pub in_force: Option<&'a Policy>,
    pub state: ApprovalState,
    /// The one content that the server was told to take unsigned.
    pub trust: Option<&'a str>,
    pub now: Timestamp,
}

impl<'a> Succession<'a> {
    /// After a policy that is known only by its file, such as the base's.
    pub fn after(in_force: Option<&'a Policy>, now: Timestamp) -> Self {
        let state = in_force.map(|policy| ApprovalState::of(policy, now));
        Self {
            in_force,
            state: state.unwrap_or_default(),
            trust: None,
            now,
        }
    }

    /// The state in which `new` would be in force, or all that refuses it.
    pub fn judge(&self, new: &Policy) -> Result<ApprovalState, Vec<Finding>> {
        if self.in_force.is_some_and(|old| old.id() == new.id()) {
            return Ok(self.state.clone());
        }
        let tally = self.tally(new);
        let mut findings = (self.in_force)
            .map(|old| new.recalls_dropped_from(old))
            .unwrap_or_default();
        let needs_trust = !tally.shortfalls().is_empty();
        if needs_trust && !self.trusts(new) {
            findings.extend(tally.findings());
        }
        if !findings.is_empty() {
            return Err(findings);
        }
        let approvals = Vec::from_iter(tally.counted().cloned());
        let newest = approvals.iter().filter_map(Approval::time).max();
        Ok(ApprovalState {
            approvals,
            trusted_content: needs_trust.then(|| new.content().to_owned()),
            newest_approval: newest.max(self.state.newest_approval),
            spent_trust: self.spent_by(new),
        })
    }

    /// Whether the approvers in force have signed a change to `new`. Anybody can sign a policy's first approvers.
    pub fn is_a_signed_change(&self, new: &Policy) -> bool {
        let needs_signing =
            |old: &Policy| old.approvers().is_some() && old.content() != new.content();
        self.in_force.is_some_and(needs_signing) && self.judge(new).is_ok()
    }

    /// The approvals of `new` that count, whether or not they are enough.
    pub fn counted(&self, new: &'a Policy) -> Vec<&'a Approval> {
        self.tally(new).counted().collect()
    }

    /// Unless the policy before this content is known, any genuine one may be by an approver whom the change removes.
    pub fn worth_keeping(&self, new: &'a Policy) -> Vec<&'a Approval> {
        if (self.in_force).is_some_and(|old| old.content() != new.content()) {
            return self.counted(new);
        }
        let genuine = new.signers().filter(|(_, signer)| signer.is_ok());
        genuine.map(|(approval, _)| approval).collect()
    }

    /// A sentence for each quorum that `new` lacks.
    pub fn missing_from(&self, new: &Policy) -> Vec<String> {
        self.tally(new).shortfalls()
    }

    fn tally<'b>(&self, new: &'b Policy) -> Tally<'b>
    where
        'a: 'b,
    {
        Tally::new(new, self.in_force, &self.state, self.now)
    }

    /// Content that is in force on trust stays so, or a recall would have to wait for signatures.
    fn trusts(&self, new: &Policy) -> bool {
        let content = new.content();
        let is_spent = self.state.spent_trust.iter().any(|spent| spent == content);
        self.state.trusted_content.as_deref() == Some(content)
            || (self.trust == Some(content) && !is_spent)
    }

    fn spent_by(&self, new: &Policy) -> Vec<String> {
        let mut spent = self.state.spent_trust.clone();
        let trusted = [self.state.trusted_content.as_deref(), self.trust];
        for content in trusted.into_iter().flatten() {
            let is_replaced = |old: &Policy| old.content() != new.content();
            if self.in_force.is_some_and(is_replaced)
                && content != new.content()
                && !spent.iter().any(|known| known == content)
            {
                spent.push(content.to_owned());
            }
        }
        spent
    }
}
