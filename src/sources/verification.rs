//! Verifies the records in exports or in clusters.

use std::path::Path;

use super::Context;
use crate::files;
use crate::manifest::FileError;
use crate::record::{Chain, Checkpoint, SignatureCheck, Verifier};
use crate::unseen::{Cause, Unseen};

#[derive(Default)]
pub struct Verification<'a> {
    checkpoints: &'a [Checkpoint],
    /// Each with the name of its source.
    pub intact: Vec<(String, Chain, SignatureCheck)>,
    /// The first in each source.
    pub faults: Vec<FileError>,
    /// The sources that have no entry.
    empty: Vec<String>,
    pub unseen: Vec<Unseen>,
}

impl<'a> Verification<'a> {
    pub fn against(checkpoints: &'a [Checkpoint]) -> Self {
        Self {
            checkpoints,
            ..Self::default()
        }
    }

    pub fn read_a_file(&mut self, path: &Path) {
        let (name, mut verifier, mut fault) =
            (files::name(path), Verifier::new(self.checkpoints), None);
        let read = files::for_each_line(path, |number, text| {
            if fault.is_none() {
                fault = check_line(&mut verifier, &name, number, text);
            }
        });
        self.add(name, verifier, fault, read);
    }

    /// Each batch's lines also go to `copy`.
    pub fn read_a_cluster(&mut self, context: &Context, mut copy: impl FnMut(&str)) {
        let (mut verifier, mut fault) = (Verifier::new(self.checkpoints), None);
        let read = context.for_each_batch(|name, lines| {
            copy(lines.unwrap_or_default());
            let place = context.place_of(name);
            fault = fault.take().or_else(|| match lines {
                Ok(lines) => (lines.lines().zip(1..))
                    .find_map(|(text, number)| check_line(&mut verifier, &place, number, text)),
                Err(why) => Some(FileError::new(&place, why)),
            });
        });
        self.add(context.label(), verifier, fault, read);
    }

    fn add(
        &mut self,
        source: String,
        verifier: Verifier<'_>,
        fault: Option<FileError>,
        read: Result<(), Unseen>,
    ) {
        let records = verifier.into_records();
        match (fault, read) {
            (_, Err(unseen)) => self.unseen.push(unseen),
            (Some(fault), _) => self.faults.push(fault),
            (None, Ok(())) if records.is_empty() => self.empty.push(source),
            (None, Ok(())) => self.intact.extend(
                records
                    .into_iter()
                    .map(|(chain, signatures)| (source.clone(), chain, signatures)),
            ),
        }
    }

    /// Call this once all sources are read.
    pub fn finish(&mut self) {
        // A checkpoint may be in a part that was not verified, so after any other error its absence says nothing.
        if self.faults.is_empty() && self.unseen.is_empty() {
            for checkpoint in self.checkpoints {
                if let Err(why) = checkpoint.find_in(self.intact.iter().map(|(_, chain, _)| chain))
                {
                    let flag = format!("--checkpoint {checkpoint}");
                    self.faults.push(FileError::new(flag, why));
                }
            }
        }
        // A record that is gone although a checkpoint names it is a fault, and no mere lack of input.
        if self.faults.is_empty() {
            let why = "has no entry; only a server with --controller keeps a record";
            for source in &self.empty {
                self.unseen.push(Cause::NothingFound.of(source, why));
            }
        }
    }
}

fn check_line(
    verifier: &mut Verifier<'_>,
    source: &str,
    number: usize,
    text: &str,
) -> Option<FileError> {
    if text.trim().is_empty() {
        return None;
    }
    let why = verifier.add(text).err()?;
    Some(FileError::on_line(source, number, why))
}
