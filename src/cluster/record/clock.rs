//! The time that entries get. Replicas run on different nodes, and a node's clock can jump, so it is held to the API server's.

use jiff::{SignedDuration, Timestamp};
use tokio::time::Instant;

use crate::cluster::api::{Api, ApiError};

/// The API server tells its time only to the second. A clock that is this close to it is taken as it is.
const CLOSE_ENOUGH: SignedDuration = SignedDuration::from_secs(1);
const SMALLEST_JUMP: SignedDuration = SignedDuration::from_millis(500);
const CHECK_INTERVAL: SignedDuration = SignedDuration::from_hours(1);

/// This node's clock, with what it took to make it agree.
#[derive(Default)]
pub(super) struct Clock {
    checked: Option<Check>,
}

#[derive(Clone, Copy)]
struct Check {
    at: Instant,
    own_time: Timestamp,
    correction: SignedDuration,
}

impl Clock {
    /// To the millisecond. It asks the API server once an hour, and whenever this node's clock has jumped.
    pub async fn now(&mut self, api: &Api) -> Result<Timestamp, ApiError> {
        loop {
            let now = Timestamp::now();
            if let Some(check) = self.checked.filter(|check| check.holds_at(now)) {
                let corrected = now.checked_add(check.correction).unwrap_or(now);
                return Ok(Timestamp::from_millisecond(corrected.as_millisecond()).unwrap_or(now));
            }
            self.checked = Some(Check::make(api).await?);
        }
    }
}

impl Check {
    async fn make(api: &Api) -> Result<Self, ApiError> {
        let (at, asked) = (Instant::now(), Timestamp::now());
        let told = api.time().await?;
        let answered = Timestamp::now();
        let second = SignedDuration::from_secs(1);
        let correction = match told {
            Some(told)
                if told.duration_since(answered) > CLOSE_ENOUGH
                    || asked.duration_since(told) > CLOSE_ENOUGH + second =>
            {
                let correction = told.duration_since(answered) + second / 2;
                tracing::warn!(
                    seconds = correction.as_secs(),
                    "this node's clock differs from the API server's, which the record follows"
                );
                correction
            }
            _ => SignedDuration::ZERO,
        };
        Ok(Self {
            at,
            own_time: asked,
            correction,
        })
    }

    fn holds_at(&self, now: Timestamp) -> bool {
        let elapsed = SignedDuration::try_from(self.at.elapsed()).unwrap_or(CHECK_INTERVAL);
        let jump = now.duration_since(self.own_time) - elapsed;
        elapsed < CHECK_INTERVAL && jump.abs() < SMALLEST_JUMP
    }
}
