//! The refusal of a request of which riskgate cannot say that it is allowed.

use super::admission::Admission;
use super::reply::Reply;
use super::review::{AdmissionRequest, Verb};
use crate::monitor::ObjectKey;
use crate::policy::POLICY_KIND;
use crate::text::recorded;

pub(super) fn refuse_unjudged(
    request: &AdmissionRequest<'_>,
    subject: &ObjectKey,
    why: &str,
) -> Reply {
    tracing::warn!(
        uid = &*recorded(&request.uid),
        user = &*recorded(request.user_name()),
        operation = request.operation.map(Verb::name),
        object = &*recorded(&subject.to_string()),
        allowed = false,
        why,
        "answered without a policy"
    );
    Reply::refuse_unjudged(why)
}

impl Admission {
    /// Why a request is refused while no policy is in force.
    pub(super) fn no_policy(&self) -> String {
        let name = self.policy.resource().unwrap_or_default();
        format!(
            "no policy is in force: the {POLICY_KIND} {name} is missing or invalid; apply a valid one first"
        )
    }

    /// Why a clinical change is refused while the policy may be out of date.
    pub(super) fn stale_policy(&self) -> String {
        let name = self.policy.resource().unwrap_or_default();
        format!(
            "this replica has not heard from the API server about the {POLICY_KIND} {name} for \
             longer than --stale-after, so it may not know of a recall; until it has, it admits \
             no clinical change, only stops"
        )
    }
}
