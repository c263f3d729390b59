//! What a site ran, in a form that can be asked about one day after another.

use jiff::{SignedDuration, Timestamp};

use super::span::Span;
use super::timeline::{SitePeriod, Timeline};
use crate::monitor::{Period, Unobserved};

/// Each change of leader leaves a break between two looks. One in which nothing changed, and no longer than this, is bridged.
const LONGEST_HANDOVER: SignedDuration = SignedDuration::from_mins(1);

/// The part of a period that is in some window.
pub struct Stretch<'a> {
    pub period: &'a Period,
    seen: Vec<Span>,
    /// With the times in which nobody can tell.
    possible: Vec<Span>,
}

impl<'a> Stretch<'a> {
    /// Those in `window` of the `monitors` of one site.
    pub fn all(monitors: &[&'a Timeline], window: Span) -> Vec<Self> {
        let mut stretches = Vec::new();
        for timeline in monitors {
            let has_moved = monitors.iter().any(|other| other.succeeds(timeline));
            for (index, entry) in timeline.entries.iter().enumerate() {
                let next = timeline.entries.get(index + 1);
                let ends = [
                    entry.period.until.map(|_| entry.accounted_until()),
                    next.map(|next| next.period.from),
                    timeline.deleted_at,
                    has_moved.then_some(timeline.reach.end),
                ];
                let end = ends.into_iter().flatten().min().unwrap_or(Timestamp::MAX);
                stretches.extend(Self::new(entry, end, window));
            }
        }
        stretches
    }

    /// `None` if it cannot have run in `window`. It is known not to have run after `end`.
    fn new(entry: &'a SitePeriod, end: Timestamp, window: Span) -> Option<Self> {
        let period = &entry.period;
        let gaps = || period.unobserved.iter();
        let idle = gaps().filter(|gap| gap.reason == Unobserved::NO_PODS);
        let mut possible = Span::new(period.from, end)
            .within(window)?
            .without(idle.map(Span::of));
        possible.retain(|span| span.start < span.end);

        let unwatched = entry.unwatched.iter().copied();
        let long = unwatched.filter(|gap| gap.end.duration_since(gap.start) > LONGEST_HANDOVER);
        (!possible.is_empty()).then(|| Self {
            period,
            seen: entry.span().without(gaps().map(Span::of).chain(long)),
            possible,
        })
    }

    pub fn was_seen_throughout(&self, day: Span) -> bool {
        self.seen.iter().any(|seen| seen.within(day) == Some(day))
    }

    pub fn lasts_until(&self, end: Timestamp) -> bool {
        self.possible.iter().any(|span| span.end >= end)
    }

    pub fn may_have_run_in(&self, day: Span) -> bool {
        self.possible.iter().any(|span| day.reaches_into(*span))
    }
}

impl Timeline {
    /// As in a new record, or a new cluster. A source that only ends earlier than another may be out of date instead.
    fn succeeds(&self, earlier: &Self) -> bool {
        let is_the_same_monitor = (&self.cluster, &self.key) == (&earlier.cluster, &earlier.key);
        self.reach.end > earlier.reach.end
            && (is_the_same_monitor || self.reach.start >= earlier.reach.end)
    }

    /// Whether the monitor existed in `window`, and nothing was ever seen of its runtime.
    pub fn is_blank_in(&self, window: Span) -> bool {
        let life = Span::new(self.reach.start, self.deleted_at.unwrap_or(Timestamp::MAX));
        self.entries.is_empty() && window.reaches_into(life)
    }
}
