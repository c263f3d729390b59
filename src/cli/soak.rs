//! What `policy diff` and `policy approve` share: reading a record for the soak of a release.

use std::path::PathBuf;

use jiff::Timestamp;

use super::contexts::ContextFlags;
use super::options::ConnectionFlags;
use crate::files;
use crate::fleet::{SoakProgress, SoakState};
use crate::policy::Policy;
use crate::sources::Clusters;
use crate::text::shown;
use crate::unseen::{Cause, Unseen};

#[derive(clap::Args)]
pub struct RecordFlags {
    /// For a soak: exports of the record, or the server's logs; repeatable
    #[arg(long, value_name = "FILE")]
    pub log: Vec<PathBuf>,
    #[command(flatten)]
    contexts: ContextFlags,
    #[command(flatten)]
    connection: ConnectionFlags,
}

/// Of each release that a change approves for more sites or channels.
#[derive(Default)]
pub struct Soaks {
    pub progress: Vec<SoakProgress>,
    pub unseen: Vec<Unseen>,
}

impl RecordFlags {
    pub fn connect(&self, namespace: Option<&str>) -> Clusters {
        self.contexts.connect(&self.connection, namespace)
    }

    /// It reads no record unless the change from `old` to `new` needs one.
    pub fn soaks(
        &self,
        [old, new]: [&Policy; 2],
        clusters: Option<&Clusters>,
        now: Timestamp,
    ) -> Soaks {
        let waves = new.waves_after(old);
        if waves.is_empty() {
            return Soaks::default();
        }
        let mut past = clusters.map(Clusters::read_the_past).unwrap_or_default();
        if !self.log.is_empty() {
            past = past.and(files::read_logs(&self.log));
        }
        let mut soaks = Soaks::default();
        for wave in &waves {
            if past.timelines.is_empty() {
                let why = "found no record of what the sites ran; give --live or --log";
                let subject = format!("the soak of {}", shown(&wave.release.name));
                soaks.unseen.push(Cause::NotRecorded.of(subject, why));
            } else {
                soaks.progress.push(past.progress_of(wave, new, now));
            }
        }
        soaks.unseen.extend(past.unseen);
        soaks
    }
}

impl Soaks {
    pub fn are_short(&self) -> bool {
        (self.progress.iter()).any(|soak| soak.state == SoakState::Short)
    }

    pub fn notes(&self) -> impl Iterator<Item = String> {
        self.progress.iter().map(ToString::to_string)
    }
}
