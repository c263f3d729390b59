//! What decides whether Flux installs a HelmRelease anew, and whether it packages its chart anew.

use anyhow::Result;
use serde_json::Value;

use crate::git::{Event, Repository};

#[derive(Default)]
pub struct Installation {
    pub name: String,
    pub namespace: String,
    /// Where Helm keeps its record of the release.
    pub storage_namespace: String,
    /// `None` if the chart could not be had.
    pub chart_name: Option<String>,
    /// Whether a chart of another name is an upgrade.
    pub upgrades_to_any_chart: bool,
    /// `None` if Flux takes up every change to the chart.
    pub package: Option<Package>,
}

impl Installation {
    /// Whether Flux uninstalls the `old` release to install this one.
    pub fn replaces(&self, old: &Self) -> bool {
        let charts = self.chart_name.as_ref().zip(old.chart_name.as_ref());
        self.name != old.name
            || self.namespace != old.namespace
            || self.storage_namespace != old.storage_namespace
            || (!self.upgrades_to_any_chart && charts.is_some_and(|(new, old)| new != old))
    }
}

/// A chart from git or a bucket, under the default `reconcileStrategy`. Flux keeps the package that it has made
/// for as long as its `label` stays, whatever happens to the files.
pub struct Package {
    pub label: Label,
    /// `None` if the chart is not among the files under review.
    pub files: Option<PackageFiles>,
    /// The commit that it was made at, if it is rendered as of then and has been edited since.
    pub made_at: Option<String>,
}

#[derive(PartialEq)]
pub struct Label {
    pub name: String,
    pub version: String,
    /// With `valuesFiles`, each edit to the HelmChart's spec gives the version another suffix.
    pub spec: Option<Value>,
}

/// Matches the lines of a Chart.yaml that have its name or its version, in YAML or in JSON.
const LABEL_LINES: &str = r#"^[^ #]*(name|version) *:|"version" *:"#;

/// The paths of the files whose history bounds a package's age.
pub struct PackageFiles {
    pub chart_yaml: String,
    pub values: Vec<String>,
    /// Those in which the HelmRelease names its chart.
    pub releases: Vec<String>,
}

impl PackageFiles {
    /// The earliest commit up to `base` at which Flux can have made the package that it has.
    ///
    /// An edit to a HelmChart's spec may have made a later one. To assume the earliest hides no edit.
    pub fn packaged_at(&self, repository: &Repository, base: &str) -> Result<String> {
        let mut events = vec![
            (Event::Added, &self.chart_yaml),
            (Event::LineEdited(LABEL_LINES), &self.chart_yaml),
        ];
        events.extend(self.values.iter().map(|path| (Event::Added, path)));
        events.extend(
            self.releases
                .iter()
                .map(|path| (Event::AddedUnderAnyName, path)),
        );
        repository.latest(base, &events)
    }
}
