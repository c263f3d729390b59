//! Requests that go on while something is changed under them.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use super::node::Node;
use super::stand_in::ward_monitor;
use crate::support::*;

const PAUSE: Duration = Duration::from_millis(50);

/// Asks again and again to admit a good monitor, a forbidden one and each of the `recalled` while `change` runs. Every
/// answer must be right.
pub fn with_no_failed_request(node: &Node, recalled: &[Value], change: impl FnOnce()) {
    let lab = ward_monitor("lab", "right", "none");
    let good = patched(lab, json!({"metadata": {"name": "request"}}));
    let (mut rounds, mut wrong) = (0, Vec::new());
    std::thread::scope(|scope| {
        // It is dropped at the end of this closure, also if `change` panics.
        let (_is_changing, end) = channel::<()>();
        let (rounds, wrong) = (&mut rounds, &mut wrong);
        scope.spawn(move || {
            while end.recv_timeout(PAUSE) == Err(RecvTimeoutError::Timeout) {
                wrong.extend(node.dry_run(&good).err());
                wrong.extend(node.refuses_a_forbidden_monitor().err());
                for monitor in recalled {
                    match node.dry_run(monitor) {
                        Err(refusal) if refusal.contains("[release-recalled]") => {}
                        other => wrong.push(format!("a recalled monitor got {other:?}")),
                    }
                }
                *rounds += 1;
            }
        });
        change();
    });
    assert_eq!(wrong, [""; 0]);
    assert!(rounds >= 25, "there were only {rounds} rounds of requests");
}
