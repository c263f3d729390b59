mod cluster;
mod command;
mod control_plane;
mod fixtures;
mod folder;
mod http;
mod install;
mod loopback;
mod server;

use std::time::{Duration, Instant};

pub use cluster::*;
pub use command::*;
pub use fixtures::*;
pub use folder::*;
pub use http::*;
pub use install::*;
pub use loopback::*;
pub use serde_json::{Value, json};
pub use server::*;

/// Waits for `attempt` to yield. The limit only turns a hang into a failure, so it is generous.
#[track_caller]
pub fn until<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(120);
    loop {
        if let Some(value) = attempt() {
            return value;
        }
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    until(what, || holds().then_some(()));
}

/// The string under `key` in each item of `list`.
pub fn each<'a>(list: &'a Value, key: &str) -> Vec<&'a str> {
    list.as_array()
        .into_iter()
        .flatten()
        .map(|item| item[key].as_str().unwrap_or("null"))
        .collect()
}

/// A path in this repository.
pub fn project(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

pub fn project_file(path: &str) -> String {
    std::fs::read_to_string(project(path)).unwrap()
}

/// The path and text of each file under `folder` of this repository whose name ends in `suffix`.
pub fn project_files(folder: &str, suffix: &str) -> Vec<(String, String)> {
    let mut files = Vec::new();
    for entry in ignore::Walk::new(project(folder)) {
        let absolute = entry.unwrap().path().display().to_string();
        if absolute.ends_with(suffix) {
            let path = &absolute[project("").len()..];
            files.push((path.to_owned(), project_file(path)));
        }
    }
    files
}

#[track_caller]
pub fn time(value: &Value) -> jiff::Timestamp {
    value.as_str().unwrap().parse().unwrap()
}

/// A file with each of `objects` on a line of its own.
pub fn stream(objects: &[Value]) -> String {
    objects.iter().map(|object| format!("{object}\n")).collect()
}

/// Each site of an `exposure -o json`, as `NAME STATE: DETAIL`.
#[track_caller]
pub fn states(ran: &Ran) -> Vec<String> {
    let sites = ran.json()["sites"].take();
    let describe = |site: &Value| {
        let name = site["name"].as_str().or(site["site"].as_str()).unwrap();
        let [state, detail] = ["state", "detail"].map(|key| site[key].as_str().unwrap());
        format!("{name} {state}: {detail}")
    };
    sites.as_array().unwrap().iter().map(describe).collect()
}

pub fn parse_yaml(text: &str) -> Value {
    serde_saphyr::from_str(text).unwrap_or_else(|error| panic!("{error} in\n{text}"))
}
