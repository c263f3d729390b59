//! Appends to one record. Any number of replicas may: each write names the version of the batch that it extends, or
//! creates a name that only one can, so the API server puts them in order.

use std::sync::Arc;

use hyper::StatusCode;
use jiff::Timestamp;

use super::batches::{self, for_each_batch};
use super::context::Context;
use crate::cluster::api::ApiError;
use crate::log;
use crate::record::{Batch, Chain, Entry, Hash, Ledger, Line, Link, NotALine};
use crate::text::shown;

const MAX_UNCONFIRMED: usize = 1024;

#[derive(Debug, thiserror::Error)]
pub(super) enum RecordError {
    #[error(transparent)]
    Api(#[from] ApiError),
    /// No entry can be added to such a record.
    #[error("{0}")]
    Damaged(String),
}

impl RecordError {
    /// Whether another writer was first.
    pub fn is_a_lost_race(&self) -> bool {
        matches!(self, Self::Api(error) if error.is(StatusCode::CONFLICT))
    }
}

pub(super) struct Writer {
    context: Arc<Context>,
    chain: Chain,
    /// `None` if the next entry begins a batch.
    open: Option<OpenBatch>,
    /// Of all other batches, those of other records too.
    other_bytes: usize,
    /// The lines of writes that were not answered with success, and may have been stored all the same, even late.
    unconfirmed: Vec<Hash>,
    is_behind: bool,
}

struct OpenBatch {
    name: String,
    resource_version: String,
    text: String,
}

impl Writer {
    fn new(context: &Arc<Context>, cluster: &str) -> Self {
        *context.state.ledger.lock() = Ledger::default();
        Self {
            context: context.clone(),
            chain: Chain::new(cluster),
            open: None,
            other_bytes: 0,
            unconfirmed: Vec::new(),
            is_behind: false,
        }
    }

    /// For a new record. Its id starts with the time, so the newest record is listed last.
    pub fn begin(context: &Arc<Context>, now: Timestamp) -> Self {
        let id = format!("{}-{:08x}", now.strftime("%Y%m%d%H%M%S"), fastrand::u32(..));
        tracing::info!(id, "beginning a record");
        let mut writer = Self::new(context, &id);
        writer.other_bytes = context.state.stored_bytes().unwrap_or(0);
        writer
    }

    /// Reads the record that the Lease names, or else the newest. `None` if there is neither.
    pub async fn open(context: &Arc<Context>) -> Result<Option<Self>, RecordError> {
        let noted = context.elector.notes().record;
        let mut newest: Option<(Self, Result<(), RecordError>)> = None;
        let mut all_bytes = 0;
        for_each_batch(&context.api, |batch| {
            all_bytes += batch.stored_bytes();
            if noted
                .as_ref()
                .is_some_and(|noted| noted.cluster != batch.cluster())
            {
                return;
            }
            newest.take_if(|(writer, _)| writer.cluster() != batch.cluster());
            let (writer, outcome) =
                newest.get_or_insert_with(|| (Self::new(context, batch.cluster()), Ok(())));
            if outcome.is_ok() {
                *outcome = writer.read(&batch);
            }
        })
        .await?;
        *context.state.stored_bytes.lock() = Some(all_bytes);

        let mut writer = (newest.map(|(writer, outcome)| outcome.map(|()| writer))).transpose()?;
        let length = writer.as_ref().map_or(0, Self::length);
        if let Some(noted) = noted {
            noted.check_length(length).map_err(RecordError::Damaged)?;
        }
        if let Some(writer) = &mut writer {
            writer.other_bytes = all_bytes - writer.open_text().len();
        }
        Ok(writer)
    }

    pub fn cluster(&self) -> &str {
        self.chain.cluster()
    }

    pub fn length(&self) -> u64 {
        self.chain.length()
    }

    fn open_text(&self) -> &str {
        self.open.as_ref().map_or("", |open| &open.text)
    }

    /// A leader that died may have stored its last entries and not logged them.
    pub fn log_the_last_write(&self) {
        let time_of = |text: &str| Line::parse(text).ok().map(|line| line.timestamp);
        let lines = Vec::from_iter(self.open_text().lines());
        let writes = lines.chunk_by(|first, second| time_of(first) == time_of(second));
        for line in writes.last().unwrap_or_default() {
            log::stored_entry(line);
        }
    }

    /// After a write that failed, reads what has been stored since the last that did not.
    pub async fn catch_up(&mut self) -> Result<(), RecordError> {
        while self.is_behind {
            let name = self.name_to_write();
            match batches::get(&self.context.api, &name).await? {
                Some(batch) => {
                    self.read(&batch)?;
                    self.is_behind = !batch.is_open();
                }
                None if self.open.is_some() => {
                    return Err(RecordError::Damaged(format!("{name} has been deleted")));
                }
                None => self.is_behind = false,
            }
        }
        self.publish_size();
        Ok(())
    }

    /// An error may come after some of the entries, or all, were stored. Call [`Self::catch_up`] before drafting more.
    pub async fn append(&mut self, entries: Vec<Entry>, now: Timestamp) -> Result<(), RecordError> {
        let mut entries = entries.into_iter().peekable();
        while entries.peek().is_some() {
            let (mut chain, mut text) = (self.chain.clone(), self.open_text().to_owned());
            let mut lines = Vec::new();
            while !Batch::is_filled_by(&text)
                && let Some(entry) = entries.next()
            {
                let (line, json) = chain.append(now, entry);
                text.extend([&json, "\n"]);
                lines.push((line, json));
            }
            let version = self.open.as_ref().map(|open| &*open.resource_version);
            let batch = Batch::new(&self.name_to_write(), version, &text);

            self.is_behind = true;
            self.unconfirmed
                .drain(..self.unconfirmed.len().saturating_sub(MAX_UNCONFIRMED));
            self.unconfirmed
                .extend(lines.iter().map(|(_, json)| Hash::of(json)));
            let version = batches::store(&self.context.api, &batch).await?;
            self.is_behind = false;
            self.chain = chain;
            self.move_past(&batch, &version, text);
            for (line, json) in lines {
                log::stored_entry(&json);
                self.apply(line);
            }
            self.unconfirmed = Vec::new();
            self.publish_size();
            self.context.cache.changes.mark();
        }
        Ok(())
    }

    fn name_to_write(&self) -> String {
        match &self.open {
            Some(open) => open.name.clone(),
            None => Batch::name_for(self.cluster(), self.length()),
        }
    }

    /// Takes in the lines of `batch` that this writer does not have yet.
    fn read(&mut self, batch: &Batch) -> Result<(), RecordError> {
        let damaged = |why: &str| RecordError::Damaged(format!("{}: {why}", shown(batch.name())));
        let expected = self.name_to_write();
        if batch.name() != expected {
            return Err(damaged(&format!("{} should come first", shown(&expected))));
        }
        let text = batch.text().map_err(|why| damaged(&why))?;
        if !text.ends_with('\n') {
            return Err(damaged("its last line has no end"));
        }
        let unread = (text.strip_prefix(self.open_text()))
            .ok_or_else(|| damaged("it no longer has the entries that it had"))?;
        for json in unread.lines() {
            let line = Line::parse(json);
            let link = match line.as_ref().ok().and_then(Line::link) {
                Some(link) => link,
                None => Link::read(json).map_err(|why| damaged(&why))?,
            };
            self.chain
                .follow(&link, json)
                .map_err(|why| damaged(&why))?;
            if !self.unconfirmed.is_empty() && self.unconfirmed.contains(&Hash::of(json)) {
                log::stored_entry(json);
            }
            match line {
                Ok(line) => self.apply(line),
                // After a rollback, the chain goes on.
                Err(NotALine::Newer) => {}
                Err(_) => return Err(damaged(&format!("entry {} cannot be read", link.seq))),
            }
        }
        self.move_past(
            batch,
            batch.resource_version().unwrap_or_default(),
            text.into_owned(),
        );
        Ok(())
    }

    fn move_past(&mut self, batch: &Batch, resource_version: &str, text: String) {
        self.open = batch.is_open().then(|| OpenBatch {
            name: batch.name().to_owned(),
            resource_version: resource_version.to_owned(),
            text,
        });
        if !batch.is_open() {
            self.other_bytes += batch.stored_bytes();
        }
    }

    fn apply(&self, line: Line) {
        let Context { cache, state, .. } = &*self.context;
        let mut monitor = None;
        match &line.entry {
            Entry::Author(author) => self.context.authors.note_recorded(author),
            Entry::Period(period) => monitor = Some(period.monitor()),
            _ => {}
        }
        let mut ledger = state.ledger.lock();
        ledger.apply(line);
        if let Some(key) = monitor {
            ledger.trim(&key, cache.monitor(&key).ok().as_deref());
        }
    }

    fn publish_size(&self) {
        *self.context.state.stored_bytes.lock() = Some(self.other_bytes + self.open_text().len());
    }
}
