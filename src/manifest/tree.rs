//! What the YAML and JSON readers share: limits, and the rules for repeated keys.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::node::{Content, Member, Node, Span};
use super::{DataLoss, Fault, Source};
use crate::text::quoted;

/// Deeper than any real manifest, and shallow enough for every recursive walk of a [`Node`].
pub(super) const MAX_DEPTH: usize = 100;
/// Values in one file. An exported Deployment has about 100.
const MAX_VALUES: usize = 2_000_000;
/// Values that aliases may add to one file.
const MAX_ALIASED_VALUES: usize = 100_000;
/// An aliased string counts as one more value for each so many bytes.
pub(super) const BYTES_PER_VALUE: usize = 128;

/// The state that lasts for one file.
pub(super) struct Reading<'a> {
    pub source: &'a Source,
    pub loss: DataLoss,
    values: usize,
    aliased: usize,
}

impl<'a> Reading<'a> {
    pub fn new(source: &'a Source, loss: DataLoss) -> Self {
        Self {
            source,
            loss,
            values: 0,
            aliased: 0,
        }
    }

    pub fn count_value(&mut self, depth: usize, offset: usize) -> Result<(), Fault> {
        self.values += 1;
        if depth > MAX_DEPTH {
            Err(Self::too_deep(offset))
        } else if self.values > MAX_VALUES {
            Err(Fault::at(
                offset,
                format!("the file holds more than the limit of {MAX_VALUES} values"),
            ))
        } else {
            Ok(())
        }
    }

    pub fn count_alias(&mut self, values: usize, offset: usize) -> Result<(), Fault> {
        self.aliased += values;
        if self.aliased > MAX_ALIASED_VALUES {
            return Err(Fault::at(
                offset,
                format!("aliases expand to more than the limit of {MAX_ALIASED_VALUES} values"),
            ));
        }
        Ok(())
    }

    pub fn too_deep(offset: usize) -> Fault {
        Fault::at(
            offset,
            format!("nested deeper than the limit of {MAX_DEPTH} levels"),
        )
    }

    /// Reports that kubectl would lose data here, unless this reading imitates it.
    pub fn lose(&self, offset: usize, message: impl FnOnce() -> String) -> Result<(), Fault> {
        match self.loss {
            DataLoss::Refuse => Err(Fault::at(offset, message())),
            DataLoss::Imitate => Ok(()),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Arrival {
    Written,
    Merged,
}

/// A mapping under construction. As in kubectl, whatever comes later wins.
#[derive(Default)]
pub(super) struct MapBuilder(BTreeMap<Arc<str>, (Arrival, Member)>);

impl MapBuilder {
    pub fn insert(&mut self, entry: Member, reading: &Reading<'_>) -> Result<(), Fault> {
        let offset = entry.key_span.start();
        match self.0.insert(entry.key.clone(), (Arrival::Written, entry)) {
            Some((Arrival::Written, first)) => reading.lose(offset, || {
                let line = reading.source.line_number(first.key_span.start());
                format!(
                    "duplicate key {} (first on line {line}); kubectl would silently keep only the last",
                    quoted(&first.key)
                )
            }),
            _ => Ok(()),
        }
    }

    /// Applies `<<: value`. In a list of mappings the first wins.
    pub fn merge(&mut self, at: Span, value: &Node, reading: &Reading<'_>) -> Result<(), Fault> {
        for map in value
            .items()
            .unwrap_or(std::slice::from_ref(value))
            .iter()
            .rev()
        {
            let entries = map.entries().ok_or_else(|| {
                Fault::at(at.start(), "`<<` needs a mapping or a list of mappings")
            })?;
            for entry in entries {
                if let Some((Arrival::Written, _)) = self
                    .0
                    .insert(entry.key.clone(), (Arrival::Merged, entry.clone()))
                {
                    reading.lose(at.start(), || {
                        format!(
                            "kubectl would let this `<<` silently override the key {} above it; move `<<` to the top",
                            quoted(&entry.key)
                        )
                    })?;
                }
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Content {
        Content::Map(self.0.into_values().map(|(_, entry)| entry).collect())
    }
}
