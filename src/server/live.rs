//! The tasks of `--live` and `--controller`.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{sleep, timeout};

use super::config::{ControllerConfig, LiveConfig};
use super::supervisor::{Shutdown, Supervisor};
use crate::cluster::{Api, ApiError, Cache, Controller, Elector, PolicyInForce, Prober};

/// How long the writes in flight at shutdown get to finish.
const FINISH_TIMEOUT: Duration = Duration::from_secs(10);
/// Past this, letting the Lease run out is no slower than waiting to free it.
const RESIGN_TIMEOUT: Duration = Duration::from_secs(3);

/// What the rest of the server reads of these tasks.
pub(super) struct Live {
    pub cache: Arc<Cache>,
    pub controller: Option<Arc<Controller>>,
}

/// Starts watching and probing. Both go on during shutdown, for the requests that still come.
pub(super) fn start(
    config: LiveConfig,
    api: Api,
    policy: &PolicyInForce,
    supervisor: &mut Supervisor,
) -> Live {
    let cache = Arc::new(Cache::new(
        &config.namespaces,
        config.limits,
        config.probe_timing,
    ));
    supervisor.spawn("watch of Deployments, ConfigMaps and pods", {
        let (cache, api) = (cache.clone(), api.clone());
        async move { cache.watch_runtimes(&api).await }
    });
    supervisor.spawn("watch of RiskMonitors", {
        let (cache, api) = (cache.clone(), api.clone());
        async move { cache.watch_monitors(&api).await }
    });

    let prober = Prober::new(config.allowed_hosts);
    supervisor.spawn("prober", {
        let cache = cache.clone();
        async move { prober.run(&cache).await }
    });

    let controller = config
        .controller
        .map(|config| start_controller(config, api, &cache, policy, supervisor));
    Live { cache, controller }
}

fn start_controller(
    config: ControllerConfig,
    api: Api,
    cache: &Arc<Cache>,
    policy: &PolicyInForce,
    supervisor: &mut Supervisor,
) -> Arc<Controller> {
    let elector = Elector::new(api.clone(), config.lease, config.lease_duration);
    let controller = Arc::new(Controller::new(api, cache.clone(), policy.clone(), elector));
    supervisor.spawn_graceful("controller", |shutdown| lead(controller.clone(), shutdown));
    controller
}

/// Campaigns and writes statuses until shutdown. Then finishes its writes, and frees the Lease.
async fn lead(controller: Arc<Controller>, shutdown: Shutdown) {
    let elector = controller.elector();
    let stop_and_wait = async {
        shutdown.requested().await;
        controller.stop();
        sleep(FINISH_TIMEOUT).await;
    };
    tokio::select! {
        () = elector.campaign() => {}
        () = controller.run() => {}
        () = stop_and_wait => tracing::warn!("giving up on the last writes; an Event may be lost"),
    }
    let resigned = timeout(RESIGN_TIMEOUT, elector.resign()).await;
    if let Err(error) = resigned.unwrap_or(Err(ApiError::Timeout(RESIGN_TIMEOUT))) {
        tracing::warn!(%error, "cannot free the Lease");
    }
}
