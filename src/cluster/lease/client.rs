//! The requests that an election makes.

use k8s_openapi::api::coordination::v1::{Lease, LeaseSpec};
use kube::ResourceExt;
use kube::api::{ObjectMeta, Patch};
use serde_json::{Value, json};

use super::notes::Notes;
use crate::cluster::api::{Api, ApiError};
use crate::cluster::params::{patch_params, post_params};

/// A Lease as it was read.
#[derive(Clone, Debug)]
pub struct StoredLease {
    pub resource_version: String,
    pub spec: LeaseSpec,
    pub notes: Notes,
}

/// Access to one Lease. A write is refused with 409 Conflict if someone else wrote first.
pub trait LeaseClient {
    fn name(&self) -> &str;
    async fn get(&self) -> Result<Option<StoredLease>, ApiError>;
    async fn create(&self, spec: LeaseSpec) -> Result<(), ApiError>;
    async fn update(
        &self,
        resource_version: &str,
        spec: LeaseSpec,
        notes: Notes,
    ) -> Result<(), ApiError>;
    /// Removes the holder.
    async fn release(&self, resource_version: &str) -> Result<(), ApiError>;
}

/// A Lease in the server's own namespace.
pub struct KubeLease {
    api: Api,
    leases: kube::Api<Lease>,
    name: String,
}

impl KubeLease {
    pub fn new(api: Api, name: String) -> Self {
        let leases = kube::Api::namespaced(api.client(), api.namespace());
        Self { api, leases, name }
    }

    async fn patch(&self, patch: Value) -> Result<(), ApiError> {
        let patch = Patch::Merge(patch);
        self.api
            .call(self.leases.patch(&self.name, &patch_params(), &patch))
            .await?;
        Ok(())
    }
}

impl LeaseClient for KubeLease {
    fn name(&self) -> &str {
        &self.name
    }

    async fn get(&self) -> Result<Option<StoredLease>, ApiError> {
        let lease = self.api.call(self.leases.get_opt(&self.name)).await?;
        Ok(lease.map(|lease| StoredLease {
            notes: Notes::from_annotations(lease.annotations()),
            resource_version: lease.metadata.resource_version.unwrap_or_default(),
            spec: lease.spec.unwrap_or_default(),
        }))
    }

    async fn create(&self, spec: LeaseSpec) -> Result<(), ApiError> {
        let lease = Lease {
            metadata: ObjectMeta {
                name: Some(self.name.clone()),
                ..ObjectMeta::default()
            },
            spec: Some(spec),
        };
        self.api
            .call(self.leases.create(&post_params(), &lease))
            .await?;
        Ok(())
    }

    async fn update(
        &self,
        resource_version: &str,
        spec: LeaseSpec,
        notes: Notes,
    ) -> Result<(), ApiError> {
        let annotations = notes.to_annotations();
        let metadata = json!({"resourceVersion": resource_version, "annotations": annotations});
        self.patch(json!({"metadata": metadata, "spec": spec}))
            .await
    }

    async fn release(&self, resource_version: &str) -> Result<(), ApiError> {
        let metadata = json!({"resourceVersion": resource_version});
        self.patch(json!({"metadata": metadata, "spec": {"holderIdentity": null}}))
            .await
    }
}
