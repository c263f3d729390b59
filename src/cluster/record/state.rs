//! What the recorder shares with the controller and the metrics.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;

use crate::monitor::Monitor;
use crate::record::{Account, Ledger};

#[derive(Default)]
pub struct RecordState {
    /// Only what is known to be stored.
    pub(super) ledger: Mutex<Ledger>,
    pub(super) stored_bytes: Mutex<Option<usize>>,
    pub(super) is_failing: AtomicBool,
}

impl RecordState {
    /// `read` gets `None` if the record does not have the monitor yet, or if its status may still be ahead of the record.
    pub fn with_account_of<T>(
        &self,
        monitor: &Monitor,
        read: impl FnOnce(Option<&Account>) -> T,
    ) -> T {
        let ledger = self.ledger.lock();
        let account = ledger.account(&monitor.key());
        read(account.filter(|account| account.is_compared_with(monitor)))
    }

    /// Whether the latest attempt to read or write the record failed.
    pub fn is_failing(&self) -> bool {
        self.is_failing.load(Relaxed)
    }

    pub fn stored_bytes(&self) -> Option<usize> {
        *self.stored_bytes.lock()
    }
}
