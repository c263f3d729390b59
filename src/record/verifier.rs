//! Holds an export to its chains, and to the checkpoints that were kept elsewhere.

use super::chain::{Chain, Checkpoint};
use super::link::Link;
use crate::text::shown;

/// Reads the lines of one export in order. It may have several records, one after the other.
pub struct Verifier<'a> {
    chains: Vec<Chain>,
    checkpoints: &'a [Checkpoint],
}

impl<'a> Verifier<'a> {
    pub fn new(checkpoints: &'a [Checkpoint]) -> Self {
        Self {
            chains: Vec::new(),
            checkpoints,
        }
    }

    /// `text` has no line end. The error says why it is not the next line, and then no later line proves anything.
    pub fn add(&mut self, text: &str) -> Result<(), String> {
        let link = Link::read(text)?;
        if self.chains.last().map(Chain::cluster) != Some(&link.cluster) {
            self.chains.push(Chain::new(&link.cluster));
        }
        let chain = self.chains.last_mut().expect("one was just added");
        chain.follow(&link, text)?;
        let mut of_this_line = (self.checkpoints.iter())
            .filter(|kept| kept.seq == link.seq && kept.cluster == link.cluster);
        if of_this_line.any(|kept| Some(kept) != chain.checkpoint().as_ref()) {
            return Err(format!(
                "entry {} does not have the checkpoint's hash, so the record was rewritten at or before it",
                link.seq
            ));
        }
        Ok(())
    }

    pub fn into_chains(self) -> Vec<Chain> {
        self.chains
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
