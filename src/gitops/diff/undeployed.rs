//! Where Flux will deploy something else than the head renders.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use memchr::memmem;

use super::outcome::AppDiff;
use super::pairing::Pair;
use super::resources::differing_fields;
use super::runtime::RenderedEdit;
use crate::check::{DefinedIn, Outline, PolicyObject, RuntimePart};
use crate::gitops::discovery::App;
use crate::gitops::model::flux::{has_switch, switch, without_switches};
use crate::gitops::model::{Kind, Object, Stage};
use crate::gitops::render::{Job, Release, Renderer, ValuesInput};
use crate::unseen::Cause;

/// Each keeps a Kustomization from updating the object that has it.
const LEAVE_ALONE: [(&str, &str); 3] = [
    ("reconcile", "disabled"),
    ("ssa", "Ignore"),
    ("ssa", "IfNotPresent"),
];

/// Adds to `app` a warning for each such difference, and as unseen each one in a monitor, a runtime or a policy.
pub(super) fn add(
    app: &mut AppDiff,
    pair: &Pair<'_>,
    runtime_edits: &[RenderedEdit<'_>],
    renderer: &Renderer,
) {
    let judged = runtime_edits
        .iter()
        .filter(|rendered| rendered.edit.is_judged());
    let targeted = HashSet::<_>::from_iter(judged.map(|rendered| {
        let RuntimePart { kind, key, .. } = rendered.edit.part;
        (*kind, key.name.as_str())
    }));
    let is_clinical = |object: &Arc<Object>| {
        let json = &object.json;
        Outline::from(json).resembles_a_monitor()
            || PolicyObject::is_one(json["apiVersion"].as_str(), json["kind"].as_str())
            || targeted.contains(&(object.kind(), object.name()))
            || RuntimePart::read(json, "", &DefinedIn::default()).is_some_and(|part| part.is_marked)
    };

    if let Some(commit) = pair.base.and_then(|base| base.package()?.made_at.as_ref()) {
        app.warnings.push(format!(
            "its chart has been edited since Flux packaged it at commit {commit:.12}, and the report has those edits too"
        ));
    }
    let held_back = held_back(pair, renderer).unwrap_or_default();
    let remedy = "as the chart's version stays; raise that, or set reconcileStrategy: Revision";
    if held_back.iter().any(is_clinical) {
        let why =
            format!("Flux will not deploy the edit to its monitor, runtime or policy, {remedy}");
        app.unseen.push((Cause::NotDeployed, why));
    } else if !held_back.is_empty() {
        app.warnings.push(format!(
            "Flux will not deploy the edit to its chart, {remedy}"
        ));
    }

    for (object, setting) in left_alone(pair) {
        let (kind, name) = (object.kind(), object.name());
        let why = format!("Flux will not deploy the edit to {kind} {name}, which has {setting}");
        if is_clinical(object) {
            app.unseen.push((Cause::NotDeployed, why));
        } else {
            app.warnings.push(why);
        }
    }

    let after_an_upgrade = changed_by_an_upgrade(pair, renderer).unwrap_or_default();
    if after_an_upgrade.iter().any(is_clinical) {
        let why = "its first upgrade will change a monitor, a runtime or a policy, and no later diff can show that; have the chart render those alike in an install and an upgrade";
        app.unseen.push((Cause::NotRendered, why.to_owned()));
    }
}

/// The objects that come out otherwise from the head's values and the package that Flux has.
fn held_back(pair: &Pair<'_>, renderer: &Renderer) -> Option<Vec<Arc<Object>>> {
    let (base, head) = pair.base.zip(pair.head)?;
    if base.package()?.label != head.package()?.label {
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
    (deployed != *new).then(|| differing_objects(head, deployed, renderer))
}

/// For a release that is installed. A later diff renders both of its sides as upgrades.
fn changed_by_an_upgrade(pair: &Pair<'_>, renderer: &Renderer) -> Option<Vec<Arc<Object>>> {
    let head = pair
        .head
        .filter(|head| head.definition.stage == Stage::Install)?;
    let mut upgrade = release(head)?.clone();
    upgrade.flags.push(Release::IS_UPGRADE.to_owned());
    let mentions =
        |word: &&str| upgrade.any_input(|text| memmem::find(text, word.as_bytes()).is_some());
    // A chart that fails as an upgrade changes nothing, and the next diff of it says so.
    let may_differ = [".IsUpgrade", ".IsInstall"].iter().any(mentions)
        && renderer.try_out(upgrade.clone()).is_ok();
    may_differ.then(|| differing_objects(head, upgrade, renderer))
}

/// Those that `app` and the `other` release render differently, in more than what differs from one render to the next.
fn differing_objects(app: &App, other: Release, renderer: &Renderer) -> Vec<Arc<Object>> {
    let (definition, jobs) = (&app.definition, &app.plan.jobs);
    let own = renderer.render(definition, jobs);
    if own.stop.is_some() {
        return Vec::new();
    }
    let again = renderer.render_again(definition, jobs).resources;
    // If it fails it has no objects, so that all differ.
    let other = renderer.render(definition, &[Arc::new(Job::Helm(other))]);
    let mut differing = Vec::new();
    for key in BTreeSet::from_iter(own.resources.keys().chain(other.resources.keys())) {
        let versions = [&own.resources, &other.resources, &again]
            .map(|resources| resources.get(key).map(|resource| &resource.object));
        if let [Some(own), Some(other), Some(again)] = versions {
            let unstable = differing_fields(&own.json, &again.json);
            let fields = differing_fields(&own.json, &other.json);
            if fields.iter().all(|field| unstable.contains(field)) {
                continue;
            }
        }
        differing.extend(versions.into_iter().flatten().cloned());
    }
    differing
}

/// The edited objects of a Kustomization that it is told not to update, each with the switch that says so.
fn left_alone<'a>(pair: &Pair<'a>) -> Vec<(&'a Arc<Object>, String)> {
    let old = pair.base.and_then(|base| base.rendered.as_ref());
    let head = pair
        .head
        .filter(|_| pair.definition.kind == Kind::Kustomization);
    let mut found = Vec::new();
    for (key, resource) in head.into_iter().flat_map(App::resources) {
        let new = &resource.object;
        let is_set = |(name, value): &(&str, &str)| has_switch(&new.json, name, value);
        let Some((name, value)) = LEAVE_ALONE.into_iter().find(is_set) else {
            continue;
        };
        let is_left_out = match old.and_then(|old| old.resources.get(key)) {
            // To set the switch is no edit that anybody waits for.
            Some(old) => without_switches(&old.object.json) != without_switches(&new.json),
            None => value != "IfNotPresent",
        };
        if is_left_out {
            found.push((new, format!("{}: {value}", switch(name))));
        }
    }
    found
}

fn release(app: &App) -> Option<&Release> {
    match &**app.plan.jobs.first()? {
        Job::Helm(release) => Some(release),
        _ => None,
    }
}
