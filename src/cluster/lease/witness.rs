//! How a command learns from the Lease that the controller is keeping statuses, or the record, current.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use k8s_openapi::api::coordination::v1::{Lease, LeaseSpec};
use kube::ResourceExt;
use tokio::time::{Instant, sleep};

use super::client::{KubeLease, LeaseClient};
use super::notes::{Notes, RecordLook};
use crate::cluster::api::{Api, ApiError};
use crate::monitor::ObjectKey;
use crate::record::Namespaces;

const POLL: Duration = Duration::from_millis(250);
/// The longest wait, whatever duration the Lease states.
const LONGEST_LEASE: Duration = Duration::from_secs(60);

/// Waits until the controller stores a look that it made after its latest renewal, and returns that look's namespaces.
///
/// A killed controller leaves the Lease looking current, and one that cannot judge or write still renews it. Only the
/// holder's own times are compared, so no clock of another machine matters.
pub async fn await_look(api: &Api, key: &ObjectKey) -> Result<Namespaces> {
    let (first, _) = read_lease(api, key).await?;
    await_renewal(api, key, &first, |notes| {
        let renewed_at = first.renew_time.as_ref()?.0;
        let look = notes.statuses.filter(|look| look.time > renewed_at)?;
        Some(look.namespaces())
    })
    .await
}

/// The latest look of the record that the Lease knows of, and whether a leader has just extended it.
pub async fn await_record_look(api: &Api, key: &ObjectKey) -> Option<(RecordLook, bool)> {
    let (first, notes) = read_lease(api, key).await.ok()?;
    let known = notes.record?;
    let is_later = |latest: &RecordLook| latest.look != known.look;
    let later = await_renewal(api, key, &first, |notes| notes.record.filter(is_later)).await;
    Some(later.map_or((known, false), |later| (later, true)))
}

/// Whether a leader has ever kept a record under the Lease `name`, in the server's own namespace.
pub async fn names_a_record(api: &Api, name: &str) -> Result<bool, ApiError> {
    let lease = KubeLease::new(api.clone(), name.to_owned()).get().await?;
    Ok(lease.is_some_and(|lease| lease.notes.record.is_some()))
}

/// Waits until the holder of the Lease as it was at `first` renews it with notes that hold what is `wanted`.
async fn await_renewal<T>(
    api: &Api,
    key: &ObjectKey,
    first: &LeaseSpec,
    wanted: impl Fn(Notes) -> Option<T>,
) -> Result<T> {
    let require_a_holder = |lease: &LeaseSpec| {
        let holder = lease.holder_identity.as_deref().unwrap_or_default();
        ensure!(!holder.is_empty(), "no controller holds the Lease {key}");
        Ok(())
    };
    require_a_holder(first)?;
    let seconds = first.lease_duration_seconds.unwrap_or(0).unsigned_abs();
    let deadline = Instant::now() + Duration::from_secs(seconds.into()).min(LONGEST_LEASE);
    let mut is_renewed = false;
    while Instant::now() < deadline {
        sleep(POLL).await;
        let (latest, notes) = read_lease(api, key).await?;
        require_a_holder(&latest)?;
        if latest.holder_identity != first.holder_identity {
            bail!("another replica has just taken over as the controller");
        }
        is_renewed = latest.renew_time != first.renew_time;
        if is_renewed && let Some(found) = wanted(notes) {
            return Ok(found);
        }
    }
    if is_renewed {
        bail!(
            "the controller renews the Lease {key}, but is not keeping statuses current; see its log"
        );
    }
    bail!("the controller is not renewing the Lease {key}")
}

async fn read_lease(api: &Api, key: &ObjectKey) -> Result<(LeaseSpec, Notes)> {
    let leases = kube::Api::<Lease>::namespaced(api.client(), &key.namespace);
    let lease = api
        .call(leases.get_opt(&key.name))
        .await
        .with_context(|| format!("cannot read the Lease {key}"))?
        .with_context(|| format!("there is no Lease {key}; name the controller's with --lease"))?;
    let notes = Notes::from_annotations(lease.annotations());
    Ok((lease.spec.unwrap_or_default(), notes))
}
