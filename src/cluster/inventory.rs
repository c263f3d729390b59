//! Reads a cluster's monitors and everything that tells what their runtimes run.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use hyper::StatusCode;
use k8s_openapi::api::coordination::v1::{Lease, LeaseSpec};
use serde_json::value::RawValue;
use tokio::time::Instant;

use super::api::{Api, ApiError, Resource};
use super::snapshot::{deployment_keys, get_each, observe_config_maps};
use crate::fleet::{Pod, Runtimes};
use crate::monitor::{Monitor, ObjectKey};

const PODS: Resource = Resource::new("v1", "Pod", "pods");
/// With runtimes in more namespaces than this, one list of all pods is cheaper than a list for each.
const MOST_POD_LISTS: usize = 20;
const LEASE_POLL: Duration = Duration::from_millis(250);
/// The longest wait for a renewal, whatever duration the Lease states.
const LONGEST_LEASE: Duration = Duration::from_secs(60);

/// The monitors of one namespace, or of all.
pub async fn list_monitors(api: &Api, namespace: Option<&str>) -> Result<Vec<Monitor>> {
    let objects = match api.objects(Resource::MONITORS, namespace).await {
        Err(error) if error.is(StatusCode::NOT_FOUND) => {
            bail!("this cluster does not have the RiskMonitor CRD")
        }
        listed => listed.context("cannot list RiskMonitors")?,
    };
    Ok(objects
        .into_iter()
        .map(|object| Monitor::from_cluster(object, ""))
        .collect())
}

/// As much as can be read of the runtimes of `monitors`, and of any other in `namespace`.
///
/// It also fails if the Deployments cannot be listed, since one may be running a model with no monitor.
pub async fn read_runtimes(
    api: &Api,
    namespace: Option<&str>,
    monitors: &[Monitor],
    runtimes: &mut Runtimes,
) -> Result<()> {
    let of_monitors = Vec::from_iter(monitors);
    let resource = Resource::DEPLOYMENTS;
    let mut listed = api.objects(resource, namespace).await;
    let mut deployments = listed.as_mut().map(std::mem::take).unwrap_or_default();
    if let Err(refusal) = &listed {
        let wanted = deployment_keys(&of_monitors);
        for (key, outcome) in get_each(api, resource, &wanted, Some(refusal)).await {
            match outcome {
                Ok(deployment) => deployments.push(deployment),
                Err(cause) => runtimes.exports.add_failure(resource.kind, key, cause),
            }
        }
    }
    for deployment in deployments {
        runtimes.add(deployment, "").map_err(anyhow::Error::msg)?;
    }
    observe_config_maps(api, &of_monitors, &mut runtimes.exports).await;
    if let Err(error) = add_pods(api, namespace, monitors, runtimes).await {
        runtimes.pods_error = Some(error.to_string());
    }
    listed.map(drop).context("cannot list Deployments")
}

async fn add_pods(
    api: &Api,
    namespace: Option<&str>,
    monitors: &[Monitor],
    runtimes: &mut Runtimes,
) -> Result<(), ApiError> {
    let mut namespaces: BTreeSet<_> = runtimes.namespaces().map(String::from).collect();
    namespaces.extend(
        monitors
            .iter()
            .map(|monitor| monitor.namespace().to_owned()),
    );
    let scopes = if namespaces.len() > MOST_POD_LISTS {
        vec![namespace]
    } else {
        namespaces.iter().map(|name| Some(name.as_str())).collect()
    };
    for scope in scopes {
        let mut unreadable = None;
        let add = |raw: &RawValue| match serde_json::from_str::<Pod>(raw.get()) {
            Ok(pod) => runtimes.add_pod(&pod, ""),
            Err(error) => unreadable = Some(error),
        };
        api.list(PODS, scope, add).await?;
        if let Some(error) = unreadable {
            return Err(error.into());
        }
    }
    Ok(())
}

/// Waits until the Lease is renewed. Its times are another machine's, and a killed controller leaves it looking current.
pub async fn await_renewal(api: &Api, key: &ObjectKey) -> Result<()> {
    let first = read_held_lease(api, key).await?;
    let seconds = first.lease_duration_seconds.unwrap_or(0).unsigned_abs();
    let deadline = Instant::now() + Duration::from_secs(seconds.into()).min(LONGEST_LEASE);
    while Instant::now() < deadline {
        tokio::time::sleep(LEASE_POLL).await;
        let latest = read_held_lease(api, key).await?;
        if latest.holder_identity != first.holder_identity {
            bail!("another replica has just taken over as the controller");
        }
        if latest.renew_time != first.renew_time {
            return Ok(());
        }
    }
    bail!("the controller is not renewing the Lease {key}")
}

async fn read_held_lease(api: &Api, key: &ObjectKey) -> Result<LeaseSpec> {
    let leases = kube::Api::<Lease>::namespaced(api.client(), &key.namespace);
    let lease = api
        .call(leases.get_opt(&key.name))
        .await
        .with_context(|| format!("cannot read the Lease {key}"))?
        .with_context(|| format!("there is no Lease {key}; name the controller's with --lease"))?;
    match lease.spec {
        Some(spec)
            if spec
                .holder_identity
                .as_ref()
                .is_some_and(|holder| !holder.is_empty()) =>
        {
            Ok(spec)
        }
        _ => bail!("no controller holds the Lease {key}"),
    }
}
