//! Owns the server's long-running tasks, so that none can die unnoticed.
//!
//! A server that has lost its watch or its reloader would look healthy and be wrong. So the death
//! of any task shuts the server down with an error, and Kubernetes starts it again.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use tokio::sync::watch;
use tokio::task::{self, JoinSet};

#[derive(Default)]
pub(super) struct Supervisor {
    running: JoinSet<()>,
    names: HashMap<task::Id, &'static str>,
    /// The running tasks that end by themselves at shutdown, and are waited for.
    graceful: HashSet<task::Id>,
    /// Set once, to the shutdown delay.
    shutdown: watch::Sender<Option<Duration>>,
}

/// Tells a graceful task that it should finish.
#[derive(Clone)]
pub(super) struct Shutdown(watch::Receiver<Option<Duration>>);

#[derive(Debug, thiserror::Error)]
pub(super) enum TaskFailure {
    #[error("the {0} stopped unexpectedly")]
    Ended(&'static str),
    #[error("the {0} panicked")]
    Panicked(&'static str),
}

impl Supervisor {
    /// Starts a task that must run until the process exits.
    pub fn spawn(&mut self, name: &'static str, work: impl Future<Output = ()> + Send + 'static) {
        let id = self.running.spawn(work).id();
        self.names.insert(id, name);
    }

    /// Like [`Self::spawn`], for work that blocks. It gets a thread of its own.
    pub fn spawn_blocking(&mut self, name: &'static str, work: impl FnOnce() + Send + 'static) {
        let id = self.running.spawn_blocking(work).id();
        self.names.insert(id, name);
    }

    /// Starts a task that must run until shutdown, and then finish within a time limit of its own.
    pub fn spawn_graceful<F>(&mut self, name: &'static str, work: impl FnOnce(Shutdown) -> F)
    where
        F: Future<Output = ()> + Send + 'static,
    {
        let shutdown = Shutdown(self.shutdown.subscribe());
        let id = self.running.spawn(work(shutdown)).id();
        self.names.insert(id, name);
        self.graceful.insert(id);
    }

    /// Waits until a task ends, which before shutdown none should.
    pub async fn failure(&mut self) -> TaskFailure {
        self.join_next().await.0
    }

    /// Tells the graceful tasks to finish, and waits for them. The others run on meanwhile.
    pub async fn shut_down(mut self, delay: Duration) -> Result<(), TaskFailure> {
        self.shutdown.send_replace(Some(delay));
        let mut outcome = Ok(());
        while !self.graceful.is_empty() {
            match self.join_next().await {
                (TaskFailure::Ended(_), true) => {}
                (failure, _) => outcome = outcome.and(Err(failure)),
            }
        }
        outcome
    }

    /// How the next task ends, and whether it is a graceful one.
    async fn join_next(&mut self) -> (TaskFailure, bool) {
        let (id, ending) = match self.running.join_next_with_id().await {
            Some(Ok((id, ()))) => (id, TaskFailure::Ended(self.names[&id])),
            Some(Err(error)) => (error.id(), TaskFailure::Panicked(self.names[&error.id()])),
            None => std::future::pending().await,
        };
        (ending, self.graceful.remove(&id))
    }
}

impl Shutdown {
    /// Waits for the shutdown, and returns how long to keep answering requests.
    pub async fn requested(mut self) -> Duration {
        match self.0.wait_for(Option::is_some).await.as_deref() {
            Ok(Some(delay)) => *delay,
            // The supervisor is gone, so the process is exiting.
            _ => Duration::ZERO,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::future::pending;

    use tokio::time::{Instant, sleep};

    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    async fn finish_after_the_delay(shutdown: Shutdown) {
        sleep(shutdown.requested().await).await;
    }

    #[tokio::test(start_paused = true)]
    async fn a_task_that_returns_is_a_failure() {
        let mut supervisor = Supervisor::default();
        supervisor.spawn("healthy task", pending());
        supervisor.spawn("watch", sleep(SECOND));
        let failure = supervisor.failure().await;
        assert_eq!(failure.to_string(), "the watch stopped unexpectedly");
    }

    #[tokio::test]
    async fn a_thread_that_panics_is_a_failure() {
        let mut supervisor = Supervisor::default();
        supervisor.spawn_blocking("reloader", || panic!("on purpose"));
        let failure = supervisor.failure().await;
        assert_eq!(failure.to_string(), "the reloader panicked");
    }

    #[tokio::test(start_paused = true)]
    async fn shutdown_waits_for_graceful_tasks_and_for_no_others() {
        let mut supervisor = Supervisor::default();
        supervisor.spawn("watch", pending());
        supervisor.spawn_graceful("webhook", finish_after_the_delay);
        let started = Instant::now();
        supervisor.shut_down(5 * SECOND).await.unwrap();
        assert_eq!(started.elapsed(), 5 * SECOND);
    }

    #[tokio::test(start_paused = true)]
    async fn a_failure_during_shutdown_is_reported_once_the_others_have_finished() {
        let mut supervisor = Supervisor::default();
        supervisor.spawn("watch", sleep(SECOND));
        supervisor.spawn_graceful("webhook", finish_after_the_delay);
        let started = Instant::now();
        let failure = supervisor.shut_down(5 * SECOND).await.unwrap_err();
        assert_eq!(failure.to_string(), "the watch stopped unexpectedly");
        assert_eq!(started.elapsed(), 5 * SECOND);
    }
}
