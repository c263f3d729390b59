//! The Deployments and ConfigMaps of all rendered applications, since one may move, or have its monitor elsewhere.

use super::kept::kept_by;
use super::monitors::{RenderedMonitor, defined_in, monitors, monitors_at_the_base};
use super::outcome::{AppDiff, Change};
use super::pairing::Pair;
use crate::check::{
    DefinedIn, IfMissing, OldMonitors, OldPart, PartEdit, RuntimeChange, RuntimePart,
};
use crate::gitops::discovery::App;
use crate::gitops::render::Resource;
use crate::monitor::RuntimeObject;

#[derive(Default)]
pub(super) struct Runtimes<'a> {
    /// One for each pair.
    places: Vec<DefinedIn>,
    /// Each with the index of its pair, as have the parts.
    pub head_monitors: Vec<(usize, RenderedMonitor<'a>)>,
    old_monitors: OldMonitors,
    pairs_of_old_parts: Vec<usize>,
    new_parts: Vec<(usize, RuntimePart, &'a Resource)>,
}

/// An edit, and what the head renders for it unless it is a delete.
pub(super) struct RenderedEdit<'a> {
    pub edit: PartEdit<'a>,
    pub resource: Option<&'a Resource>,
}

impl<'a> Runtimes<'a> {
    /// `app_diffs` has the statuses of the `pairs`, in the same order.
    pub fn new(pairs: &[Pair<'a>], app_diffs: &[AppDiff]) -> Self {
        let mut runtimes = Self {
            places: pairs.iter().map(defined_in).collect(),
            old_monitors: monitors_at_the_base(pairs),
            ..Self::default()
        };
        for (pair, app_diff) in pairs.iter().zip(app_diffs) {
            let (index, place) = (pair.index, &runtimes.places[pair.index]);
            // What did not render at the head is not known to be gone.
            let is_unknown = matches!(app_diff.status, Change::Failed | Change::NotRendered);
            for (part, resource) in
                parts(pair.base.filter(|_| !pair.may_be_new_to_its_cluster), place)
            {
                let if_missing = match kept_by(&resource.object, pair, pairs) {
                    None if pair.is_reinstalled() => continue,
                    _ if is_unknown => IfMissing::Stays,
                    Some(_) => IfMissing::NotGiven,
                    None => IfMissing::Deleted,
                };
                runtimes
                    .old_monitors
                    .runtime_parts
                    .push(OldPart { part, if_missing });
                runtimes.pairs_of_old_parts.push(index);
            }
            for (part, resource) in parts(pair.head, place) {
                runtimes.new_parts.push((index, part, resource));
            }
            for rendered in monitors(pair.head) {
                runtimes.head_monitors.push((index, rendered));
            }
        }
        runtimes
    }

    /// For each pair, the edits that its application makes, whether they are judged or not.
    pub fn edits(&self) -> Vec<Vec<RenderedEdit<'_>>> {
        let head_monitors = self.head_monitors.iter();
        let head_monitors =
            head_monitors.map(|(index, rendered)| (&self.places[*index], &rendered.monitor));
        let change = RuntimeChange {
            monitors: self.old_monitors.with_the_input(head_monitors),
            old: &self.old_monitors.runtime_parts,
            new: self.new_parts.iter().map(|(_, part, _)| part).collect(),
            is_of_one_repository: true,
        };
        let mut by_pair = Vec::from_iter(self.places.iter().map(|_| Vec::new()));
        for edit in change
            .edits()
            .into_iter()
            .filter(PartEdit::changes_anything)
        {
            let (index, resource) = if edit.is_delete {
                (self.pairs_of_old_parts[edit.position], None)
            } else {
                let (index, _, resource) = self.new_parts[edit.position];
                (index, Some(resource))
            };
            by_pair[index].push(RenderedEdit { edit, resource });
        }
        by_pair
    }

    /// For each pair, whether it may deploy the monitor of an edited part, or the other half of its runtime.
    pub fn needed_to_judge(&self, pairs: &[Pair<'_>]) -> Vec<bool> {
        let (mut seeking_a_monitor, mut seeking_an_object) = (Vec::new(), Vec::new());
        for (place, edits) in self.places.iter().zip(self.edits()) {
            let edits = edits.iter().map(|rendered| &rendered.edit);
            let may_be_a_runtime = |edit: &PartEdit<'_>| {
                edit.is_judged()
                    || !edit
                        .part
                        .object
                        .as_ref()
                        .is_ok_and(RuntimeObject::states_nothing)
            };
            if edits
                .clone()
                .any(|edit| may_be_a_runtime(edit) && !edit.is_beside_its_monitor())
            {
                seeking_a_monitor.push(place);
            }
            if edits.clone().any(PartEdit::lacks_the_other_object) {
                seeking_an_object.push(place);
            }
        }
        let is_needed = |(pair, place): (&Pair<'_>, &DefinedIn)| {
            let is_near = |seekers: &[&DefinedIn]| {
                seekers
                    .iter()
                    .any(|seeker| seeker.may_share_a_cluster(place))
            };
            let mut jobs = pair.apps().flat_map(|app| &app.plan.jobs);
            is_near(&seeking_an_object)
                || (is_near(&seeking_a_monitor) && jobs.any(|job| job.may_hold_a_monitor()))
        };
        pairs.iter().zip(&self.places).map(is_needed).collect()
    }
}

fn parts<'a>(app: Option<&'a App>, defined_in: &DefinedIn) -> Vec<(RuntimePart, &'a Resource)> {
    let mut found = Vec::new();
    for (key, resource) in app.into_iter().flat_map(App::resources) {
        let namespace = key.namespace_or_default();
        if let Some(part) = RuntimePart::read(&resource.object.json, namespace, defined_in) {
            found.push((part, resource));
        }
    }
    found
}
