//! When the leaders of one record looked, and so when none did.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::span::Span;
use crate::record::{Look, Namespaces};

#[derive(Default)]
pub(super) struct Looks {
    /// The end of each, by its start.
    ends: BTreeMap<(Timestamp, Namespaces), Timestamp>,
    /// The last entry for a look, and its `seq`.
    latest: Option<(u64, Look)>,
}

impl Looks {
    pub fn add(&mut self, seq: u64, look: Look) {
        self.extend(&look);
        if self.latest.as_ref().is_none_or(|(known, _)| *known < seq) {
            self.latest = Some((seq, look));
        }
    }

    pub fn extend(&mut self, look: &Look) {
        let key = (look.from, look.namespaces.clone());
        let end = self.ends.entry(key).or_insert(look.until);
        *end = look.until.max(*end);
    }

    pub fn latest(&self) -> Option<&(u64, Look)> {
        self.latest.as_ref()
    }

    pub fn cluster_name(&self) -> Option<&str> {
        let (_, look) = self.latest()?;
        look.cluster_name.as_deref()
    }

    /// The times in which a leader looked at `namespace`, or with `None` at any.
    pub fn at(&self, namespace: Option<&str>) -> Watched {
        let covering = self
            .ends
            .iter()
            .filter(|((_, namespaces), _)| match namespace {
                Some(namespace) => namespaces.covers(namespace),
                None => !namespaces.names().is_empty(),
            });
        let looks = Span::union(covering.map(|((start, _), end)| Span::new(*start, *end)));
        let pairs = looks.windows(2);
        Watched {
            breaks: pairs
                .map(|pair| Span::new(pair[0].end, pair[1].start))
                .collect(),
            from: looks.first().map_or(Timestamp::MAX, |first| first.start),
            until: looks.last().map_or(Timestamp::MIN, |last| last.end),
        }
    }
}

pub(super) struct Watched {
    /// Between two looks, in order.
    pub breaks: Vec<Span>,
    pub from: Timestamp,
    pub until: Timestamp,
}

impl Watched {
    pub fn breaks_in(&self, span: Span) -> impl Iterator<Item = Span> {
        let first = self.breaks.partition_point(|gap| gap.end <= span.start);
        let from_there = self.breaks[first..].iter().copied();
        from_there.take_while(move |gap| gap.start < span.end)
    }
}
