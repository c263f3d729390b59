//! The kinds of object that the cache holds, and what it keeps of each.

use serde_json::Deserializer;
use serde_json::value::RawValue;

use super::api::Resource;
use crate::monitor::{Monitor, Pod, StoredConfig, Workload};

/// The part of an object that is worth keeping.
pub(super) trait Cacheable: PartialEq + Send + Sync + Sized {
    const RESOURCE: Resource;

    fn from_object(object: &RawValue) -> serde_json::Result<Self>;

    /// Roughly the bytes that it holds on the heap.
    fn heap_bytes(&self) -> usize;
}

impl Cacheable for Workload {
    const RESOURCE: Resource = Resource::DEPLOYMENTS;

    fn from_object(object: &RawValue) -> serde_json::Result<Self> {
        Self::from_deployment(&mut Deserializer::from_str(object.get()))
    }

    fn heap_bytes(&self) -> usize {
        self.weight()
    }
}

impl Cacheable for StoredConfig {
    const RESOURCE: Resource = Resource::CONFIG_MAPS;

    fn from_object(object: &RawValue) -> serde_json::Result<Self> {
        Self::read(object)
    }

    fn heap_bytes(&self) -> usize {
        self.weight()
    }
}

impl Cacheable for Pod {
    const RESOURCE: Resource = Resource::PODS;

    fn from_object(object: &RawValue) -> serde_json::Result<Self> {
        Self::read(&mut Deserializer::from_str(object.get()))
    }

    fn heap_bytes(&self) -> usize {
        self.weight()
    }
}

impl Cacheable for Monitor {
    const RESOURCE: Resource = Resource::MONITORS;

    fn from_object(object: &RawValue) -> serde_json::Result<Self> {
        // A stored object always names its namespace, so none is needed as a default.
        Ok(Self::from_cluster(serde_json::from_str(object.get())?, "").pack_history())
    }

    fn heap_bytes(&self) -> usize {
        self.weight()
    }
}
