//! Which cluster is meant: that of a kubeconfig's context, or else the one that this pod runs in.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use kube::Config;
use kube::config::{Kubeconfig, KubeconfigError};

use super::{proxy, unset_if_empty, variable};
use crate::text::{listed, quoted};

pub(super) fn choose(named: Option<&Path>, chosen_context: Option<&str>) -> Result<Config> {
    // kubectl would take the current context, which may be another cluster than the script meant.
    ensure!(
        chosen_context != Some(""),
        "--context is empty; is a variable unset?"
    );
    let mut kubeconfig = read_all(named)?;
    if let Some(name) = chosen_context {
        kubeconfig.current_context = Some(name.to_owned());
    }
    let mut context = kube::config::Context::default();
    if let Some(name) = &kubeconfig.current_context {
        let found = kubeconfig
            .contexts
            .iter()
            .find(|context| context.name == *name);
        let names = kubeconfig.contexts.iter().map(|context| &context.name);
        let found = found.with_context(|| lacks("context", name, names))?;
        context = found.context.clone().unwrap_or_default();
    }

    let pod = Config::incluster().ok();
    unset_if_empty(&mut context.namespace);
    let pods_namespace = pod.as_ref().map(|pod| {
        variable(&["POD_NAMESPACE"]).unwrap_or_else(|| pod.default_namespace.trim().to_owned())
    });
    let mut config = if context.cluster.is_empty() {
        // This has no proxy, so one that is injected into every pod cannot cut the webhook off from its API server.
        pod.context(
            "no cluster: found no kubeconfig with a current context (--kubeconfig, KUBECONFIG, ~/.kube/config) \
             and no pod ServiceAccount",
        )?
    } else {
        config_for(kubeconfig, &context.cluster)?
    };
    config.default_namespace = context
        .namespace
        .or(pods_namespace)
        .unwrap_or("default".to_owned());
    Ok(config)
}

fn config_for(mut kubeconfig: Kubeconfig, name: &str) -> Result<Config> {
    let missing = lacks(
        "cluster",
        name,
        kubeconfig.clusters.iter().map(|cluster| &cluster.name),
    );
    let found = kubeconfig
        .clusters
        .iter_mut()
        .find(|cluster| cluster.name == name);
    let cluster = found
        .and_then(|named| named.cluster.as_mut())
        .context(missing)?;
    for field in [
        &mut cluster.tls_server_name,
        &mut cluster.proxy_url,
        &mut cluster.certificate_authority_data,
    ] {
        unset_if_empty(field);
    }
    // kube would skip the check that the CA was given for.
    let has_authority =
        cluster.certificate_authority_data.is_some() || cluster.certificate_authority.is_some();
    ensure!(
        !has_authority || cluster.insecure_skip_tls_verify != Some(true),
        "the kubeconfig sets both insecure-skip-tls-verify and a certificate-authority; keep one"
    );
    if let Some(data) = &mut cluster.certificate_authority_data {
        data.retain(|c| !c.is_whitespace());
    }
    // A bare `HOST:PORT` means plain HTTP, as it does to kubectl.
    if let Some(server) = cluster
        .server
        .as_mut()
        .filter(|server| !server.contains("://"))
    {
        server.insert_str(0, "http://");
    }
    let proxy_url = cluster.proxy_url.clone();
    let mut config = Config::try_from(kubeconfig)
        .map_err(|error| anyhow!("cannot use the kubeconfig: {}", explain(error)))?;
    config.proxy_url = proxy::choose(proxy_url, &config.cluster_url)?;
    Ok(config)
}

fn lacks<'a>(what: &str, name: &str, names: impl Iterator<Item = &'a String>) -> String {
    format!(
        "the kubeconfig has no {what} {}; it has {}",
        quoted(name),
        listed(names)
    )
}

/// The file that was `named`, else those in `KUBECONFIG`, else `~/.kube/config`. Only a named one has to exist.
fn read_all(named: Option<&Path>) -> Result<Kubeconfig> {
    let paths: Vec<PathBuf> = match (named, variable(&["KUBECONFIG"])) {
        (Some(path), _) => vec![path.to_owned()],
        (None, Some(list)) => std::env::split_paths(&list).collect(),
        (None, None) => Vec::from_iter(std::env::home_dir().map(|home| home.join(".kube/config"))),
    };
    let mut merged = Kubeconfig::default();
    for path in paths {
        // A file that may not be looked at is no missing file: skipping it could lead to another cluster.
        if named.is_none() && matches!(path.try_exists(), Ok(false)) {
            continue;
        }
        let unreadable = |error| {
            anyhow!(
                "cannot read the kubeconfig {}: {}",
                path.display(),
                explain(error)
            )
        };
        let mut file = Kubeconfig::read_from(std::path::absolute(&path)?).map_err(unreadable)?;
        unset_if_empty(&mut file.current_context);
        merged = merged.merge(file).map_err(unreadable)?;
    }
    Ok(merged)
}

/// The parser's own message quotes the lines around a mistake, and any of them may hold a secret.
fn explain(error: KubeconfigError) -> String {
    match error {
        KubeconfigError::Parse(error) => match error.location() {
            Some(at) => format!(
                "line {} is no valid YAML, repeats or lacks a key, or has a value of the wrong type",
                at.line()
            ),
            None => "it is no valid kubeconfig".to_owned(),
        },
        KubeconfigError::ReadConfig(error, _) => error.to_string(),
        KubeconfigError::ParseNoProxy(_) => {
            "NO_PROXY has an entry that is empty, or is no name, address or range; remove it"
                .to_owned()
        }
        other => other.to_string(),
    }
}
