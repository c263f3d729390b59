//! Finds the monitors that target a Deployment or a ConfigMap.

use std::collections::HashMap;

use super::defined_in::DefinedIn;
use super::old_monitors::KnownMonitor;
use super::runtime_parts::RuntimePart;
use crate::monitor::ObjectKey;

/// A kind, a namespace and name, and a file or folder.
type TargetInFolder<'a> = (&'static str, ObjectKey, &'a str);

/// With a folder for each site, thousands of monitors may target one name. So they are indexed by folder too.
pub(super) struct Targets<'a> {
    by_folder: HashMap<TargetInFolder<'a>, Vec<(usize, &'a DefinedIn)>>,
    place_of: fn(&DefinedIn) -> &str,
}

impl<'a> Targets<'a> {
    /// `place_of` gives the path, of a monitor or of a part, by which nearness is told.
    pub fn new(monitors: &[KnownMonitor<'a>], place_of: fn(&DefinedIn) -> &str) -> Self {
        let mut by_folder = HashMap::<_, Vec<_>>::new();
        for (position, known) in monitors.iter().enumerate() {
            for (defined_in, monitor) in known.versions() {
                for (kind, key) in monitor.target().objects() {
                    for folder in enclosing_paths(place_of(defined_in)) {
                        let entry = by_folder.entry((kind, key.clone(), folder));
                        entry.or_default().push((position, defined_in));
                    }
                }
            }
        }
        Self {
            by_folder,
            place_of,
        }
    }

    /// The positions of the monitors in the part's own file or application, or else in the innermost folder that has
    /// any. One that was read from the cluster targets the part wherever that is written.
    pub fn nearest(&self, part: &'a RuntimePart) -> Vec<usize> {
        let within = |folder| {
            let monitors = self.by_folder.get(&(part.kind, part.key.clone(), folder));
            (monitors.into_iter().flatten())
                .filter(|(_, defined_in)| defined_in.may_share_a_cluster(&part.defined_in))
                .map(|(position, _)| *position)
        };
        let mut found = Vec::from_iter(within(IN_A_CLUSTER));
        for folder in enclosing_paths((self.place_of)(&part.defined_in)) {
            let before = found.len();
            found.extend(within(folder));
            if found.len() > before {
                break;
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }
}

/// The path of what was read from a cluster.
const IN_A_CLUSTER: &str = "";
/// The folder that holds everything.
const TOP: &str = "/";

/// `a/b/c.yaml`, then `a/b`, `a`, and the top.
fn enclosing_paths(path: &str) -> impl Iterator<Item = &str> {
    let folders = std::iter::successors(Some(path), |path| {
        let (parent, _) = path.rsplit_once('/')?;
        Some(parent).filter(|parent| !parent.is_empty())
    });
    folders.chain([TOP])
}
