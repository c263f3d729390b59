//! Gathers the entries of one record, which may come in any order and any number of times, into timelines.

use std::collections::{BTreeMap, HashMap, HashSet};

use jiff::Timestamp;

use super::approved::PolicyTerm;
use super::links::Checked;
use super::looks::{Looks, Watched};
use super::rollout::fold_mixes;
use super::span::Span;
use super::timeline::{CONTROLLER_AWAY, NOT_IN_LOG, SitePeriod, Timeline};
use crate::monitor::{ObjectKey, Period};
use crate::record::{Entry, LoggedPeriod, Look};

#[derive(Default)]
pub(super) struct Record {
    /// By monitor and site.
    lanes: BTreeMap<(ObjectKey, String), Lane>,
    /// `None` for a write that two users claim.
    authors: HashMap<Write, Option<String>>,
    /// A number for each uid, which takes less room.
    uids: HashMap<String, usize>,
    pub looks: Looks,
    /// By their `seq`.
    pub policies: BTreeMap<u64, PolicyTerm>,
}

/// The number of a monitor's uid, and a generation.
type Write = (usize, i64);

struct Lane {
    /// From its first entry to its last.
    entries: Span,
    uids: Vec<String>,
    /// The `seq` of its last change, and the time of that if it was a delete.
    last_change: (u64, Option<Timestamp>),
    /// By their start.
    periods: Vec<Sighting>,
}

/// A period, as its latest entry has it.
struct Sighting {
    period: Period,
    seq: u64,
    written: Timestamp,
    cites: Option<Write>,
    /// Until this time a status vouches for it, and not the record's looks.
    taken_over: Option<Timestamp>,
}

impl Record {
    pub fn add(&mut self, seq: u64, written: Timestamp, entry: Entry) {
        match entry {
            Entry::Period(line) => self.add_period(seq, written, *line),
            Entry::Change(change) => {
                let lane = self.lane(change.monitor, change.site, change.uid, written);
                lane.last_change = lane
                    .last_change
                    .max((seq, change.deleted.then_some(written)));
            }
            Entry::Author(author) => {
                let write = (self.number_of(&author.uid), author.generation);
                let known = self
                    .authors
                    .entry(write)
                    .or_insert_with(|| Some(author.user.clone()));
                known.take_if(|user| *user != author.user);
            }
            Entry::Look(look) => self.looks.add(seq, look),
            Entry::Policy(entry) => {
                self.policies.insert(seq, PolicyTerm::new(*entry, written));
            }
            _ => {}
        }
    }

    fn number_of(&mut self, uid: &str) -> usize {
        if let Some(number) = self.uids.get(uid) {
            return *number;
        }
        self.uids.insert(uid.to_owned(), self.uids.len());
        self.uids.len() - 1
    }

    fn lane(&mut self, key: ObjectKey, site: String, uid: String, written: Timestamp) -> &mut Lane {
        let lane = self.lanes.entry((key, site)).or_insert(Lane {
            entries: Span::new(written, written),
            uids: Vec::new(),
            last_change: (0, None),
            periods: Vec::new(),
        });
        lane.entries = Span::new(
            lane.entries.start.min(written),
            lane.entries.end.max(written),
        );
        if !lane.uids.iter().rev().any(|known| *known == uid) {
            lane.uids.push(uid);
        }
        lane
    }

    fn add_period(&mut self, seq: u64, written: Timestamp, mut line: LoggedPeriod) {
        let uid = line.uid.take().unwrap_or_default();
        let cites = line
            .generation
            .map(|generation| (self.number_of(&uid), generation));
        let taken_over = line.taken_over.then_some(written);
        let (key, mut period) = line.into_parts();
        period.unobserved.shrink_to_fit();
        let (site, from) = (period.site.clone(), period.from);
        let sighting = Sighting {
            period,
            seq,
            written,
            cites,
            taken_over,
        };
        let periods = &mut self.lane(key, site, uid, written).periods;
        match periods.binary_search_by_key(&from, |known| known.period.from) {
            Ok(index) => periods[index].merge(sighting),
            Err(index) => periods.insert(index, sighting),
        }
    }

    /// A leader writes only while it looks, so its entries show that its last look went on until them.
    pub fn extend_the_last_look(&mut self, chain: &Checked) {
        let latest = self
            .looks
            .latest()
            .filter(|(seq, _)| chain.hole_after(*seq).is_none());
        let Some((_, look)) = latest else {
            return;
        };
        let lanes = self.lanes.iter();
        let in_its_sight = lanes.filter(|((key, _), _)| look.namespaces.covers(&key.namespace));
        let ends = in_its_sight.map(|(_, lane)| lane.entries.end);
        let look = ends.fold(look.clone(), Look::extended_to);
        self.looks.extend(&look);
    }

    /// Nothing is known of any time after `known_until`.
    pub fn into_timelines(self, chain: &Checked, known_until: Timestamp) -> Vec<Timeline> {
        let of_all = self.looks.at(None).breaks;
        let mut by_namespace = HashMap::new();
        let mut timelines = Vec::new();
        for ((key, site), lane) in self.lanes {
            let watched = by_namespace
                .entry(key.namespace.clone())
                .or_insert_with(|| self.looks.at(Some(&key.namespace)));
            let has_lost_lines =
                (lane.periods.last()).is_some_and(|last| chain.hole_after(last.seq).is_some());
            let entries = in_order(lane.periods, &self.authors, watched, chain);
            let mut timeline = Timeline::new(key, site, entries, known_until);
            timeline.reach.start = timeline.reach.start.min(lane.entries.start);
            timeline.why_it_fades = if has_lost_lines {
                NOT_IN_LOG
            } else {
                CONTROLLER_AWAY
            };
            let breaks = watched.breaks_in(timeline.reach);
            timeline.passed_over = breaks
                .filter(|gap| of_all.binary_search(gap).is_err())
                .collect();
            timeline.deleted_at = lane.last_change.1;
            timeline.uids = lane.uids;
            timelines.push(timeline);
        }
        timelines
    }
}

fn in_order(
    mut sightings: Vec<Sighting>,
    authors: &HashMap<Write, Option<String>>,
    watched: &Watched,
    chain: &Checked,
) -> Vec<SitePeriod> {
    // After a clock was set back, the period that lasts may have begun before others that it follows.
    let newest = (0..sightings.len()).max_by_key(|index| sightings[*index].seq);
    if let Some(index) = newest.filter(|index| sightings[*index].period.until.is_none()) {
        sightings[index..].rotate_left(1);
    }
    let mut entries: Vec<SitePeriod> = Vec::with_capacity(sightings.len());
    let mut cited = HashSet::new();
    let (mut unasked, mut may_have_lost_lines) = (0, false);
    for sighting in sightings {
        let (cites, hole) = (sighting.cites, chain.hole_after(sighting.seq));
        let has_no_end = sighting.period.until.is_none();
        let mut entry = sighting.into_entry(watched, hole.map(|hole| hole.span.start));
        if let Some(before) = entries.last_mut().filter(|_| may_have_lost_lines) {
            before.account_for_lost_lines(entry.period.from);
        }
        // Once a change has had its period, a later return to its values was somebody else's doing.
        if let Some(write) = cites.filter(|write| cited.insert(*write)) {
            entry.changed_by = authors.get(&write).cloned().flatten();
            fold_mixes(&mut entries, unasked, &entry);
        }
        unasked = if cites.is_some() { 0 } else { unasked + 1 };
        may_have_lost_lines = has_no_end || hole.is_some();
        entries.push(entry);
    }
    entries
}

impl Sighting {
    /// Each entry holds the whole period, so the later counts.
    fn merge(&mut self, mut other: Self) {
        if other.seq > self.seq {
            std::mem::swap(self, &mut other);
        }
        self.taken_over = self.taken_over.max(other.taken_over);
        // A period lists only so many gaps, and joins the oldest. The earlier entry has those apart.
        let (gaps, mut earlier) = (&mut self.period.unobserved, other.period.unobserved);
        if let Some(joined) = gaps.first().filter(|gap| gap.until.is_some())
            && earlier
                .first()
                .is_some_and(|first| first.from == joined.from)
            && let Some(last) = earlier.iter().rposition(|gap| gap.until == joined.until)
        {
            earlier.truncate(last + 1);
            earlier.extend(gaps.drain(1..));
            *gaps = earlier;
        }
    }

    /// A missing entry may have ended the period, so it is known to last only until `lines_lost_after`.
    fn into_entry(self, watched: &Watched, lines_lost_after: Option<Timestamp>) -> SitePeriod {
        let looked_until = watched
            .until
            .min(lines_lost_after.unwrap_or(Timestamp::MAX));
        let mut entry = SitePeriod::new(self.period, looked_until.max(self.written));
        let of_the_record = Span::new(self.taken_over.unwrap_or(Timestamp::MIN), Timestamp::MAX);
        if let Some(span) = entry.span().within(of_the_record) {
            entry.unwatched = watched
                .breaks_in(span)
                .filter_map(|gap| gap.within(span))
                .collect();
        }
        entry.is_a_copy = self.taken_over.is_some();
        entry
    }
}
