//! Sorts the lines of some files, or of one cluster, into records, and makes one [`Past`] of them.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::approved::PolicyTerm;
use super::coverage::Coverage;
use super::links::{Checked, Links, Place};
use super::log::Log;
use super::past::Past;
use super::record::Record;
use super::timeline::Timeline;
use crate::manifest::FileError;
use crate::record::{Checkpoint, Entry, Line, Look};
use crate::text::shown;
use crate::unseen::Unseen;

#[derive(Default)]
pub struct Reader {
    /// By id.
    records: BTreeMap<String, (Record, Links)>,
    log: Log,
    statuses: Vec<Timeline>,
    inputs: Vec<Input>,
    origin: Origin,
    /// The id of the record that a leader has just been seen to keep.
    current: Option<String>,
    past: Past,
}

#[derive(Default, PartialEq)]
enum Origin {
    /// They may be of any number of clusters.
    #[default]
    Files,
    Cluster {
        context: Option<String>,
    },
}

struct Input {
    name: String,
    /// It has none of a log's other lines, so no entry may be missing from it.
    is_an_export: bool,
}

impl Reader {
    /// For the cluster that errors call `label`.
    pub fn of_a_cluster(label: String, context: Option<String>) -> Self {
        let mut reader = Self {
            origin: Origin::Cluster { context },
            ..Self::default()
        };
        reader.begin_a_file(label);
        reader
    }

    pub fn begin_a_file(&mut self, name: String) {
        self.inputs.push(Input {
            name,
            is_an_export: true,
        });
    }

    /// `text` is `line` as it was written, which is on the line `number` of the latest file.
    pub fn add(&mut self, line: Line, text: &str, number: usize) {
        let input = self.inputs.len() - 1;
        let Some(link) = line.link() else {
            self.inputs[input].is_an_export &= matches!(line.entry, Entry::Period(_));
            return self.log.add(line, input);
        };
        let (record, links) = self.records.entry(link.cluster.clone()).or_default();
        let place = Place {
            input,
            line: number,
        };
        links.add(&link, text, line.timestamp, place);
        record.add(link.seq, line.timestamp, line.entry);
    }

    pub fn skip_a_line(&mut self) {
        self.past.skipped_lines += 1;
    }

    pub fn report(&mut self, unseen: Unseen) {
        self.past.unseen.push(unseen);
    }

    /// Adds a look that the record `id` does not have in full yet. If it `lasts`, the record has no end.
    pub fn add_the_leases_look(&mut self, id: &str, look: &Look, lasts: bool) {
        if let Some((record, _)) = self.records.get_mut(id) {
            record.looks.extend(look);
            self.current = lasts.then(|| id.to_owned());
        }
    }

    pub fn add_a_status(&mut self, timeline: Timeline) {
        self.statuses.push(timeline);
    }

    /// Says that nothing is known of the cluster after `known_until`, and why.
    pub fn doubt(&mut self, known_until: Timestamp, why: Unseen) {
        self.past.doubts.push((known_until, why));
    }

    pub fn finish(mut self) -> Past {
        let records = std::mem::take(&mut self.records);
        let has_several = records.len() > 1;
        let mut timelines = Vec::new();
        let mut next_begins = Timestamp::MAX;
        for (id, (mut record, links)) in records.into_iter().rev() {
            let chain = links.check();
            self.verify(&id, &chain);
            record.extend_the_last_look(&chain);
            let name = record.looks.cluster_name().map(str::to_owned);
            let cluster = match &self.origin {
                Origin::Cluster { context } => context.clone().or(name),
                Origin::Files => name.or_else(|| has_several.then(|| id.clone())),
            };
            let coverage = Coverage::new(&id, cluster.as_deref(), &record.looks, &chain);
            let is_current = self.current.as_ref() == Some(&id);
            self.past
                .gaps
                .extend(coverage.gaps((!is_current).then_some(next_begins)));
            let reach = coverage.reach();
            let terms = std::mem::take(&mut record.policies).into_values();
            let approved = PolicyTerm::approved(terms, cluster.as_deref(), next_begins);
            self.past.policies.splice(..0, approved);
            // In one cluster, a record speaks for the time until the next begins.
            if self.origin != Origin::Files {
                next_begins = reach.start;
            }
            for mut timeline in record.into_timelines(&chain, reach.end.max(chain.reach.end)) {
                timeline.cluster.clone_from(&cluster);
                timelines.push(timeline);
            }
        }
        self.past.checkpoints.reverse();
        // A record knows exactly which of its lines a log has lost.
        if self.log.has_periods() || timelines.is_empty() {
            self.past.gaps.extend(self.log.gaps());
        }
        timelines.extend(self.log.into_timelines());
        timelines.extend(self.statuses);
        Past {
            timelines: merged(timelines),
            ..self.past
        }
    }

    fn verify(&mut self, id: &str, chain: &Checked) {
        let mut holes = chain.holes.iter();
        let dropped = holes.find(|hole| self.inputs[hole.place.input].is_an_export);
        let dropped = dropped.map(|hole| (hole.place, hole.to_string()));
        if let Some((place, why)) = chain.fault.clone().or(dropped) {
            let why = format!("the record {} does not verify: {why}", shown(id));
            let error = FileError {
                line: (self.origin == Origin::Files).then_some(place.line),
                ..FileError::new(&self.inputs[place.input].name, why)
            };
            self.report(error.into());
        } else if chain.holes.is_empty() {
            let (seq, hash) = chain.last;
            let cluster = id.to_owned();
            self.past
                .checkpoints
                .push(Checkpoint { cluster, seq, hash });
        }
    }
}

/// With one timeline for each monitor that several sources have, sorted by site.
fn merged(mut timelines: Vec<Timeline>) -> Vec<Timeline> {
    timelines.sort_by(|a, b| (&a.site, &a.key).cmp(&(&b.site, &b.key)));
    let mut merged: Vec<Timeline> = Vec::new();
    for timeline in timelines {
        let same = (merged.iter_mut().rev())
            .take_while(|earlier| (&earlier.site, &earlier.key) == (&timeline.site, &timeline.key))
            .find(|earlier| earlier.shares_a_period_with(&timeline));
        match same {
            Some(earlier) => earlier.merge(timeline),
            None => merged.push(timeline),
        }
    }
    merged
}
