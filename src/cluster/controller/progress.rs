//! What the controller remembers of one monitor between passes: when to write, and whether it is
//! falling behind.

use std::time::Duration;

use hyper::StatusCode;
use tokio::time::Instant;

use super::write::Written;
use crate::cluster::api::ApiError;
use crate::cluster::backoff::Backoff;
use crate::monitor::{Monitor, Status};

/// Lost races in a row that are put down to a lagging watch. They span some seconds of backoff.
const TOLERATED_RACES: u32 = 5;
/// An old CRD affects every monitor at once, and may stay for days.
const LONGEST_PAUSE_AFTER_PRUNING: Duration = Duration::from_secs(300);

#[derive(Default)]
pub(super) struct Progress {
    last_write: LastWrite,
    backoff: Backoff,
}

#[derive(Default)]
enum LastWrite {
    /// There is none, or none that still matters.
    #[default]
    None,
    /// Until the watch brings a newer version than `replaced`, the cache is behind.
    Stored {
        replaced: Option<String>,
    },
    /// Sending the same status again is of no use, unless the CRD has been upgraded meanwhile.
    Pruned {
        status: Box<Status>,
        retry_at: Instant,
    },
    /// The monitor had changed or gone, which the watch should soon confirm.
    LostRace {
        in_a_row: u32,
        retry_at: Instant,
    },
    Failed {
        retry_at: Instant,
    },
}

impl Progress {
    /// Whether to write `wanted` to `monitor` now.
    pub fn should_write(&mut self, monitor: &Monitor, wanted: &Status) -> bool {
        if let LastWrite::Stored { replaced } = &self.last_write
            && replaced.as_deref() == monitor.resource_version()
        {
            return false;
        }
        if monitor.has_status(wanted) {
            self.last_write = LastWrite::None;
            self.backoff = Backoff::default();
            return false;
        }
        let now = Instant::now();
        match &self.last_write {
            LastWrite::None | LastWrite::Stored { .. } => true,
            LastWrite::Pruned { status, retry_at } => {
                **status != without_history(wanted) || now >= *retry_at
            }
            LastWrite::LostRace { retry_at, .. } | LastWrite::Failed { retry_at } => {
                now >= *retry_at
            }
        }
    }

    /// Takes in the outcome of writing `status` to `monitor`, and logs it if it is bad news.
    pub fn record(
        &mut self,
        monitor: &Monitor,
        status: &Status,
        outcome: Result<Written, ApiError>,
    ) {
        let was_failing = self.is_failing();
        let pause = match outcome {
            Ok(Written::Pruned) => self.backoff.next_up_to(LONGEST_PAUSE_AFTER_PRUNING),
            _ => self.backoff.next(),
        };
        let retry_at = Instant::now() + pause;
        self.last_write = match &outcome {
            Ok(Written::Stored) => {
                self.backoff = Backoff::default();
                LastWrite::Stored {
                    replaced: monitor.resource_version().map(str::to_owned),
                }
            }
            Ok(Written::Pruned) => LastWrite::Pruned {
                status: Box::new(without_history(status)),
                retry_at,
            },
            Err(error) if error.is(StatusCode::CONFLICT) || error.is(StatusCode::NOT_FOUND) => {
                let in_a_row = match self.last_write {
                    LastWrite::LostRace { in_a_row, .. } => in_a_row.saturating_add(1),
                    _ => 1,
                };
                LastWrite::LostRace { in_a_row, retry_at }
            }
            Err(_) => LastWrite::Failed { retry_at },
        };
        match outcome {
            Ok(Written::Pruned) if !was_failing => tracing::warn!(
                object = %monitor.key(),
                "the API server drops part of the status; is the CRD older than this server?"
            ),
            Err(error) if self.is_failing() => {
                tracing::warn!(object = %monitor.key(), %error, "cannot write the status");
            }
            _ => {}
        }
    }

    /// Whether the stored status is not the right one, and is not about to be.
    pub fn is_failing(&self) -> bool {
        match self.last_write {
            LastWrite::None | LastWrite::Stored { .. } => false,
            LastWrite::Pruned { .. } | LastWrite::Failed { .. } => true,
            LastWrite::LostRace { in_a_row, .. } => in_a_row > TOLERATED_RACES,
        }
    }
}

/// If the CRD drops the history, a change to that alone is no reason to write again.
fn without_history(status: &Status) -> Status {
    Status {
        history: Vec::new(),
        ..status.clone()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use tokio::time::advance;

    use super::*;
    use crate::monitor::Unavailable;
    use crate::reconcile::{Context, reconcile};
    use crate::testing::{monitor, now};

    const LONGEST_BACKOFF: Duration = Duration::from_secs(15);

    fn at_version(version: &str) -> Monitor {
        monitor(json!({"metadata": {"resourceVersion": version}}))
    }

    fn status(generation: i64) -> Status {
        let context = Context {
            generation: Some(generation),
            previous: None,
            policy: &crate::policy::Policy::absent(),
            now: now(),
        };
        reconcile(&at_version("1"), &Err(Unavailable::NoSource), context)
    }

    fn refused(code: StatusCode) -> Result<Written, ApiError> {
        Err(ApiError::refused(code, b""))
    }

    #[tokio::test(start_paused = true)]
    async fn after_a_write_it_waits_for_the_watch() {
        let mut progress = Progress::default();
        progress.record(&at_version("1"), &status(1), Ok(Written::Stored));
        assert!(!progress.should_write(&at_version("1"), &status(2)));
        assert!(progress.should_write(&at_version("2"), &status(2)));
        assert!(!progress.is_failing());
    }

    #[tokio::test(start_paused = true)]
    async fn a_write_that_changed_nothing_is_failing_and_holds_up_no_other_status() {
        let mut progress = Progress::default();
        progress.record(&at_version("1"), &status(1), Ok(Written::Pruned));
        assert!(progress.is_failing());
        assert!(!progress.should_write(&at_version("1"), &status(1)));
        assert!(progress.should_write(&at_version("1"), &status(2)));
        advance(LONGEST_BACKOFF).await;
        assert!(progress.should_write(&at_version("1"), &status(1)));
    }

    #[tokio::test(start_paused = true)]
    async fn a_refused_write_is_failing_until_the_status_is_right() {
        let mut progress = Progress::default();
        progress.record(&at_version("1"), &status(1), refused(StatusCode::FORBIDDEN));
        assert!(!progress.should_write(&at_version("1"), &status(1)));
        assert!(progress.is_failing());
        assert!(!progress.should_write(&monitor(json!({"status": status(1)})), &status(1)));
        assert!(!progress.is_failing());
    }

    #[tokio::test(start_paused = true)]
    async fn not_found_is_failing_once_it_persists_as_it_does_without_a_status_subresource() {
        let mut progress = Progress::default();
        let failing = [(); 7].map(|()| {
            progress.record(&at_version("1"), &status(1), refused(StatusCode::NOT_FOUND));
            progress.is_failing()
        });
        assert_eq!(failing, [false, false, false, false, false, true, true]);
    }
}
