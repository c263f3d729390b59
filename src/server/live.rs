//! The tasks of `--live` and `--controller`.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join;
use tokio::time::{Instant, sleep, sleep_until, timeout, timeout_at};

use super::config::{ControllerConfig, LiveConfig};
use super::supervisor::{Shutdown, Supervisor};
use crate::cluster::{
    Api, ApiError, Authors, Cache, Controller, Elector, PolicyInForce, Prober, Recorder,
};

/// How long the writes in flight at shutdown get to finish.
const FINISH_TIMEOUT: Duration = Duration::from_secs(10);
/// Past this, letting the Lease run out is no slower than waiting to free it.
const RESIGN_TIMEOUT: Duration = Duration::from_secs(3);

/// What the rest of the server reads of these tasks.
pub(super) struct Live {
    pub cache: Arc<Cache>,
    pub controller: Option<Arc<Controller>>,
    pub authors: Option<Arc<Authors>>,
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

    let (controller, authors) = config
        .controller
        .map(|config| start_controller(config, api, &cache, policy, supervisor))
        .unzip();
    Live {
        cache,
        controller,
        authors,
    }
}

fn start_controller(
    config: ControllerConfig,
    api: Api,
    cache: &Arc<Cache>,
    policy: &PolicyInForce,
    supervisor: &mut Supervisor,
) -> (Arc<Controller>, Arc<Authors>) {
    let elector = Arc::new(Elector::new(
        api.clone(),
        config.lease,
        config.lease_duration,
    ));
    let recorder = Recorder::new(
        api.clone(),
        cache.clone(),
        policy.clone(),
        elector.clone(),
        config.cluster_name,
    );
    let authors = recorder.authors();
    let controller = Controller::new(
        api,
        cache.clone(),
        policy.clone(),
        elector,
        recorder.state(),
    );
    let controller = Arc::new(controller);
    supervisor.spawn_graceful("controller", |shutdown| {
        lead(controller.clone(), recorder, shutdown)
    });
    (controller, authors)
}

/// Campaigns, records and writes statuses until shutdown. Then finishes its writes, and frees the Lease.
async fn lead(controller: Arc<Controller>, mut recorder: Recorder, shutdown: Shutdown) {
    let elector = controller.elector();
    let mut last_request = Instant::now();
    let stop_and_wait = async {
        let delay = shutdown.clone().requested().await;
        last_request = Instant::now() + delay;
        controller.stop();
        sleep(FINISH_TIMEOUT).await;
    };
    let record = recorder.run_until(shutdown.clone().requested());
    tokio::select! {
        () = elector.campaign() => {}
        _ = join(controller.run(), record) => {}
        () = stop_and_wait => tracing::warn!("giving up on the last writes; an Event may be lost"),
    }
    let resigned = timeout(RESIGN_TIMEOUT, elector.resign()).await;
    if let Err(error) = resigned.unwrap_or(Err(ApiError::Timeout(RESIGN_TIMEOUT))) {
        tracing::warn!(%error, "cannot free the Lease");
    }
    // The webhook answers a little longer, and only this replica knows whose writes it admits.
    let last_authors = recorder.run_until(sleep_until(last_request));
    if timeout_at(
        last_request.max(Instant::now()) + RESIGN_TIMEOUT,
        last_authors,
    )
    .await
    .is_err()
    {
        tracing::warn!("giving up on the last entries; an author may be lost");
    }
}
