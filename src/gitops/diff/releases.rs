//! What Flux does with a HelmRelease that a render alone does not show: it installs, upgrades, or holds a chart back.

use std::collections::HashSet;
use std::sync::Arc;

use rayon::prelude::*;

use super::outcome::AppDiff;
use super::pairing::Pair;
use super::runtime::RenderedEdit;
use crate::check::{DefinedIn, Outline, PolicyObject, RuntimePart};
use crate::gitops::discovery::{App, Forest, Stages};
use crate::gitops::model::{Object, Stage};
use crate::gitops::plan::{Package, Revision};
use crate::gitops::render::{Job, Release, Renderer, ValuesInput};

/// Adds the stage of each release of one `side`, whose applications are in `forest`. Returns whether any is new.
pub(super) fn add_stages<'a>(
    stages: &mut Stages,
    forest: &Forest,
    pairs: &[Pair<'a>],
    side: fn(&Pair<'a>) -> Option<&'a App>,
    stage_of: impl Fn(&Pair<'_>) -> Option<Stage> + Sync,
) -> bool {
    let unstaged = pairs.par_iter().filter_map(|pair| {
        let app = side(pair).filter(|app| app.definition.stage == Stage::Upgrade)?;
        let stage = stage_of(pair)?;
        let address = forest.address(forest.apps.element_offset(app)?);
        Some(((address, app.definition.key.clone()), stage))
    });
    let known = stages.len();
    stages.extend(unstaged.collect::<Vec<_>>());
    stages.len() > known
}

/// A release that the base does not have is installed. Any other is upgraded.
pub(super) fn stage_at_the_head(pair: &Pair<'_>) -> Option<Stage> {
    pair.head?.plan.installation.as_ref()?;
    (pair.base.is_none() || pair.is_reinstalled()).then_some(Stage::Install)
}

/// A new package releases every edit since the last was made, so the base is rendered with that one.
pub(super) fn stage_at_the_base(pair: &Pair<'_>, base: &Revision<'_>) -> Option<Stage> {
    let old = package(pair.base?)?;
    let head = pair.head.filter(|head| head.stop().is_none())?;
    if package(head).is_some_and(|new| new.label == old.label) || old.label_files.is_empty() {
        return None;
    }
    let repository = &base.checkout.repository;
    let made_at = repository.last_change(
        base.commit.as_ref()?,
        Package::LABEL_LINES,
        &old.label_files,
    );
    Some(Stage::PackagedAt(
        made_at.map_err(|error| format!("{error:#}")),
    ))
}

/// Warns of edits to the chart that Flux does not deploy, and of earlier ones that it now does.
pub(super) fn add_warnings(
    app: &mut AppDiff,
    pair: &Pair<'_>,
    runtime_edits: &[RenderedEdit<'_>],
    renderer: &Renderer,
) {
    if let Some(commit) = pair.base.and_then(|base| package(base)?.made_at.as_ref()) {
        app.warnings.push(format!(
            "Flux last packaged its chart at commit {commit:.12}, so this change also releases the edits since then, and the report has them"
        ));
    }
    let held_back = held_back(pair, renderer).unwrap_or_default();
    if held_back.is_empty() {
        return;
    }
    app.warnings.push(
        "Flux will not deploy the edit to its chart, as the chart's version stays; raise that, or set reconcileStrategy: Revision".into(),
    );
    let judged = runtime_edits
        .iter()
        .filter(|rendered| rendered.edit.is_judged());
    let targeted = HashSet::<_>::from_iter(judged.map(|rendered| {
        let RuntimePart { kind, key, .. } = rendered.edit.part;
        (*kind, key.name.as_str())
    }));
    app.holds_back_a_clinical_object = held_back.iter().any(|object| {
        let json = &object.json;
        Outline::from(json).resembles_a_monitor()
            || PolicyObject::is_one(json["apiVersion"].as_str(), json["kind"].as_str())
            || targeted.contains(&(object.kind(), object.name()))
            || RuntimePart::read(json, "", &DefinedIn::default()).is_some_and(|part| part.is_marked)
    });
}

/// The objects that differ between the head's render, and what Flux makes of the head's values and its old package.
fn held_back(pair: &Pair<'_>, renderer: &Renderer) -> Option<Vec<Arc<Object>>> {
    let (base, head) = pair.base.zip(pair.head)?;
    if package(base)?.label != package(head)?.label {
        return None;
    }
    let (old, new) = (release(base)?, release(head)?);
    let is_packaged = |input: &&ValuesInput| matches!(input, ValuesInput::Defaults(_));
    let old_defaults = old.inputs.iter().filter(is_packaged);
    let new_values = new.inputs.iter().filter(|input| !is_packaged(input));
    let deployed = Release {
        chart: old.chart.clone(),
        inputs: old_defaults.chain(new_values).cloned().collect(),
        ..new.clone()
    };
    if deployed == *new {
        return None;
    }
    let rendered = renderer.try_out(new.clone()).ok()?;
    // If the old package fails with the new values, Flux deploys nothing.
    let deployed = renderer.try_out(deployed).unwrap_or_default();
    Some([only_in(&rendered, &deployed), only_in(&deployed, &rendered)].concat())
}

fn only_in(objects: &[Arc<Object>], others: &[Arc<Object>]) -> Vec<Arc<Object>> {
    let others = HashSet::<_>::from_iter(others.iter().map(|other| &other.json));
    let only = objects
        .iter()
        .filter(|object| !others.contains(&object.json));
    only.cloned().collect()
}

fn package(app: &App) -> Option<&Package> {
    app.plan.installation.as_ref()?.package.as_ref()
}

fn release(app: &App) -> Option<&Release> {
    match &**app.plan.jobs.first()? {
        Job::Helm(release) => Some(release),
        _ => None,
    }
}
