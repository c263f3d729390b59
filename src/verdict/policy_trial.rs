//! Tries two policies on the monitors that there are, and on what those run.

use jiff::Timestamp;

use super::running;
use crate::monitor::{Monitor, RuleId, Runtime};
use crate::policy::{Operation, Policy, PolicyDiff, Request, TriedMonitor};

/// Judges each monitor as if it were stored, with its runtime if that is known, and adds the outcome to `diff`.
pub fn try_policies<'a>(
    diff: &mut PolicyDiff,
    [old, new]: [&Policy; 2],
    monitors: impl IntoIterator<Item = (&'a Monitor, Option<Runtime>)>,
    now: Timestamp,
) {
    let tried = monitors.into_iter().map(|(monitor, runtime)| {
        let runtime = runtime.filter(|runtime| runtime.has_pods && monitor.has_readable_spec());
        let statements = runtime.iter().flat_map(Runtime::statements);
        TriedMonitor {
            monitor,
            running: statements
                .map(|statement| statement.values.clone())
                .collect(),
            before: broken_rules(old, monitor, runtime.as_ref(), now),
            after: broken_rules(new, monitor, runtime.as_ref(), now),
        }
    });
    diff.add_monitors(&Vec::from_iter(tried));
}

/// In order of their ids. A rule that an exception covers does not count.
fn broken_rules(
    policy: &Policy,
    monitor: &Monitor,
    runtime: Option<&Runtime>,
    now: Timestamp,
) -> Vec<RuleId> {
    let request = Request::anonymous(Operation::Audit(monitor), now);
    let mut findings = policy.assess(request).findings;
    if let Some(runtime) = runtime {
        findings.extend(running::findings(request, policy, runtime));
    }
    let unexcepted = findings
        .into_iter()
        .filter(|finding| finding.exception().is_none());
    let mut rules: Vec<_> = unexcepted.map(|finding| finding.rule).collect();
    rules.sort_unstable();
    rules.dedup();
    rules
}
