//! The entries that one look at a monitor adds to the record.
//!
//! They follow from the account and from what is seen now, and from nothing that was tried before. So after a failed
//! write, or another writer's, a new draft neither loses nor repeats an entry.

use jiff::{SignedDuration, Timestamp};

use super::account::{Account, UNSETTLED};
use super::change::Change;
use super::line::Entry;
use super::period::LoggedPeriod;
use crate::monitor::{Monitor, Observation, Period, Values};
use crate::policy::Policy;
use crate::reconcile::history::{RuntimeLook, end, extend, what_runs};

/// No period that riskgate writes is nearly this large, but anything may have been put into a status.
const MAX_PERIOD_BYTES: usize = 32 << 10;

pub struct Draft {
    /// As it will be once the entries are stored.
    account: Option<Account>,
    entries: Vec<Entry>,
    now: Timestamp,
    /// The last look at the runtime of which the account is known to take account.
    last_look: Option<Timestamp>,
}

/// What a leader sees of one monitor.
pub struct Sight<'a> {
    pub monitor: &'a Monitor,
    pub observation: &'a Observation,
    pub policy: &'a Policy,
    /// How long a cache may be silent. A runtime that was unsettled must stay the same for as long.
    pub tolerance: SignedDuration,
}

/// What an unsettled runtime was last seen to run, and since when.
#[derive(Default)]
pub struct Pace(Option<Box<(Result<Values, &'static str>, Timestamp)>>);

impl Pace {
    /// Whether time alone may begin a period.
    pub fn is_waiting(&self) -> bool {
        self.0.is_some()
    }

    fn steady_for(
        &mut self,
        running: &Result<Values, &'static str>,
        now: Timestamp,
    ) -> SignedDuration {
        self.0.take_if(|seen| seen.0 != *running);
        let seen = self
            .0
            .get_or_insert_with(|| Box::new((running.clone(), now)));
        now.duration_since(seen.1)
    }
}

impl Draft {
    pub fn new(account: Option<&Account>, now: Timestamp, last_look: Option<Timestamp>) -> Self {
        Self {
            account: account.cloned(),
            entries: Vec::new(),
            now,
            last_look,
        }
    }

    /// As it will be once the entries are stored.
    pub fn last_look(&self) -> Option<Timestamp> {
        self.last_look
    }

    pub fn into_entries(self) -> Vec<Entry> {
        self.entries
    }

    /// Adds `change`, unless the record has it or it changes no clinical field.
    pub fn store(&mut self, change: Change) {
        match &self.account {
            Some(account) if account.latest.uid != change.uid => self.delete(),
            Some(Account { latest, .. })
                if change.generation <= latest.generation
                    || change.has_the_clinical_fields_of(latest) =>
            {
                return;
            }
            _ => {}
        }
        self.add_change(change);
        self.cite_the_request();
    }

    /// Like [`Self::store`], for a version that was replaced before a look. Its monitor may be long gone, or be `present`.
    pub fn store_earlier(&mut self, change: &Change, present: Option<&Monitor>) {
        let is_due = match present.filter(|present| present.uid() == Some(&change.uid)) {
            Some(present) => present.generation() > Some(change.generation),
            None => (self.account.as_ref()).is_some_and(|ours| ours.latest.uid == change.uid),
        };
        if is_due {
            self.store(change.clone());
        }
    }

    pub fn delete(&mut self) {
        let Some(account) = &self.account else {
            return;
        };
        let mut deletion = account.latest.clone();
        deletion.deleted = true;
        self.end_the_newest();
        self.add_change(deletion);
        self.last_look = None;
    }

    /// Copies what the status of `monitor` holds beyond the record, as it does after a version that kept no record.
    /// `statuses_look` tells when the statuses were last known to be current.
    pub fn take_over(
        &mut self,
        monitor: &Monitor,
        statuses_look: impl FnOnce() -> Option<Timestamp>,
    ) {
        let is_due = self.account.as_ref().is_some_and(|ours| !ours.is_compared);
        let shown = monitor.status().and_then(|status| status.history.last());
        let Some(shown) = shown.filter(|_| is_due) else {
            return;
        };
        let is_beyond = |period: &Period, ours: &Period| {
            (period.from, period.progress()) > (ours.from, ours.progress())
        };
        if self.newest().is_none_or(|ours| is_beyond(shown, ours)) {
            for period in monitor.packed_periods().into_iter().chain([shown.clone()]) {
                let is_new = self.newest().is_none_or(|ours| is_beyond(&period, ours));
                if is_new && period.from <= self.now && period.weight() <= MAX_PERIOD_BYTES {
                    self.copy(period);
                }
            }
        }
        let is_as_shown = |ours: &Period| !is_beyond(shown, ours) && !is_beyond(ours, shown);
        if self.newest().is_some_and(is_as_shown) {
            self.last_look = self.last_look.max(statuses_look());
        }
    }

    fn copy(&mut self, period: Period) {
        match self.newest() {
            // Ours may have a digest or a change that the status has lost.
            Some(ours) if ours.from == period.from => {
                let continued = Period {
                    until: period.until,
                    unobserved: period.unobserved,
                    ..ours.clone()
                };
                self.add_period(continued, self.cited(), true);
            }
            _ => {
                self.end_the_newest();
                self.add_period(period, None, true);
            }
        }
    }

    pub fn look(&mut self, sight: &Sight<'_>, pace: &mut Pace) {
        let Some(account) = &self.account else {
            return;
        };
        let (desired, site) = (sight.monitor.desired(), account.latest.site.clone());
        let running = what_runs(sight.monitor, sight.observation, account.newest());
        let mut recorded = running.clone().map(|values| values.recorded_for(desired));

        let seen = account.newest().filter(|period| period.is_being_seen());
        let is_one_change_too_many = account.has_changed_too_often(self.now)
            && seen.is_some_and(|period| recorded.as_ref() != Ok(&period.running));
        if !is_one_change_too_many && !account.is_unsettled() {
            *pace = Pace::default();
        } else if pace.steady_for(&recorded, self.now) < sight.tolerance {
            recorded = Err(UNSETTLED);
        }

        let look = RuntimeLook {
            site: &site,
            running: recorded,
            now: self.now,
            previous: self.last_look,
            tolerance: sight.tolerance,
        };
        let mut periods = Vec::from_iter(account.newest().cloned());
        let known = periods.len();
        extend(&mut periods, look, |recorded| {
            // A period may keep only one name of the image, and the release list the other.
            let release = (running.ok())
                .and_then(|values| sight.policy.release_name(&values.running_for(desired)));
            Period {
                site: site.clone(),
                from: self.now,
                until: None,
                running: recorded,
                release: release.map(str::to_owned),
                change_ref: None,
                source_revision: None,
                policy_digest: sight.policy.id().digest.clone(),
                unobserved: Vec::new(),
            }
        });
        self.last_look = Some(self.now);
        let begun = periods.split_off(known).pop();
        if let Some(newest) = periods.pop().filter(|period| Some(period) != self.newest()) {
            self.add_period(newest, self.cited(), false);
        }
        if let Some(mut period) = begun {
            let cited = self.cite(&mut period);
            self.add_period(period, cited, false);
        }
    }

    /// Helm and Argo CD apply the runtime before its monitor, so a period may begin before the change that asks for it.
    fn cite_the_request(&mut self) {
        let uncited = self
            .newest()
            .filter(|period| period.until.is_none() && self.cited().is_none())
            // One that was taken over cites no generation, but may have had its change.
            .filter(|period| period.change_ref.is_none() && period.source_revision.is_none());
        let is_a_new_request = (self.account.as_ref())
            .is_some_and(|account| account.request.generation == account.latest.generation);
        if is_a_new_request
            && let Some(mut period) = uncited.cloned()
            && let Some(generation) = self.cite(&mut period)
        {
            self.add_period(period, Some(generation), false);
        }
    }

    /// If the monitor asks for the values of `period`, makes it cite that change, and returns the change's generation.
    fn cite(&self, period: &mut Period) -> Option<i64> {
        let Account {
            latest, request, ..
        } = self.account.as_ref()?;
        if period.site != latest.site || !period.running.are_asked_for_by(&latest.desired) {
            return None;
        }
        period.change_ref.clone_from(&request.change_ref);
        period.source_revision.clone_from(&request.source_revision);
        Some(request.generation)
    }

    fn end_the_newest(&mut self) {
        if let Some(mut period) = self.newest().filter(|ours| ours.until.is_none()).cloned() {
            end(&mut period, self.last_look);
            self.add_period(period, self.cited(), false);
        }
    }

    fn newest(&self) -> Option<&Period> {
        self.account.as_ref()?.newest()
    }

    fn cited(&self) -> Option<i64> {
        self.account.as_ref()?.cited
    }

    fn add_change(&mut self, change: Change) {
        self.account = Account::after(change.clone(), self.account.take());
        self.entries.push(Entry::Change(Box::new(change)));
    }

    fn add_period(&mut self, period: Period, generation: Option<i64>, taken_over: bool) {
        let Some(account) = &mut self.account else {
            return;
        };
        let Change { monitor, uid, .. } = &account.latest;
        let mut line = LoggedPeriod::new(monitor.clone(), Some(uid), period);
        line.generation = generation;
        line.taken_over = taken_over;
        account.add(line.clone(), self.now);
        self.entries.push(Entry::Period(Box::new(line)));
    }
}
