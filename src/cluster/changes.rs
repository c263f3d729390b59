//! Wakes the loops that read the whole cache, but not more often than is useful.

use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{sleep, timeout};

/// How long a reader lets changes gather before it looks again.
const BATCH: Duration = Duration::from_millis(100);
/// How often it looks without a change, as time alone makes a cache stale or an exception expire.
const TICK: Duration = Duration::from_secs(1);

/// Marked whenever an observation may have changed. Clones share their readers.
#[derive(Clone, Default)]
pub(super) struct ChangeSignal(watch::Sender<()>);

/// One reader's place in the changes.
pub(super) struct Changes(watch::Receiver<()>);

/// Why it is time to look again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Wake {
    Change,
    /// Nothing has changed but the time.
    Tick,
}

impl ChangeSignal {
    pub fn mark(&self) {
        self.0.send_replace(());
    }

    pub fn subscribe(&self) -> Changes {
        Changes(self.0.subscribe())
    }
}

impl Changes {
    /// Waits for a mark, and for nothing else.
    pub async fn marked(&mut self) {
        if self.0.changed().await.is_err() {
            std::future::pending().await
        }
    }

    /// Waits until it is time to look again.
    pub async fn next(&mut self) -> Wake {
        sleep(BATCH).await;
        match timeout(TICK, self.0.changed()).await {
            Ok(_) => Wake::Change,
            Err(_) => Wake::Tick,
        }
    }
}
