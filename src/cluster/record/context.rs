//! What all parts of the recorder work with.

use std::sync::Arc;

use jiff::Timestamp;
use tokio::sync::Mutex;

use super::authors::Authors;
use super::clock::Clock;
use super::replaced::Replaced;
use super::state::RecordState;
use crate::cluster::api::{Api, ApiError};
use crate::cluster::cache::Cache;
use crate::cluster::lease::Elector;

pub(super) struct Context {
    pub api: Api,
    pub cache: Arc<Cache>,
    pub elector: Arc<Elector>,
    pub cluster_name: Option<String>,
    pub state: Arc<RecordState>,
    pub authors: Arc<Authors>,
    pub replaced: Replaced,
    clock: Mutex<Clock>,
}

impl Context {
    pub fn new(
        api: Api,
        cache: Arc<Cache>,
        elector: Arc<Elector>,
        cluster_name: Option<String>,
    ) -> Self {
        Self {
            api,
            authors: Arc::new(Authors::new(cache.clone())),
            replaced: Replaced::from_now_on(&cache),
            cache,
            elector,
            cluster_name,
            state: Arc::default(),
            clock: Mutex::default(),
        }
    }

    pub async fn now(&self) -> Result<Timestamp, ApiError> {
        self.clock.lock().await.now(&self.api).await
    }
}
