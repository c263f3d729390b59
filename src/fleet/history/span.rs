//! Stretches of time, and sums of them.

use jiff::{SignedDuration, Timestamp};

use crate::monitor::Unobserved;

/// Both ends are included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    pub start: Timestamp,
    pub end: Timestamp,
}

impl Span {
    pub const ALWAYS: Self = Self::new(Timestamp::MIN, Timestamp::MAX);

    pub const fn new(start: Timestamp, end: Timestamp) -> Self {
        Self { start, end }
    }

    pub fn of(gap: &Unobserved) -> Self {
        Self::new(gap.from, gap.until.unwrap_or(Timestamp::MAX))
    }

    /// The time in both, which may be one moment.
    pub fn within(self, other: Self) -> Option<Self> {
        let common = Self::new(self.start.max(other.start), self.end.min(other.end));
        (common.start <= common.end).then_some(common)
    }

    /// A gap's own ends were seen, so touching one is not enough.
    pub fn reaches_into(self, gap: Self) -> bool {
        gap.start < self.end && self.start < gap.end
    }

    /// What is left of this without `gaps`, in order.
    pub fn without(self, gaps: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut left = Vec::new();
        let mut start = self.start;
        for gap in Self::union(gaps.into_iter().filter(|gap| self.reaches_into(*gap))) {
            if start <= gap.start {
                left.push(Self::new(start, gap.start));
            }
            start = gap.end;
        }
        if start <= self.end {
            left.push(Self::new(start, self.end));
        }
        left
    }

    /// The same time, in order and with no overlap.
    pub fn union(spans: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut spans = Vec::from_iter(spans);
        spans.sort_unstable();
        spans.dedup_by(|later, earlier| {
            let touches = later.start <= earlier.end;
            if touches {
                earlier.end = earlier.end.max(later.end);
            }
            touches
        });
        spans
    }

    pub fn total(spans: &[Self]) -> SignedDuration {
        let lengths = spans.iter().map(|span| span.end.duration_since(span.start));
        lengths.sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn span((start, end): (i64, i64)) -> Span {
        let at = |second| Timestamp::from_second(second).unwrap();
        Span::new(at(start), at(end))
    }

    #[test]
    fn gaps_in_any_order_leave_the_rest_with_their_own_ends() {
        let gaps = [(8, 20), (2, 4), (3, 5), (0, 0), (-5, -1)].map(span);
        assert_eq!(span((0, 10)).without(gaps), [(0, 2), (5, 8)].map(span));
        assert_eq!(span((3, 3)).without(gaps), []);
        assert_eq!(span((2, 2)).without(gaps), [span((2, 2))]);
    }
}
