//! An application's status and warnings, before its objects are compared.
//!
//! An application that was not rendered is never reported as unchanged.

use super::outcome::{AppDiff, Change};
use super::pairing::Pair;
use crate::gitops::discovery::App;
use crate::gitops::model::Definition;
use crate::gitops::plan::Revision;
use crate::gitops::stop::Stop;

/// A status, and the reason for it if it needs one.
type Status = (Change, Option<String>);

pub(super) fn initial_app_diff(
    pair: &Pair<'_>,
    pairs: &[Pair<'_>],
    head_revision: &Revision<'_>,
) -> AppDiff {
    let mut warnings = own_warnings(pair);
    let (status, reason) = match pair.head {
        Some(head) => status_at_the_head(head, pair, pairs, &mut warnings),
        None => status_when_absent(pair, pairs, head_revision),
    };
    if let (Change::Changed | Change::Removed, Some(stop)) = (status, pair.base.and_then(App::stop))
    {
        warnings.push(format!(
            "it did not render at the base, so there are no old objects to compare with, and no limit on a threshold's step was checked: {stop}"
        ));
    }
    let pinned = pair.head.and_then(|head| head.plan.pinned.clone());
    let pinned_reason = pinned
        .as_ref()
        .map(|revision| format!("it is pinned to {revision}"));
    AppDiff {
        kind: pair.definition.kind,
        name: pair.definition.key.name.clone(),
        namespace: pair.definition.key.namespace.clone(),
        parent: pair
            .parent
            .map(|index| pairs[index].definition.key.to_string()),
        address: pair.address.clone(),
        inputs_changed: pair.inputs_changed,
        status,
        reason: reason.or(pinned_reason),
        unjudged: false,
        pinned,
        warnings,
        resources: Vec::new(),
        values: Vec::new(),
        monitors: Vec::new(),
        removed: Vec::new(),
        runtimes: Vec::new(),
        lacks_a_monitor: false,
        has_unjudged_field: false,
        unseen: Vec::new(),
        is_unknown_at_the_base: unrendered_at_the_base(pair, pairs).is_some(),
    }
}

fn own_warnings(pair: &Pair<'_>) -> Vec<String> {
    let mut warnings = Vec::new();
    let Some(head) = pair.head else {
        return warnings;
    };
    if pair.inputs_changed {
        warnings.extend_from_slice(&head.plan.warnings);
        if let Some(rendered) = &head.rendered {
            warnings.extend_from_slice(&rendered.warnings);
        }
        if head.definition.spec()["suspend"] == true {
            warnings.push(
                "it has suspend: true, so Flux deploys no change to it until it is resumed".into(),
            );
        }
    }
    if pair.is_reinstalled() {
        warnings.push(
            "its release has another name, namespace, storage namespace or chart, so Flux uninstalls it and installs it anew".into(),
        );
    }
    if pair.has_moved() {
        warnings.push("it goes to another cluster, where all that it deploys is new; what it deployed stays in the old one".into());
    }
    match pair.base.map(|base| (base.parent, head.parent)) {
        Some((None, Some(_))) => warnings.push(
            "nothing rendered it before; unless it was applied by hand, all that it deploys is new".into(),
        ),
        Some((Some(_), None)) => warnings.push(
            "nothing renders it now; unless it is applied by hand, all that it deploys may be pruned".into(),
        ),
        _ => {}
    }
    warnings
}

fn status_at_the_head(
    head: &App,
    pair: &Pair<'_>,
    pairs: &[Pair<'_>],
    warnings: &mut Vec<String>,
) -> Status {
    // If a broken application may define others, they were not looked at, so it fails even if unchanged.
    let may_hide_a_tree = head.plan.jobs.iter().any(|job| job.may_define_a_tree());
    match (head.stop(), pair.base) {
        (Some(Stop::NotRendered(reason)), _) => (Change::NotRendered, Some(reason.clone())),
        (Some(Stop::Failed(reason)), _) if !pair.inputs_changed && !may_hide_a_tree => {
            warnings.push(format!("it is broken, as it was at the base: {reason}"));
            (Change::NotRendered, Some(reason.clone()))
        }
        (Some(stop), _) => (Change::Failed, Some(stop.to_string())),
        (None, Some(base)) if base.stop().is_some() => (Change::Changed, None),
        (None, Some(_)) => (Change::Unchanged, None),
        (None, None) => {
            if let Some(ancestor) = unrendered_at_the_base(pair, pairs) {
                warnings.push(format!(
                    "{} did not render at the base, so this may not be new, and no limit on a threshold's step was checked",
                    ancestor.definition.key
                ));
            }
            (Change::Added, None)
        }
    }
}

/// An application that the head lacks counts as removed only if its parent rendered, or its own file
/// could be read. Otherwise it may still be there.
fn status_when_absent(pair: &Pair<'_>, pairs: &[Pair<'_>], head_revision: &Revision<'_>) -> Status {
    // The nearest ancestor that is still there, or else the root.
    let top = ancestors(pair, pairs)
        .find(|ancestor| ancestor.head.is_some() || ancestor.parent.is_none())
        .unwrap_or(pair);
    let hidden = || {
        let reason = format!("it comes from {}, which did not render", top.definition.key);
        (Change::NotRendered, Some(reason))
    };
    if let Some(top_at_the_head) = top.head {
        return match top_at_the_head.stop() {
            Some(_) => hidden(),
            None => (Change::Removed, None),
        };
    }
    let root_file = top.definition.object.file();
    match head_revision
        .unreadable
        .iter()
        .find(|error| root_file == Some(&error.file))
    {
        Some(error) if top.index == pair.index => (Change::Failed, Some(error.to_string())),
        Some(_) => hidden(),
        None => match unrendered_adopter(top, pairs, head_revision) {
            Some(adopter) => {
                let reason = format!("it may now come from {}, which did not render", adopter.key);
                (Change::NotRendered, Some(reason))
            }
            None => (Change::Removed, None),
        },
    }
}

/// A root that is still stored is no root once another application reads its file, even if that one then stops.
fn unrendered_adopter<'a>(
    root: &Pair<'_>,
    pairs: &[Pair<'a>],
    head_revision: &Revision<'_>,
) -> Option<&'a Definition> {
    let is_the_root = |object| {
        Definition::of(object, None)
            .is_some_and(|stored| stored.identity() == root.definition.identity())
    };
    let mut stopped = (pairs.iter().filter(|pair| pair.inputs_changed))
        .filter_map(|pair| pair.head.filter(|head| head.stop().is_some()));
    let adopter = stopped.find(|head| head.definition.kind.is_in_trees())?;
    (head_revision.stored.iter().any(is_the_root)).then_some(&adopter.definition)
}

/// The application as the base has it, or else the nearest above it that the base has, if that did not render.
fn unrendered_at_the_base<'a>(pair: &Pair<'a>, pairs: &[Pair<'a>]) -> Option<&'a App> {
    let nearest = pair
        .base
        .or_else(|| ancestors(pair, pairs).find_map(|ancestor| ancestor.base));
    nearest.filter(|app| app.stop().is_some())
}

/// From the parent up.
fn ancestors<'p, 'a>(pair: &Pair<'a>, pairs: &'p [Pair<'a>]) -> impl Iterator<Item = &'p Pair<'a>> {
    // Parents from the two sides can form a loop, if a parent and its child have changed places.
    std::iter::successors(pair.parent, |&index| pairs[index].parent)
        .take(pairs.len())
        .map(|index| &pairs[index])
}
