//! One line of the record or of the log. The server writes this type, and `history` reads it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

use super::VERSION;
use super::change::{Author, Change};
use super::decision::{Answer, Decision, DecisionLine};
use super::link::{Hash, Link};
use super::look::Look;
use super::period::LoggedPeriod;
use super::policy::PolicyEntry;
use crate::text::inert_json;

/// Only the entry for a policy can come near this.
pub const MAX_LINE_BYTES: usize = 8 << 20;

#[derive(Serialize)]
pub struct Line {
    #[serde(serialize_with = "to_the_microsecond")]
    pub timestamp: Timestamp,
    level: String,
    #[serde(flatten)]
    pub entry: Entry,
    // An entry of the record has all three, and any other line none.
    #[serde(skip_serializing_if = "Option::is_none")]
    cluster: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    seq: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    prev: Option<Hash>,
}

/// What every line has, whatever its entry.
#[derive(Deserialize)]
struct Head {
    timestamp: Timestamp,
    #[serde(default)]
    level: String,
    cluster: Option<String>,
    seq: Option<u64>,
    prev: Option<Hash>,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "message", rename_all = "lowercase")]
pub enum Entry {
    Policy(Box<PolicyEntry>),
    Change(Box<Change>),
    Author(Author),
    Period(Box<LoggedPeriod>),
    Look(Look),

    // The rest are only logged.
    Decision(Box<Decision>),
    #[serde(rename = "policy decision")]
    PolicyDecision {
        #[serde(flatten)]
        answer: Answer,
        #[serde(skip_serializing_if = "Option::is_none")]
        policy_digest: Option<String>,
    },
    #[serde(rename = "runtime decision")]
    RuntimeDecision {
        #[serde(flatten)]
        answer: Answer,
        kind: String,
        monitors: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        rules: Option<String>,
    },
    #[serde(rename = "log lines were lost here, because stderr did not take them")]
    LinesLost {
        lost_lines: u64,
    },
    #[serde(other)]
    Other,
}

/// Why a text gave no [`Line`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NotALine {
    #[error("it is no line of riskgate's")]
    AnotherPrograms,
    /// It is an entry or a decision that was edited, or a piece of what may have been one.
    #[error("it cannot be read")]
    Damaged,
    #[error("only a newer riskgate can read it")]
    Newer,
}

impl Entry {
    fn version(&self) -> u32 {
        match self {
            Self::Policy(policy) => policy.version,
            Self::Change(change) => change.version,
            Self::Author(author) => author.version,
            Self::Period(period) => period.version,
            Self::Look(look) => look.version,
            Self::Decision(decision) => decision.version,
            _ => VERSION,
        }
    }
}

impl Line {
    pub fn new(timestamp: Timestamp, level: &str, entry: Entry) -> Self {
        Self {
            timestamp,
            level: level.to_owned(),
            entry,
            cluster: None,
            seq: None,
            prev: None,
        }
    }

    /// An entry of the record.
    pub fn linked(timestamp: Timestamp, entry: Entry, link: Link) -> Self {
        Self {
            cluster: Some(link.cluster),
            seq: Some(link.seq),
            prev: Some(link.prev),
            ..Self::new(timestamp, "INFO", entry)
        }
    }

    /// `None` for a line that is no entry of the record.
    pub fn link(&self) -> Option<Link> {
        Some(Link {
            cluster: self.cluster.clone()?,
            seq: self.seq?,
            prev: self.prev?,
        })
    }

    /// Without a line end.
    pub fn to_json(&self) -> String {
        inert_json(serde_json::to_string(self).expect("a line has only string keys"))
    }

    fn from_json(json: &str) -> serde_json::Result<Self> {
        if json.contains("\"decision\"")
            && let Ok(line) = serde_json::from_str::<DecisionLine>(json)
            && let (Some(timestamp), "decision", false) =
                (line.timestamp, &*line.message, line.is_linked)
        {
            return Ok(Self::new(
                timestamp,
                &line.level,
                Entry::Decision(line.decision),
            ));
        }
        // Two passes are quicker than the copy that `flatten` would make.
        let head: Head = serde_json::from_str(json)?;
        Ok(Self {
            entry: serde_json::from_str(json)?,
            timestamp: head.timestamp,
            level: head.level,
            cluster: head.cluster,
            seq: head.seq,
            prev: head.prev,
        })
    }

    /// Reads one JSON object, with nothing around it.
    pub fn parse(json: &str) -> Result<Self, NotALine> {
        let Ok(line) = Self::from_json(json) else {
            return Err(why_unreadable(json));
        };
        let is_half_linked = line.prev.is_some() != (line.seq.is_some() && line.cluster.is_some());
        if line.entry.version() > VERSION {
            Err(NotALine::Newer)
        } else if is_half_linked {
            Err(why_unreadable(json))
        } else {
            Ok(line)
        }
    }
}

fn why_unreadable(json: &str) -> NotALine {
    let object: Value = serde_json::from_str(json).unwrap_or_default();
    let is_an_entry = object.get("seq").is_some() && object.get("cluster").is_some();
    if !is_an_entry && object["message"] != "period" && object["message"] != "decision" {
        NotALine::AnotherPrograms
    } else if object["version"].as_u64() > Some(VERSION.into()) {
        NotALine::Newer
    } else {
        NotALine::Damaged
    }
}

/// With a fixed width, so that lines can be sorted as text.
fn to_the_microsecond<S: Serializer>(time: &Timestamp, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&format_args!("{time:.6}"))
}
