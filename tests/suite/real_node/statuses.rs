//! Every version of every monitor, so that a status that lasted only a moment is seen too.

use std::io::BufReader;
use std::process::Stdio;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use rustix::process::Signal;

use super::node::Node;
use crate::support::*;

/// One version of a monitor. A text that it lacks is empty.
#[derive(Clone, Debug)]
pub struct Seen {
    name: String,
    pub revision: String,
    /// Whether the status is of this spec.
    pub is_current: bool,
    pub ready: String,
    pub action: String,
    pub drifts: Value,
    pub applied: String,
}

impl Seen {
    fn of(monitor: &Value) -> Self {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let status = &monitor["status"];
        Self {
            name: text(&monitor["metadata"]["name"]),
            revision: text(&monitor["spec"]["sourceRevision"]),
            is_current: status["observedGeneration"] == monitor["metadata"]["generation"],
            ready: text(&status["conditions"][0]["status"]),
            action: text(&status["action"]),
            drifts: status["drifts"].clone(),
            applied: text(&status["lastAppliedSourceRevision"]),
        }
    }
}

#[derive(Default)]
struct Recording {
    seen: Vec<Seen>,
    watch: Option<Daemon>,
}

/// Records until it is dropped.
pub struct Statuses(Arc<Mutex<Recording>>);

impl Statuses {
    pub fn record(node: &Node) -> Self {
        let recording = Arc::<Mutex<Recording>>::default();
        let (shared, mut kubectl) = (
            Arc::downgrade(&recording),
            node.kubectl("get riskmonitors --watch -o json"),
        );
        // The API server ends a watch when the CRD changes, as it may in an upgrade.
        std::thread::spawn(move || while follow_one_watch(&mut kubectl, &shared).is_some() {});
        Self(recording)
    }

    /// Waits until the monitor's status is of its present spec, and `holds`.
    #[track_caller]
    pub fn await_latest(&self, name: &str, what: &str, holds: impl Fn(&Seen) -> bool) -> Seen {
        until(&format!("{name} {what}"), || {
            let latest = self
                .0
                .lock()
                .seen
                .iter()
                .rfind(|seen| seen.name == name)
                .cloned();
            latest.filter(|seen| seen.is_current && holds(seen))
        })
    }

    #[track_caller]
    pub fn never(&self, what: &str, holds: impl Fn(&Seen) -> bool) {
        let mut seen = self.0.lock().seen.clone();
        seen.retain(holds);
        assert!(seen.is_empty(), "{what}: {seen:#?}");
    }
}

/// `None` once the recording is dropped, which also ends kubectl.
fn follow_one_watch(
    kubectl: &mut std::process::Command,
    recording: &Weak<Mutex<Recording>>,
) -> Option<()> {
    let mut watch = Daemon(kubectl.stdout(Stdio::piped()).spawn().ok()?, Signal::KILL);
    let output = BufReader::new(watch.0.stdout.take()?);
    recording.upgrade()?.lock().watch = Some(watch);
    let monitors = serde_json::Deserializer::from_reader(output).into_iter();
    for monitor in monitors.map_while(Result::ok) {
        recording.upgrade()?.lock().seen.push(Seen::of(&monitor));
    }
    recording.upgrade().map(drop)
}
