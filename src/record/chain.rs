//! A record as a chain of lines, and the checkpoints that name a place in it.

use std::fmt;
use std::str::FromStr;

use jiff::Timestamp;
use serde::{Serialize, Serializer};

use super::line::{Entry, Line};
use super::link::{Hash, Link};
use crate::text::shown;

/// Names one line, and so vouches for all the lines before it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Checkpoint {
    pub cluster: String,
    pub seq: u64,
    pub hash: Hash,
}

/// One record, from its first line to as far as it has been read or written.
#[derive(Clone)]
pub struct Chain {
    cluster: String,
    length: u64,
    last: Hash,
}

impl Chain {
    pub fn new(cluster: &str) -> Self {
        Self {
            cluster: cluster.to_owned(),
            length: 0,
            last: Hash::default(),
        }
    }

    /// The record's id.
    pub fn cluster(&self) -> &str {
        &self.cluster
    }

    /// Which is also the `seq` of the next entry.
    pub fn length(&self) -> u64 {
        self.length
    }

    pub fn checkpoint(&self) -> Option<Checkpoint> {
        Some(Checkpoint {
            cluster: self.cluster.clone(),
            seq: self.length.checked_sub(1)?,
            hash: self.last,
        })
    }

    /// Makes `entry` the next, and returns its line with the text to store.
    pub fn append(&mut self, timestamp: Timestamp, entry: Entry) -> (Line, String) {
        let link = Link {
            cluster: self.cluster.clone(),
            seq: self.length,
            prev: self.last,
        };
        let line = Line::linked(timestamp, entry, link);
        let text = line.to_json();
        self.length += 1;
        self.last = Hash::of(&text);
        (line, text)
    }

    /// Takes `text`, which has `link`, for the next line. The error says why it is not that.
    pub fn follow(&mut self, link: &Link, text: &str) -> Result<(), String> {
        let (seq, expected) = (link.seq, self.length);
        if link.cluster != self.cluster {
            let other = shown(&link.cluster);
            return Err(format!("entry {seq} is of another record, {other}"));
        }
        if seq != expected {
            return Err(format!(
                "entry {seq} is where entry {expected} should be, so a line was dropped, repeated or moved"
            ));
        }
        Link::check(seq, link.prev, self.last)?;
        self.length += 1;
        self.last = Hash::of(text);
        Ok(())
    }
}

impl fmt::Display for Checkpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", shown(&self.cluster), self.seq, self.hash)
    }
}

impl FromStr for Checkpoint {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = Vec::from_iter(text.trim().rsplitn(3, ':'));
        let [hash, seq, cluster] = parts[..] else {
            return Err("expected CLUSTER:SEQ:HASH, as the last line of `record verify` has it");
        };
        Ok(Self {
            cluster: cluster.to_owned(),
            seq: seq.parse().map_err(|_| "its SEQ is no number")?,
            hash: hash.parse()?,
        })
    }
}

impl Serialize for Checkpoint {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
