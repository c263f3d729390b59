//! What decides whether Flux installs a HelmRelease anew, and whether it packages its chart anew.

use serde_json::Value;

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
    /// The files under review that the label is written in.
    pub label_files: Vec<String>,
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

impl Package {
    /// Matches a line of the `label_files` whose change may give a new package.
    pub const LABEL_LINES: &str = r#"^"?(name|version)"? *:|(chart|chartRef|valuesFiles|reconcileStrategy)"? *:|^ *- [^ ]*\.ya?ml"#;
}
