//! Who made a change. Admission tells who asked, but the write may still fail, and any pod can send a review. So a claim
//! counts only once this replica sees that very write stored.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

use super::replaced::Replaced;
use crate::cluster::cache::Cache;
use crate::monitor::Monitor;
use crate::record::{Author, Change};

/// Longer than the API server takes over a write, and than a watch takes to recover.
const CLAIM_LIFETIME: Duration = Duration::from_secs(120);
const MAX_CLAIMS: usize = 2000;

pub struct Authors {
    cache: Arc<Cache>,
    claims: Mutex<Claims>,
}

#[derive(Default)]
struct Claims {
    open: Vec<Claim>,
    /// A claim was turned away, and may have contradicted one that is made until this time.
    doubtful_until: Option<Instant>,
    /// Seen stored, and not in the record yet.
    confirmed: Vec<Author>,
}

struct Claim {
    change: Change,
    user: String,
    expires: Instant,
}

impl Authors {
    pub(super) fn new(cache: Arc<Cache>) -> Self {
        Self {
            cache,
            claims: Mutex::default(),
        }
    }

    /// Notes that `user` was allowed to write `monitor`.
    pub fn admit(&self, monitor: &Monitor, user: &str) {
        let change = Change::to(monitor);
        let is_too_late = self.cache.monitor(&change.monitor).is_ok_and(|stored| {
            stored.uid() == monitor.uid() && stored.generation() >= monitor.generation()
        });
        if !is_too_late {
            self.claims.lock().add(change, user, Instant::now());
        }
    }

    /// Confirms the claims to writes that the cache has, or has had.
    pub(super) fn confirm(&self, replaced: &Replaced) {
        if self.claims.lock().open.is_empty() {
            return;
        }
        let replaced = replaced.by_monitor();
        let is_stored = |claimed: &Change| {
            let present = self.cache.monitor(&claimed.monitor).ok();
            let present = present.map(|monitor| Change::to(&monitor));
            let earlier = replaced.get(&claimed.monitor).into_iter().flatten();
            earlier
                .chain(&present)
                .any(|stored| stored.is_the_same_write_as(claimed))
        };
        self.claims.lock().confirm(is_stored, Instant::now());
    }

    /// Those who are confirmed, and not in the record yet.
    pub(super) fn unrecorded(&self) -> Vec<Author> {
        self.claims.lock().confirmed.clone()
    }

    pub(super) fn note_recorded(&self, author: &Author) {
        self.claims.lock().confirmed.retain(|ours| ours != author);
    }
}

impl Claims {
    fn add(&mut self, change: Change, user: &str, now: Instant) {
        let expires = now + CLAIM_LIFETIME;
        if self.open.len() + self.confirmed.len() >= MAX_CLAIMS {
            self.open.clear();
            self.doubtful_until = Some(expires);
        } else if self.doubtful_until.is_none_or(|until| until < now) {
            let user = user.to_owned();
            self.open.push(Claim {
                change,
                user,
                expires,
            });
        }
    }

    fn confirm(&mut self, is_stored: impl Fn(&Change) -> bool, now: Instant) {
        self.open.retain(|claim| now < claim.expires);
        for claim in self.open.extract_if(.., |claim| is_stored(&claim.change)) {
            let author = claim.change.made_by(&claim.user);
            if !self.confirmed.contains(&author) {
                self.confirmed.push(author);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::monitor;

    fn write(generation: i64) -> Change {
        Change::to(&monitor(
            json!({"metadata": {"uid": "u", "generation": generation}}),
        ))
    }

    fn users_of(claims: &mut Claims, stored: &Change, now: Instant) -> Vec<String> {
        claims.confirm(|claimed| stored.is_the_same_write_as(claimed), now);
        claims
            .confirmed
            .iter()
            .map(|author| author.user.clone())
            .collect()
    }

    #[test]
    fn each_user_who_claims_a_stored_write_is_named_once() {
        let (mut claims, now) = (Claims::default(), Instant::now());
        for (generation, user) in [(2, "first"), (2, "first"), (2, "second"), (3, "failed")] {
            claims.add(write(generation), user, now);
        }
        assert_eq!(users_of(&mut claims, &write(2), now), ["first", "second"]);
    }

    #[test]
    fn a_claim_that_failed_names_nobody_for_a_later_write() {
        let (mut claims, now) = (Claims::default(), Instant::now());
        claims.add(write(2), "failed", now);
        assert_eq!(
            users_of(&mut claims, &write(2), now + CLAIM_LIFETIME),
            [""; 0]
        );
    }

    #[test]
    fn a_flood_cannot_leave_only_its_own_claim() {
        let (mut claims, now) = (Claims::default(), Instant::now());
        claims.add(write(2), "real", now);
        for _ in 0..3 * MAX_CLAIMS {
            claims.add(write(2), "made-up", now);
        }
        assert_eq!(users_of(&mut claims, &write(2), now), [""; 0]);

        let later = now + 2 * CLAIM_LIFETIME;
        claims.add(write(3), "real", later);
        assert_eq!(users_of(&mut claims, &write(3), later), ["real"]);
    }
}
