//! Signed approvals: what a signature covers, whether it is genuine, and which policy may follow which.

mod content;
mod file;
mod signature;
mod state;
mod succession;
mod tally;
#[cfg(test)]
mod tests;

pub use signature::SIGNATURE_NAMESPACE;
pub use state::ApprovalState;
pub use succession::Succession;

use std::sync::OnceLock;

use super::Policy;
use super::document::{Approval, ApproverKey, Approvers};
use signature::Flaw;

/// It is worked out when a policy is first judged as a successor, so no monitor's request pays for it.
#[derive(Debug, Default)]
pub(super) struct Verified {
    content: OnceLock<String>,
    /// One for each entry of `approvals`.
    signers: OnceLock<Vec<Result<ApproverKey, Flaw>>>,
}

impl Policy {
    pub fn approvers(&self) -> Option<&Approvers> {
        self.spec.approvers.as_ref()
    }

    /// As the file has them, whether or not they count.
    pub fn approvals(&self) -> &[Approval] {
        &self.spec.approvals
    }

    /// The digest of what an approval covers.
    pub fn content(&self) -> &str {
        (self.verified.content).get_or_init(|| content::digest(self))
    }

    /// Each approval, with the key that signed it for this very policy.
    pub fn signers(&self) -> impl Iterator<Item = (&Approval, Result<&ApproverKey, &Flaw>)> {
        let signers = self.verified.signers.get_or_init(|| {
            let approvals = self.approvals().iter();
            approvals.map(|approval| approval.signer(self)).collect()
        });
        (self.approvals().iter()).zip(signers.iter().map(Result::as_ref))
    }
}
