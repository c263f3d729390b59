//! The requests for RiskRecords.

use kube::api::{DynamicObject, Patch};
use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;

use crate::cluster::api::{Api, ApiError, Resource};
use crate::cluster::params::{patch_params, post_params};
use crate::record::Batch;

/// Passes on the batches of each record in order, and one record after the other.
pub async fn for_each_batch(api: &Api, mut each: impl FnMut(Batch)) -> Result<(), ApiError> {
    let mut unreadable = None;
    let read = |object: &RawValue| match serde_json::from_str(object.get()) {
        Ok(batch) => each(batch),
        Err(error) => unreadable = Some(error),
    };
    api.list(Resource::RECORDS, None, read).await?;
    unreadable.map_or(Ok(()), |error| Err(error.into()))
}

pub(super) async fn get(api: &Api, name: &str) -> Result<Option<Batch>, ApiError> {
    let object = api.get(Resource::RECORDS, None, name).await?;
    Ok(object.map(Batch::deserialize).transpose()?)
}

/// Returns the new resource version. Fails with 409 Conflict if another writer was first.
pub(super) async fn store(api: &Api, batch: &Batch) -> Result<String, ApiError> {
    let records = kube::Api::<DynamicObject>::all_with(api.client(), &Resource::RECORDS.to_kube());
    let object = DynamicObject::deserialize(json!(batch))?;
    let stored = if batch.resource_version().is_some() {
        let patch = Patch::Merge(object);
        api.call(records.patch(batch.name(), &patch_params(), &patch))
            .await?
    } else {
        api.call(records.create(&post_params(), &object)).await?
    };
    Ok(stored.metadata.resource_version.unwrap_or_default())
}
