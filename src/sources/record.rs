//! Reads a cluster's record, for `history`, an export or its verification.

use std::collections::BTreeSet;

use anyhow::{Error, anyhow};
use futures_util::future::join;
use hyper::StatusCode;
use jiff::Timestamp;
use rayon::prelude::*;

use super::{Clusters, Context};
use crate::cluster::{RecordLook, await_look, await_record_look, for_each_batch};
use crate::fleet::{ControllerLook, Past, Reader, Timeline};
use crate::monitor::ObjectKey;
use crate::record::Line;
use crate::text::shown;
use crate::unseen::{Cause, Unseen};

impl Clusters {
    pub fn read_the_past(&self) -> Past {
        let pasts: Vec<_> = (self.contexts.par_iter())
            .map(|context| context.read_the_past(&self.lease))
            .collect();
        pasts.into_iter().fold(Past::default(), Past::and)
    }
}

impl Context {
    /// Passes on each RiskRecord's name, with its lines or why they cannot be read. A cluster without the CRD has none.
    pub(super) fn for_each_batch(
        &self,
        mut each: impl FnMut(&str, Result<&str, &str>),
    ) -> Result<(), Unseen> {
        let unreadable = |error: &Error| self.unseen(Cause::Unreadable, error);
        let cluster = self.cluster.as_ref().map_err(unreadable)?;
        let mut has_begun = false;
        let listed = cluster.wait(for_each_batch(&cluster.api, |batch| {
            has_begun = true;
            each(
                batch.name(),
                batch.text().as_deref().map_err(String::as_str),
            );
        }));
        match listed {
            Err(error) if error.is(StatusCode::NOT_FOUND) && !has_begun => Ok(()),
            listed => listed
                .map_err(|error| unreadable(&anyhow!(error).context("cannot list RiskRecords"))),
        }
    }

    fn read_the_past(&self, lease: &ObjectKey) -> Past {
        let mut reader = Reader::of_a_cluster(self.label(), self.name.clone());
        let cluster = match &self.cluster {
            Ok(cluster) => cluster,
            Err(error) => {
                reader.report(self.unseen(Cause::Unreadable, error));
                return reader.finish();
            }
        };
        // What is read after a new look has all that the look found.
        let looks = join(
            await_record_look(&cluster.api, lease),
            await_look(&cluster.api, lease),
        );
        let (mut record_look, statuses_look) = cluster.wait(looks);
        // A leader that has only just started may have noted its first look meanwhile.
        if record_look.is_none() && statuses_look.is_ok() {
            record_look = cluster.wait(await_record_look(&cluster.api, lease));
        }
        let now = Timestamp::now();
        let was_read =
            self.read_the_record(&mut reader, record_look.as_ref().map(|(noted, _)| noted));

        let (mut kept, mut known_until) = (None, Timestamp::MIN);
        if let Some((RecordLook { cluster, look, .. }, lasts)) = record_look.filter(|_| was_read) {
            known_until = look.until;
            let look = if lasts { look.extended_to(now) } else { look };
            reader.add_the_leases_look(&cluster, &look, lasts);
            kept = lasts.then_some(look.namespaces);
        }
        let is_kept = |namespace: &str| kept.as_ref().is_some_and(|kept| kept.covers(namespace));
        let is_all_kept = match &self.namespace {
            Some(namespace) => is_kept(namespace),
            None => kept.as_ref().is_some_and(|kept| kept.are_all()),
        };
        if !is_all_kept {
            let look = ControllerLook(statuses_look.map_err(|error| format!("{error:#}")));
            let known_until = if kept.is_some() {
                Timestamp::MIN
            } else {
                known_until
            };
            for why in self.read_the_statuses(&mut reader, &look, now, is_kept) {
                let why = format!("its statuses may be out of date: {why}");
                reader.doubt(known_until, Cause::NotRecorded.of(self.label(), why));
            }
        }
        reader.finish()
    }

    /// Returns whether it was read as far as the Lease has `noted`.
    fn read_the_record(&self, reader: &mut Reader, noted: Option<&RecordLook>) -> bool {
        let mut length = 0;
        let listed = self.for_each_batch(|name, text| {
            let mut fault = text.err().map(str::to_owned);
            for (index, text) in text.unwrap_or_default().lines().enumerate() {
                let line = Line::parse(text).map_err(|why| why.to_string());
                match line.and_then(|line| Ok((line.link().ok_or("it is no entry")?, line))) {
                    Ok((link, line)) => {
                        if noted.is_some_and(|noted| noted.cluster == link.cluster) {
                            length = link.seq.saturating_add(1);
                        }
                        reader.add(line, text, index + 1);
                    }
                    Err(why) => {
                        fault.get_or_insert_with(|| format!("line {}: {why}", index + 1));
                    }
                }
            }
            if let Some(first) = fault {
                reader.report(Cause::Unreadable.of(self.place_of(name), first));
            }
        });
        let is_whole = listed.and_then(|()| match noted {
            Some(noted) => noted
                .check_length(length)
                .map_err(|why| Cause::Unreadable.of(self.label(), why)),
            None => Ok(()),
        });
        is_whole.map_err(|unseen| reader.report(unseen)).is_ok()
    }

    /// For the monitors of which no record `is_kept` just now, as under an older server. Returns why theirs may not be current.
    fn read_the_statuses(
        &self,
        reader: &mut Reader,
        look: &ControllerLook,
        now: Timestamp,
        is_kept: impl Fn(&str) -> bool,
    ) -> BTreeSet<String> {
        let monitors = match self.monitors() {
            Ok((_, monitors)) => monitors,
            Err(unseen) => {
                reader.report(unseen);
                return BTreeSet::new();
            }
        };
        let mut doubts = BTreeSet::from_iter(look.0.clone().err());
        for monitor in monitors
            .iter()
            .filter(|monitor| !is_kept(monitor.namespace()))
        {
            // With no controller, a period that has no end may have ended at any time.
            let doubt = look.covers(monitor.namespace()).err();
            let known_until = if doubt.is_none() { now } else { Timestamp::MIN };
            reader.add_a_status(Timeline::stored(monitor, self.name.as_deref(), known_until));
            doubts.extend(doubt);
        }
        doubts
    }

    /// What errors call the RiskRecord `name`.
    pub(super) fn place_of(&self, name: &str) -> String {
        format!("{}: RiskRecord {}", self.label(), shown(name))
    }
}
