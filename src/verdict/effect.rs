//! What a request is predicted to do. An effect never refuses anything.

use crate::monitor::{Drift, ObjectKey, RuleId};

#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    /// The monitor's Ready condition will not be True. The text says what it will be, and why.
    NotReady(String),
    ThresholdMoves {
        from: f64,
        to: f64,
    },
    /// What the policy advises, as one escaped line.
    Advisory(String),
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
