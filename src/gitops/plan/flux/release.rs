//! A HelmRelease, as a release.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::artifact;
use crate::git::{File, join};
use crate::gitops::model::flux::{
    DataReference, HelmChartSpec, HelmReleaseSpec, Reference, SourceSpec,
};
use crate::gitops::model::{Definition, at, parse, typed};
use crate::gitops::plan::chart::{self, Builder};
use crate::gitops::plan::planner::Planner;
use crate::gitops::render::{Chart, Job, Pull, Release, Resource, ValuesInput, sha256};
use crate::gitops::stop::{Result, fail, not_rendered};
use crate::manifest::to_yaml;

/// The longest name that Helm gives a release.
const MAX_NAME: usize = 53;

pub fn plan_release(definition: &Definition, planner: &mut Planner<'_>) -> Result<Job> {
    let spec: HelmReleaseSpec = typed(definition.spec(), "its spec")?;
    let namespace = &definition.key.namespace;
    let mut release = Release::default();
    // Planning goes on without the chart, so that a change to the values still shows.
    if let Err(stop) = add_chart(&mut release, &spec, namespace, planner) {
        planner.stop_later(stop);
    }
    for from in &spec.values_from {
        if let Err(stop) = add_values_from(&mut release, from, &spec, namespace, planner) {
            planner.stop_later(stop);
        }
    }
    if let Some(values) = &spec.values {
        release.inputs.push(ValuesInput::Inline(
            to_yaml(&values.clone().into()).as_bytes().into(),
        ));
    }
    // Helm applies parameters last, wherever they stand.
    release
        .inputs
        .sort_by_key(|input| matches!(input, ValuesInput::Parameter { .. }));

    release.flags = flags(definition, &spec)?;
    release
        .flags
        .extend(planner.renderer.tools.capability_flags());
    for post_renderer in spec.post_renderers {
        let kustomize = post_renderer.kustomize;
        if !kustomize.patches_strategic_merge.is_empty() || !kustomize.patches_json6902.is_empty() {
            not_rendered!(
                "a post renderer has patchesStrategicMerge or patchesJson6902, which Flux has retired; write them as patches"
            );
        }
        release.post_renderers.push(kustomize);
    }
    release.common_metadata = spec.common_metadata;
    if definition.has_unresolved_variables {
        planner.warn("it holds variables that only the cluster knows, so its chart may render otherwise there; give --var");
    }
    Ok(Job::Helm(release))
}

fn flags(definition: &Definition, spec: &HelmReleaseSpec) -> Result<Vec<String>> {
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
    let mut flags = Release::name_flags(&name, definition.destination().unwrap_or("default"))?;
    let install = &spec.install;
    let switches = [
        (
            "--include-crds",
            install.crds != "Skip" && !install.skip_crds,
        ),
        ("--skip-tests", !spec.test.enable),
        ("--no-hooks", install.disable_hooks),
        (
            "--skip-schema-validation",
            install.disable_schema_validation,
        ),
    ];
    for (flag, is_on) in switches {
        if is_on {
            flags.push(flag.to_owned());
        }
    }
    Ok(flags)
}

fn add_chart(
    release: &mut Release,
    spec: &HelmReleaseSpec,
    namespace: &str,
    planner: &mut Planner<'_>,
) -> Result<()> {
    let reference = match (&spec.chart, &spec.chart_ref) {
        (Some(template), None) => {
            return add_helm_chart(release, &template.spec, namespace, planner);
        }
        (None, Some(reference)) => reference.or_in(namespace),
        (Some(_), Some(_)) => fail!("it has both chart and chartRef"),
        (None, None) => not_rendered!("it names no chart"),
    };
    let is_local = planner.local_source_named(&reference).is_some();
    match reference.kind.as_str() {
        "HelmChart" => {
            let chart: HelmChartSpec = source_spec(&reference, planner)?;
            return add_helm_chart(release, &chart, &reference.namespace, planner);
        }
        "OCIRepository" if !is_local => {
            let source: SourceSpec = source_spec(&reference, planner)?;
            release.chart = chart::download(&from_registry(&source)?, planner)?;
        }
        // The artifact is the chart.
        _ => {
            release.chart = chart::load(
                &*artifact::of(&reference, planner)?,
                "",
                Builder::Flux,
                planner,
            )?
        }
    }
    Ok(())
}

fn source_spec<T: DeserializeOwned>(reference: &Reference, planner: &mut Planner<'_>) -> Result<T> {
    match planner.find_source(reference) {
        Some(object) => typed(&object.json["spec"], &format!("the {reference}")),
        None => not_rendered!("its {reference} is not defined in this repository"),
    }
}

fn from_registry(source: &SourceSpec) -> Result<Pull> {
    let Some((repository, name)) = source.url.rsplit_once('/') else {
        fail!("its OCIRepository has no URL of a chart");
    };
    let revision = &source.revision;
    if !revision.semver_filter.is_empty() {
        not_rendered!("its OCIRepository has a semverFilter, which Helm cannot apply");
    }
    let (mut name, mut version) = (name.to_owned(), revision.strongest().to_owned());
    // Helm takes a version for SemVer, so any other tag goes into the name.
    let is_tag = revision.digest.is_empty() && revision.semver.is_empty();
    if is_tag && semver::Version::parse(version.trim_start_matches('v')).is_err() {
        name += &format!(
            ":{}",
            if version.is_empty() {
                "latest"
            } else {
                &version
            }
        );
        version.clear();
    }
    Ok(Pull {
        repository: repository.to_owned(),
        name,
        version,
        plain_http: source.insecure,
    })
}

/// Adds the chart, with its `valuesFiles` in place of its own defaults.
fn add_helm_chart(
    release: &mut Release,
    spec: &HelmChartSpec,
    namespace: &str,
    planner: &mut Planner<'_>,
) -> Result<()> {
    let reference = spec.source_ref.or_in(namespace);
    let mut values_files = Vec::new();
    if reference.kind == "HelmRepository" {
        let source: SourceSpec = source_spec(&reference, planner)?;
        let pull = Pull {
            repository: source.url,
            name: spec.chart.clone(),
            version: spec.version.clone(),
            plain_http: source.insecure,
        };
        release.chart = chart::download(&pull, planner)?;
        for path in &spec.values_files {
            values_files.push((path, release.chart.files.get(&join("", path)?).cloned()));
        }
    } else {
        // Here the paths start at the top of the source, and not at the chart.
        let snapshot = artifact::of(&reference, planner)?;
        let chart_path = join("", &spec.chart)?;
        release.chart = if snapshot.is_file(&chart_path) {
            let packed = Chart::unpack(&planner.read(&snapshot, &chart_path)?)?;
            chart::without_remote_schemas(packed, planner)
        } else {
            chart::load(&snapshot, &chart_path, Builder::Flux, planner)?
        };
        for path in &spec.values_files {
            let file = if snapshot.is_file(path) {
                Some(planner.read(&snapshot, path)?)
            } else {
                None
            };
            values_files.push((path, file));
        }
    }
    for (path, file) in values_files {
        match file {
            Some(file) => {
                release.chart.files.remove("values.yaml");
                release.inputs.push(ValuesInput::Defaults(file));
            }
            None if spec.ignore_missing_values_files => {}
            None => fail!("the values file {path} does not exist"),
        }
    }
    Ok(())
}

fn add_values_from(
    release: &mut Release,
    from: &DataReference,
    spec: &HelmReleaseSpec,
    namespace: &str,
    planner: &mut Planner<'_>,
) -> Result<()> {
    let reference = Reference::new(&from.kind, namespace, &from.name);
    let key = from.values_key.as_deref().unwrap_or("values.yaml");
    let Some(resource) = planner.find_rendered(&reference) else {
        if !from.optional {
            not_rendered!(
                "it takes values from the {reference}, which this repository does not render"
            );
        }
        planner.warn(format!(
            "it is rendered without the optional {reference}, which this repository does not render"
        ));
        return Ok(());
    };
    let text = match resource
        .object
        .data()
        .into_iter()
        .find(|(name, _)| *name == key)
    {
        Some((_, Some(text))) => text,
        Some((_, None)) => {
            not_rendered!("it takes values from the {reference}, which is encrypted")
        }
        None if from.optional => return Ok(()),
        None => fail!("the {reference} has no key {key}"),
    };
    if from.kind == "Secret" {
        release.from_secrets.push(text.clone());
    }
    if from.target_path.is_empty() {
        let file = file_behind(&resource, &text)
            .unwrap_or_else(|| File::new(format!("{reference} {key}"), &text));
        refuse_contested_path(release, &parse(&file.origin, &file.content)?)?;
        release.inputs.push(ValuesInput::File(file));
    } else {
        release.inputs.push(parameter(from, &text));
        refuse_contested_path(release, &spec.values.clone().into())?;
    }
    Ok(())
}

/// The file that a ConfigMap was generated from, so that each value has a file and a line.
fn file_behind(resource: &Resource, text: &str) -> Option<File> {
    let mut files = resource
        .job
        .manifests()
        .filter(|file| *file.content == *text.as_bytes());
    let first = files.next()?;
    files.next().is_none().then(|| first.clone())
}

fn parameter(from: &DataReference, text: &str) -> ValuesInput {
    let is_quoted = ['"', '\'']
        .iter()
        .any(|&quote| text.starts_with(quote) && text.ends_with(quote));
    let value = if from.literal {
        text.replace('\\', r"\\")
            .replace(',', r"\,")
            .replace('{', r"\{")
    } else if is_quoted {
        text.trim_matches(['"', '\'']).to_owned()
    } else {
        text.to_owned()
    };
    ValuesInput::Parameter {
        name: from.target_path.clone(),
        value,
        is_string: is_quoted || from.literal,
    }
}

/// Whether a `targetPath` or values that come after it win depends on how deep the path is, and on Flux's version.
fn refuse_contested_path(release: &Release, later_values: &Value) -> Result<()> {
    for input in &release.inputs {
        if let ValuesInput::Parameter { name, .. } = input {
            let keys: Vec<_> = name.split('[').next().unwrap_or(name).split('.').collect();
            if at(later_values, &keys).is_some() {
                not_rendered!(
                    "both a targetPath and later values set {name}, and Flux may take either; set it in one place"
                );
            }
        }
    }
    Ok(())
}
