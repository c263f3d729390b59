//! A Flux Kustomization, as a kustomize build.

use serde_json::{Value, json};

use super::{artifact, variables};
use crate::git::{Snapshot, join, parent};
use crate::gitops::model::flux::KustomizationSpec;
use crate::gitops::model::{Definition, Fields, typed};
use crate::gitops::plan::kustomize::{self, append, file_in};
use crate::gitops::plan::planner::Planner;
use crate::gitops::plan::settings::KustomizeOptions;
use crate::gitops::render::Job;
use crate::gitops::stop::{Result, fail, not_rendered};

/// Flux lets a kustomization load any file of its artifact, and inflates no chart.
const OPTIONS: KustomizeOptions = KustomizeOptions {
    enable_helm: false,
    unrestricted: true,
};

pub fn plan_kustomization(definition: &Definition, planner: &mut Planner<'_>) -> Result<Job> {
    let spec: KustomizationSpec = typed(definition.spec(), "its spec")?;
    let namespace = &definition.key.namespace;
    // This comes first, so that a change to a variable shows even if the source cannot be had.
    let substitution = variables::substitution(&spec.post_build, namespace, planner)?;
    let snapshot = artifact::of(&spec.source_ref.or_in(namespace), planner)?;
    let folder = join("", &spec.path)?;
    if let Some((known, _)) = folder.split_once("${") {
        planner.note_folder(&snapshot, parent(known));
        not_rendered!(
            "its path {folder} holds a variable that only the cluster can resolve; give --var"
        );
    }
    // This fails for a path in a submodule, with a better reason than the one below.
    snapshot.resolve(&folder)?;
    if !snapshot.is_folder(&folder) {
        fail!("its path {folder} does not exist, or is ignored or a link, which Flux leaves out");
    }

    let edit = |kustomization: &mut Value| {
        if file_in(&snapshot, &folder).is_none() {
            *kustomization = json!({"resources": scan(&snapshot, &folder)?});
        }
        add_overrides(kustomization, &spec, &snapshot, &folder)
    };
    let build = kustomize::plan(&snapshot, &folder, OPTIONS, planner, edit);
    let mut build = build.inspect_err(|_| planner.note_folder(&snapshot, &folder))?;
    build.substitution = substitution;
    build.common_metadata = spec.common_metadata;
    if spec.decryption.is_some() {
        planner.warn("values encrypted with SOPS stay encrypted");
    }
    Ok(Job::Kustomize(build))
}

/// What Flux lists for a folder with no kustomization: every YAML file, but a folder that has one as a whole.
pub fn scan(snapshot: &Snapshot, folder: &str) -> Result<Vec<String>> {
    let mut resources = Vec::new();
    for path in snapshot.paths_under(folder) {
        let ends = path
            .match_indices('/')
            .map(|(end, _)| end)
            .filter(|&end| end > folder.len());
        let base = ends
            .map(|end| &path[..end])
            .find(|inner| file_in(snapshot, inner).is_some());
        let resource = match base {
            Some(base) => base,
            None if snapshot.is_submodule(path) => {
                not_rendered!("{path} is a git submodule, which is not read")
            }
            None if path.ends_with(".yaml") || path.ends_with(".yml") => path,
            None => continue,
        };
        resources.push(format!(
            "./{}",
            resource[folder.len()..].trim_start_matches('/')
        ));
    }
    resources.sort_by(|first, second| first.split('/').cmp(second.split('/')));
    resources.dedup();
    Ok(resources)
}

fn add_overrides(
    kustomization: &mut Value,
    spec: &KustomizationSpec,
    snapshot: &Snapshot,
    folder: &str,
) -> Result<()> {
    if !spec.patches_strategic_merge.is_empty() || !spec.patches_json6902.is_empty() {
        not_rendered!(
            "it has patchesStrategicMerge or patchesJson6902, which Flux has retired; write them as patches"
        );
    }
    // Flux sets this so that kustomize does not refuse the kustomization as empty.
    let has_resources = kustomization
        .entries()
        .any(|(key, list)| key.eq_ignore_ascii_case("resources") && list.is_set());
    if !has_resources && file_in(snapshot, folder).is_some() {
        kustomization["buildMetadata"] = json!(["originAnnotations"]);
    } else if !has_resources {
        kustomization["namespace"] = "_placeholder".into();
    }
    if !spec.build_metadata.is_empty() {
        kustomization["buildMetadata"] = json!(spec.build_metadata);
    }

    let texts = [
        ("namespace", &spec.target_namespace),
        ("namePrefix", &spec.name_prefix),
        ("nameSuffix", &spec.name_suffix),
    ];
    for (field, text) in texts {
        if !text.is_empty() {
            kustomization[field] = text.as_str().into();
        }
    }
    append(
        kustomization,
        "patches",
        spec.patches.iter().map(|patch| json!(patch)),
    );
    for component in &spec.components {
        if component.starts_with('/') || component.contains("://") {
            fail!("its component {component} is not local and relative");
        }
        let is_missing = !snapshot.is_folder(&join(folder, component)?);
        if !(is_missing && spec.ignore_missing_components) {
            append(kustomization, "components", [json!(component)]);
        }
    }
    for image in &spec.images {
        let same_name = kustomization["images"]
            .items()
            .position(|old| old["name"] == image["name"]);
        match same_name {
            Some(index) => {
                refuse_a_partial_image(&kustomization["images"][index], image)?;
                kustomization["images"][index] = image.clone();
            }
            None => append(kustomization, "images", [image.clone()]),
        }
    }
    Ok(())
}

/// Flux 2.8 drops what the `new` entry leaves out, and later versions keep it from the `old`.
fn refuse_a_partial_image(old: &Value, new: &Value) -> Result<()> {
    let drops = |fields: &[&str]| {
        fields.iter().any(|field| old[field].is_set())
            && !fields.iter().any(|field| new[field].is_set())
    };
    if drops(&["newName"]) || drops(&["newTag", "digest"]) || drops(&["tagSuffix"]) {
        not_rendered!(
            "its spec.images and its kustomization each set a part of the image {}, which versions of Flux combine differently; set it in one place",
            new["name"].as_text()
        );
    }
    Ok(())
}
