//! A HelmRelease, as a release.

use super::{helm_chart, values_from};
use crate::gitops::model::flux::HelmReleaseSpec;
use crate::gitops::model::{Definition, Stage, typed};
use crate::gitops::plan::installation::Installation;
use crate::gitops::plan::planner::Planner;
use crate::gitops::render::{Job, PostRendering, Release, ValuesInput, sha256};
use crate::gitops::stop::{Result, not_rendered};
use crate::manifest::to_yaml;

/// The longest name that Helm gives a release.
const MAX_NAME: usize = 53;

pub fn plan_release(definition: &Definition, planner: &mut Planner<'_>) -> Result<Job> {
    let spec: HelmReleaseSpec = typed(definition.spec(), "its spec")?;
    let mut release = Release::default();
    let mut installation = installation(definition, &spec);
    // Planning goes on without the chart, so that a change to the values still shows.
    match helm_chart::add(&mut release, &spec, definition, planner) {
        Ok(package) => {
            installation.package = package;
            installation.chart_name = Some(release.chart.metadata("Chart.yaml").name);
        }
        Err(stop) => planner.stop_later(stop),
    }
    let name_flags = Release::name_flags(&installation.name, &installation.namespace);
    planner.installs(installation);
    add_values(&mut release, &spec, &definition.key.namespace, planner)?;

    release.flags = name_flags?;
    release.flags.extend(switches(&spec, &definition.stage)?);
    release
        .flags
        .extend(planner.renderer.tools.capabilities.flags("--"));
    let mut renderers = Vec::new();
    for post_renderer in spec.post_renderers {
        let kustomize = post_renderer.kustomize;
        if !kustomize.patches_strategic_merge.is_empty() || !kustomize.patches_json6902.is_empty() {
            not_rendered!(
                "a post renderer has patchesStrategicMerge or patchesJson6902, which Flux has retired; write them as patches"
            );
        }
        renderers.push(kustomize);
    }
    release.post_rendering = Some(PostRendering {
        renderers,
        strategy: spec.post_render_strategy,
    });
    release.common_metadata = spec.common_metadata;
    if definition.has_unresolved_variables {
        planner.warn("it holds variables that only the cluster knows, so its chart may render otherwise there; give --var");
    }
    Ok(Job::Helm(release))
}

fn installation(definition: &Definition, spec: &HelmReleaseSpec) -> Installation {
    let mut name = match (spec.release_name.as_str(), spec.target_namespace.as_str()) {
        ("", "") => definition.key.name.clone(),
        ("", target) => format!("{target}-{}", definition.key.name),
        (name, _) => name.to_owned(),
    };
    if name.len() > MAX_NAME {
        name = format!(
            "{}-{}",
            &name[..name.floor_char_boundary(40)],
            &sha256(name.as_bytes())[..12]
        );
    }
    let or_its_own = |namespace: &str| match namespace {
        "" => definition.key.namespace.clone(),
        other => other.to_owned(),
    };
    Installation {
        name,
        namespace: or_its_own(&spec.target_namespace),
        storage_namespace: or_its_own(&spec.storage_namespace),
        upgrades_to_any_chart: spec.upgrade.chart_name_change_strategy == "InPlaceUpdate",
        ..Installation::default()
    }
}

fn add_values(
    release: &mut Release,
    spec: &HelmReleaseSpec,
    namespace: &str,
    planner: &mut Planner<'_>,
) -> Result<()> {
    for from in &spec.values_from {
        if let Err(stop) = values_from::add(release, from, namespace, planner) {
            planner.stop_later(stop);
        }
    }
    if let Some(values) = &spec.values {
        let yaml = to_yaml(&values.clone().into());
        release
            .inputs
            .push(ValuesInput::Inline(yaml.as_bytes().into()));
    }
    values_from::refuse_contested_paths(&release.inputs)?;
    // Helm applies parameters last, wherever they stand.
    (release.inputs).sort_by_key(|input| matches!(input, ValuesInput::Parameter { .. }));
    Ok(())
}

fn switches(spec: &HelmReleaseSpec, stage: &Stage) -> Result<Vec<String>> {
    let is_upgrade = *stage != Stage::Install;
    let action = if is_upgrade {
        &spec.upgrade
    } else {
        &spec.install
    };
    if action.preserve_values {
        not_rendered!(
            "its values are not rendered, as upgrade.preserveValues takes them from earlier releases, which only the cluster knows"
        );
    }
    let switches = [
        (Release::IS_UPGRADE, is_upgrade),
        (
            "--include-crds",
            spec.install.crds != "Skip" && !spec.install.skip_crds,
        ),
        ("--skip-tests", !spec.test.enable),
        ("--no-hooks", action.disable_hooks),
        ("--skip-schema-validation", action.disable_schema_validation),
    ];
    let on = switches.into_iter().filter(|(_, is_on)| *is_on);
    Ok(on.map(|(flag, _)| flag.to_owned()).collect())
}
