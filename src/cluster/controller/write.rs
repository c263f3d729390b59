//! Writes one status, and then the Events that go with it.

use jiff::Timestamp;
use k8s_openapi::api::core::v1::Event;
use kube::api::{DynamicObject, Patch};
use serde_json::json;

use super::{events, history};
use crate::cluster::api::{Api, ApiError, Resource};
use crate::cluster::params::{patch_params, post_params};
use crate::monitor::{Monitor, Status};

/// What became of a patch that the API server accepted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Written {
    Stored,
    /// The API server dropped all that was new in it, as it does with fields that the CRD lacks.
    /// No watch event will follow.
    Pruned,
}

/// Fails with 409 Conflict if the monitor has changed since it was read.
pub(super) async fn write_status(
    api: &Api,
    monitor: &Monitor,
    status: &Status,
) -> Result<Written, ApiError> {
    let mut patch = json!({
        "metadata": {"resourceVersion": monitor.resource_version()},
        "status": history::with_earlier_periods(monitor, status),
    });
    for optional in ["policyFindings", "lastAppliedSourceRevision"] {
        // A merge patch removes a field only if it sets it to null.
        if patch["status"].get(optional).is_none() {
            patch["status"][optional] = json!(null);
        }
    }
    let patch = Patch::Merge(patch);
    let monitors = monitors_in(api, monitor.namespace());
    let reply = api
        .call(monitors.patch_status(monitor.name(), &patch_params(), &patch))
        .await?;
    if reply.metadata.resource_version.as_deref() == monitor.resource_version() {
        return Ok(Written::Pruned);
    }
    tracing::debug!(object = %monitor.key(), reason = status.ready().1.name(), "wrote the status");

    let events_api = kube::Api::<Event>::namespaced(api.client(), monitor.namespace());
    for event in events::for_change(monitor, status, Timestamp::now()) {
        if let Err(error) = api.call(events_api.create(&post_params(), &event)).await {
            tracing::warn!(object = %monitor.key(), %error, "cannot create an Event");
        }
    }
    Ok(Written::Stored)
}

fn monitors_in(api: &Api, namespace: &str) -> kube::Api<DynamicObject> {
    kube::Api::namespaced_with(api.client(), namespace, &Resource::MONITORS.to_kube())
}
