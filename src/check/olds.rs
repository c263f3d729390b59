//! Finds each monitor's old self, also when one name is used in a folder for each environment.

use std::collections::HashMap;

use super::Candidates;
use crate::monitor::{Monitor, ObjectKey};
use crate::text::listed;

#[derive(Default)]
pub struct Olds(HashMap<ObjectKey, Vec<Old>>);

struct Old {
    path: Option<String>,
    monitor: Monitor,
    /// Its file still defines it, so it did not move to any other.
    stayed: bool,
}

impl Olds {
    pub fn new(files: impl IntoIterator<Item = Candidates>) -> Self {
        let mut olds = Self::default();
        for Candidates { path, found, .. } in files {
            found.into_iter().for_each(|(_, monitor)| olds.add(path.clone(), monitor));
        }
        olds
    }

    pub fn add(&mut self, path: Option<String>, monitor: Monitor) {
        let namesakes = self.0.entry(monitor.key()).or_default();
        namesakes.retain(|old| old.path != path);
        namesakes.push(Old { path, monitor, stayed: false });
    }

    /// Notes which old monitors `file`, as it is now, still defines.
    pub fn settle(&mut self, file: &Candidates) {
        for monitor in file.monitors().filter(|_| file.path.is_some()) {
            let namesakes = self.0.get_mut(&monitor.key()).into_iter().flatten();
            namesakes.filter(|old| old.path == file.path).for_each(|old| old.stayed = true);
        }
    }

    /// The old self of the `monitor` in the file at `path`. An error says why there is no telling.
    pub(super) fn pair(&self, path: Option<&str>, monitor: &Monitor) -> Result<Option<&Monitor>, String> {
        let Some(namesakes) = Some(&self.0).filter(|olds| !olds.is_empty()).and_then(|olds| olds.get(&monitor.key()))
        else {
            return Ok(None);
        };
        if let Some(same) = namesakes.iter().find(|old| path.is_some() && old.path.as_deref() == path) {
            return Ok(Some(&same.monitor));
        }
        // A stream has no path, and may be the rendering of any file.
        let eligible = || namesakes.iter().filter(|old| !old.stayed || path.is_none());
        let likeness = |old: &Old| {
            let parts = |path| Option::<&str>::into_iter(path).flat_map(|path| path.split('/'));
            let shared_parts =
                parts(old.path.as_deref()).filter(|part| parts(path).any(|other| other == *part)).count();
            let (was, is) = (old.monitor.draft(), monitor.draft());
            (was.site == is.site, shared_parts, was.channel == is.channel)
        };
        let best = eligible().map(likeness).max();
        let closest: Vec<_> = eligible().filter(|old| Some(likeness(old)) == best).collect();
        if closest.windows(2).any(|pair| pair[0].monitor != pair[1].monitor) {
            let paths = listed(closest.iter().filter_map(|old| old.path.as_ref()));
            return Err(format!("cannot tell which old monitor this replaces: {paths}; name the right one with --old"));
        }
        Ok(closest.first().map(|old| &old.monitor))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::manifest::Source;
    use crate::testing::{manifest, monitor};

    fn file(path: &str, threshold: f64) -> Candidates {
        Candidates::read(
            Source::new(path, manifest(json!({"spec": {"highRiskThreshold": threshold}})).to_string()),
            "default",
            true,
        )
    }

    fn paired(olds: &Olds, path: Option<&str>) -> Result<Option<f64>, String> {
        Ok(olds.pair(path, &monitor(json!({})))?.and_then(|old| old.draft().threshold))
    }

    #[test]
    fn the_path_decides_and_then_what_has_moved() {
        let mut olds = Olds::new([file("dev/m.yaml", 0.6), file("prod/m.yaml", 0.8)]);
        assert_eq!(paired(&olds, Some("dev/m.yaml")), Ok(Some(0.6)));
        assert_eq!(paired(&olds, Some("prod/renamed.yaml")), Ok(Some(0.8)));
        assert!(paired(&olds, Some("live/m.yaml")).unwrap_err().contains("dev/m.yaml, prod/m.yaml"));
        olds.settle(&file("dev/m.yaml", 0.7));
        assert_eq!(paired(&olds, Some("live/m.yaml")), Ok(Some(0.8)));
        olds.settle(&file("prod/m.yaml", 0.8));
        assert_eq!(paired(&olds, Some("new-environment/m.yaml")), Ok(None));
        assert!(paired(&olds, None).unwrap_err().contains("--old"));
    }
}
