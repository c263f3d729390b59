//! `flux debug helmrelease --show-values`, which merges a release's values as the controller does.

use super::*;

pub struct FluxValues(Cluster);

impl FluxValues {
    pub fn start() -> Self {
        let cluster = Cluster::start();
        let crd = stand_in_crd("helm.toolkit.fluxcd.io", "v2", "HelmRelease");
        cluster.apply("", &crd).exits(0);
        eventually("HelmReleases are served", || {
            cluster.kubectl("get helmreleases").run().code == 0
        });
        Self(cluster)
    }
}

impl Oracle for FluxValues {
    /// The repository has the chart in `chart`, and the release's ConfigMaps in `values`.
    fn render(&self, definition: &Value, repository: &Folder) -> Render {
        let name = definition["metadata"]["name"].as_str().unwrap();
        let [chart, values] = ["chart", "values"].map(|path| repository.path(path));
        // As Flux applies. A client-side apply would drop each null.
        let flags = format!("--server-side -f {}", values.display());
        self.0.apply(&flags, definition).exits(0);
        let arguments = format!("debug helmrelease {name} --namespace default --show-values");
        let merged = self.0.tool("flux", &arguments).run();
        if merged.code != 0 {
            return Err(merged.stderr);
        }
        let arguments = format!("template {name} {} --values -", chart.display());
        let rendered = self.0.tool("helm", &arguments).feed(merged.stdout).exits(0);
        Ok(by_identity(
            serde_saphyr::from_multiple(&rendered.stdout).unwrap(),
        ))
    }

    fn flags(&self) -> String {
        "--root sync.yaml".to_owned()
    }
}
