//! How a command learns from the Lease that the controller is keeping statuses current.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use k8s_openapi::api::coordination::v1::{Lease, LeaseSpec};
use kube::ResourceExt;
use tokio::time::{Instant, sleep};

use super::notes::LastLook;
use crate::cluster::api::Api;
use crate::monitor::ObjectKey;

const POLL: Duration = Duration::from_millis(250);
/// The longest wait, whatever duration the Lease states.
const LONGEST_LEASE: Duration = Duration::from_secs(60);

/// Waits until the controller stores a look that it made after its latest renewal, and returns that look's namespaces.
///
/// A killed controller leaves the Lease looking current, and one that cannot judge or write still renews it. Only the
/// holder's own times are compared, so no clock of another machine matters.
pub async fn await_look(api: &Api, key: &ObjectKey) -> Result<Vec<String>> {
    let (first, _) = read_held_lease(api, key).await?;
    let seconds = first.lease_duration_seconds.unwrap_or(0).unsigned_abs();
    let deadline = Instant::now() + Duration::from_secs(seconds.into()).min(LONGEST_LEASE);
    let mut is_renewed = false;
    while Instant::now() < deadline {
        sleep(POLL).await;
        let (latest, look) = read_held_lease(api, key).await?;
        if latest.holder_identity != first.holder_identity {
            bail!("another replica has just taken over as the controller");
        }
        is_renewed = latest.renew_time != first.renew_time;
        if let (true, Some(look), Some(renewal)) = (is_renewed, look, &first.renew_time)
            && look.time > renewal.0
        {
            return Ok(look.namespaces);
        }
    }
    if is_renewed {
        bail!(
            "the controller renews the Lease {key}, but is not keeping statuses current; see its log"
        );
    }
    bail!("the controller is not renewing the Lease {key}")
}

async fn read_held_lease(api: &Api, key: &ObjectKey) -> Result<(LeaseSpec, Option<LastLook>)> {
    let leases = kube::Api::<Lease>::namespaced(api.client(), &key.namespace);
    let lease = api
        .call(leases.get_opt(&key.name))
        .await
        .with_context(|| format!("cannot read the Lease {key}"))?
        .with_context(|| format!("there is no Lease {key}; name the controller's with --lease"))?;
    let look = LastLook::from_annotations(lease.annotations());
    let is_held = |spec: &LeaseSpec| {
        spec.holder_identity
            .as_ref()
            .is_some_and(|holder| !holder.is_empty())
    };
    let spec = lease.spec.filter(is_held);
    Ok((
        spec.with_context(|| format!("no controller holds the Lease {key}"))?,
        look,
    ))
}
