//! The chart of a HelmRelease, as Flux's source controller makes it.

use std::sync::Arc;

use serde_json::Value;

use super::artifact;
use crate::git::{File, join};
use crate::gitops::model::flux::{HelmChartSpec, HelmReleaseSpec, Reference, SourceSpec};
use crate::gitops::model::{Definition, Fields, Object, Stage, typed};
use crate::gitops::plan::chart::{self, Builder};
use crate::gitops::plan::installation::{Label, Package, PackageFiles};
use crate::gitops::plan::planner::Planner;
use crate::gitops::render::{Chart, Pull, Release, ValuesInput};
use crate::gitops::stop::{Result, fail, not_rendered};

/// Gives `release` its chart, as of the definition's stage. Returns the package, if Flux keeps one.
pub fn add(
    release: &mut Release,
    spec: &HelmReleaseSpec,
    definition: &Definition,
    planner: &mut Planner<'_>,
) -> Result<Option<Package>> {
    let mut package = add_newest(release, spec, definition, planner)?;
    if let (Some(package), Stage::PackagedAt(commit)) = (&mut package, &definition.stage) {
        let commit = match commit {
            Ok(commit) => commit,
            Err(why) => not_rendered!("git cannot tell when Flux last packaged its chart: {why}"),
        };
        planner.newest = planner.revision.checkout.pinned(commit)?;
        let mut packaged = Release::default();
        add_newest(&mut packaged, spec, definition, planner)?;
        package.made_at = (packaged != *release).then(|| commit.clone());
        *release = packaged;
    }
    Ok(package)
}

fn add_newest(
    release: &mut Release,
    spec: &HelmReleaseSpec,
    definition: &Definition,
    planner: &mut Planner<'_>,
) -> Result<Option<Package>> {
    let namespace = &definition.key.namespace;
    let reference = match (&spec.chart, &spec.chart_ref) {
        (Some(template), None) => {
            return add_helm_chart(release, &template.spec, namespace, definition, planner);
        }
        (None, Some(reference)) => reference.or_in(namespace),
        (Some(_), Some(_)) => fail!("it has both chart and chartRef"),
        (None, None) => not_rendered!("it names no chart"),
    };
    let is_local = planner.local_source_named(&reference).is_some();
    release.chart = match reference.kind.as_str() {
        "HelmChart" => {
            let written = &find(&reference, planner)?.json["spec"];
            return add_helm_chart(release, written, &reference.namespace, definition, planner);
        }
        "OCIRepository" if !is_local => {
            chart::download(&from_registry(&source_spec(&reference, planner)?)?, planner)?
        }
        // The artifact is the chart.
        _ => chart::load(
            &*artifact::of(&reference, planner)?,
            "",
            Builder::Flux,
            planner,
        )?,
    };
    Ok(None)
}

fn find(reference: &Reference, planner: &mut Planner<'_>) -> Result<Arc<Object>> {
    match planner.find_source(reference) {
        Some(object) => Ok(object),
        None => not_rendered!("its {reference} is not defined in this repository"),
    }
}

fn source_spec(reference: &Reference, planner: &mut Planner<'_>) -> Result<SourceSpec> {
    typed(
        &find(reference, planner)?.json["spec"],
        &format!("the {reference}"),
    )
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

/// Adds the chart of the HelmChart whose spec is `written`, with its `valuesFiles` in place of its own defaults.
fn add_helm_chart(
    release: &mut Release,
    written: &Value,
    namespace: &str,
    definition: &Definition,
    planner: &mut Planner<'_>,
) -> Result<Option<Package>> {
    let mut spec: HelmChartSpec = typed(written, "its chart's spec")?;
    // By itself, this name means the chart's own file.
    if matches!(&spec.values_files[..], [only] if join("", only).is_ok_and(|path| path == "values.yaml"))
    {
        spec.values_files.clear();
    }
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
    let is_kept = reference.kind != "HelmRepository" && spec.reconcile_strategy != "Revision";
    let versioned_spec = (!spec.values_files.is_empty()).then(|| written.clone());
    Ok(is_kept.then(|| package(release, versioned_spec, definition, planner)))
}

fn package(
    release: &Release,
    spec: Option<Value>,
    definition: &Definition,
    planner: &Planner<'_>,
) -> Package {
    let under_review =
        |file: &File| Some(file.origin.clone()).filter(|path| planner.has_read(path));
    let values = release.inputs.iter().filter_map(|input| match input {
        ValuesInput::Defaults(file) => under_review(file),
        _ => None,
    });
    let names_a_chart = |form: &&Arc<Object>| {
        let spec = &form.json["spec"];
        spec["chart"]["spec"]["chart"].is_set() || spec["chartRef"].is_set()
    };
    let forms = definition.made_from.iter().chain([&definition.object]);
    let releases = forms.filter(names_a_chart).filter_map(|form| form.file());
    let chart_yaml = release.chart.files.get("Chart.yaml").and_then(under_review);
    let metadata = release.chart.metadata("Chart.yaml");
    Package {
        label: Label {
            name: metadata.name,
            version: metadata.version,
            spec,
        },
        files: chart_yaml.map(|chart_yaml| PackageFiles {
            chart_yaml,
            values: values.collect(),
            releases: releases.map(str::to_owned).collect(),
        }),
        made_at: None,
    }
}
