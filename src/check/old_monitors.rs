//! Finds each monitor's old version, also when one name is used in a folder for each environment.

use std::collections::{HashMap, HashSet};

use super::defined_in::DefinedIn;
use super::manifest_file::ManifestFile;
use super::policy_objects::PolicyObject;
use super::runtime_parts::{IfMissing, OldPart};
use crate::monitor::{Monitor, ObjectKey};
use crate::text::listed;

/// The monitors as they were before a change.
#[derive(Default)]
pub struct OldMonitors {
    by_key: HashMap<ObjectKey, SameName>,
    /// The Deployments and ConfigMaps that were found with them.
    pub runtime_parts: Vec<OldPart>,
    pub policies: Vec<PolicyObject>,
}

/// Those of one namespace and name. With a folder for each site there may be thousands.
#[derive(Default)]
struct SameName {
    all: Vec<OldMonitor>,
    by_path: HashMap<Option<String>, usize>,
    by_site: HashMap<Option<String>, Vec<usize>>,
}

#[derive(Clone)]
pub struct OldMonitor {
    pub defined_in: DefinedIn,
    pub monitor: Monitor,
    /// The same file or application still defines it, so it did not move to any other.
    stayed: bool,
}

/// A monitor on one side of a change, or on both.
#[derive(Clone, Copy)]
pub struct KnownMonitor<'a> {
    pub(super) stored: Option<&'a OldMonitor>,
    pub(super) next: Option<NextMonitor<'a>>,
}

/// A monitor of the input.
#[derive(Clone, Copy)]
pub(super) struct NextMonitor<'a> {
    pub position: usize,
    pub defined_in: &'a DefinedIn,
    pub monitor: &'a Monitor,
}

impl<'a> KnownMonitor<'a> {
    pub(super) fn versions(&self) -> impl Iterator<Item = (&'a DefinedIn, &'a Monitor)> + use<'a> {
        let stored = self.stored.map(|old| (&old.defined_in, &old.monitor));
        stored
            .into_iter()
            .chain(self.next.map(|next| (next.defined_in, next.monitor)))
    }
}

impl SameName {
    fn position_in(&self, defined_in: &DefinedIn) -> Option<usize> {
        defined_in.path.as_ref()?;
        self.by_path.get(&defined_in.path).copied()
    }

    /// Those that may have moved to `defined_in`: the ones of this `site`, if any of them may have.
    fn candidates(&self, defined_in: &DefinedIn, site: Option<&str>) -> Vec<&OldMonitor> {
        let is_candidate = |old: &&OldMonitor| old.may_have_moved_to(defined_in);
        let of_site = self
            .by_site
            .get(&site.map(str::to_owned))
            .into_iter()
            .flatten();
        let of_site: Vec<_> = of_site
            .map(|&position| &self.all[position])
            .filter(is_candidate)
            .collect();
        if of_site.is_empty() {
            self.all.iter().filter(is_candidate).collect()
        } else {
            of_site
        }
    }
}

/// How much an old monitor resembles a new one of the same name. Earlier fields weigh more.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Likeness {
    same_site: bool,
    shared_path_segments: usize,
    same_channel: bool,
}

impl OldMonitor {
    /// Whether this may have moved to `defined_in`.
    fn may_have_moved_to(&self, defined_in: &DefinedIn) -> bool {
        // Standard input has no path, and may be the rendering of a file that stayed.
        let is_free = !self.stayed || defined_in.path.is_none();
        is_free && self.defined_in.may_share_a_cluster(defined_in)
    }

    fn likeness(&self, defined_in: &DefinedIn, monitor: &Monitor) -> Likeness {
        let old_segments: HashSet<_> = self.defined_in.path_segments().collect();
        let new_segments: HashSet<_> = defined_in.path_segments().collect();
        let (old, new) = (self.monitor.desired(), monitor.desired());
        Likeness {
            same_site: old.site() == new.site(),
            shared_path_segments: old_segments.intersection(&new_segments).count(),
            same_channel: old.channel() == new.channel(),
        }
    }
}

impl OldMonitors {
    pub fn new(files: impl IntoIterator<Item = ManifestFile>) -> Self {
        let mut old_monitors = Self::default();
        for file in files {
            for (_, monitor) in file.found {
                old_monitors.add(file.defined_in.clone(), monitor);
            }
            for (_, part) in file.runtime_parts {
                let if_missing = IfMissing::NotGiven;
                old_monitors
                    .runtime_parts
                    .push(OldPart { part, if_missing });
            }
            for (_, policy) in file.policies {
                old_monitors.policies.push(policy);
            }
        }
        old_monitors
    }

    pub fn is_empty(&self) -> bool {
        self.by_key.is_empty()
    }

    /// Of two with one name in one file, the later replaces the earlier, as it did in the cluster.
    pub fn add(&mut self, defined_in: DefinedIn, monitor: Monitor) {
        let same_name = self.by_key.entry(monitor.key()).or_default();
        let position = *same_name
            .by_path
            .entry(defined_in.path.clone())
            .or_insert(same_name.all.len());
        let site = monitor.desired().site().map(str::to_owned);
        same_name.by_site.entry(site).or_default().push(position);
        let old = OldMonitor {
            defined_in,
            monitor,
            stayed: false,
        };
        match same_name.all.get_mut(position) {
            Some(earlier) => *earlier = old,
            None => same_name.all.push(old),
        }
    }

    /// Notes that `defined_in`, after the change, still defines these `monitors`.
    pub fn mark_still_defined<'a>(
        &mut self,
        defined_in: &DefinedIn,
        monitors: impl IntoIterator<Item = &'a Monitor>,
    ) {
        for monitor in monitors {
            if let Some(same_name) = self.by_key.get_mut(&monitor.key())
                && let Some(position) = same_name.position_in(defined_in)
            {
                same_name.all[position].stayed = true;
            }
        }
    }

    /// Those that have neither stayed nor moved to one of the `current` files, in order of their files.
    pub fn removed(&self, current: &[ManifestFile]) -> Vec<&OldMonitor> {
        let mut moved = HashSet::new();
        let mut in_doubt = HashSet::new();
        for file in current {
            for monitor in file.monitors() {
                match self.pair(&file.defined_in, monitor) {
                    Ok(old) => moved.extend(old.map(std::ptr::from_ref)),
                    // The checker reports this. Until it is settled, none of that name counts as removed.
                    Err(_) => in_doubt.extend([monitor.key()]),
                }
            }
        }
        let unsettled = self
            .by_key
            .iter()
            .filter(|(key, _)| !in_doubt.contains(key))
            .flat_map(|(_, same_name)| &same_name.all);
        let mut removed: Vec<_> = unsettled
            .filter(|old| !old.stayed && !moved.contains(&std::ptr::from_ref(&old.monitor)))
            .collect();
        removed.sort_by_key(|old| {
            (
                &old.defined_in.name,
                old.monitor.namespace(),
                old.monitor.name(),
            )
        });
        removed
    }

    /// A monitor that stays where it was defined, and is the very object that `monitor` would be in the cluster.
    ///
    /// Each environment may use one name, so with no sign of one cluster it takes the same site and channel too.
    pub fn twin(&self, defined_in: &DefinedIn, monitor: &Monitor) -> Option<&OldMonitor> {
        let new = monitor.desired();
        self.by_key.get(&monitor.key())?.all.iter().find(|old| {
            let (site, channel) = (
                old.monitor.desired().site(),
                old.monitor.desired().channel(),
            );
            let is_in_the_same_place = || {
                (site, channel) == (new.site(), new.channel())
                    && old.defined_in.may_share_a_cluster(defined_in)
            };
            old.stayed
                && (old.defined_in.surely_shares_a_cluster(defined_in) || is_in_the_same_place())
        })
    }

    /// Each monitor of the `input` with its old version, then the old ones that the input lacks.
    pub fn with_the_input<'a>(
        &'a self,
        input: impl IntoIterator<Item = (&'a DefinedIn, &'a Monitor)>,
    ) -> Vec<KnownMonitor<'a>> {
        let mut known = Vec::new();
        let mut paired = HashSet::new();
        for (position, (defined_in, monitor)) in input.into_iter().enumerate() {
            // Where the old version is in doubt, judging the monitor says so.
            let stored = self.old_version(defined_in, monitor).unwrap_or_default();
            paired.extend(stored.map(std::ptr::from_ref));
            let next = Some(NextMonitor {
                position,
                defined_in,
                monitor,
            });
            known.push(KnownMonitor { stored, next });
        }
        let all = self.by_key.values().flat_map(|same_name| &same_name.all);
        let mut others =
            Vec::from_iter(all.filter(|old| !paired.contains(&std::ptr::from_ref(old))));
        others.sort_by_cached_key(|old| (&old.defined_in.name, old.monitor.key()));
        known.extend(others.into_iter().map(|old| KnownMonitor {
            stored: Some(old),
            next: None,
        }));
        known
    }

    /// The old version of `monitor`. It is an error if several different ones are equally likely.
    pub fn pair(
        &self,
        defined_in: &DefinedIn,
        monitor: &Monitor,
    ) -> Result<Option<&Monitor>, String> {
        Ok(self
            .old_version(defined_in, monitor)?
            .map(|old| &old.monitor))
    }

    fn old_version(
        &self,
        defined_in: &DefinedIn,
        monitor: &Monitor,
    ) -> Result<Option<&OldMonitor>, String> {
        let Some(same_name) = self.by_key.get(&monitor.key()) else {
            return Ok(None);
        };
        if let Some(position) = same_name.position_in(defined_in) {
            return Ok(Some(&same_name.all[position]));
        }

        let candidates: Vec<_> = same_name
            .candidates(defined_in, monitor.desired().site())
            .into_iter()
            .map(|old| (old.likeness(defined_in, monitor), old))
            .collect();
        let Some(best) = candidates.iter().map(|(likeness, _)| likeness).max() else {
            return Ok(None);
        };
        let closest: Vec<_> = candidates
            .iter()
            .filter(|(likeness, _)| likeness == best)
            .map(|(_, old)| *old)
            .collect();
        let first = closest[0];
        if closest.iter().any(|old| old.monitor != first.monitor) {
            let names = listed(closest.iter().map(|old| &old.defined_in.name));
            return Err(format!(
                "cannot tell which old monitor this replaces: the one in {names}"
            ));
        }
        Ok(Some(first))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::manifest::Source;
    use crate::testing::{manifest, monitor};

    fn file(path: &str, threshold: f64) -> ManifestFile {
        ManifestFile::read(
            Source::new(
                path,
                manifest(json!({"spec": {"highRiskThreshold": threshold}})).to_string(),
            ),
            "default",
            true,
        )
    }

    fn mark_still_defined(olds: &mut OldMonitors, file: &ManifestFile) {
        olds.mark_still_defined(&file.defined_in, file.monitors());
    }

    fn paired(olds: &OldMonitors, path: Option<&str>) -> Result<Option<f64>, String> {
        Ok(olds
            .pair(
                &DefinedIn {
                    path: path.map(Into::into),
                    ..DefinedIn::default()
                },
                &monitor(json!({})),
            )?
            .and_then(|old| old.desired().threshold()))
    }

    #[test]
    fn the_path_decides_and_then_what_has_moved() {
        let mut olds = OldMonitors::new([file("dev/m.yaml", 0.6), file("prod/m.yaml", 0.8)]);
        assert_eq!(paired(&olds, Some("dev/m.yaml")), Ok(Some(0.6)));
        assert_eq!(paired(&olds, Some("prod/renamed.yaml")), Ok(Some(0.8)));
        assert!(
            paired(&olds, Some("live/m.yaml"))
                .unwrap_err()
                .contains("dev/m.yaml, prod/m.yaml")
        );
        mark_still_defined(&mut olds, &file("dev/m.yaml", 0.7));
        assert_eq!(paired(&olds, Some("live/m.yaml")), Ok(Some(0.8)));
        mark_still_defined(&mut olds, &file("prod/m.yaml", 0.8));
        assert_eq!(paired(&olds, Some("new-environment/m.yaml")), Ok(None));
        assert!(paired(&olds, None).unwrap_err().contains("cannot tell"));
    }
}
