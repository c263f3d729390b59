//! What Argo CD tells Helm of the cluster, for a chart of its own or one that kustomize inflates.

use std::sync::LazyLock;

use regex::Regex;

use crate::gitops::render::Capabilities;
use crate::gitops::stop::{Result, fail};

/// What a source says of either, unless that is empty, replaces what the `cluster` has.
pub fn of_source(
    kube_version: &str,
    api_versions: &[String],
    cluster: &Capabilities,
) -> Result<Capabilities> {
    let kube_version = match kube_version {
        "" => cluster.kube_version.as_deref(),
        own => Some(own),
    };
    Ok(Capabilities {
        kube_version: kube_version.map(numeric_version).transpose()?,
        api_versions: match api_versions {
            [] => cluster.api_versions.clone(),
            own => own.to_vec(),
        },
    })
}

/// Argo CD strips a vendor's suffix: `v1.30.2-eks-abc` is `1.30.2`.
fn numeric_version(version: &str) -> Result<String> {
    static NUMBERS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^\s*v?([0-9]+(?:\.[0-9]+)+)").expect("the pattern is valid"));
    match NUMBERS.captures(version) {
        Some(found) => Ok(found[1].to_owned()),
        None => fail!("the Kubernetes version {version} does not start with MAJOR.MINOR"),
    }
}
