//! The policy that the webhook and the controller judge by, and the one way into it.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use arc_swap::{ArcSwapOption, Guard};
use jiff::Timestamp;
use parking_lot::Mutex;

use super::changes::{ChangeSignal, Changes};
use crate::monitor::Finding;
use crate::policy::{ApprovalState, Policy, Succession};

/// Holds the last good policy. Clones share it.
#[derive(Clone)]
pub struct PolicyInForce {
    current: Arc<ArcSwapOption<Policy>>,
    /// What the next policy is held to. After a restart that is the record's, which need not be in force here.
    accepted: Arc<Mutex<Accepted>>,
    /// The content of `--trust-content`.
    trust: Option<Arc<str>>,
    changes: ChangeSignal,
    resource: Option<Arc<str>>,
    /// Past this, its source may have a newer policy. `None` if the source is no cluster.
    current_until: Arc<Mutex<Option<Instant>>>,
}

/// The last policy that came into force, if any did and it is known, and on what authority.
#[derive(Clone, Default)]
pub struct Accepted {
    pub policy: Option<Arc<Policy>>,
    pub state: ApprovalState,
}

/// Why a valid policy may not follow the last.
#[derive(Clone, Debug)]
pub struct Refused(pub Vec<Finding>);

impl PolicyInForce {
    /// Empty until a policy has been loaded, from the ThresholdPolicy `resource` if it names one.
    pub fn awaiting(resource: Option<&str>, trust: Option<&str>) -> Self {
        Self {
            current: Arc::default(),
            accepted: Arc::default(),
            trust: trust.map(Arc::from),
            changes: ChangeSignal::default(),
            resource: resource.map(Arc::from),
            current_until: Arc::default(),
        }
    }

    /// For a policy that is built in, and so has no source to follow.
    pub fn new(policy: Policy) -> Self {
        let (in_force, policy) = (Self::awaiting(None, None), Some(Arc::new(policy)));
        in_force.accepted.lock().policy.clone_from(&policy);
        in_force.current.store(policy);
        in_force
    }

    /// Whether the API server has been silent about it for so long that it may lack a recall.
    pub fn is_stale(&self) -> bool {
        self.current_until
            .lock()
            .is_some_and(|until| Instant::now() >= until)
    }

    pub(super) fn stays_current_for(&self, time: Duration) {
        *self.current_until.lock() = Some(Instant::now() + time);
    }

    pub fn get(&self) -> Guard<Option<Arc<Policy>>> {
        self.current.load()
    }

    /// The policy in force with its approvals, which belong together.
    pub(super) fn with_its_state(&self) -> Option<(Arc<Policy>, ApprovalState)> {
        let accepted = self.accepted.lock();
        Some((self.current.load_full()?, accepted.state.clone()))
    }

    pub(super) fn changes(&self) -> Changes {
        self.changes.subscribe()
    }

    /// The name of the ThresholdPolicy that it comes from, if it comes from one.
    pub fn resource(&self) -> Option<&str> {
        self.resource.as_deref()
    }

    /// Puts `new` in force, unless it may not follow the last.
    pub fn offer(&self, new: Arc<Policy>) -> Result<(), Refused> {
        let mut accepted = self.accepted.lock();
        *accepted = self.succeed(&accepted, new, Timestamp::now())?;
        self.enforce(&accepted);
        Ok(())
    }

    /// What [`Self::offer`] would say of `new`, once this replica has been offered the `stored` one too.
    pub fn would_take(
        &self,
        stored: Option<Policy>,
        new: Arc<Policy>,
        now: Timestamp,
    ) -> Result<(), Refused> {
        let accepted = self.accepted.lock().clone();
        let stored = stored.map(Arc::new);
        let caught_up =
            (stored.clone()).and_then(|stored| self.succeed(&accepted, stored, now).ok());
        let last = caught_up.unwrap_or(accepted);
        // With nothing in force, even a stored one that is refused holds the only copy of its recalls.
        if let (None, Some(stored)) = (&last.policy, &stored) {
            let dropped = new.recalls_dropped_from(stored);
            if !dropped.is_empty() {
                return Err(Refused(dropped));
            }
        }
        self.succeed(&last, new, now).map(drop)
    }

    /// Takes the `recorded` policy for the last, if this replica knows of none, or has missed a change.
    pub fn learn(&self, recorded: Accepted) {
        let mut accepted = self.accepted.lock();
        if accepted.policy.is_none() {
            *accepted = recorded;
        } else if accepted.is_behind(&recorded) {
            *accepted = recorded;
            self.enforce(&accepted);
        }
    }

    /// After a restart, puts the record's policy in force in place of one that cannot be. Returns whether any is in force.
    pub fn keep_the_last_good(&self) -> bool {
        self.enforce(&self.accepted.lock());
        self.get().is_some()
    }

    fn succeed(
        &self,
        last: &Accepted,
        new: Arc<Policy>,
        now: Timestamp,
    ) -> Result<Accepted, Refused> {
        let succession = Succession {
            in_force: last.policy.as_deref(),
            state: last.state.clone(),
            trust: self.trust.as_deref(),
            now,
        };
        Ok(Accepted {
            state: succession.judge(&new).map_err(Refused)?,
            policy: Some(new),
        })
    }

    fn enforce(&self, accepted: &Accepted) {
        let Some(policy) = &accepted.policy else {
            return;
        };
        let before = self.current.swap(Some(policy.clone()));
        if before.is_none_or(|before| !Arc::ptr_eq(&before, policy)) {
            self.changes.mark();
            tracing::info!(
                policy_name = policy.id().name,
                policy_digest = policy.id().digest,
                "loaded the policy"
            );
        }
    }
}

impl Accepted {
    /// Each change brings either a newer approval or a further recall, unless there are no approvers.
    fn is_behind(&self, other: &Self) -> bool {
        let (Some(ours), Some(theirs)) = (&self.policy, &other.policy) else {
            return false;
        };
        match self.state.newest_approval.cmp(&other.state.newest_approval) {
            Ordering::Equal => !ours.recalls_dropped_from(theirs).is_empty(),
            order => order.is_lt(),
        }
    }
}

impl fmt::Display for Refused {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the policy is refused")?;
        (self.0.iter()).try_for_each(|finding| write!(f, "\n{finding}"))
    }
}

impl std::error::Error for Refused {}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{now, policy};

    const RECALL: &str = "recalls: [{name: C, reason: Bad, modelVersions: [m]}]";

    fn with(fields: &str) -> Policy {
        policy(&format!("spec: {{channels: {{prod: {{}}}}, {fields}}}"))
    }

    #[test]
    fn a_replica_takes_the_record_s_policy_only_if_it_has_missed_something() {
        for (ours, recorded, expected) in [
            ("", RECALL, RECALL),
            (RECALL, "", RECALL),
            ("", "enforcement: warn", ""),
        ] {
            let in_force = PolicyInForce::new(with(ours));
            in_force.learn(Accepted {
                policy: Some(with(recorded).into()),
                ..Accepted::default()
            });
            assert_eq!(in_force.get().as_ref().unwrap().id(), with(expected).id());
        }
    }

    #[test]
    fn a_stored_policy_that_is_not_in_force_still_keeps_its_recalls() {
        let key =
            "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIBtAS+9DYDvpWXwXW1GcGSXMta8Re7Ewase5mLVjR7b4";
        let unsigned = format!("{RECALL}, approvers: {{people: {{a: {{keys: [{key}]}}}}}}");
        let in_force = PolicyInForce::awaiting(Some("p"), None);
        let judge = |new| in_force.would_take(Some(with(&unsigned)), with(new).into(), now());
        assert!(
            judge("")
                .unwrap_err()
                .to_string()
                .contains("[recall-dropped]")
        );
        assert!(judge(RECALL).is_ok());
    }
}
