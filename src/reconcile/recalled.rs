//! Whether a runtime runs what the policy recalls.

use crate::monitor::{OwnPod, Rollout, Runtime, Statement};
use crate::policy::{Policy, Recall};
use crate::text::shown;

pub(super) struct Recalled {
    pub message: String,
    /// The runtime has been moved or stopped, and only its old pods have yet to go.
    pub is_leaving: bool,
}

pub(super) fn recalled(runtime: &Runtime, policy: &Policy) -> Option<Recalled> {
    if !runtime.has_pods {
        return None;
    }
    let is_stopping = runtime.values.replicas() == Some(0);
    if let Some(recall) = covering(&runtime.template, policy) {
        return Some(Recalled {
            message: format!("the runtime runs versions of {}", shown(&recall.name)),
            is_leaving: is_stopping,
        });
    }
    let pods = runtime.pods.iter();
    let recalled = pods.filter_map(|own| Some((own, covering(&own.statements, policy)?)));
    let (OwnPod { pod, .. }, recall) = recalled.min_by_key(|(own, _)| own.pod.is_terminating)?;
    let is_rolling_out = runtime.rollout == Rollout::Unfinished && runtime.pods.odd_one.is_none();
    Some(Recalled {
        message: format!(
            "the pod {} runs versions of {}",
            shown(&pod.name),
            shown(&recall.name)
        ),
        is_leaving: pod.is_terminating || is_rolling_out,
    })
}

fn covering<'a>(statements: &[Statement], policy: &'a Policy) -> Option<&'a Recall> {
    let mut statements = statements.iter();
    statements.find_map(|statement| policy.recall_of_running(&statement.values))
}
