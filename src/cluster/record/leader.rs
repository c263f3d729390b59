//! One term of a leader: its looks, and the entries that they add.
//!
//! A round compares every monitor with the ledger, and appends what differs. A look lasts for as long as the rounds
//! follow each other with no failure or pause, so the time between two looks is the time that is not known.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp, civil};

use super::context::Context;
use super::writer::{RecordError, Writer};
use crate::cluster::lease::{LastLook, RecordLook};
use crate::cluster::patience::Patience;
use crate::monitor::{Monitor, ObjectKey, Observer, Problem};
use crate::policy::{ApprovalState, Policy};
use crate::record::{
    Batch, Change, Draft, Entry, Look, Namespaces, Pace, PolicyEntry, Sight, VERSION,
};
use crate::text::recorded;

/// Rounds come every second. A longer pause than this ends a look.
const LONGEST_PAUSE: SignedDuration = SignedDuration::from_secs(5);
/// Entries are stored once this many are drafted, so that a first start on a large fleet needs little memory.
const ENTRIES_AT_ONCE: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Round {
    AfterAChange,
    AfterATick,
    /// Before the replica stops.
    Last,
}

pub(super) struct Leader {
    context: Arc<Context>,
    /// Until when its predecessors kept the record of each set of namespaces, and the statuses.
    earlier_looks: BTreeMap<Namespaces, Timestamp>,
    statuses_look: Option<LastLook>,
    /// The look that the next round may extend.
    look: Option<Look>,
    /// When an entry last had that look.
    look_stored_on: civil::Date,
    /// Of the policy that was last recorded.
    policy_digest: Option<String>,
    tracked: HashMap<ObjectKey, Tracked>,
    /// Whether the last round looked at every runtime, and left none that time alone may change.
    may_rest: bool,
}

#[derive(Default)]
struct Tracked {
    /// The last look at its runtime, in this term, of which the record takes account.
    last_look: Option<Timestamp>,
    warm_up: Patience,
    pace: Pace,
}

type Monitors = [(ObjectKey, Arc<Monitor>)];

impl Leader {
    pub fn new(context: &Arc<Context>, writer: &Writer) -> Self {
        let (ledger, notes) = (context.state.ledger.lock(), context.elector.notes());
        let mut earlier_looks = ledger.looked_until().clone();
        if let Some(RecordLook { look, .. }) = notes
            .record
            .filter(|noted| noted.cluster == writer.cluster())
        {
            let until = earlier_looks.entry(look.namespaces).or_insert(look.until);
            *until = look.until.max(*until);
        }
        Self {
            context: context.clone(),
            earlier_looks,
            statuses_look: notes.statuses,
            look: None,
            look_stored_on: today(),
            policy_digest: ledger.policy_digest().map(str::to_owned),
            tracked: HashMap::new(),
            may_rest: false,
        }
    }

    /// Says that a round has failed, so that something may have gone unrecorded.
    pub fn interrupt(&mut self) {
        self.look = None;
    }

    pub async fn record(
        &mut self,
        round: Round,
        writer: &mut Writer,
        policy: &Policy,
        approvals: &ApprovalState,
    ) -> Result<(), RecordError> {
        let could_rest = std::mem::take(&mut self.may_rest);
        let now = self.context.now().await?;
        // Its predecessor's clock may have been a little ahead, and entries should not go back in time.
        let last_written = self.context.state.ledger.lock().last_written();
        if last_written.is_some_and(|last| now < last && last.duration_since(now) < LONGEST_PAUSE) {
            return Ok(());
        }
        let cache = self.context.cache.clone();
        let namespaces = cache.namespaces_in_sight();
        self.look.take_if(|look| {
            look.namespaces != namespaces || now.duration_since(look.until).abs() > LONGEST_PAUSE
        });
        let rests = could_rest && round == Round::AfterATick && cache.runtimes_are_current();
        let monitors = if rests && self.look.is_some() {
            None
        } else {
            cache.monitors()
        };

        let mut look = match self.look.clone() {
            Some(look) => look,
            None if self.is_warming_up(monitors.as_deref().unwrap_or_default()) => return Ok(()),
            None => self.begin_a_look(writer, namespaces, now).await?,
        };
        self.record_the_policy(writer, policy, approvals, now)
            .await?;
        if let Some(monitors) = monitors {
            self.visit_all(&monitors, &look.namespaces, writer, policy)
                .await?;
        } else if rests {
            self.may_rest = true;
            for tracked in self.tracked.values_mut() {
                tracked.last_look = Some(now);
            }
        }

        look.until = now;
        let is_stored = look.from == now;
        if !is_stored && (round == Round::Last || self.look_stored_on != today()) {
            writer
                .append(vec![Entry::Look(look.clone())], self.context.now().await?)
                .await?;
            self.look_stored_on = today();
        }
        self.context.elector.note_record_look(RecordLook {
            cluster: writer.cluster().to_owned(),
            length: writer.length(),
            look: look.clone(),
        });
        self.look = Some(look);
        Ok(())
    }

    /// A look vouches for every runtime, so it begins only when each can be observed.
    fn is_warming_up(&mut self, monitors: &Monitors) -> bool {
        let mut is_warming_up = false;
        for (key, monitor) in monitors {
            let allowance = self.context.cache.warm_up_allowance(&monitor.target());
            is_warming_up |= self
                .tracked
                .entry(key.clone())
                .or_default()
                .warm_up
                .waits(allowance);
        }
        is_warming_up
    }

    /// First stores how far the look before it went, which only the Lease knows if that ended by a fault.
    async fn begin_a_look(
        &mut self,
        writer: &mut Writer,
        namespaces: Namespaces,
        now: Timestamp,
    ) -> Result<Look, RecordError> {
        let is_unstored = |noted: &RecordLook| {
            let ledger = self.context.state.ledger.lock();
            let stored_until = ledger.looked_until().get(&noted.look.namespaces);
            noted.cluster == writer.cluster() && stored_until < Some(&noted.look.until)
        };
        let before = self.context.elector.notes().record.filter(is_unstored);
        let look = Look::begin(self.context.cluster_name.clone(), namespaces, now);
        let looks = before
            .map(|noted| noted.look)
            .into_iter()
            .chain([look.clone()]);
        writer.append(looks.map(Entry::Look).collect(), now).await?;
        self.look = Some(look.clone());
        self.look_stored_on = today();
        Ok(look)
    }

    async fn record_the_policy(
        &mut self,
        writer: &mut Writer,
        policy: &Policy,
        state: &ApprovalState,
        now: Timestamp,
    ) -> Result<(), RecordError> {
        let id = policy.id();
        let is_recorded = self.policy_digest.as_ref() == Some(&id.digest)
            || self.context.state.ledger.lock().policy_digest() == Some(&id.digest);
        if !is_recorded {
            let whole = policy.to_json().filter(Batch::has_room_for);
            if whole.is_none() {
                tracing::error!(
                    policy_digest = id.digest,
                    "the policy is too large for the record, which gets only its digest"
                );
            }
            let entry = PolicyEntry {
                version: VERSION,
                policy_name: recorded(&id.name).into_owned(),
                policy_digest: id.digest.clone(),
                policy: whole,
                state: state.clone(),
            };
            // An error leaves it open which of the two is the last in the record.
            self.policy_digest = None;
            writer
                .append(vec![Entry::Policy(entry.into())], now)
                .await?;
        }
        self.policy_digest = Some(id.digest.clone());
        Ok(())
    }

    async fn visit_all(
        &mut self,
        monitors: &Monitors,
        in_sight: &Namespaces,
        writer: &mut Writer,
        policy: &Policy,
    ) -> Result<(), RecordError> {
        let replaced = self.context.replaced.by_monitor();
        let deleted = self.deleted(in_sight);
        let present = monitors
            .iter()
            .map(|(key, monitor)| (key, Some(&**monitor)));
        let visits = Vec::from_iter(present.chain(deleted.iter().map(|key| (key, None))));
        let mut visits = visits.into_iter().peekable();
        let mut has_seen_all = true;
        while visits.peek().is_some() {
            let now = self.context.now().await?;
            let (mut entries, mut visited) = (Vec::new(), Vec::new());
            while entries.len() < ENTRIES_AT_ONCE
                && let Some((key, monitor)) = visits.next()
            {
                // Yields now and then, so that a long round does not hold up admission on the same thread.
                tokio::task::coop::consume_budget().await;
                let mut draft = self.begin_a_draft(key, now);
                for earlier in replaced.get(key).into_iter().flatten() {
                    draft.store_earlier(earlier, monitor);
                }
                match monitor {
                    Some(monitor) => has_seen_all &= self.look_at(monitor, policy, &mut draft, now),
                    None => draft.delete(),
                }
                visited.push((key, monitor, draft.last_look()));
                entries.extend(draft.into_entries());
            }
            writer.append(entries, now).await?;
            for (key, monitor, last_look) in visited {
                match (monitor, self.tracked.get_mut(key)) {
                    (Some(monitor), Some(tracked)) => {
                        tracked.last_look = last_look;
                        self.context
                            .state
                            .ledger
                            .lock()
                            .note_compared_with(key, monitor);
                    }
                    _ => drop(self.tracked.remove(key)),
                }
            }
        }
        self.may_rest = has_seen_all && self.tracked.len() == monitors.len();
        Ok(())
    }

    /// Elsewhere a monitor may be missing only because it is out of sight.
    fn deleted(&self, in_sight: &Namespaces) -> Vec<ObjectKey> {
        let is_deleted = |key: &&ObjectKey| {
            in_sight.covers(&key.namespace)
                && self.context.cache.monitor(key) == Err(Problem::NotFound)
        };
        let ledger = self.context.state.ledger.lock();
        ledger.monitors().filter(is_deleted).cloned().collect()
    }

    fn begin_a_draft(&self, key: &ObjectKey, now: Timestamp) -> Draft {
        let ours = self.tracked.get(key).and_then(|tracked| tracked.last_look);
        let last_look = ours.or_else(|| {
            let looks = self.earlier_looks.iter();
            let covering = looks
                .filter(|(namespaces, until)| namespaces.covers(&key.namespace) && **until <= now);
            covering.map(|(_, until)| *until).max()
        });
        Draft::new(
            self.context.state.ledger.lock().account(key),
            now,
            last_look,
        )
    }

    /// Returns whether the runtime was looked at, and time alone will add nothing.
    fn look_at(
        &mut self,
        monitor: &Monitor,
        policy: &Policy,
        draft: &mut Draft,
        now: Timestamp,
    ) -> bool {
        let (cache, target) = (&self.context.cache, monitor.target());
        draft.store(Change::to(monitor));
        draft.take_over(monitor, || {
            let look = self.statuses_look.as_ref()?;
            (look.namespaces().covers(target.namespace) && look.time <= now).then_some(look.time)
        });
        let tracked = self.tracked.entry(monitor.key()).or_default();
        if tracked.warm_up.waits(cache.warm_up_allowance(&target)) {
            return false;
        }
        let observation = cache.observe(&target);
        if observation.is_ok() && cache.answers_from_memory(target.namespace) {
            return false;
        }
        let sight = Sight {
            monitor,
            observation: &observation,
            policy,
            tolerance: cache
                .stale_after()
                .try_into()
                .unwrap_or(SignedDuration::MAX),
        };
        draft.look(&sight, &mut tracked.pace);
        !tracked.pace.is_waiting()
    }
}

fn today() -> civil::Date {
    Offset::UTC.to_datetime(Timestamp::now()).date()
}
