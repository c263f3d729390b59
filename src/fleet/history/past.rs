//! All that some sources say of the past, before any question is put to it.

use jiff::Timestamp;

use super::approved::PolicyTerm;
use super::span::Span;
use super::timeline::Timeline;
use crate::record::Checkpoint;
use crate::unseen::Unseen;

pub(super) const OUT_OF_REACH: &str = "OutOfReach";

#[derive(Default)]
pub struct Past {
    pub timelines: Vec<Timeline>,
    pub(super) gaps: Vec<Gap>,
    /// Only those that anybody approved, or that were taken on trust.
    pub(super) policies: Vec<PolicyTerm>,
    /// The newest of each record that was read whole, and is intact.
    pub checkpoints: Vec<Checkpoint>,
    /// The lines of logs that gave nothing.
    pub(super) skipped_lines: usize,
    /// What could not be read, or does not verify.
    pub unseen: Vec<Unseen>,
    /// Why a cluster's present is not known, each with the time up to which its past is.
    pub(super) doubts: Vec<(Timestamp, Unseen)>,
}

/// A time of which a whole source has no record.
#[derive(Clone, Debug, PartialEq)]
pub struct Gap {
    pub cluster: Option<String>,
    pub span: Span,
    pub reason: &'static str,
    pub text: String,
    /// Whether it leaves all later times in doubt too. A lost line may have been the only one of a period that still lasts.
    pub(super) lingers: bool,
}

impl Gap {
    pub(super) fn new(span: Span, reason: &'static str, text: String) -> Self {
        Self {
            cluster: None,
            span,
            reason,
            text,
            lingers: false,
        }
    }

    pub(super) fn lingering(self) -> Self {
        Self {
            lingers: true,
            ..self
        }
    }

    /// The times before and after the `reach` of a source.
    pub(super) fn around(reach: Span, text: &str) -> [Self; 2] {
        let spans = [
            Span::new(Timestamp::MIN, reach.start),
            Span::new(reach.end, Timestamp::MAX),
        ];
        spans.map(|span| Self::new(span, OUT_OF_REACH, text.to_owned()))
    }

    pub(super) fn matters_to(&self, question: Span) -> bool {
        let end = if self.lingers {
            Timestamp::MAX
        } else {
            self.span.end
        };
        question.reaches_into(Span::new(self.span.start, end))
    }
}

impl Past {
    /// With what is known of another cluster. The two never speak for each other.
    pub fn and(mut self, other: Self) -> Self {
        self.timelines.extend(other.timelines);
        self.gaps.extend(other.gaps);
        self.policies.extend(other.policies);
        self.checkpoints.extend(other.checkpoints);
        self.skipped_lines += other.skipped_lines;
        self.unseen.extend(other.unseen);
        self.doubts.extend(other.doubts);
        self
    }

    /// What was not seen, for a question that reaches up to `end`.
    pub fn unseen_up_to(&self, end: Timestamp) -> Vec<Unseen> {
        let doubts = self
            .doubts
            .iter()
            .filter(|(known_until, _)| *known_until < end);
        let doubts = doubts.map(|(_, why)| why);
        self.unseen.iter().chain(doubts).cloned().collect()
    }
}
