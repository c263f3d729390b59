//! The lines of the server's log that are its record. The server writes these types, and `history` reads them.

mod decision;
mod period;
mod values;

use jiff::Timestamp;
use serde::{Deserialize, Serialize, Serializer};

pub use decision::{Answer, Decision};
pub use period::LoggedPeriod;

use crate::text::inert_json;

/// Of `period` and `decision` lines. It rises only if a field changes its meaning.
pub const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Line {
    #[serde(serialize_with = "to_the_microsecond")]
    pub timestamp: Timestamp,
    pub level: String,
    #[serde(flatten)]
    pub entry: Entry,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "message")]
pub enum Entry {
    #[serde(rename = "period")]
    Period(Box<LoggedPeriod>),
    #[serde(rename = "decision")]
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
    LinesLost { lost_lines: u64 },
    /// Any other line of the server's. It shows only that the log reaches its time.
    #[serde(other)]
    Other,
}

/// Why a line of a log gave no [`Line`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NotALine {
    AnotherPrograms,
    /// It is a period or a decision that was edited, or a piece of what may have been one.
    Damaged,
    /// It is in a format from a later release.
    Newer,
}

/// The little that can be read of any line, whatever its version.
#[derive(Deserialize)]
struct Envelope {
    version: Option<u32>,
    /// Docker wraps each line in an object of its own.
    log: Option<String>,
}

impl Line {
    /// With its line end.
    pub fn to_json(&self) -> String {
        inert_json(serde_json::to_string(self).expect("a line has only string keys")) + "\n"
    }

    /// Whatever comes before the JSON is a prefix, such as those of `kubectl logs`.
    pub fn parse(text: &str) -> Result<Self, NotALine> {
        let json = text[text.find('{').unwrap_or(0)..].trim_end();
        if let Ok(line) = serde_json::from_str::<Self>(json) {
            return match &line.entry {
                Entry::Period(period) if period.version > VERSION => Err(NotALine::Newer),
                Entry::Decision(decision) if decision.version > VERSION => Err(NotALine::Newer),
                _ => Ok(line),
            };
        }
        let unescaped = text.replace('\\', "");
        let is_of_the_record = [r#""message":"period""#, r#""message":"decision""#]
            .iter()
            .any(|mark| unescaped.contains(mark));
        match serde_json::from_str(json) {
            Ok(Envelope {
                log: Some(inner), ..
            }) => Self::parse(&inner),
            Err(error) if is_a_fragment(text, &error) => Err(NotALine::Damaged),
            _ if !is_of_the_record => Err(NotALine::AnotherPrograms),
            Ok(Envelope { version, .. }) if version > Some(VERSION) => Err(NotALine::Newer),
            _ => Err(NotALine::Damaged),
        }
    }
}

/// Whether `text` is a line of JSON that has lost its end or its start. Its `message` may be in the lost part.
fn is_a_fragment(text: &str, error: &serde_json::Error) -> bool {
    if text.contains(r#"{""#) {
        error.is_eof()
    } else {
        text.contains(r#"":"#) && text.trim_end().ends_with('}')
    }
}

/// With a fixed width, so that lines can be sorted as text.
fn to_the_microsecond<S: Serializer>(time: &Timestamp, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&format_args!("{time:.6}"))
}
