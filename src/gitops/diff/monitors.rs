//! The RiskMonitors that a change writes or removes, each written one with its version at the base.

use std::collections::{HashMap, HashSet};

use super::kept::kept_by;
use super::outcome::{AppDiff, Change};
use super::pairing::{Pair, destination};
use crate::check::{DefinedIn, OldMonitor, OldMonitors, Outline};
use crate::git;
use crate::gitops::discovery::App;
use crate::gitops::model::Kind;
use crate::gitops::render::Resource;
use crate::monitor::{Monitor, ObjectKey};

/// A monitor in an application's output.
pub(super) struct RenderedMonitor<'a> {
    pub resource: &'a Resource,
    pub monitor: Monitor,
}

/// A monitor that is created or updated.
pub(super) struct Written<'a> {
    pub new: RenderedMonitor<'a>,
    /// `None` for a create. An error means that it could replace more than one old monitor.
    pub old: Result<Option<Monitor>, String>,
    /// For a create: the same object, as another application still deploys it.
    pub twin: Option<OldMonitor>,
    /// It has an old version, but that may not be in its cluster when it is applied.
    pub may_be_created: bool,
}

/// What a change does to the monitors of one application. `--ignore` does not hide any of it.
#[derive(Default)]
pub(super) struct MonitorChanges<'a> {
    pub written: Vec<Written<'a>>,
    /// As they were at the base. One that moves to another application is not among them.
    pub removed: Vec<RenderedMonitor<'a>>,
    /// Those that it no longer deploys but that stay in the cluster, each with the setting that keeps it.
    pub kept: Vec<(Monitor, String)>,
}

/// The changes of each of the `pairs`. `app_diffs` has their statuses, in the same order.
pub(super) fn changes_of_all_apps<'a>(
    pairs: &[Pair<'a>],
    app_diffs: &[AppDiff],
) -> Vec<MonitorChanges<'a>> {
    let old_monitors = monitors_at_the_base(pairs);
    let mut uninstalled = HashMap::<ObjectKey, Vec<Monitor>>::new();
    for pair in pairs
        .iter()
        .zip(app_diffs)
        .filter(|(pair, app)| is_uninstalled(pair, app))
        .map(|(pair, _)| pair)
    {
        for old in monitors(pair.base) {
            if kept_by(&old.resource.object, pair, pairs).is_none() {
                uninstalled
                    .entry(old.monitor.key())
                    .or_default()
                    .push(old.monitor);
            }
        }
    }
    let is_uninstalled = |old: &Monitor| {
        uninstalled
            .get(&old.key())
            .is_some_and(|all| all.contains(old))
    };
    let mut all = Vec::new();
    // The old versions of monitors that moved to another application. They were not removed.
    let mut moved = HashMap::<ObjectKey, Vec<Monitor>>::new();
    for (pair, app_diff) in pairs.iter().zip(app_diffs) {
        let mut changes = MonitorChanges::default();
        if pair.inputs_changed {
            changes = changes_of_app(pair, app_diff, &old_monitors, &is_uninstalled, &mut moved);
        }
        all.push(changes);
    }
    for (changes, pair) in all.iter_mut().zip(pairs) {
        changes.removed.retain(|removed| {
            let same_name = moved.entry(removed.monitor.key()).or_default();
            let position = same_name.iter().position(|old| *old == removed.monitor);
            if let Some(position) = position {
                same_name.swap_remove(position);
            }
            position.is_none()
        });
        for old in std::mem::take(&mut changes.removed) {
            match kept_by(&old.resource.object, pair, pairs) {
                Some(setting) => changes.kept.push((old.monitor, setting)),
                None => changes.removed.push(old),
            }
        }
    }
    all
}

/// Helm then deletes what the release has, even if the next one, or another application, deploys it too.
fn is_uninstalled(pair: &Pair<'_>, app_diff: &AppDiff) -> bool {
    pair.is_reinstalled()
        || (pair.definition.kind == Kind::HelmRelease && app_diff.status == Change::Removed)
}

fn changes_of_app<'a>(
    pair: &Pair<'a>,
    app_diff: &AppDiff,
    old_monitors: &OldMonitors,
    is_uninstalled: &dyn Fn(&Monitor) -> bool,
    moved: &mut HashMap<ObjectKey, Vec<Monitor>>,
) -> MonitorChanges<'a> {
    let mut before = monitors(pair.base);
    let after = monitors(pair.head);
    let remaining: HashSet<_> = after.iter().map(|new| new.monitor.key()).collect();
    let own_old_monitors: HashMap<_, _> = before
        .iter()
        .map(|old| (old.monitor.key(), &old.monitor))
        .collect();

    let is_deployed_anew = pair.may_be_new_to_its_cluster;
    let mut written = Vec::new();
    for new in after {
        let key = new.monitor.key();
        let own_old = own_old_monitors.get(&key);
        if own_old == Some(&&new.monitor) && !is_deployed_anew && !is_uninstalled(&new.monitor) {
            continue;
        }
        let mut old = match old_monitors.pair(&defined_in(pair), &new.monitor) {
            Ok(old) => Ok(old.cloned()),
            Err(why) => Err(format!("{key}: {why}")),
        };
        let mut may_be_created = is_deployed_anew;
        match &old {
            Ok(Some(old)) if is_uninstalled(old) => may_be_created = true,
            Ok(Some(old)) if own_old.is_none() => moved.entry(key).or_default().push(old.clone()),
            _ => {}
        }
        // Judge it as a create, since an update that changes nothing is always admitted.
        if may_be_created && matches!(&old, Ok(Some(old)) if *old == new.monitor) {
            old = Ok(None);
        }
        let twin = match own_old {
            None => old_monitors.twin(&defined_in(pair), &new.monitor).cloned(),
            Some(_) => None,
        };
        written.push(Written {
            new,
            old,
            twin,
            may_be_created,
        });
    }

    // What did not render at the head is not known to be gone.
    let head_is_known = !matches!(app_diff.status, Change::Failed | Change::NotRendered);
    let is_gone = |old: &Monitor| {
        !remaining.contains(&old.key()) || (pair.is_reinstalled() && is_uninstalled(old))
    };
    before.retain(|old| head_is_known && is_gone(&old.monitor));
    MonitorChanges {
        written,
        removed: before,
        kept: Vec::new(),
    }
}

/// Whether it deploys a monitor that it did not deploy at the base.
pub(super) fn gains_a_monitor(pair: &Pair<'_>) -> bool {
    let keys = |app| HashSet::<_>::from_iter(monitors(app).iter().map(|found| found.monitor.key()));
    pair.inputs_changed
        && pair.apps().all(|app| app.rendered.is_some())
        && !keys(pair.head).is_subset(&keys(pair.base))
}

/// The monitors of every application, since one may move from one to another.
pub(super) fn monitors_at_the_base(pairs: &[Pair<'_>]) -> OldMonitors {
    let mut old_monitors = OldMonitors::default();
    for pair in pairs {
        let defined_in = defined_in(pair);
        for old in monitors(pair.base) {
            old_monitors.add(defined_in.clone(), old.monitor);
        }
        old_monitors.mark_still_defined(
            &defined_in,
            monitors(pair.head).iter().map(|new| &new.monitor),
        );
    }
    old_monitors
}

pub(super) fn monitors(app: Option<&App>) -> Vec<RenderedMonitor<'_>> {
    let mut found = Vec::new();
    for (key, resource) in app.into_iter().flat_map(App::resources) {
        let json = &resource.object.json;
        if Outline::from(json).resembles_a_monitor() {
            let monitor = Monitor::from_manifest(json.clone(), key.namespace_or_default());
            found.push(RenderedMonitor { resource, monitor });
        }
    }
    found
}

pub(super) fn defined_in(pair: &Pair<'_>) -> DefinedIn {
    let name = pair
        .address
        .clone()
        .unwrap_or_else(|| pair.definition.key.to_string());
    DefinedIn {
        // An application has no path. Its index is the same on both sides, and so serves as one.
        path: Some(format!("#{}", pair.index)),
        name,
        destination: destination(pair.definition),
        // A name that is used twice is a sign of an Argo CD for each environment.
        siblings: match (pair.parent, pair.definition.object.file()) {
            (Some(parent), _) => Some(format!("#{parent}")),
            (None, file) => file
                .filter(|_| pair.address.is_none())
                .map(|file| git::parent(file).to_owned()),
        },
    }
}
