//! Finds the policy that was last in force, for a server that has just started or has missed a change.

use std::sync::Arc;

use hyper::StatusCode;
use jiff::Timestamp;

use super::batches::for_each_batch;
use crate::cluster::api::{Api, ApiError};
use crate::cluster::lease::names_a_record;
use crate::cluster::policy_in_force::Accepted;
use crate::record::{Entry, Line, PolicyEntry};

/// It fails unless there is known to be no record: there is no CRD, or the server has never had the right to keep one.
pub async fn last_recorded_policy(api: &Api, lease: &str) -> Result<Accepted, ApiError> {
    match read_the_last_policy(api).await {
        Err(error) if error.is(StatusCode::FORBIDDEN) && !names_a_record(api, lease).await? => {
            Ok(Accepted::default())
        }
        outcome => outcome,
    }
}

pub(super) async fn read_the_last_policy(api: &Api) -> Result<Accepted, ApiError> {
    let mut last: Option<(String, Timestamp, PolicyEntry)> = None;
    let listed = for_each_batch(api, |batch| {
        // The leader reports a damaged batch, and begins a new record with the policy that is then in force.
        let text = batch.text().unwrap_or_default();
        let lines = text.lines().filter(|text| PolicyEntry::may_be_in(text));
        for line in lines.flat_map(Line::parse) {
            // Within a record the order counts, even if a clock was set back.
            let is_later = last.as_ref().is_none_or(|(record, time, _)| {
                record == batch.cluster() || *time <= line.timestamp
            });
            if is_later && let Entry::Policy(entry) = line.entry {
                last = Some((batch.cluster().to_owned(), line.timestamp, *entry));
            }
        }
    })
    .await;
    match (listed, last) {
        (Err(error), None) if error.is(StatusCode::NOT_FOUND) => Ok(Accepted::default()),
        (Err(error), _) => Err(error),
        (Ok(()), None) => Ok(Accepted::default()),
        (Ok(()), Some((_, _, entry))) => {
            let policy = entry.load().unwrap_or_else(|error| {
                tracing::error!(error, "the record's last entry for a policy cannot be used");
                None
            });
            Ok(Accepted {
                policy: policy.map(Arc::new),
                state: entry.state,
            })
        }
    }
}
