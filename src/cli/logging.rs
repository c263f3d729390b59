//! Logs go to stderr: JSON lines from the server, plain ones from commands.

use std::io::stderr;
use std::panic::PanicHookInfo;

use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;
use tracing_subscriber::{fmt, registry};

use crate::log::stderr_queue;

/// Crates that never log. Their errors reach us with more context, and their traces would hold
/// headers and Secrets.
const SILENCED: [&str; 3] = ["kube_client", "tower_http", "h2"];

pub fn init(server: bool, verbose: bool) {
    let lines = fmt::layer()
        .with_target(false)
        .with_ansi(false)
        .log_internal_errors(false);
    if server {
        let json = lines.with_writer(stderr_queue()).json().flatten_event(true);
        registry()
            .with(filter(LevelFilter::INFO, verbose))
            .with(json)
            .init();
        std::panic::set_hook(Box::new(log_panic));
    } else {
        registry()
            .with(filter(LevelFilter::WARN, verbose))
            .with(lines.with_writer(stderr).without_time())
            .init();
    }
}

/// The default hook writes to stderr itself, and would hang there if nobody reads it.
fn log_panic(panic: &PanicHookInfo<'_>) {
    tracing::error!(%panic, "a thread panicked");
    if std::thread::current().name() == Some("main") {
        // The process is about to end.
        stderr_queue().drain();
    }
}

/// What `RUST_LOG` and `-v` ask for. Where they are silent, riskgate logs at `usual`.
fn filter(usual: LevelFilter, verbose: bool) -> Targets {
    let chosen = match std::env::var("RUST_LOG") {
        Ok(directives) if !directives.is_empty() => directives.parse().unwrap_or_default(),
        _ => Targets::new(),
    };
    let mut filter = if chosen.default_level().is_some() {
        chosen
    } else {
        // Naming another crate, or misspelling a level, must not silence the log of decisions.
        Targets::new()
            .with_default(LevelFilter::WARN)
            .with_target("riskgate", usual)
            .with_targets(chosen)
    };
    if verbose {
        filter = filter.with_target("riskgate", LevelFilter::DEBUG);
    }
    filter.with_targets(SILENCED.map(|target| (target, LevelFilter::OFF)))
}
