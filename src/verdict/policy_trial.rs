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
    let judge = |monitor: &Monitor, runtime: Option<&Runtime>| {
        [old, new].map(|policy| broken_rules(policy, monitor, runtime, now))
    };
    add_monitors(diff, monitors, judge);
}

/// Says in `diff` how many sites each change is about, and runs no rule.
pub fn count_sites<'a>(
    diff: &mut PolicyDiff,
    monitors: impl IntoIterator<Item = (&'a Monitor, Option<Runtime>)>,
) {
    add_monitors(diff, monitors, |_, _| Default::default());
}

fn add_monitors<'a>(
    diff: &mut PolicyDiff,
    monitors: impl IntoIterator<Item = (&'a Monitor, Option<Runtime>)>,
    judge: impl Fn(&Monitor, Option<&Runtime>) -> [Vec<RuleId>; 2],
) {
    let tried = monitors.into_iter().map(|(monitor, runtime)| {
        let runtime = runtime.filter(|runtime| runtime.has_pods && monitor.has_readable_spec());
        let statements = runtime.iter().flat_map(Runtime::statements);
        let [before, after] = judge(monitor, runtime.as_ref());
        TriedMonitor {
            monitor,
            running: statements
                .map(|statement| statement.values.clone())
                .collect(),
            before,
            after,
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
