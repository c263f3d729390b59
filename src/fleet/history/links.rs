//! Checks the chain of entries that come in any order and any number of times, as they do from several replicas' logs.

use std::fmt;

use jiff::{SignedDuration, Timestamp};

use super::span::Span;
use crate::record::{Hash, Link};

/// Replicas' clocks, and the times at which they write, differ by less than this.
const SLACK: SignedDuration = SignedDuration::from_secs(5);

/// Where a line was read.
#[derive(Clone, Copy)]
pub(super) struct Place {
    /// The number of the file or the cluster.
    pub input: usize,
    pub line: usize,
}

struct Seen {
    seq: u64,
    prev: Hash,
    hash: Hash,
    timestamp: Timestamp,
    place: Place,
}

#[derive(Default)]
pub(super) struct Links(Vec<Seen>);

/// Entries that are in no input.
pub(super) struct Hole {
    pub first: u64,
    pub last: u64,
    /// From the entry before them to the one after.
    pub span: Span,
    /// That of the entry after them.
    pub place: Place,
}

impl fmt::Display for Hole {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { first, last, .. } = self;
        if first == last {
            write!(f, "entry {first} is missing")
        } else {
            write!(f, "the entries {first} to {last} are missing")
        }
    }
}

pub(super) struct Checked {
    /// From the earliest entry to the latest.
    pub reach: Span,
    pub holes: Vec<Hole>,
    /// The first line that contradicts another.
    pub fault: Option<(Place, String)>,
    /// Times that the record went through twice.
    pub repeated_times: Vec<Span>,
    pub last: (u64, Hash),
}

impl Links {
    pub fn add(&mut self, link: &Link, text: &str, timestamp: Timestamp, place: Place) {
        self.0.push(Seen {
            seq: link.seq,
            prev: link.prev,
            hash: Hash::of(text),
            timestamp,
            place,
        });
    }

    pub fn check(mut self) -> Checked {
        self.0
            .sort_unstable_by_key(|seen| (seen.seq, seen.place.input, seen.place.line));
        let mut checked = Checked {
            reach: Span::new(Timestamp::MAX, Timestamp::MIN),
            holes: Vec::new(),
            fault: None,
            repeated_times: Vec::new(),
            last: Default::default(),
        };
        let mut before = None;
        for seen in &self.0 {
            if let Err(why) = checked.step(before.replace(seen), seen) {
                checked.fault.get_or_insert((seen.place, why));
            }
        }
        checked
    }
}

impl Checked {
    fn step(&mut self, before: Option<&Seen>, seen: &Seen) -> Result<(), String> {
        let (seq, time) = (seen.seq, seen.timestamp);
        self.reach = Span::new(self.reach.start.min(time), self.reach.end.max(time));
        self.last = (seq, seen.hash);
        let earlier_time = before.map_or(Timestamp::MIN, |before| before.timestamp);
        if earlier_time.duration_since(time) > SLACK {
            self.repeated_times.push(Span::new(time, earlier_time));
        }
        match before {
            Some(before) if before.seq == seq && before.hash == seen.hash => Ok(()),
            Some(before) if before.seq == seq => Err(format!(
                "entry {seq} is not the same here as in another place"
            )),
            Some(before) if before.seq + 1 == seq => Link::check(seq, seen.prev, before.hash),
            None if seq == 0 => Link::check(seq, seen.prev, Hash::default()),
            _ => {
                self.holes.push(Hole {
                    first: before.map_or(0, |before| before.seq + 1),
                    last: seq - 1,
                    span: Span::new(earlier_time, time),
                    place: seen.place,
                });
                Ok(())
            }
        }
    }

    /// The first hole after the entry `seq`.
    pub fn hole_after(&self, seq: u64) -> Option<&Hole> {
        self.holes
            .get(self.holes.partition_point(|hole| hole.first <= seq))
    }
}
