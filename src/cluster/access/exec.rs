//! Runs a credential plugin, such as `aws eks get-token`, as client-go does.
//!
//! What a plugin writes to standard output is a secret, whatever it looks like. No error here quotes any of it.

use std::io::{ErrorKind, IsTerminal};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::task::JoinHandle;

use super::credentials::{ClientCertificate, Credentials, bearer};
use super::kubeconfig::{self, Cluster, Exec};
use crate::manifest::Source;
use crate::text::quoted;

const V1: &str = "client.authentication.k8s.io/v1";
const V1BETA1: &str = "client.authentication.k8s.io/v1beta1";
/// The extension of a cluster that is handed to the plugin.
const EXTENSION: &str = "client.authentication.k8s.io/exec";

pub struct Plugin {
    exec: Exec,
    /// What the plugin is told of the cluster, if it asked.
    cluster_info: Option<Value>,
    /// A run that a request gave up on. The next request waits for it, so that slow plugins do not pile up.
    running: Option<JoinHandle<Result<Credentials>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ExecCredential {
    api_version: String,
    kind: String,
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    token: String,
    client_certificate_data: String,
    client_key_data: String,
    expiration_timestamp: Option<Timestamp>,
}

impl Plugin {
    pub fn new(exec: &Exec, cluster: &Cluster) -> Result<Self> {
        ensure!(
            !exec.command.as_os_str().is_empty(),
            "the kubeconfig's exec has no command"
        );
        ensure!(
            [V1, V1BETA1].contains(&exec.api_version.as_str()),
            "the kubeconfig's exec has the apiVersion {}; expected {V1} or {V1BETA1}",
            quoted(&exec.api_version)
        );
        let cluster_info = if exec.provide_cluster_info {
            Some(cluster_info(cluster)?)
        } else {
            None
        };
        Ok(Self {
            exec: exec.clone(),
            cluster_info,
            running: None,
        })
    }

    pub async fn credentials(&mut self) -> Result<Credentials> {
        let running = self.running.get_or_insert_with(|| {
            let (exec, cluster_info) = (self.exec.clone(), self.cluster_info.clone());
            tokio::task::spawn_blocking(move || run(&exec, cluster_info))
        });
        let outcome = running.await;
        self.running = None;
        // Only the command is named, as its arguments may hold a secret.
        outcome?.with_context(|| {
            format!(
                "cannot get credentials from the plugin {}",
                self.exec.command.display()
            )
        })
    }
}

fn run(exec: &Exec, cluster_info: Option<Value>) -> Result<Credentials> {
    let interactive = is_interactive(exec, std::io::stdin().is_terminal())?;
    let mut request = json!({
        "apiVersion": exec.api_version,
        "kind": "ExecCredential",
        "spec": {"interactive": interactive},
    });
    if let Some(cluster_info) = cluster_info {
        request["spec"]["cluster"] = cluster_info;
    }

    let mut command = Command::new(&exec.command);
    command.args(&exec.args).stderr(Stdio::inherit());
    for variable in &exec.env {
        command.env(&variable.name, &variable.value);
    }
    command.env("KUBERNETES_EXEC_INFO", request.to_string());
    // Otherwise standard input may hold the manifests to check, which the plugin must not consume.
    if interactive {
        command.stdin(Stdio::inherit());
    }

    let output = match command.output() {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            bail!("it is not installed\n{}", exec.install_hint.trim())
        }
        output => output.context("it cannot be run")?,
    };
    ensure!(output.status.success(), "it failed ({})", output.status);
    read_credentials(output.stdout, &exec.api_version)
}

fn is_interactive(exec: &Exec, stdin_is_terminal: bool) -> Result<bool> {
    match exec.interactive_mode.as_str() {
        "Never" => Ok(false),
        "IfAvailable" => Ok(stdin_is_terminal),
        "" if exec.api_version == V1BETA1 => Ok(stdin_is_terminal),
        "Always" if stdin_is_terminal => Ok(true),
        "Always" => bail!("its interactiveMode is Always, and standard input is not a terminal"),
        _ => bail!("its interactiveMode must be Never, IfAvailable or Always"),
    }
}

fn cluster_info(cluster: &Cluster) -> Result<Value> {
    let mut info = json!({"server": cluster.server, "config": null});
    if !cluster.tls_server_name.is_empty() {
        info["tls-server-name"] = cluster.tls_server_name.clone().into();
    }
    if cluster.insecure_skip_tls_verify {
        info["insecure-skip-tls-verify"] = true.into();
    }
    if let Some(pem) = cluster.authority_pem()? {
        info["certificate-authority-data"] = BASE64_STANDARD.encode(pem).into();
    }
    if !cluster.proxy_url.is_empty() {
        info["proxy-url"] = cluster.proxy_url.clone().into();
    }
    for extension in &cluster.extensions {
        if extension.name == EXTENSION {
            info["config"] = extension.extension.clone();
        }
    }
    Ok(info)
}

fn read_credentials(stdout: Vec<u8>, api_version: &str) -> Result<Credentials> {
    let credential = parse(stdout)
        .filter(|credential| credential.kind == "ExecCredential")
        .ok_or_else(|| anyhow!("its output is no ExecCredential; run it yourself to see it"))?;
    ensure!(
        credential.api_version == api_version,
        "its output does not have the kubeconfig's apiVersion, {api_version}"
    );

    let status = credential.status;
    let certificate = match (&*status.client_certificate_data, &*status.client_key_data) {
        ("", "") => None,
        ("", _) | (_, "") => bail!("it gave only one of a client certificate and its key"),
        (chain, key) => Some(ClientCertificate {
            chain_pem: chain.into(),
            key_pem: key.into(),
        }),
    };
    let authorization = match &*status.token {
        "" if certificate.is_none() => bail!("it gave neither a token nor a client certificate"),
        "" => None,
        token => Some(bearer(token)?),
    };
    Ok(Credentials {
        authorization,
        certificate,
        expires: status.expiration_timestamp,
    })
}

/// Drops the parser's message, which could quote the output.
fn parse(stdout: Vec<u8>) -> Option<ExecCredential> {
    let source = Source::decode("output", &stdout).ok()?;
    let document = kubeconfig::first_document(&source).ok()??;
    kubeconfig::decode(&source, &document).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plugin_may_ask_questions_only_at_a_terminal() {
        let table = [
            (V1, "Never", true, false),
            (V1, "IfAvailable", true, true),
            (V1, "IfAvailable", false, false),
            (V1, "Always", true, true),
            (V1BETA1, "", true, true),
            (V1BETA1, "", false, false),
        ];
        for (api_version, mode, at_terminal, expected) in table {
            let exec = Exec {
                api_version: api_version.into(),
                interactive_mode: mode.into(),
                ..Exec::default()
            };
            assert_eq!(
                is_interactive(&exec, at_terminal).unwrap(),
                expected,
                "{api_version}, mode {mode:?}, at a terminal: {at_terminal}"
            );
        }
    }
}
