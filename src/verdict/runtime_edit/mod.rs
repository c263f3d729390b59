//! The verdict on an edit to a Deployment or a ConfigMap that is marked, or that a monitor targets.

mod edit;
mod findings;
#[cfg(test)]
mod promise_tests;
#[cfg(test)]
mod tests;

use jiff::Timestamp;

pub use edit::{MonitorOf, RuntimeEdit};

use super::Verdict;
use crate::monitor::Monitor;
use crate::policy::Policy;
use findings::Judge;

/// Refuses an edit if no legal edit of the site's monitor could ask for the values that the object now states. Only
/// its own values count, so the objects of one change may arrive in any order.
pub fn judge_runtime_edit(edit: RuntimeEdit<'_>, policy: &Policy, now: Timestamp) -> Verdict {
    let monitor = edit.monitor.known();
    Verdict {
        subject: monitor.map_or_else(|| edit.key.clone(), Monitor::key),
        findings: Judge { edit, policy, now }.findings(),
        prediction: None,
        effects: monitor.map_or_else(Vec::new, |monitor| edit.effects_on(monitor)),
    }
}
