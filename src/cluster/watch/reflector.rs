//! The state machine that feeds a store: list, watch again and again, and after any failure list anew.

use std::time::Duration;

use hyper::StatusCode;
use serde_json::value::RawValue;
use tokio::time::{Instant, sleep, timeout};

use super::source::{Event, Metadata, Source, WatchStream};
use crate::cluster::api::ApiError;
use crate::cluster::backoff::Backoff;
use crate::cluster::cacheable::Cacheable;
use crate::cluster::store::Store;

/// How many watches fit in the time after which a store is stale, so that losing one is harmless.
const WATCHES_BEFORE_STALE: u64 = 4;
/// How late a watch may end before its connection counts as dead.
const GRACE: Duration = Duration::from_secs(5);
/// A watch that ends sooner proves nothing: a proxy that cannot stream answers just like that.
const SHORTEST_WATCH: Duration = Duration::from_secs(1);

pub(super) struct Reflector<'a, S, T> {
    source: S,
    store: &'a Store<T>,
    /// How long the API server is asked to keep each watch open.
    watch_length: Duration,
    backoff: Backoff,
}

enum State {
    Listing,
    Watching {
        resource_version: String,
    },
    /// Pausing before a new list, with the failure that makes one necessary, if any.
    BackingOff(Option<Failure>),
}

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error(transparent)]
    Api(#[from] ApiError),
    #[error("it ended at once, so events may be held back; is a proxy in the way?")]
    EndedAtOnce,
    #[error("it ended in the middle of an event")]
    CutOff,
}

impl<'a, S: Source, T: Cacheable> Reflector<'a, S, T> {
    pub fn new(source: S, store: &'a Store<T>) -> Self {
        let seconds = store.stale_after().as_secs() / WATCHES_BEFORE_STALE;
        Self {
            source,
            store,
            watch_length: Duration::from_secs(seconds.max(1)),
            backoff: Backoff::default(),
        }
    }

    /// Runs until dropped.
    pub async fn run(mut self) {
        let mut state = State::Listing;
        loop {
            let next = match state {
                State::Listing => self.list().await,
                State::Watching { resource_version } => self.watch(resource_version).await,
                State::BackingOff(failure) => Ok(self.back_off(failure).await),
            };
            state = next.unwrap_or_else(|failure| State::BackingOff(Some(failure)));
        }
    }

    async fn list(&self) -> Result<State, Failure> {
        let store = self.store;
        let started = Instant::now();
        let mut unreadable = None;
        store.begin_listing();
        let put = |object: &RawValue| match Metadata::of(object) {
            Ok(metadata) => store.put(metadata.key(), object),
            Err(error) => unreadable = Some(error),
        };
        let resource_version = self.source.list(put).await?;
        if let Some(error) = unreadable {
            return Err(ApiError::from(error).into());
        }
        store.end_listing(started);
        tracing::debug!(
            kind = T::RESOURCE.kind,
            namespace = store.namespace(),
            "listed"
        );
        Ok(State::Watching { resource_version })
    }

    async fn watch(&mut self, mut resource_version: String) -> Result<State, Failure> {
        let limit = self.watch_length + GRACE;
        let lasted = tokio::select! {
            outcome = timeout(limit, self.apply_events(&mut resource_version)) => {
                outcome.map_err(|_| ApiError::Timeout(limit))??
            }
            () = self.store.await_a_wanted_listing() => return Ok(State::Listing),
        };
        if lasted < SHORTEST_WATCH.min(self.watch_length / 2) {
            return Err(Failure::EndedAtOnce);
        }
        self.store.confirm();
        self.backoff = Backoff::default();
        if self.store.could_hold_more() {
            return Ok(State::BackingOff(None));
        }
        Ok(State::Watching { resource_version })
    }

    async fn back_off(&mut self, failure: Option<Failure>) -> State {
        let pause = self.backoff.next();
        if let Some(Failure::Api(error)) = &failure
            && error.is(StatusCode::FORBIDDEN)
        {
            self.store.refuse(error.to_string());
        }
        match failure {
            None => {}
            // Gone only means that the API server no longer has the history since our version.
            Some(Failure::Api(error)) if error.is(StatusCode::GONE) => {}
            Some(error) => {
                self.store.cut_off();
                tracing::warn!(
                    kind = T::RESOURCE.kind,
                    namespace = self.store.namespace(),
                    %error,
                    "the watch failed; listing again in {pause:.1?}"
                );
            }
        }
        sleep(pause).await;
        State::Listing
    }

    /// Follows one watch to its end, moving `resource_version` along with its events.
    /// Returns how long the watch was open.
    async fn apply_events(&self, resource_version: &mut String) -> Result<Duration, Failure> {
        let mut stream = self
            .source
            .watch(resource_version, self.watch_length)
            .await?;
        let opened = Instant::now();
        let mut line = Vec::new();
        while let Some(chunk) = stream.next_chunk().await? {
            for piece in chunk.split_inclusive(|&byte| byte == b'\n') {
                line.extend_from_slice(piece);
                if piece.ends_with(b"\n") {
                    *resource_version = self.apply(&std::mem::take(&mut line))?;
                }
            }
        }
        if !line.is_empty() {
            return Err(Failure::CutOff);
        }
        Ok(opened.elapsed())
    }

    /// Returns the resource version that the event in `line` brings the store to.
    fn apply(&self, line: &[u8]) -> Result<String, ApiError> {
        let event = Event::parse(line)?;
        let (Event::Applied(object) | Event::Deleted(object) | Event::Bookmark(object)) = event;
        let metadata = Metadata::of(object)?;
        match event {
            Event::Applied(_) => self.store.put(metadata.key(), object),
            Event::Deleted(_) => self.store.remove(&metadata.key()),
            Event::Bookmark(_) => {}
        }
        Ok(metadata.resource_version)
    }
}
