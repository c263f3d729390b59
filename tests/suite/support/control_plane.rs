//! Real API servers, which the tests take turns on. Starting one costs more than most tests do.
//!
//! A test has a whole server to itself, since riskgate's CRDs, webhooks and roles are cluster-wide. Before the next
//! test gets it, everything that was created is deleted from etcd.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Seek, SeekFrom};
use std::process::{Child, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine};
use parking_lot::Mutex;
use rustix::process::{Pid, Signal, kill_process};

use super::*;

static IDLE: Mutex<Vec<ControlPlane>> = Mutex::new(Vec::new());

/// Ends the servers and removes their folder once standard input closes, as it does when the tests exit.
const UNTIL_INPUT_CLOSES: &str = r#""$0" . "$@" & read -r _; kill $!; wait; rm -r "$PWD""#;

/// The keys that the API server keeps rewriting by itself.
const ITS_OWN_KEYS: [&str; 2] = ["/registry/leases/kube-system/", "/registry/flowschemas/"];

pub struct ControlPlane {
    script: Child,
    pub folder: Folder,
    pub port: u16,
    etcd_port: u16,
    /// The revision of each key when the API server had just started.
    fresh: BTreeMap<String, String>,
    /// Where the present test's part of the audit log starts.
    audit_start: u64,
}

impl ControlPlane {
    /// One that holds only what a new one does.
    pub fn take() -> Self {
        while let Some(mut idle) = { IDLE.lock().pop() } {
            if idle.reset() {
                return idle;
            }
        }
        Self::start()
    }

    pub fn give_back(self) {
        IDLE.lock().push(self);
    }

    pub fn audit_log(&self) -> String {
        let mut log = File::open(self.folder.path("audit.log")).unwrap();
        log.seek(SeekFrom::Start(self.audit_start)).unwrap();
        std::io::read_to_string(log).unwrap()
    }

    pub fn restart_the_api_server(&self) {
        let ready = self.folder.path("kubeconfig");
        std::fs::remove_file(&ready).unwrap();
        let script = Pid::from_raw(self.folder.read("pid").trim().parse().unwrap()).unwrap();
        kill_process(script, Signal::USR1).unwrap();
        eventually("the API server is ready again", || ready.exists());
    }

    fn start() -> Self {
        let (folder, [port, etcd_port, peer_port]) = (Folder::new(), [(); 3].map(|()| free_port()));
        command("kube-apiserver", "--version").run().exits(0);
        let script = folder
            .command("sh", "-c")
            .args([UNTIL_INPUT_CLOSES, &project("scripts/control-plane.sh")])
            .args([port, etcd_port, peer_port].map(|port| port.to_string()))
            .stdin(Stdio::piped())
            .spawn()
            .unwrap();
        let mut started = Self {
            script,
            folder,
            port,
            etcd_port,
            fresh: BTreeMap::new(),
            audit_start: 0,
        };
        eventually("the API server is ready", || {
            started.folder.path("kubeconfig").exists()
        });
        started.fresh = started.revisions();
        started
    }

    /// False if a test has changed or deleted one of the objects that were there from the start.
    fn reset(&mut self) -> bool {
        let now = self.revisions();
        if self
            .fresh
            .iter()
            .any(|(key, revision)| now.get(key) != Some(revision))
        {
            return false;
        }
        let keys = Vec::from_iter(now.keys());
        // Each run of neighbouring new keys is one range. No key of the API server's own lies in between.
        let folder_of = |key: &str| key.rsplit_once('/').unwrap().0.to_owned();
        for new in keys.split(|key| self.fresh.contains_key(*key)) {
            for run in new.chunk_by(|a, b| folder_of(a) == folder_of(b)) {
                self.etcd("deleterange", run[0], &format!("{}\0", run[run.len() - 1]));
            }
        }
        self.audit_start = self.folder.path("audit.log").metadata().unwrap().len();
        true
    }

    fn revisions(&self) -> BTreeMap<String, String> {
        // `0` is the character after `/`.
        let answer = self.etcd("range", "/registry/", "/registry0");
        let entries = answer["kvs"].as_array().unwrap().iter();
        entries
            .map(|entry| (decode(&entry["key"]), entry["mod_revision"].to_string()))
            .filter(|(key, _)| !ITS_OWN_KEYS.iter().any(|prefix| key.starts_with(prefix)))
            .collect()
    }

    /// Calls etcd's JSON gateway about the keys from `first` to just before `end`.
    fn etcd(&self, call: &str, first: &str, end: &str) -> Value {
        let [key, range_end] = [first, end].map(|key| BASE64_STANDARD.encode(key));
        let body = json!({"key": key, "range_end": range_end, "keys_only": true}).to_string();
        let request = head(&format!("POST /v3/kv/{call} HTTP/1.0"), "", body.len()) + &body;
        exchange(&mut tcp(self.etcd_port).unwrap(), &request)
            .unwrap()
            .json()
    }
}

impl Drop for ControlPlane {
    fn drop(&mut self) {
        // This closes its standard input first.
        self.script.wait().unwrap();
    }
}
