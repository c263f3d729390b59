//! What the record says of one monitor that exists: enough to tell which entry comes next.

use jiff::{SignedDuration, Timestamp};

use super::change::Change;
use super::period::LoggedPeriod;
use crate::monitor::{Monitor, Observation, Period, Values};
use crate::reconcile::history::{drop_oldest, what_runs};

/// Periods, and breaks within one, in an hour.
const MOST_IN_AN_HOUR: u32 = 100;

#[derive(Clone)]
pub struct Account {
    pub(super) latest: Change,
    /// The change that first asked for the versions and threshold of `latest`.
    pub(super) request: Request,
    /// The newest period, after any that its status may not show yet.
    periods: Vec<Period>,
    /// The generation that the newest period cites.
    pub(super) cited: Option<i64>,
    /// When the hour that is being counted began, and how often the runtime was seen anew in it.
    hour: (Timestamp, u32),
    /// Whether this leader has taken over all that the status held. From then on, the status follows the record.
    pub(super) is_compared: bool,
}

#[derive(Clone)]
pub(super) struct Request {
    pub generation: i64,
    pub change_ref: Option<String>,
    pub source_revision: Option<String>,
}

impl Request {
    fn of(change: &Change) -> Self {
        Self {
            generation: change.generation,
            change_ref: change.change_ref.clone(),
            source_revision: change.source_revision.clone(),
        }
    }
}

impl Account {
    /// A monitor's account after `change`, given the one from before. A deleted monitor has none.
    pub(super) fn after(change: Change, before: Option<Self>) -> Option<Self> {
        if change.deleted {
            return None;
        }
        let Some(mut account) = before.filter(|account| account.latest.uid == change.uid) else {
            return Some(Self {
                request: Request::of(&change),
                latest: change,
                periods: Vec::new(),
                cited: None,
                hour: (Timestamp::MIN, 0),
                is_compared: false,
            });
        };
        let asks_the_same = change.site == account.latest.site
            && versions(&change.desired) == versions(&account.latest.desired);
        if !asks_the_same {
            account.request = Request::of(&change);
        }
        account.latest = change;
        Some(account)
    }

    pub(super) fn add(&mut self, line: LoggedPeriod, written: Timestamp) {
        let is_taken_over = line.taken_over;
        self.cited = line.generation;
        let (_, period) = line.into_parts();
        let before = self.periods.pop_if(|newest| newest.from == period.from);
        let is_seen_anew =
            period.is_being_seen() && before.is_none_or(|before| !before.is_being_seen());
        if is_seen_anew && !is_taken_over {
            if !self.is_in_its_hour(written) {
                self.hour = (written, 0);
            }
            self.hour.1 += 1;
        }
        self.periods.reserve_exact(1);
        // A copy has no room to spare in its lists and texts.
        self.periods.push(period.clone());
        drop_oldest(&mut self.periods);
    }

    fn is_in_its_hour(&self, time: Timestamp) -> bool {
        time.duration_since(self.hour.0).abs() < SignedDuration::from_hours(1)
    }

    pub(super) fn has_changed_too_often(&self, now: Timestamp) -> bool {
        self.hour.1 >= MOST_IN_AN_HOUR && self.is_in_its_hour(now)
    }

    pub fn is_compared_with(&self, monitor: &Monitor) -> bool {
        self.is_compared && self.is_of(monitor)
    }

    fn is_of(&self, monitor: &Monitor) -> bool {
        monitor.uid().unwrap_or_default() == self.latest.uid
    }

    pub fn newest(&self) -> Option<&Period> {
        self.periods.last()
    }

    /// The periods for the end of `status.history`: the newest that `monitor` shows, and all since.
    pub fn periods_for(&self, monitor: &Monitor) -> &[Period] {
        &self.periods[self.shown_by(Some(monitor))..]
    }

    /// Forgets the periods that the status has no more use for. `None` is a monitor that is not in sight.
    pub(super) fn forget_what_is_shown_by(&mut self, monitor: Option<&Monitor>) {
        let shown = self.shown_by(monitor);
        if shown > 0 {
            self.periods.drain(..shown);
            self.periods.shrink_to_fit();
        }
    }

    fn shown_by(&self, monitor: Option<&Monitor>) -> usize {
        let newest_shown = match monitor.filter(|monitor| self.is_of(monitor)) {
            Some(monitor) => (monitor.status())
                .and_then(|status| status.history.last())
                .map_or(Timestamp::MIN, |period| period.from),
            None => Timestamp::MAX,
        };
        let older = self
            .periods
            .split_last()
            .map_or(&[][..], |(_, older)| older);
        older
            .iter()
            .take_while(|period| period.from < newest_shown)
            .count()
    }

    /// Whether it has all that there is to record of `monitor`, whose runtime has this `observation`.
    pub fn is_up_to_date(&self, monitor: &Monitor, observation: &Observation) -> bool {
        let running = what_runs(monitor, observation, self.newest()).ok();
        let seen = self.newest().filter(|period| period.is_being_seen());
        let is_as_recorded = match (seen, running) {
            (Some(period), Some(running)) => {
                period.site == self.latest.site
                    && period.running == running.recorded_for(monitor.desired())
            }
            (None, Some(_)) => self.is_unsettled(),
            (seen, None) => seen.is_none(),
        };
        is_as_recorded && self.latest.has_the_clinical_fields_of(&Change::to(monitor))
    }

    pub(super) fn is_unsettled(&self) -> bool {
        let last_gap = self.newest().and_then(|period| period.unobserved.last());
        last_gap.is_some_and(|gap| gap.until.is_none() && gap.reason == UNSETTLED)
    }
}

/// The reason for a time in which the runtime changed too often to record.
pub(super) const UNSETTLED: &str = "Unsettled";

fn versions(desired: &Values) -> Values {
    desired.recorded_for(desired)
}
