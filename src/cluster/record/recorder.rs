//! The task that keeps the record. Every replica adds the authors that it knows, and the leader adds all the rest.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use hyper::StatusCode;
use tokio::time::Instant;

use super::authors::Authors;
use super::context::Context;
use super::last_policy::read_the_last_policy;
use super::leader::{Leader, Round};
use super::state::RecordState;
use super::writer::{RecordError, Writer};
use crate::cluster::api::Api;
use crate::cluster::backoff::Backoff;
use crate::cluster::cache::Cache;
use crate::cluster::changes::Wake;
use crate::cluster::lease::Elector;
use crate::cluster::policy_in_force::PolicyInForce;
use crate::record::{Entry, Ledger};

/// Lost races in a row after which a round counts as failed.
const MAX_RACES: usize = 8;

pub struct Recorder {
    context: Arc<Context>,
    policy: PolicyInForce,
    /// `None` until this replica has had something to write.
    writer: Option<Writer>,
    leader: Option<Leader>,
    /// It has ended its last look, and leads no more.
    has_stopped: bool,
    backoff: Backoff,
    retry_at: Instant,
}

impl Recorder {
    pub fn new(
        api: Api,
        cache: Arc<Cache>,
        policy: PolicyInForce,
        elector: Arc<Elector>,
        cluster_name: Option<String>,
    ) -> Self {
        Self {
            context: Arc::new(Context::new(api, cache, elector, cluster_name)),
            policy,
            writer: None,
            leader: None,
            has_stopped: false,
            backoff: Backoff::default(),
            retry_at: Instant::now(),
        }
    }

    pub fn state(&self) -> Arc<RecordState> {
        self.context.state.clone()
    }

    pub fn authors(&self) -> Arc<Authors> {
        self.context.authors.clone()
    }

    /// Records until `stop` is ready, and then once more. A leader then ends its look.
    pub async fn run_until(&mut self, stop: impl Future) {
        let mut changes = self.context.cache.changes.subscribe();
        let mut policies = self.policy.changes();
        let mut stop = pin!(stop);
        loop {
            let round = tokio::select! {
                biased;
                _ = &mut stop => return self.record(Round::Last).await,
                () = policies.marked() => Round::AfterAChange,
                wake = changes.next() => match wake {
                    Wake::Change => Round::AfterAChange,
                    Wake::Tick => Round::AfterATick,
                },
            };
            if self.retry_at <= Instant::now() {
                self.record(round).await;
            }
        }
    }

    async fn record(&mut self, round: Round) {
        let began = Instant::now();
        // This does not wait for a round that can write, by when the claims may have run out.
        self.context.authors.confirm(&self.context.replaced);
        let mut outcome = self.attempt(round).await;
        for _ in 0..MAX_RACES {
            if outcome.as_ref().is_err_and(RecordError::is_a_lost_race) {
                outcome = self.attempt(round).await;
            }
        }
        let was_failing = self
            .context
            .state
            .is_failing
            .swap(outcome.is_err(), Relaxed);
        if was_failing != outcome.is_err() {
            self.context.cache.changes.mark();
        }
        let Err(error) = outcome else {
            self.context.replaced.forget_the_old(began);
            self.backoff = Backoff::default();
            return;
        };
        self.retry_at = Instant::now() + self.backoff.next();
        if let Some(leader) = &mut self.leader {
            leader.interrupt();
        }
        match error {
            RecordError::Api(error) if error.is(StatusCode::NOT_FOUND) => tracing::warn!(
                %error,
                "cannot write the record; does the cluster have the CRD of `riskgate crd --record`?"
            ),
            error => tracing::warn!(%error, "cannot write the record"),
        }
    }

    async fn attempt(&mut self, round: Round) -> Result<(), RecordError> {
        let leads = self.context.elector.is_leader() && !self.has_stopped;
        if !leads && self.leader.is_some() {
            self.forget_the_record();
        }
        // Which periods a ledger must keep depends on the statuses, so it waits for those too.
        if leads
            && self.policy.get().is_some()
            && (self.leader.is_some() || self.context.cache.has_some_monitors())
        {
            self.lead(round).await?;
            self.has_stopped = round == Round::Last;
        }
        self.record_authors().await
    }

    async fn lead(&mut self, round: Round) -> Result<(), RecordError> {
        match self.catch_up_as_the_leader().await {
            Err(RecordError::Damaged(error)) => {
                tracing::error!(error, "the record is damaged, so a new one begins");
                self.forget_the_record();
            }
            outcome => outcome?,
        }
        let writer = match &mut self.writer {
            Some(writer) => writer,
            none => none.insert(Writer::begin(&self.context, self.context.now().await?)),
        };
        let leader = (self.leader).get_or_insert_with(|| Leader::new(&self.context, writer));
        let (policy, approvals) = (self.policy.with_its_state()).expect("one stays in force");
        leader.record(round, writer, &policy, &approvals).await
    }

    /// A new leader reads the whole record, so that it neither builds on a damaged one nor overlooks a deleted batch.
    async fn catch_up_as_the_leader(&mut self) -> Result<(), RecordError> {
        if let (Some(writer), Some(_)) = (&mut self.writer, &self.leader) {
            return writer.catch_up().await;
        }
        self.forget_the_record();
        self.writer = Writer::open(&self.context).await?;
        if let Some(writer) = &self.writer {
            writer.log_the_last_write();
        }
        // This replica may have missed a change, and must not make an older policy the record's last.
        if self.differs_from_the_record() {
            let recorded = read_the_last_policy(&self.context.api).await?;
            self.policy.learn(recorded);
        }
        Ok(())
    }

    fn differs_from_the_record(&self) -> bool {
        let (ledger, policy) = (self.context.state.ledger.lock(), self.policy.get());
        let both = ledger.policy_digest().zip(policy.as_ref());
        both.is_some_and(|(recorded, policy)| recorded != policy.id().digest)
    }

    async fn record_authors(&mut self) -> Result<(), RecordError> {
        let context = self.context.clone();
        if context.authors.unrecorded().is_empty() {
            return Ok(());
        }
        if self.leader.is_none() {
            // Only a leader begins a record, and the Lease says which it keeps.
            let Some(noted) = context.elector.notes().record else {
                return Ok(());
            };
            if self.writer.as_ref().map(Writer::cluster) != Some(&noted.cluster) {
                self.writer = Writer::open(&context).await?;
            }
        }
        let Some(writer) = &mut self.writer else {
            return Ok(());
        };
        writer.catch_up().await?;
        let authors = context.authors.unrecorded();
        let entries = authors.into_iter().map(Entry::Author).collect();
        writer.append(entries, context.now().await?).await
    }

    fn forget_the_record(&mut self) {
        (self.writer, self.leader) = (None, None);
        *self.context.state.ledger.lock() = Ledger::default();
    }
}
