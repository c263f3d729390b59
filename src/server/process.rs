//! The life of the server, from opening its ports to the end of its last request.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::OnceCell;

use super::config::{CertificateSource, Config, ObservedSource, PolicySource};
use super::listen::{listen, raise_open_file_limit};
use super::metrics::Exporter;
use super::reload_metrics::ReloadMetrics;
use super::supervisor::Supervisor;
use super::{certificate, live, policy};
use crate::cluster::{PolicyFollower, PolicyInForce, last_recorded_policy};
use crate::monitor::Observer;
use crate::webhook::{AdminSources, Admission, Metrics, Server, Tls};

/// More would only take memory: one thread answers more than an API server can ask.
const MAX_THREADS: usize = 4;

/// Serves until SIGTERM or SIGINT, or until a task dies, which is an error.
///
/// `on_listening` is called with the webhook's address once its port is open.
pub fn run(config: Config, on_listening: impl FnOnce(SocketAddr) -> Result<()>) -> Result<()> {
    raise_open_file_limit();
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(cores.min(MAX_THREADS))
        .enable_all()
        .build()?;
    let outcome = runtime.block_on(serve(config, on_listening));
    // Dropping the runtime would wait for its threads: the reloaders, and any name lookup that hangs.
    runtime.shutdown_background();
    outcome
}

async fn serve(config: Config, on_listening: impl FnOnce(SocketAddr) -> Result<()>) -> Result<()> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let shutdown_delay = config.shutdown_delay;

    let mut supervisor = Supervisor::default();
    let address = start(config, &mut supervisor).await?;
    on_listening(address)?;

    let (delay, outcome) = tokio::select! {
        _ = terminate.recv() => (shutdown_delay, Ok(())),
        // Someone at a terminal has no endpoints to wait for.
        _ = interrupt.recv() => (Duration::ZERO, Ok(())),
        failure = supervisor.failure() => {
            tracing::error!(%failure, "a task has died");
            (shutdown_delay, Err(failure))
        }
    };
    let finished = supervisor.shut_down(delay).await;
    Ok(outcome.and(finished)?)
}

/// Starts every task, and returns the webhook's address.
async fn start(config: Config, supervisor: &mut Supervisor) -> Result<SocketAddr> {
    let reloads = ReloadMetrics::default();
    // A server with files for everything needs no cluster, so this connects on first use.
    let connection = OnceCell::new();
    let connect = async || {
        connection
            .get_or_try_init(|| config.access.connect())
            .await
            .cloned()
    };
    let trust = config.trust_content.as_deref();
    let lease = match &config.observed {
        ObservedSource::Live(live) => live.controller.as_ref().map(|config| config.lease.clone()),
        _ => None,
    };
    let mut follower = None;
    let policy = match config.policy {
        PolicySource::Fixed(policy) => PolicyInForce::new(*policy),
        PolicySource::File(file) => {
            let in_force = PolicyInForce::awaiting(None, trust);
            if let Some(lease) = lease {
                let recorded = last_recorded_policy(&connect().await?, &lease).await;
                in_force.learn(recorded.context("cannot read the record's last policy")?);
            }
            policy::follow_file(file, in_force.clone(), &reloads, supervisor)?;
            in_force
        }
        PolicySource::Resource { name, stale_after } => {
            let api = connect().await?;
            let new = PolicyFollower::new(api, name, trust, stale_after, lease);
            follower.insert(Arc::new(new)).in_force()
        }
    };

    let listener = listen(config.listen, "--listen")?;
    let admin_listener = listen(config.admin_listen, "--admin-listen")?;
    let address = listener.local_addr()?;
    let admin_address = admin_listener.local_addr()?;

    let tls = Arc::new(Tls::default());
    if let Some(file) = config.client_ca_file {
        certificate::follow_client_ca(file, tls.clone(), &reloads, supervisor)?;
    }
    match config.certificate {
        CertificateSource::Files { certificate, key } => {
            certificate::follow_files(certificate, key, tls.clone(), &reloads, supervisor)?;
        }
        CertificateSource::Secret(managed) => {
            let api = connect().await?;
            certificate::manage_secret(managed, api, tls.clone(), &reloads, supervisor);
        }
    }

    let mut live = None;
    let observer: Option<Arc<dyn Observer + Send + Sync>> = match config.observed {
        ObservedSource::Nothing => None,
        ObservedSource::Exports(exports) => Some(Arc::new(exports)),
        ObservedSource::Live(config) => {
            let started = live::start(config, connect().await?, &policy, supervisor);
            let cache = started.cache.clone();
            live = Some(started);
            Some(cache)
        }
    };

    if let Some(follower) = &follower {
        let controller = live.as_ref().and_then(|live| live.controller.clone());
        policy::follow_resource(follower.clone(), controller, &reloads, supervisor);
    }

    let cache = live.as_ref().map(|live| live.cache.clone());
    let authors = live.as_ref().and_then(|live| live.authors.clone());
    let metrics = Arc::new(Metrics::new());
    let exporter = Exporter {
        webhook: metrics.clone(),
        reloads,
        policy: policy.clone(),
        tls: tls.clone(),
        live,
        per_monitor: config.monitor_metrics,
    };
    let server = Server {
        listener,
        admin_listener,
        admission: Admission {
            policy,
            observer,
            cache,
            authors,
            metrics,
        },
        tls,
        sources: AdminSources {
            render_metrics: Box::new(move || exporter.render()),
            policy_has_synced: Box::new(move || {
                follower
                    .as_ref()
                    .is_none_or(|follower| follower.has_synced())
            }),
        },
    };
    tracing::info!(%address, %admin_address, version = env!("CARGO_PKG_VERSION"), "listening");
    supervisor.spawn_graceful("webhook", |shutdown| server.run(shutdown.requested()));
    Ok(address)
}
