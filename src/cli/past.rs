//! The flags by which `history` and `alerts` name the record that they read.

use std::path::PathBuf;

use clap::ArgGroup;

use super::contexts::ContextFlags;
use super::options::ConnectionFlags;
use crate::files;
use crate::fleet::Past;
use crate::sources::Clusters;

#[derive(clap::Args)]
#[command(group(ArgGroup::new("record").args(["log", "live"]).required(true)))]
pub struct PastFlags {
    /// Exports or the server's logs, plain or gzip, or - for standard input; repeatable
    #[arg(long, value_name = "FILE", num_args = 1..)]
    pub log: Vec<PathBuf>,
    /// Read the record in clusters
    #[arg(long)]
    live: bool,
    #[command(flatten)]
    contexts: ContextFlags,
}

impl PastFlags {
    /// `None` if the record is in files.
    pub fn connect(
        &self,
        connection: &ConnectionFlags,
        namespace: Option<&str>,
    ) -> Option<Clusters> {
        self.live
            .then(|| self.contexts.connect(connection, namespace))
    }

    /// `clusters` are those that [`Self::connect`] gave.
    pub fn read(&self, clusters: Option<&Clusters>) -> Past {
        match clusters {
            Some(clusters) => clusters.read_the_past(),
            None => files::read_logs(&self.log),
        }
    }
}
