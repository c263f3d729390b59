//! Waiting for something, across many passes of a loop, but not for ever.

use std::time::Duration;

use tokio::time::Instant;

#[derive(Default)]
pub(super) struct Patience {
    waiting_since: Option<Instant>,
}

impl Patience {
    /// Whether to go on waiting for what may take `allowance`. `None` says that there is nothing to wait for.
    pub fn waits(&mut self, allowance: Option<Duration>) -> bool {
        let Some(allowance) = allowance else {
            self.waiting_since = None;
            return false;
        };
        self.waiting_since
            .get_or_insert_with(Instant::now)
            .elapsed()
            < allowance
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn waiting_has_an_end() {
        let mut patience = Patience::default();
        let allowance = Duration::from_secs(15);
        assert!(patience.waits(Some(allowance)));
        tokio::time::advance(allowance).await;
        assert!(!patience.waits(Some(allowance)));
    }
}
