//! What Helm is to assume of the cluster.

use crate::monitor::{API_VERSION, KIND};
use crate::policy::POLICY_KIND;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Capabilities {
    pub kube_version: Option<String>,
    pub api_versions: Vec<String>,
}

impl Capabilities {
    /// A cluster that runs monitors serves riskgate's own API, whatever else it does.
    pub fn of_a_cluster(kube_version: Option<String>, mut api_versions: Vec<String>) -> Self {
        api_versions.push(API_VERSION.to_owned());
        api_versions.extend([KIND, POLICY_KIND].map(|kind| format!("{API_VERSION}/{kind}")));
        Self {
            kube_version,
            api_versions,
        }
    }

    /// The `prefix` is `--` for Helm, and `--helm-` for kustomize.
    pub fn flags(&self, prefix: &str) -> Vec<String> {
        let kube_version = self
            .kube_version
            .iter()
            .map(|version| format!("{prefix}kube-version={version}"));
        let api_versions = self
            .api_versions
            .iter()
            .map(|version| format!("{prefix}api-versions={version}"));
        kube_version.chain(api_versions).collect()
    }
}
