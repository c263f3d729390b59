//! For how long each site ran a release, and for how long nobody could tell.

use jiff::{SignedDuration, Timestamp};

use super::span::Span;
use super::timeline::{SitePeriod, Timeline};

pub struct SiteTotal<'a> {
    pub site: &'a str,
    /// From the first time that it was seen to run the release to the last.
    pub seen: Option<Span>,
    pub ran: SignedDuration,
    /// `None` for a site of which nothing is recorded.
    pub unobserved: Option<SignedDuration>,
}

impl<'a> SiteTotal<'a> {
    /// `monitors` are the site's timelines, each with its periods of the release.
    pub(super) fn new<'b>(
        site: &'a str,
        monitors: impl Iterator<Item = (&'b Timeline, &'b [&'b SitePeriod])>,
        question: Span,
        now: Timestamp,
    ) -> Self {
        let (mut ran, mut unobserved) = (Vec::new(), None);
        for (timeline, periods) in monitors {
            ran.extend(periods.iter().flat_map(|entry| entry.seen_in(question)));
            let seen = timeline
                .entries
                .iter()
                .flat_map(|entry| entry.seen_in(question));
            let unknown = counted_time(timeline, question, now).without(seen);
            unobserved.get_or_insert_with(Vec::new).extend(unknown);
        }
        let ran = Span::union(ran);
        Self {
            site,
            seen: (ran.first().zip(ran.last()))
                .map(|(first, last)| Span::new(first.start, last.end)),
            ran: Span::total(&ran),
            unobserved: unobserved.map(|spans| Span::total(&Span::union(spans))),
        }
    }
}

/// The time that was asked about. Where the question sets no end, the monitor's own record does.
fn counted_time(timeline: &Timeline, question: Span, now: Timestamp) -> Span {
    let Span { start, end } = timeline.reach;
    Span::new(
        if question.start == Timestamp::MIN {
            start
        } else {
            question.start
        },
        if question.end == Timestamp::MAX {
            end
        } else {
            question.end.min(now.max(end))
        },
    )
}
