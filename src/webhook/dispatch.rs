//! From a request's body to the reply, by way of the route that its path names.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use jiff::Timestamp;

use super::admission::Admission;
use super::metrics::Decision;
use super::reply::Reply;
use super::review::{self, AdmissionRequest, Route, Unreadable};
use super::{monitor_admission, policy_admission, runtime_admission};
use crate::log;
use crate::text::recorded;

impl Admission {
    pub(super) fn review(
        &self,
        route: Route,
        body: &[u8],
        now: Timestamp,
    ) -> Result<Vec<u8>, Unreadable> {
        let started = Instant::now();
        let mut request = review::read(body)?;
        let reply = if request.is_out_of_scope(route) {
            Reply::admit(Decision::Skipped)
        } else {
            catch_unwind(AssertUnwindSafe(|| self.decide(route, &mut request, now)))
                .unwrap_or_else(|_| after_a_panic(route, &request))
        };
        let json = reply.to_json(&request.uid);
        if let Some(entry) = reply.entry {
            log::decision(entry);
        }
        self.metrics
            .count_request(route, request.operation, reply.decision, started.elapsed());
        Ok(json)
    }

    fn decide(&self, route: Route, request: &mut AdmissionRequest<'_>, now: Timestamp) -> Reply {
        match route {
            Route::Monitor => monitor_admission::decide(self, request, now),
            Route::Runtime => runtime_admission::decide(self, request, now),
            // Its preview may take seconds, so other requests move to another thread.
            Route::Policy => {
                tokio::task::block_in_place(|| policy_admission::decide(self, request, now))
            }
        }
    }
}

/// Only another team's Deployment or ConfigMap, a scaling and a delete fail open.
fn after_a_panic(route: Route, request: &AdmissionRequest<'_>) -> Reply {
    let uid = &request.uid;
    if route == Route::Runtime && !request.may_write_a_marked_object() {
        tracing::error!(uid = %recorded(uid), "admitted after a panic");
        let warning = "riskgate failed while judging this edit, and admitted it; see its log";
        return Reply::admit(Decision::Errored).with_warnings(vec![warning.to_owned()]);
    }
    tracing::error!(uid = %recorded(uid), "denied after a panic");
    Reply::fail()
}
