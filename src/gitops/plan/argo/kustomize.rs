//! An Application's `kustomize` block, as the `kustomize edit` commands that Argo CD runs for it.

use serde_json::Value;

use super::capabilities;
use super::source::OpenSource;
use crate::git::join;
use crate::gitops::model::Fields;
use crate::gitops::model::argo::Kustomize;
use crate::gitops::plan::kustomize::{self, append, file_in};
use crate::gitops::plan::planner::Planner;
use crate::gitops::render::Job;
use crate::gitops::stop::{Result, fail, not_rendered};

pub fn plan(open: &OpenSource<'_>, block: &Kustomize, planner: &mut Planner<'_>) -> Result<Job> {
    let OpenSource {
        snapshot, folder, ..
    } = open;
    if file_in(snapshot, folder).is_none() {
        fail!("{folder} has no kustomization.yaml");
    }
    // Patches and components name files that planning must find, so they are not left to `kustomize edit`.
    let add_patches_and_components = |kustomization: &mut Value| {
        append(kustomization, "patches", block.patches.clone());
        for component in &block.components {
            if component.contains(['*', '?', '[']) && !component.contains("://") {
                not_rendered!("its component {component} is a glob; name each component");
            }
            let is_listed = kustomization["components"]
                .texts()
                .any(|listed| listed == component);
            let is_missing = !join(folder, component).is_ok_and(|path| snapshot.is_folder(&path));
            if is_listed || (is_missing && block.ignore_missing_components) {
                continue;
            }
            append(kustomization, "components", [component.as_str().into()]);
        }
        Ok(())
    };
    let options = planner.settings.kustomize_options;
    let mut build = kustomize::plan(
        snapshot,
        folder,
        options,
        planner,
        add_patches_and_components,
    )?;
    build.edits = edits(open, block);
    if let Some(helm) = &mut build.helm {
        *helm = capabilities::of_source(&block.kube_version, &block.api_versions, helm)?;
    }
    Ok(Job::Kustomize(build))
}

/// In Argo CD's order. kustomize does the editing, so its sorting and its refusals are its own.
fn edits(open: &OpenSource<'_>, block: &Kustomize) -> Vec<Vec<String>> {
    let mut edits = Vec::new();
    let mut add = |command: &str, switches: &[(&str, bool)], operands: Vec<String>| {
        if operands.iter().all(String::is_empty) {
            return;
        }
        let switches = switches
            .iter()
            .filter(|(_, is_on)| *is_on)
            .map(|(flag, _)| *flag);
        let words = command.split(' ').chain(switches).chain(["--"]);
        edits.push(words.map(str::to_owned).chain(operands).collect());
    };

    add("set nameprefix", &[], vec![block.name_prefix.clone()]);
    add("set namesuffix", &[], vec![block.name_suffix.clone()]);
    add(
        "set image",
        &[],
        block
            .images
            .iter()
            .map(|image| open.expand(image))
            .collect(),
    );
    let replicas = block
        .replicas
        .iter()
        .map(|replicas| format!("{}={}", replicas.name, replicas.count));
    add("set replicas", &[], replicas.collect());

    let labels = block
        .common_labels
        .iter()
        .map(|(key, value)| format!("{key}:{}", open.expand(value)));
    let label_switches = [
        ("--force", block.force_common_labels),
        ("--without-selector", block.label_without_selector),
        ("--include-templates", block.label_include_templates),
    ];
    add("add label", &label_switches, labels.collect());

    let annotations = block.common_annotations.iter().map(|(key, value)| {
        let value = if block.common_annotations_envsubst {
            open.expand(value)
        } else {
            value.clone()
        };
        format!("{key}:{value}")
    });
    add(
        "add annotation",
        &[("--force", block.force_common_annotations)],
        annotations.collect(),
    );
    add("set namespace", &[], vec![block.namespace.clone()]);
    edits
}
