//! Where a monitor is defined: in a file, or by an application.

#[derive(Clone, Debug, Default)]
pub struct DefinedIn {
    /// The same before and after a change, unless the file or application moved.
    /// `None` for standard input and for a cluster.
    pub path: Option<String>,
    /// What reports call it.
    pub name: String,
    pub destination: Option<Destination>,
    /// What an application shares with those of the same Argo CD: its parent, or else its folder.
    pub siblings: Option<String>,
}

/// The cluster that an application deploys to.
#[derive(Clone, Debug, PartialEq)]
pub enum Destination {
    Server(String),
    Name(String),
}

impl DefinedIn {
    pub(super) fn pairing_path(&self) -> &str {
        self.path.as_deref().unwrap_or(&self.name)
    }

    /// False only if they are known to deploy to different clusters. A URL and a name may mean one.
    pub fn may_share_a_cluster(&self, other: &Self) -> bool {
        match (&self.destination, &other.destination) {
            (Some(Destination::Server(ours)), Some(Destination::Server(theirs)))
            | (Some(Destination::Name(ours)), Some(Destination::Name(theirs))) => ours == theirs,
            _ => true,
        }
    }

    /// `in-cluster` is another cluster for each Argo CD, so the destination alone does not tell.
    pub(super) fn surely_shares_a_cluster(&self, other: &Self) -> bool {
        self.siblings.is_some()
            && self.destination.is_some()
            && (&self.siblings, &self.destination) == (&other.siblings, &other.destination)
    }

    /// The folders and the file name, by which a moved file is recognised.
    pub(super) fn path_segments(&self) -> impl Iterator<Item = &str> {
        self.path
            .iter()
            .chain([&self.name])
            .flat_map(|path| path.split('/'))
    }
}
