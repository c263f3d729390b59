//! On whose authority each policy of a record was in force.

use jiff::Timestamp;

use super::span::Span;
use crate::policy::Approval;
use crate::record::PolicyEntry;

/// One time for which a policy was in force in a cluster.
#[derive(Clone, Debug)]
pub struct PolicyTerm {
    pub cluster: Option<String>,
    pub name: String,
    pub digest: String,
    /// It ends where the record's next policy begins.
    pub span: Span,
    pub approvals: Vec<Approval>,
    /// The server was told to take it unsigned.
    pub is_trusted: bool,
}

impl PolicyTerm {
    pub(super) fn new(entry: PolicyEntry, from: Timestamp) -> Self {
        Self {
            cluster: None,
            name: entry.policy_name,
            digest: entry.policy_digest,
            span: Span::new(from, Timestamp::MAX),
            approvals: entry.state.approvals,
            is_trusted: entry.state.trusted_content.is_some(),
        }
    }

    /// Of the `terms` of one record, in order, those that anybody approved or that were taken on trust. The last lasts until `end`.
    pub(super) fn approved(
        terms: impl DoubleEndedIterator<Item = Self>,
        cluster: Option<&str>,
        mut end: Timestamp,
    ) -> Vec<Self> {
        let mut approved = Vec::new();
        for mut term in terms.rev() {
            term.span.end = std::mem::replace(&mut end, term.span.start);
            term.cluster = cluster.map(str::to_owned);
            if term.is_trusted || !term.approvals.is_empty() {
                approved.push(term);
            }
        }
        approved.reverse();
        approved
    }
}
