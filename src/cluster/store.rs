//! The cached objects of one kind in one scope: plain state, fed by a watch.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::RwLock;
use serde_json::value::RawValue;
use tokio::sync::Notify;
use tokio::time::Instant;

use super::budget::{Budget, Reservation};
use super::cacheable::Cacheable;
use super::changes::ChangeSignal;
use crate::monitor::{ObjectKey, Problem, Unavailable};

/// What a row costs beyond its content: its place in the table, and the allocator's share.
const ROW_OVERHEAD: usize = 256;

/// What a store has in common with the other stores of its cache.
#[derive(Clone)]
pub(super) struct StoreConfig {
    pub stale_after: Duration,
    pub budget: Arc<Budget>,
    pub changes: ChangeSignal,
}

#[cfg(test)]
impl StoreConfig {
    /// For a store that shares nothing, and is stale after a minute.
    pub fn standalone(bytes: usize) -> Self {
        Self {
            stale_after: Duration::from_secs(60),
            budget: Budget::new(bytes),
            changes: ChangeSignal::default(),
        }
    }
}

/// A store's listings are numbered from 1.
pub(super) type Listing = u64;

type Sieve<T> = Box<dyn Fn(&ObjectKey, &T) -> bool + Send + Sync>;

/// Is given an object that leaves the store, and any that takes its place.
type OnReplaced<T> = Box<dyn Fn(&T, Option<&T>) + Send + Sync>;

pub(super) struct Store<T> {
    /// `None` for all namespaces.
    namespace: Option<String>,
    config: StoreConfig,
    state: RwLock<State<T>>,
    listing_wanted: Notify,
    on_replaced: OnceLock<OnReplaced<T>>,
}

struct State<T> {
    rows: HashMap<ObjectKey, Row<T>>,
    /// When the rows were last known to be current.
    confirmed_at: Option<Instant>,
    /// The latest listing to have begun.
    listing: Listing,
    ended_listing: Option<Listing>,
    wanted_listing: Listing,
    /// The listing during or after which an object last found no room.
    overflowed_in: Option<Listing>,
    keeps: Sieve<T>,
    /// What the API server said, if it has forbidden the latest request.
    refusal: Option<String>,
    /// Its watch has failed, and no listing has ended since.
    is_cut_off: bool,
}

struct Row<T> {
    /// The object, or why it cannot be read.
    content: Result<Arc<T>, Problem>,
    /// The listing during or after which it was last seen.
    seen_in: Listing,
    _reservation: Reservation,
}

impl<T: Cacheable> Store<T> {
    pub fn new(namespace: Option<String>, config: StoreConfig) -> Self {
        let state = State {
            rows: HashMap::new(),
            confirmed_at: None,
            listing: 0,
            ended_listing: None,
            wanted_listing: 0,
            overflowed_in: None,
            keeps: Box::new(|_, _| true),
            refusal: None,
            is_cut_off: false,
        };
        Self {
            namespace,
            config,
            state: RwLock::new(state),
            listing_wanted: Notify::new(),
            on_replaced: OnceLock::new(),
        }
    }

    /// For the one reader that must see each version, however soon the next follows.
    pub fn on_replaced(&self, tell: impl Fn(&T, Option<&T>) + Send + Sync + 'static) {
        self.on_replaced.get_or_init(|| Box::new(tell));
    }

    fn tell_of(&self, replaced: Option<Row<T>>, new: Option<&T>) {
        if let (Some(tell), Some(Ok(old))) =
            (self.on_replaced.get(), replaced.map(|row| row.content))
        {
            tell(&old, new);
        }
    }

    pub fn namespace(&self) -> Option<&str> {
        self.namespace.as_deref()
    }

    pub fn stale_after(&self) -> Duration {
        self.config.stale_after
    }

    pub fn get(&self, key: &ObjectKey) -> Result<Arc<T>, Unavailable> {
        self.look_up(key)
            .map_err(|problem| key.unavailable(T::RESOURCE.kind, problem))
    }

    pub fn look_up(&self, key: &ObjectKey) -> Result<Arc<T>, Problem> {
        let state = self.state.read();
        self.check_current(&state)?;
        match state.rows.get(key) {
            Some(row) => row.content.clone(),
            None if state.overflowed_in.is_some() => Err(Problem::CacheFull),
            None => Err(Problem::NotFound),
        }
    }

    /// Like [`Self::select`], but fails if there may be more such objects than it would give.
    pub fn select_all(
        &self,
        wanted: impl Fn(&T) -> bool,
    ) -> Result<Vec<(ObjectKey, Arc<T>)>, Problem> {
        self.check_whole()?;
        Ok(self.select(wanted))
    }

    /// Fails unless it is current, and no object has been left out for want of room.
    pub fn check_whole(&self) -> Result<(), Problem> {
        let state = self.state.read();
        self.check_current(&state)?;
        match state.overflowed_in {
            Some(_) => Err(Problem::CacheFull),
            None => Ok(()),
        }
    }

    fn check_current(&self, state: &State<T>) -> Result<(), Problem> {
        let confirmed_at = state.confirmed_at.ok_or(Problem::CacheNotSynced)?;
        if confirmed_at.elapsed() > self.stale_after() {
            return Err(Problem::CacheStale);
        }
        Ok(())
    }

    /// The readable objects that pass `wanted`.
    pub fn select(&self, wanted: impl Fn(&T) -> bool) -> Vec<(ObjectKey, Arc<T>)> {
        let mut selected = Vec::new();
        self.for_each(|key, object| {
            if wanted(object) {
                selected.push((key.clone(), object.clone()));
            }
        });
        selected
    }

    /// Visits each readable object, with the store locked.
    pub fn for_each(&self, mut visit: impl FnMut(&ObjectKey, &Arc<T>)) {
        for (key, row) in &self.state.read().rows {
            if let Ok(object) = &row.content {
                visit(key, object);
            }
        }
    }

    /// The time since the rows were last known to be current. `None` before the first listing ends.
    pub fn age(&self) -> Option<Duration> {
        Some(self.state.read().confirmed_at?.elapsed())
    }

    pub fn is_current(&self) -> bool {
        self.age().is_some_and(|age| age <= self.stale_after())
    }

    /// Whether [`Self::select`] has every object of the scope to choose from.
    pub fn is_complete(&self) -> bool {
        let state = self.state.read();
        state.overflowed_in.is_none() && state.rows.values().all(|row| row.content.is_ok())
    }

    /// Whether objects were left out, and there is room for a new listing to bring some in.
    pub fn could_hold_more(&self) -> bool {
        let budget = &self.config.budget;
        self.state.read().overflowed_in.is_some() && budget.used() < budget.limit() / 10 * 9
    }

    /// Drops each object that does not pass `keeps`, now and from now on. Returns the first listing that will bring in
    /// all those that do.
    pub fn keep_only(
        &self,
        keeps: impl Fn(&ObjectKey, &T) -> bool + Send + Sync + 'static,
    ) -> Listing {
        let state = &mut *self.state.write();
        state.rows.retain(|key, row| {
            row.content
                .as_ref()
                .map_or(true, |object| keeps(key, object))
        });
        state.keeps = Box::new(keeps);
        state.listing + 1
    }

    /// Asks the watch for this `listing`, which it begins as soon as any earlier one has ended.
    pub fn want(&self, listing: Listing) {
        self.state.write().wanted_listing = listing;
        self.listing_wanted.notify_one();
    }

    pub async fn await_a_wanted_listing(&self) {
        let is_wanted = |state: &State<T>| state.wanted_listing > state.listing;
        while !is_wanted(&self.state.read()) {
            self.listing_wanted.notified().await;
        }
    }

    /// The latest to have ended.
    pub fn last_listing(&self) -> Option<Listing> {
        self.state.read().ended_listing
    }

    pub fn refusal(&self) -> Option<String> {
        self.state.read().refusal.clone()
    }

    /// Records that the API server forbids reading the objects. The end of a listing undoes that.
    pub fn refuse(&self, why: String) {
        if self.state.write().refusal.replace(why).is_none() {
            self.config.changes.mark();
        }
    }

    /// Records that the watch has failed, so that changes go unheard until a listing ends.
    pub fn cut_off(&self) {
        if !std::mem::replace(&mut self.state.write().is_cut_off, true) {
            self.config.changes.mark();
        }
    }

    /// Whether it still answers, although it is known not to hear of changes.
    pub fn answers_from_memory(&self) -> bool {
        let state = self.state.read();
        state.is_cut_off && self.check_current(&state).is_ok()
    }

    pub fn put(&self, key: ObjectKey, object: &RawValue) {
        let content = match T::from_object(object) {
            Ok(object) => Ok(Arc::new(object)),
            Err(error) => {
                tracing::warn!(kind = T::RESOURCE.kind, object = %key, %error, "cannot read an object");
                Err(Problem::malformed(&error))
            }
        };
        if content
            .as_ref()
            .is_ok_and(|object| !(self.state.read().keeps)(&key, object))
        {
            return self.remove(&key);
        }
        let content_bytes = match &content {
            Ok(object) => size_of::<T>() + object.heap_bytes(),
            Err(problem) => problem.to_string().len(),
        };
        let bytes = ROW_OVERHEAD + key.namespace.len() + key.name.len() + content_bytes;

        let state = &mut *self.state.write();
        if let Some(row) = state.rows.get_mut(&key)
            && row.content == content
        {
            // The row keeps its `Arc`, by which the prober tells that nothing has changed.
            row.seen_in = state.listing;
            return;
        }
        // The old row goes even if the new one finds no room: better unknown than out of date.
        self.tell_of(state.rows.remove(&key), content.as_deref().ok());
        if let Some(reservation) = self.config.budget.reserve(bytes) {
            let row = Row {
                content,
                seen_in: state.listing,
                _reservation: reservation,
            };
            state.rows.insert(key, row);
        } else if state.overflowed_in.replace(state.listing).is_none() {
            tracing::warn!(
                kind = T::RESOURCE.kind,
                "the cache is full, so new objects are left out; raise --cache-limit or use --watch-namespace"
            );
        }
        self.config.changes.mark();
    }

    pub fn remove(&self, key: &ObjectKey) {
        let state = &mut *self.state.write();
        if let Some(row) = state.rows.remove(key) {
            self.tell_of(Some(row), None);
            self.config.changes.mark();
        }
    }

    /// A listing updates rows in place, so the cache never holds two copies of the cluster.
    pub fn begin_listing(&self) {
        self.state.write().listing += 1;
    }

    /// Drops the rows that the listing did not have. It shows the cluster as it was at `started`.
    pub fn end_listing(&self, started: Instant) {
        let state = &mut *self.state.write();
        state.rows.retain(|_, row| row.seen_in == state.listing);
        if state.overflowed_in != Some(state.listing) {
            state.overflowed_in = None;
        }
        state.confirmed_at = Some(started);
        state.ended_listing = Some(state.listing);
        state.refusal = None;
        state.is_cut_off = false;
        self.config.changes.mark();
    }

    /// Records that the API server was heard from, and had nothing more to tell.
    pub fn confirm(&self) {
        self.state.write().confirmed_at = Some(Instant::now());
    }
}

#[cfg(test)]
mod tests {
    use serde_json::value::to_raw_value;
    use serde_json::{Value, json};

    use super::*;
    use crate::monitor::StoredConfig;

    fn put(store: &Store<StoredConfig>, name: &str, data: Value) {
        store.put(
            ObjectKey::new("n", name),
            &to_raw_value(&json!({"data": data})).unwrap(),
        );
    }

    fn site(store: &Store<StoredConfig>, name: &str) -> String {
        match store.get(&ObjectKey::new("n", name)) {
            Ok(config_map) => config_map.values.site().unwrap().to_owned(),
            Err(why) => why.to_string(),
        }
    }

    #[tokio::test(start_paused = true)]
    async fn rows_are_served_only_while_they_are_known_to_be_current() {
        let store = Store::new(None, StoreConfig::standalone(1 << 20));
        put(&store, "a", json!({"siteId": "one"}));
        assert_eq!(
            site(&store, "a"),
            "ConfigMap n/a cannot be read: the cache has not synced yet"
        );
        store.end_listing(Instant::now());
        tokio::time::advance(Duration::from_secs(60)).await;
        assert_eq!(site(&store, "a"), "one");
        tokio::time::advance(Duration::from_secs(1)).await;
        assert_eq!(
            site(&store, "a"),
            "ConfigMap n/a cannot be read: the cache is cut off from the API server"
        );
        store.confirm();
        assert_eq!(site(&store, "a"), "one");
    }

    #[test]
    fn a_listing_drops_what_it_did_not_see_and_survives_what_it_cannot_decode() {
        let store = Store::new(None, StoreConfig::standalone(1 << 20));
        put(&store, "a", json!({"siteId": "one"}));
        put(&store, "b", json!({"siteId": "two"}));
        store.begin_listing();
        put(&store, "b", json!({"siteId": "two"}));
        put(&store, "c", json!(7));
        store.end_listing(Instant::now());
        assert_eq!(
            [site(&store, "a"), site(&store, "b")],
            ["ConfigMap n/a was not found", "two"]
        );
        let why = site(&store, "c");
        assert!(
            why.starts_with("ConfigMap n/c is unreadable: invalid type"),
            "{why}"
        );
        assert!(
            !store.is_complete(),
            "an unreadable object is one that is missed"
        );

        store.remove(&ObjectKey::new("n", "c"));
        assert!(store.is_complete());
        store.remove(&ObjectKey::new("n", "b"));
        assert_eq!(store.config.budget.used(), 0);
    }

    #[test]
    fn past_the_cap_an_object_is_unknown_and_never_out_of_date() {
        let store = Store::new(None, StoreConfig::standalone(500));
        store.end_listing(Instant::now());
        put(&store, "a", json!({"siteId": "one"}));
        put(&store, "b", json!({"siteId": "two"}));
        assert_eq!(
            [site(&store, "a"), site(&store, "b")],
            ["one", "ConfigMap n/b cannot be read: the cache is full"]
        );
        put(&store, "a", json!({"siteId": "x".repeat(400)}));
        assert_eq!(
            site(&store, "a"),
            "ConfigMap n/a cannot be read: the cache is full"
        );
        assert!(!store.is_complete());
        assert!(store.could_hold_more());
        store.begin_listing();
        put(&store, "b", json!({"siteId": "two"}));
        store.end_listing(Instant::now());
        assert_eq!(
            [site(&store, "a"), site(&store, "b")],
            ["ConfigMap n/a was not found", "two"]
        );
    }
}
