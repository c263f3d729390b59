//! Follows what kustomizations refer to. Whatever this misses is absent from the copy, so the build fails aloud.

use std::collections::BTreeSet;

use serde_json::Value;

use super::references::{
    FILE_NAMES, PLUGIN_FIELDS, fields, file_in, is_inline, items, looks_remote, plugin_references,
    references_of,
};
use crate::git::{File, Snapshot, join};
use crate::gitops::model::helm::InflatedChart;
use crate::gitops::model::{Fields, parse, typed};
use crate::gitops::plan::chart;
use crate::gitops::plan::planner::Planner;
use crate::gitops::plan::settings::KustomizeOptions;
use crate::gitops::render::{Build, Pull};
use crate::gitops::repository::without_credentials;
use crate::gitops::stop::{Result, Stop, fail, not_rendered};
use crate::manifest::{DataLoss, Source, to_yaml};

/// The build of `folder`, with its kustomization, or an empty one, changed by `edit`.
pub fn plan(
    snapshot: &Snapshot,
    folder: &str,
    options: KustomizeOptions,
    planner: &mut Planner<'_>,
    edit: impl FnOnce(&mut Value) -> Result<()>,
) -> Result<Build> {
    let folder = snapshot.resolve(folder)?;
    let mut walk = Walk {
        snapshot,
        planner,
        options,
        build: Build {
            folder: folder.clone(),
            ..Build::default()
        },
        pending: Vec::new(),
        outside_file: None,
        has_generated_plugins: false,
    };

    let (path, written) = match file_in(snapshot, &folder) {
        Some(_) => walk.kustomization_in(&folder)?,
        None => (join(&folder, FILE_NAMES[0])?, Value::Null),
    };
    let mut edited = written.clone();
    edit(&mut edited)?;
    walk.visit(&folder, &edited)
        .map_err(|stop| stop.within(&path))?;
    if edited != written {
        let path = snapshot.resolve(&path)?;
        walk.build
            .generated
            .insert(path.clone(), File::new(path, to_yaml(&edited)));
    }

    let mut visited = BTreeSet::from([folder]);
    while let Some(folder) = walk.pending.pop() {
        if visited.insert(folder.clone()) {
            let (path, kustomization) = walk.kustomization_in(&folder)?;
            walk.visit(&folder, &kustomization)
                .map_err(|stop| stop.within(path))?;
        }
    }
    walk.finish()
}

struct Walk<'a, 'p> {
    snapshot: &'a Snapshot,
    planner: &'a mut Planner<'p>,
    options: KustomizeOptions,
    build: Build,
    /// The real paths of folders whose kustomizations are still to be visited.
    pending: Vec<String>,
    /// The first file that is outside the folder of the kustomization that names it.
    outside_file: Option<String>,
    /// Whether a plugin's configuration is itself built, so that the files it names cannot be seen here.
    has_generated_plugins: bool,
}

impl Walk<'_, '_> {
    fn finish(mut self) -> Result<Build> {
        if self.has_generated_plugins && self.build.helm.is_some() {
            not_rendered!(
                "it builds the configuration of a plugin and inflates a chart, so it could run Helm with any arguments"
            );
        }
        if let Some(path) = &self.outside_file {
            if !self.options.unrestricted {
                fail!(
                    "{path} is outside the folder of the kustomization that names it; if Argo CD allows that, give --kustomize-options='--load-restrictor LoadRestrictionsNone'"
                );
            }
            if self.has_generated_plugins {
                not_rendered!(
                    "it builds the configuration of a plugin and loads files from outside their kustomization's folder, so it could read any file of this machine"
                );
            }
            self.build.unrestricted = true;
        }
        Ok(self.build)
    }

    /// The path and the content of the kustomization in `folder`.
    fn kustomization_in(&mut self, folder: &str) -> Result<(String, Value)> {
        let Some(path) = file_in(self.snapshot, folder) else {
            fail!("{folder} has no kustomization.yaml");
        };
        // kustomize refuses a folder that has several.
        for other in FILE_NAMES.iter().flat_map(|name| join(folder, name)) {
            if other != path && self.snapshot.is_file(&other) {
                self.include(&other)?;
            }
        }
        let kustomization = parse(&path, &self.include(&path)?.content)?;
        if !kustomization.is_object() && !kustomization.is_null() {
            fail!("{path} is not a mapping");
        }
        Ok((path, kustomization))
    }

    fn visit(&mut self, folder: &str, kustomization: &Value) -> Result<()> {
        for reference in references_of(kustomization) {
            self.follow(folder, reference)?;
        }
        for field in PLUGIN_FIELDS {
            for reference in items(kustomization, field).filter_map(Value::text) {
                self.visit_plugins(folder, reference)?;
            }
        }
        if fields(kustomization, "helmChartInflationGenerator").any(Value::is_set) {
            self.stop_later("it has a helmChartInflationGenerator; write that as helmCharts");
        }
        let globals = Vec::from_iter(fields(kustomization, "helmGlobals"));
        for chart in items(kustomization, "helmCharts") {
            self.visit_chart(folder, &globals, chart)?;
        }
        Ok(())
    }

    /// `reference` gives the configuration of plugins: inline, in a file, or as a kustomization.
    fn visit_plugins(&mut self, folder: &str, reference: &str) -> Result<()> {
        let file = if is_inline(reference) {
            Some(File::new("an inline plugin", reference))
        } else {
            self.follow(folder, reference)?
        };
        let Some(file) = file else {
            // What it will name is not known, so it gets all that kustomize would let it read.
            self.has_generated_plugins = true;
            for path in self.snapshot.files_under(folder)? {
                let real_path = self.add_links(&path)?;
                self.build
                    .files
                    .insert(real_path, self.snapshot.file(&path)?);
            }
            return Ok(());
        };
        for node in Source::decode(&file.origin, &file.content)?.objects(DataLoss::Imitate)? {
            let kind = node.text("kind").unwrap_or("");
            if node.text("apiVersion") != Some("builtin") {
                self.stop_later(format!(
                    "it needs the kustomize plugin {kind}, and riskgate runs none"
                ));
                continue;
            }
            let configuration = node.to_json();
            if kind == "HelmChartInflationGenerator" {
                self.visit_chart(folder, &[&configuration], &configuration)?;
            }
            for reference in plugin_references(&configuration) {
                self.follow(folder, reference)?;
            }
        }
        Ok(())
    }

    /// `globals` are the mappings that may hold `chartHome`.
    fn visit_chart(&mut self, folder: &str, globals: &[&Value], written: &Value) -> Result<()> {
        if !self.options.enable_helm {
            self.stop_later("it inflates a Helm chart; if Argo CD allows that, give --kustomize-options=--enable-helm");
            self.planner.note_folder(self.snapshot, folder);
            return Ok(());
        }
        let lower_case: Value = written
            .entries()
            .map(|(key, value)| (key.to_lowercase(), value.clone()))
            .collect();
        let inflated: InflatedChart = typed(&lower_case, "helmCharts")?;
        let global = |name| {
            globals
                .iter()
                .flat_map(|globals| fields(globals, name))
                .filter_map(Value::text)
                .last()
        };
        // Each of these would let a kustomization steer Helm beyond its chart, or make Helm print secrets.
        let is_plain = |word: &str| !word.starts_with(['-', '.']) && !word.contains(['/', '{']);
        let words = [
            &inflated.name,
            &inflated.version,
            &inflated.release_name,
            &inflated.name_template,
        ];
        let has_twin_fields = lower_case.entries().count() != written.entries().count();
        if !words.iter().all(|word| is_plain(word))
            || has_twin_fields
            || inflated.debug
            || global("configHome").is_some()
        {
            not_rendered!(
                "its chart {} has debug, configHome, or a name or version that is not a plain word",
                inflated.name
            );
        }
        for reference in inflated
            .values_file
            .iter()
            .chain(&inflated.additional_values_files)
        {
            self.follow(folder, reference)?;
        }

        let home = global("chartHome").unwrap_or("charts");
        if home.starts_with('/') {
            fail!("{home} leads out of the repository");
        }
        let InflatedChart {
            name,
            version,
            repo,
            ..
        } = inflated;
        let mut path = join(folder, home)?;
        if !repo.is_empty() && !version.is_empty() {
            path = join(&path, &format!("{name}-{version}"))?;
        }
        path = self.add_links(&join(&path, &name)?)?;
        let chart = if repo.is_empty() || self.snapshot.is_folder(&path) {
            chart::read(self.snapshot, &path, self.planner)?
        } else {
            let pull = Pull {
                repository: repo,
                name,
                version,
                plain_http: false,
            };
            match chart::download(&pull, self.planner) {
                Ok(chart) => chart,
                Err(stop) => {
                    self.planner.stop_later(stop);
                    return Ok(());
                }
            }
        };
        if inflated.values_file.is_none() {
            self.note_if_outside(folder, &join(&path, "values.yaml")?);
        }
        for (name, file) in chart::without_remote_schemas(chart, self.planner).files {
            self.build.files.insert(join(&path, &name)?, file);
        }
        // kustomize lets the flags replace what a chart declares.
        let of_the_cluster = || self.planner.renderer.tools.capabilities.clone();
        let capabilities = self.build.helm.get_or_insert_with(of_the_cluster);
        capabilities.api_versions.extend(inflated.api_versions);
        Ok(())
    }

    /// Returns the file, if `reference` is to a file of the repository.
    fn follow(&mut self, folder: &str, reference: &str) -> Result<Option<File>> {
        if reference.starts_with('/') || reference.to_lowercase().contains("file://") {
            fail!("{reference} leads out of the repository");
        }
        if looks_remote(reference) {
            if !self.planner.renderer.tools.fetch {
                let url = without_credentials(reference);
                self.stop_later(format!("{url} is remote; give --fetch to download it"));
            }
            return Ok(None);
        }
        let path = join(folder, reference)?;
        let real_path = self.add_links(&path)?;
        if self.snapshot.is_folder(&path) {
            self.planner.note_links(self.snapshot, &path);
            self.pending.push(real_path);
            return Ok(None);
        }
        self.note_if_outside(folder, &real_path);
        self.include(&path).map(Some)
    }

    fn note_if_outside(&mut self, folder: &str, path: &str) {
        if !folder.is_empty() && !path.starts_with(&format!("{folder}/")) {
            self.outside_file.get_or_insert_with(|| path.to_owned());
        }
    }

    fn include(&mut self, path: &str) -> Result<File> {
        let file = self.planner.read(self.snapshot, path)?;
        let real_path = self.add_links(path)?;
        self.build.files.insert(real_path, file.clone());
        Ok(file)
    }

    /// Adds the links on the way to `path`, and returns where they lead.
    fn add_links(&mut self, path: &str) -> Result<String> {
        for link in self.snapshot.links_to(path)? {
            let target = self.snapshot.resolve(&link)?;
            self.build.links.insert(link, target);
        }
        Ok(self.snapshot.resolve(path)?)
    }

    fn stop_later(&mut self, reason: impl Into<String>) {
        self.planner.stop_later(Stop::NotRendered(reason.into()));
    }
}
