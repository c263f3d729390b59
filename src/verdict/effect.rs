//! What a request is predicted to do. An effect never refuses anything.

use crate::monitor::{
    Action, ConditionStatus, Drift, Field, ObjectKey, Reason, RuleId, Unavailable,
};
use crate::policy::Advisory;

#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    NotReady(NotReady),
    ThresholdMoves {
        from: f64,
        to: f64,
    },
    Advisory(Advisory),
    Drift {
        drift: Drift,
        /// The monitor had the same drift before this update.
        is_inherited: bool,
    },

    /// The threshold moves, and the runtime reports none that could show that it followed.
    ThresholdUnconfirmable,
    /// The edit deletes this part of the monitor's runtime.
    LosesRuntime {
        kind: &'static str,
    },
    /// A pull request removes the monitor.
    Removed,
    /// A pull request adds the monitor, and removes another of the same site. These are their thresholds.
    Replaces {
        removed: ObjectKey,
        from: f64,
        to: f64,
    },
    /// The policy that the pull request started from refuses the edit, by these rules.
    NeedsTheNewPolicy {
        rules: Vec<RuleId>,
    },
}

/// The monitor's Ready condition will not be True.
#[derive(Clone, Debug, PartialEq)]
pub struct NotReady {
    pub status: ConditionStatus,
    pub reason: Reason,
    pub action: Action,
    pub cause: Option<Cause>,
}

/// What the reason and the drifts alone do not tell whoever edits the monitor.
#[derive(Clone, Debug, PartialEq)]
pub enum Cause {
    Unavailable(Unavailable),
    NotReported(Vec<Field>),
    /// The message of the RuntimeHealthy condition.
    Unhealthy(String),
}
