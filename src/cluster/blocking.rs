//! A connection for a command, which is not asynchronous.

use anyhow::Result;
use tokio::runtime::Runtime;

use super::{Access, Api};

/// A connection to a cluster, with a runtime on which a command can wait for its answers.
pub struct Cluster {
    pub api: Api,
    runtime: Runtime,
}

impl Cluster {
    pub fn connect(access: &Access) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        Ok(Self {
            api: runtime.block_on(access.connect())?,
            runtime,
        })
    }

    pub fn wait<T>(&self, work: impl Future<Output = T>) -> T {
        self.runtime.block_on(work)
    }
}
