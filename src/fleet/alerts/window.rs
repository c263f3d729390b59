//! The days that are compared, in UTC.

use std::fmt;

use jiff::civil::Date;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp, ToSpan};

use crate::fleet::history::Span;

/// Both days are included.
#[derive(Clone, Copy)]
pub struct Window {
    pub first: Date,
    pub last: Date,
}

impl Window {
    pub(super) fn ending_on(last: Date, days: u16) -> Self {
        let first = last.saturating_sub((i32::from(days) - 1).days());
        Self { first, last }
    }

    pub(super) fn is_in_the_newer_half(self, day: Date) -> bool {
        self.last.duration_since(day) <= day.duration_since(self.first)
    }

    pub(super) fn span(self) -> Span {
        Span::new(span_of(self.first).start, span_of(self.last).end)
    }
}

impl fmt::Display for Window {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "from {} to {}", self.first, self.last)
    }
}

/// The last whole day before `now`.
pub fn yesterday(now: Timestamp) -> Date {
    Offset::UTC.to_datetime(now).date().saturating_sub(1.day())
}

/// From its midnight to the next. Timestamps end a day or two before dates do.
pub(super) fn span_of(day: Date) -> Span {
    let start = Offset::UTC
        .to_timestamp(day.into())
        .unwrap_or(Timestamp::MAX);
    let end = start.checked_add(SignedDuration::from_hours(24));
    Span::new(start, end.unwrap_or(Timestamp::MAX))
}
