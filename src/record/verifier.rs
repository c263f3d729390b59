//! Holds an export to its chains, to its signatures, and to the checkpoints that were kept elsewhere.

use super::chain::{Chain, Checkpoint};
use super::line::{Entry, Line, NotALine};
use super::link::Link;
use super::policy::{PolicyEntry, SignatureCheck};
use crate::text::shown;

/// Reads the lines of one export in order. It may have several records, one after the other.
pub struct Verifier<'a> {
    records: Vec<(Chain, SignatureCheck)>,
    checkpoints: &'a [Checkpoint],
}

impl<'a> Verifier<'a> {
    pub fn new(checkpoints: &'a [Checkpoint]) -> Self {
        Self {
            records: Vec::new(),
            checkpoints,
        }
    }

    /// `text` has no line end. The error says why it is not the next line, and then no later line proves anything.
    pub fn add(&mut self, text: &str) -> Result<(), String> {
        let link = Link::read(text)?;
        if self.records.last().map(|(chain, _)| chain.cluster()) != Some(&link.cluster) {
            (self.records).push((Chain::new(&link.cluster), SignatureCheck::default()));
        }
        let (chain, signatures) = self.records.last_mut().expect("one was just added");
        chain.follow(&link, text)?;
        let mut of_this_line = (self.checkpoints.iter())
            .filter(|kept| kept.seq == link.seq && kept.cluster == link.cluster);
        if of_this_line.any(|kept| Some(kept) != chain.checkpoint().as_ref()) {
            return Err(format!(
                "entry {} does not have the checkpoint's hash, so the record was rewritten at or before it",
                link.seq
            ));
        }
        let checked = match PolicyEntry::may_be_in(text).then(|| Line::parse(text)) {
            Some(Ok(Line {
                entry: Entry::Policy(entry),
                ..
            })) => signatures.add(link.seq, &entry),
            Some(Err(why @ NotALine::Damaged)) => Err(why.to_string()),
            _ => Ok(()),
        };
        checked.map_err(|why| format!("entry {}: {why}", link.seq))
    }

    pub fn into_records(self) -> Vec<(Chain, SignatureCheck)> {
        self.records
    }
}

impl Checkpoint {
    /// Says why none of these verified `chains` holds it, if none does.
    pub fn find_in<'a>(&self, chains: impl Iterator<Item = &'a Chain>) -> Result<(), String> {
        let lengths = chains
            .filter(|chain| chain.cluster() == self.cluster)
            .map(Chain::length);
        match lengths.max() {
            Some(length) if length > self.seq => Ok(()),
            Some(length) => Err(format!(
                "the record ends at entry {}, before the checkpoint's entry {}",
                length.saturating_sub(1),
                self.seq
            )),
            None => Err(format!("there is no record {}", shown(&self.cluster))),
        }
    }
}
