//! A store of ConfigMaps, fed by a scripted API server on paused time.

use std::collections::VecDeque;
use std::time::Duration;

use bytes::Bytes;
use hyper::StatusCode;
use parking_lot::Mutex;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use super::reflector::Reflector;
use super::source::{Source, WatchStream};
use crate::cluster::api::ApiError;
use crate::cluster::store::{Store, StoreConfig};
use crate::monitor::{ObjectKey, StoredConfig};

const CUT_OFF: &str = "ConfigMap n/a cannot be read: the cache is cut off from the API server";

/// What happens next in a watch. It ends in order after the last.
#[derive(Clone)]
enum Step {
    Send(String),
    Wait(u64),
}

/// Answers lists and watches in turn. Once a script has run out, its requests are refused.
struct Script {
    lists: Mutex<VecDeque<Vec<Value>>>,
    watches: Mutex<VecDeque<Vec<Step>>>,
    requests: Mutex<Vec<String>>,
}

impl Source for &Script {
    type Stream = VecDeque<Step>;

    async fn list(&self, mut each: impl FnMut(&RawValue) + Send) -> Result<String, ApiError> {
        self.requests.lock().push("list".to_owned());
        for object in self.lists.lock().pop_front().ok_or_else(unavailable)? {
            each(&to_raw_value(&object).unwrap());
        }
        Ok("1".to_owned())
    }

    async fn watch(&self, resource_version: &str, _: Duration) -> Result<Self::Stream, ApiError> {
        self.requests
            .lock()
            .push(format!("watch from {resource_version}"));
        Ok(self
            .watches
            .lock()
            .pop_front()
            .ok_or_else(unavailable)?
            .into())
    }
}

impl WatchStream for VecDeque<Step> {
    async fn next_chunk(&mut self) -> Result<Option<Bytes>, ApiError> {
        while let Some(step) = self.pop_front() {
            match step {
                Step::Send(text) => return Ok(Some(text.into())),
                Step::Wait(seconds) => sleep(Duration::from_secs(seconds)).await,
            }
        }
        Ok(None)
    }
}

fn unavailable() -> ApiError {
    ApiError::refused(StatusCode::SERVICE_UNAVAILABLE, b"the script has ended")
}

fn config_map(name: &str, resource_version: &str, site: &str) -> Value {
    json!({
        "metadata": {"namespace": "n", "name": name, "resourceVersion": resource_version},
        "data": {"siteId": site},
    })
}

fn line(kind: &str, object: Value) -> String {
    format!("{}\n", json!({"type": kind, "object": object}))
}

fn event(kind: &str, object: Value) -> Step {
    Step::Send(line(kind, object))
}

struct Outcome {
    store: Store<StoredConfig>,
    requests: Vec<String>,
}

impl Outcome {
    /// The site in the ConfigMap `name`, or why it cannot be read.
    fn site(&self, name: &str) -> String {
        match self.store.get(&ObjectKey::new("n", name)) {
            Ok(config_map) => config_map.values.site().unwrap().to_owned(),
            Err(why) => why.to_string(),
        }
    }
}

/// Runs the script for `seconds`, against a store that is stale after 60 and so watches for 15.
async fn run(seconds: u64, lists: Vec<Vec<Value>>, watches: Vec<Vec<Step>>) -> Outcome {
    let script = Script {
        lists: Mutex::new(lists.into()),
        watches: Mutex::new(watches.into()),
        requests: Mutex::default(),
    };
    let store = Store::new(None, StoreConfig::standalone(1 << 20));
    let running = Reflector::new(&script, &store).run();
    timeout(Duration::from_secs(seconds), running)
        .await
        .unwrap_err();
    Outcome {
        store,
        requests: script.requests.into_inner(),
    }
}

fn one_list() -> Vec<Vec<Value>> {
    vec![vec![config_map("a", "1", "seoul")]]
}

#[tokio::test(start_paused = true)]
async fn events_change_the_store_and_the_next_watch_resumes_after_them() {
    let added = line("ADDED", config_map("b", "2", "busan"));
    let (first_half, second_half) = added.split_at(20);
    let watch = vec![
        Step::Send(first_half.to_owned()),
        Step::Send(second_half.to_owned() + &line("DELETED", config_map("a", "3", "seoul"))),
        event("MODIFIED", config_map("b", "4", "daegu")),
        event("BOOKMARK", json!({"metadata": {"resourceVersion": "9"}})),
        Step::Wait(15),
    ];
    let outcome = run(20, one_list(), vec![watch, vec![Step::Wait(15)]]).await;
    assert_eq!(outcome.site("a"), "ConfigMap n/a was not found");
    assert_eq!(outcome.site("b"), "daegu");
    assert_eq!(outcome.requests, ["list", "watch from 1", "watch from 9"]);
}

#[tokio::test(start_paused = true)]
async fn quiet_watches_that_last_keep_the_store_current() {
    let outcome = run(290, one_list(), vec![vec![Step::Wait(15)]; 20]).await;
    assert_eq!(outcome.site("a"), "seoul");
    assert_eq!(outcome.requests[1..], ["watch from 1"; 20]);
}

#[tokio::test(start_paused = true)]
async fn an_expired_resource_version_leads_to_a_new_list() {
    let lists = vec![
        vec![config_map("a", "1", "seoul")],
        vec![config_map("a", "7", "busan")],
    ];
    let gone = vec![event("ERROR", json!({"kind": "Status", "code": 410}))];
    let outcome = run(5, lists, vec![gone, vec![Step::Wait(15)]]).await;
    assert_eq!(outcome.site("a"), "busan");
    assert_eq!(
        outcome.requests,
        ["list", "watch from 1", "list", "watch from 1"]
    );
}

#[tokio::test(start_paused = true)]
async fn a_watch_that_never_ends_is_given_up_and_proves_nothing() {
    let outcome = run(61, one_list(), vec![vec![Step::Wait(3600)]]).await;
    assert_eq!(outcome.site("a"), CUT_OFF);
    assert_eq!(outcome.requests[..3], ["list", "watch from 1", "list"]);
}

#[tokio::test(start_paused = true)]
async fn a_watch_that_ends_at_once_proves_nothing() {
    let outcome = run(61, one_list(), vec![vec![]; 100]).await;
    assert_eq!(outcome.site("a"), CUT_OFF);
}

#[tokio::test(start_paused = true)]
async fn where_every_watch_ends_at_once_lists_at_a_slowing_pace_keep_the_store_current() {
    let mut lists = one_list();
    lists.extend(vec![vec![config_map("a", "2", "busan")]; 100]);
    let outcome = run(120, lists, vec![vec![]; 100]).await;
    assert_eq!(outcome.site("a"), "busan");
    let lists = outcome
        .requests
        .iter()
        .filter(|request| *request == "list")
        .count();
    // Six short pauses, and then one of 7.5 to 15 s each time.
    assert!((13..=22).contains(&lists), "{lists} lists in two minutes");
}

#[tokio::test(start_paused = true)]
async fn an_event_that_cannot_be_read_is_never_passed_over() {
    let whole = line("MODIFIED", config_map("a", "2", "busan"));
    for broken in [
        whole[..40].to_owned(),
        "not JSON\n".to_owned(),
        line("MODIFIED", json!({"data": {"siteId": "busan"}})),
        line("SURPRISE", config_map("a", "2", "busan")),
    ] {
        let watch = vec![Step::Wait(10), Step::Send(broken.clone())];
        let outcome = run(61, one_list(), vec![watch]).await;
        assert_eq!(outcome.site("a"), CUT_OFF, "after {broken}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_list_with_an_object_that_cannot_be_told_apart_is_no_sync() {
    let outcome = run(5, vec![vec![json!({"data": {}})]], vec![]).await;
    assert_eq!(
        outcome.site("a"),
        "ConfigMap n/a cannot be read: the cache has not synced yet"
    );
}
