//! What every route decides by. All of it is in memory, so no request waits for the cluster.

use std::sync::Arc;

use super::metrics::Metrics;
use crate::cluster::{Authors, Cache, PolicyInForce};
use crate::monitor::Observer;

pub struct Admission {
    pub policy: PolicyInForce,
    /// Without one, there are no predictions.
    pub observer: Option<Arc<dyn Observer + Send + Sync>>,
    /// With `--live`, for the routes that need the stored monitors.
    pub cache: Option<Arc<Cache>>,
    /// With `--controller`, for the record.
    pub authors: Option<Arc<Authors>>,
    pub metrics: Arc<Metrics>,
}
