//! The times of which one whole record knows nothing, in words.

use jiff::Timestamp;

use super::links::Checked;
use super::looks::Looks;
use super::past::Gap;
use super::span::Span;
use super::timeline::{CONTROLLER_AWAY, NOT_IN_LOG};
use crate::text::{listed, shown};

pub(super) struct Coverage<'a> {
    /// What people call the record's cluster.
    cluster: Option<&'a str>,
    subject: String,
    looks: &'a Looks,
    chain: &'a Checked,
}

impl<'a> Coverage<'a> {
    pub fn new(id: &str, cluster: Option<&'a str>, looks: &'a Looks, chain: &'a Checked) -> Self {
        let subject = match cluster {
            Some(name) => format!("the record of {}", shown(name)),
            None => format!("the record {}", shown(id)),
        };
        Self {
            cluster,
            subject,
            looks,
            chain,
        }
    }

    /// From the first look that saw any namespace to the last. A log with no look in it reaches as far as its entries.
    pub fn reach(&self) -> Span {
        let entries = self.chain.reach;
        if self.looks.latest().is_none() {
            return entries;
        }
        let watched = self.looks.at(None);
        let start = watched.from.clamp(entries.start, entries.end);
        Span::new(start, watched.until.max(start))
    }

    /// The time after its end is a gap up to `silent_until`. `None` is for a record that is being kept.
    pub fn gaps(&self, silent_until: Option<Timestamp>) -> Vec<Gap> {
        let mut gaps = self.beyond_its_reach(silent_until);
        gaps.extend(self.within_its_reach());
        for gap in &mut gaps {
            gap.cluster = self.cluster.map(str::to_owned);
        }
        gaps
    }

    fn beyond_its_reach(&self, silent_until: Option<Timestamp>) -> Vec<Gap> {
        let (subject, reach) = (&self.subject, self.reach());
        let mut text = match silent_until {
            None => format!("{subject} begins at {:.0}", reach.start),
            Some(_) => format!("{subject} reaches only {}", between(reach)),
        };
        if let Some((_, look)) = self.looks.latest()
            && !look.namespaces.are_all()
        {
            let namespaces = listed(look.namespaces.names());
            text += &format!("; the namespaces in its last look are {namespaces}");
        }
        let [before, mut after] = Gap::around(reach, &text);
        let Some(until) = silent_until else {
            return vec![before];
        };
        after.span.end = until.max(reach.end);
        vec![before, after]
    }

    fn within_its_reach(&self) -> Vec<Gap> {
        let subject = &self.subject;
        let mut gaps = Vec::new();
        for span in self.looks.at(None).breaks {
            let text = format!("{subject} has no look {}", between(span));
            gaps.push(Gap::new(span, CONTROLLER_AWAY, text));
        }
        for hole in &self.chain.holes {
            let when = match hole.first {
                0 => format!("before {:.0}", hole.span.end),
                _ => between(hole.span),
            };
            let text = format!("in {subject}, {hole}, {when}");
            gaps.push(Gap::new(hole.span, NOT_IN_LOG, text).lingering());
        }
        for &span in &self.chain.repeated_times {
            let times = between(span);
            let text =
                format!("the clock of {subject} went back, so its times {times} are in doubt");
            gaps.push(Gap::new(span, "ClockWentBack", text));
        }
        gaps.sort_by_key(|gap| gap.span);
        gaps
    }
}

fn between(Span { start, end }: Span) -> String {
    format!("from {start:.0} to {end:.0}")
}
