//! Pairs the Deployments and ConfigMaps on the two sides of a change, for each monitor that targets them.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::defined_in::DefinedIn;
use super::old_monitors::KnownMonitor;
use super::runtime_edits::PartEdit;
use super::runtime_parts::{IfMissing, OldPart, RuntimePart};
use super::targets::Targets;
use crate::monitor::{Monitor, ObjectKey};

pub struct RuntimeChange<'a> {
    pub monitors: Vec<KnownMonitor<'a>>,
    pub old: &'a [OldPart],
    pub new: Vec<&'a RuntimePart>,
    /// Whether the two sides are revisions of one repository, so that all paths start at its top.
    pub is_of_one_repository: bool,
}

/// What has parts that are judged together.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Owner<'a> {
    /// By its position.
    Monitor(usize),
    /// The objects of this kind and name that no monitor targets.
    Nobody(&'static str, &'a ObjectKey),
}

/// The positions of one owner's parts.
#[derive(Default)]
struct Owned {
    old: Vec<usize>,
    new: Vec<usize>,
}

impl<'a> RuntimeChange<'a> {
    /// An edit for each new part and each deleted one, and for each monitor of that. It may change nothing.
    pub fn edits(&self) -> Vec<PartEdit<'a>> {
        if self.old.is_empty() && self.new.is_empty() {
            return Vec::new();
        }
        let mut edits = Vec::new();
        for (owner, owned) in self.by_owner() {
            let monitor = match owner {
                Owner::Monitor(position) => Some(self.monitors[position]),
                Owner::Nobody(..) => None,
            };
            edits.extend(self.edits_of(monitor, &owned));
        }
        edits
    }

    fn by_owner(&self) -> BTreeMap<Owner<'a>, Owned> {
        let by_path = Targets::new(&self.monitors, DefinedIn::pairing_path);
        // Elsewhere that path starts below the folder that was named, so it hides which files are near each other.
        let by_name = (!self.is_of_one_repository)
            .then(|| Targets::new(&self.monitors, |defined_in| &defined_in.name));
        let owners = |targets: &Targets<'a>, part: &'a RuntimePart| {
            let monitors = self.of_its_own_cluster(targets.nearest(part), part);
            if monitors.is_empty() {
                return vec![Owner::Nobody(part.kind, &part.key)];
            }
            monitors.into_iter().map(Owner::Monitor).collect()
        };
        let mut by_owner = BTreeMap::<_, Owned>::new();
        for (position, old) in self.old.iter().enumerate() {
            for owner in owners(&by_path, &old.part) {
                by_owner.entry(owner).or_default().old.push(position);
            }
        }
        for (position, new) in self.new.iter().enumerate() {
            for owner in owners(by_name.as_ref().unwrap_or(&by_path), new) {
                by_owner.entry(owner).or_default().new.push(position);
            }
        }
        by_owner
    }

    /// Monitors of one name are in different clusters. Of those, a part that claims a site belongs to that site's.
    fn of_its_own_cluster(&self, mut positions: Vec<usize>, part: &RuntimePart) -> Vec<usize> {
        let Some(site) = part.site().filter(|_| positions.len() > 1) else {
            return positions;
        };
        let versions = |position: usize| {
            self.monitors[position]
                .versions()
                .map(|(_, monitor)| monitor)
        };
        let is_of_its_site = |position: usize| {
            versions(position).any(|monitor| monitor.desired().site() == Some(site))
        };
        let own = positions
            .iter()
            .copied()
            .filter(|&position| is_of_its_site(position));
        let own_names = HashSet::<_>::from_iter(own.flat_map(versions).map(Monitor::name));
        positions.retain(|&position| {
            is_of_its_site(position)
                || versions(position).all(|monitor| !own_names.contains(monitor.name()))
        });
        positions
    }

    fn edits_of(&self, monitor: Option<KnownMonitor<'a>>, owned: &Owned) -> Vec<PartEdit<'a>> {
        let identity = |part: &'a RuntimePart| (part.kind, &part.key, &part.defined_in.path);
        let olds = Vec::from_iter(owned.old.iter().map(|&at| (at, &self.old[at])));
        let news = Vec::from_iter(owned.new.iter().map(|&at| (at, self.new[at])));
        let in_place =
            HashMap::<_, _>::from_iter(olds.iter().map(|(_, old)| (identity(&old.part), *old)));
        let stayed = HashSet::<_>::from_iter(news.iter().map(|(_, new)| identity(new)));
        let mut missing = olds.clone();
        missing.retain(|(_, old)| !stayed.contains(&identity(&old.part)));

        let mut pairs = Vec::new();
        for &(position, new) in &news {
            let old = in_place.get(&identity(new)).copied();
            let old = old.or_else(|| take_the_moved_one(&mut missing, new));
            pairs.push((position, old.map(|old| &old.part), Some(new)));
        }
        let (mut before, mut after) = (Vec::new(), Vec::new());
        if monitor.is_some() {
            before.extend(olds.iter().map(|(_, old)| &old.part));
            after.extend(news.iter().map(|(_, new)| *new));
        }
        for (position, old) in missing {
            if old.part.is_a_patch {
                continue;
            }
            if old.if_missing == IfMissing::Deleted {
                pairs.push((position, Some(&old.part), None));
            } else if monitor.is_some()
                && after
                    .iter()
                    .all(|new| (new.kind, &new.key) != (old.part.kind, &old.part.key))
            {
                after.push(&old.part);
            }
        }
        let edit = |(position, old, new)| {
            PartEdit::new(position, old, new, monitor).among(&before, &after)
        };
        pairs.into_iter().map(edit).collect()
    }
}

/// The old version of a part that is in a new place: an equal one, or else the only one that claims its site.
///
/// With `None` the part is judged as new, which denies more, never less.
fn take_the_moved_one<'a>(
    missing: &mut Vec<(usize, &'a OldPart)>,
    new: &RuntimePart,
) -> Option<&'a OldPart> {
    let candidates = Vec::from_iter((0..missing.len()).filter(|&at| {
        let OldPart { part, if_missing } = missing[at].1;
        *if_missing != IfMissing::Stays
            && (part.kind, &part.key) == (new.kind, &new.key)
            && part.defined_in.may_share_a_cluster(&new.defined_in)
            && part
                .site()
                .is_none_or(|site| Some(site) == new.site() || part.defined_in.path.is_none())
    }));
    let equal = candidates
        .iter()
        .find(|&&at| missing[at].1.part.object == new.object);
    let found = match (equal, &candidates[..]) {
        (Some(&at), _) | (None, &[at]) => at,
        _ => return None,
    };
    let (_, old) = missing[found];
    // Each file that names an object of the cluster would replace that one.
    if old.part.defined_in.path.is_some() {
        missing.remove(found);
    }
    Some(old)
}
