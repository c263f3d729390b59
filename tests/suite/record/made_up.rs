//! Records that are written here, by the format in docs/auditor.md. Times are minutes after the start of 2027.

use jiff::{SignedDuration, Timestamp};
use sha2::{Digest, Sha256};

use super::*;

pub fn at(minute: impl Into<f64>) -> String {
    let start: Timestamp = "2027-01-01T00:00:00Z".parse().unwrap();
    (start + SignedDuration::from_secs_f64(minute.into() * 60.0)).to_string()
}

pub fn hash(line: &str) -> String {
    format!("{:x}", Sha256::digest(line))
}

pub struct Record {
    id: &'static str,
    pub lines: Vec<String>,
}

impl Record {
    pub fn empty(id: &'static str) -> Self {
        let lines = Vec::new();
        Self { id, lines }
    }

    /// Its first look begins at minute 0.
    pub fn new(id: &'static str) -> Self {
        Self::empty(id).look(0, 0)
    }

    pub fn add(mut self, minute: impl Into<f64>, entry: Value) -> Self {
        let prev = self.lines.last().map_or("0".repeat(64), |line| hash(line));
        let link = json!({"version": 1, "timestamp": at(minute), "cluster": self.id, "seq": self.lines.len(), "prev": prev});
        self.lines.push(patched(link, entry).to_string());
        self
    }

    pub fn look(self, from: i32, until: i32) -> Self {
        self.add(
            until,
            json!({"message": "look", "namespaces": ["*"], "from": at(from), "until": at(until)}),
        )
    }

    /// An entry about the monitor of `site`.
    pub fn about(self, site: &str, minute: impl Into<f64>, entry: Value) -> Self {
        let monitor = json!({"namespace": site, "name": "risk", "uid": format!("{}-{site}", self.id), "site": site});
        self.add(minute, patched(monitor, entry))
    }

    pub fn begins(self, site: &str, model: &str, from: i32) -> Self {
        self.about(site, from, period(model, from))
    }

    /// Ends the period of `old` that began at `from`, as the next begins.
    pub fn moves(self, site: &str, (old, from): (&str, i32), (new, until): (&str, i32)) -> Self {
        let ended = patched(period(old, from), json!({"until": at(until)}));
        self.about(site, until, ended).begins(site, new, until)
    }

    pub fn text(&self) -> String {
        self.lines.join("\n") + "\n"
    }

    /// What `history` with `flags` makes of it.
    pub fn asked(&self, flags: &str) -> Ran {
        let folder = Folder::with(&[("export", &self.text()), ("policy.yaml", POLICY)]);
        folder.riskgate(&format!("history --log export {flags}"))
    }
}

pub fn period(model: &str, from: impl Into<f64>) -> Value {
    json!({"message": "period", "from": at(from), "model_version": model, "policy_digest": "sha256:0"})
}

/// A period's list of unobserved times, each given by its minutes and its reason.
pub fn unobserved(gaps: &[(i32, i32, &str)]) -> Value {
    let gap = |&(from, until, reason): &(i32, i32, &str)| json!({"from": at(from), "until": at(until), "reason": reason});
    json!({"unobserved": Value::from_iter(gaps.iter().map(gap)).to_string()})
}

/// Seoul runs `bad` from minute 10 to 30. Busan never does.
pub fn two_sites() -> Record {
    Record::new("one")
        .begins("seoul", "model-1", 0)
        .begins("busan", "model-1", 0)
        .moves("seoul", ("model-1", 0), ("bad", 10))
        .moves("seoul", ("bad", 10), ("model-1", 30))
        .look(0, 60)
}
