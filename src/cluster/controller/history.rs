//! `status.history`, which shows the newest periods of the record.

use crate::monitor::{Monitor, Status};
use crate::reconcile::history::drop_oldest;
use crate::record::Account;

/// Gives `status` the newest period that `monitor` shows, and any that the record has stored since.
pub(super) fn add_to(status: &mut Status, monitor: &Monitor, account: Option<&Account>) {
    if let Some(stored) = monitor.status() {
        status.history.clone_from(&stored.history);
        status.dropped_periods = stored.dropped_periods;
    }
    if let Some(account) = account.filter(|account| account.newest().is_some()) {
        status.history = account.periods_for(monitor).to_vec();
    }
}

/// `status` as it is to be stored: with the earlier periods too, as far as they have room.
pub(super) fn with_earlier_periods(monitor: &Monitor, status: &Status) -> Status {
    let mut earlier = monitor.packed_periods();
    earlier.extend(
        monitor
            .status()
            .into_iter()
            .flat_map(|stored| stored.history.clone()),
    );
    earlier.retain(|period| status.history.iter().all(|later| later.from != period.from));
    let mut whole = status.clone();
    whole.history.splice(..0, earlier);
    let dropped = drop_oldest(&mut whole.history);
    if dropped > 0 {
        whole.dropped_periods = Some(status.dropped_periods.unwrap_or(0) + dropped as i64);
    }
    whole
}
