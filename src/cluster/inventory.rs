//! Reads a cluster's monitors and everything that tells what their runtimes run.

use anyhow::{Context, Result, bail};
use hyper::StatusCode;

use super::api::{Api, Resource};
use super::snapshot::{deployment_keys, get_each, observe_config_maps, observe_pods};
use crate::monitor::{Exports, Monitor};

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
    exports: &mut Exports,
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
                Err(cause) => exports.add_failure(resource.kind, key, cause),
            }
        }
    }
    for deployment in deployments {
        exports.add(deployment, "").map_err(anyhow::Error::msg)?;
    }
    observe_config_maps(api, &of_monitors, exports).await;
    observe_pods(api, &[namespace], exports).await;
    listed.map(drop).context("cannot list Deployments")
}
