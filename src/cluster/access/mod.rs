//! Connects to the cluster that kubectl's flags name. kube does the work. This adjusts its `Config` where it would
//! differ from kubectl in a way that people meet, and words its errors, some of which quote secrets.

mod kubeconfig;
mod login;
mod proxy;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use hyper::Request;
use hyper::header::{HeaderValue, USER_AGENT};
use kube::client::retry::RetryPolicy;
use kube::client::{AuthError, Body, ClientBuilder, ConfigExt};
use kube::config::AuthInfo;
use kube::{Client, Config};
use tower::ServiceBuilder;

use super::Api;
use super::errors::explain;

/// Long enough for a page of large objects from a busy API server.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
/// As many as kube's own client queues.
const QUEUED_REQUESTS: usize = 1024;
/// By default kube asks again for minutes, so that a timeout would hide the server's own answer.
const MOST_RETRIES: u32 = 10;
const FIRST_PAUSE: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_millis(200);
const AGENT: &str = concat!("riskgate/", env!("CARGO_PKG_VERSION"));

/// What kubectl's connection flags say.
#[derive(Clone, Debug, Default)]
pub struct Access {
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
    pub namespace: Option<String>,
    /// The user to impersonate.
    pub user: Option<String>,
    /// The groups to impersonate.
    pub groups: Vec<String>,
    /// Zero means no limit, as it does to kubectl.
    pub timeout: Option<Duration>,
    /// Whether to ask a busy API server again. The server does not: its loops back off by themselves, and time spent
    /// asking again would make a watch seem to have lasted.
    pub retries: bool,
}

impl Access {
    /// Gets credentials at once, so that a plugin that waits for a login is not cut short by the time limit.
    pub async fn connect(&self) -> Result<Api> {
        let config = self.config()?;
        let proxy = config.proxy_url.as_ref().map(proxy::without_login);
        let user = config.auth_info.clone();
        let retries = if self.retries { MOST_RETRIES } else { 0 };
        let client = tokio::task::spawn_blocking(move || client(config, retries))
            .await
            .context("the credentials cannot be sent")?
            .map_err(|error| explain_set_up(&error, &user))?;
        let timeout = match self.timeout {
            None => DEFAULT_TIMEOUT,
            Some(Duration::ZERO) => Duration::MAX,
            Some(timeout) => timeout,
        };
        Ok(Api::new(client, timeout, proxy))
    }

    fn config(&self) -> Result<Config> {
        let mut config = kubeconfig::choose(self.kubeconfig.as_deref(), self.context.as_deref())?;
        login::adjust(&mut config)?;
        if let Some(namespace) = &self.namespace {
            config.default_namespace = namespace.clone();
        }
        if self.user.is_some() {
            config.auth_info.impersonate = self.user.clone();
        }
        if !self.groups.is_empty() {
            config.auth_info.impersonate_groups = Some(self.groups.clone());
        }
        config.default_retry = false;
        config
            .headers
            .push((USER_AGENT, HeaderValue::from_static(AGENT)));
        Ok(config)
    }
}

fn client(mut config: Config, retries: u32) -> kube::Result<Client> {
    // By itself kube would run a credential plugin twice more, to see whether it gives a certificate.
    let token = config.auth_layer()?;
    if token.is_some() {
        config.auth_info.exec = None;
    }
    let host = config.cluster_url.host().unwrap_or_default().to_owned();
    // Credentials travel in headers and in a URL's user part, and neither is logged.
    let log = move |request: Request<Body>| {
        tracing::debug!(
            "{} {host}{} (credentials masked)",
            request.method(),
            request.uri()
        );
        request
    };
    let retry =
        RetryPolicy::new(FIRST_PAUSE, LONGEST_PAUSE, retries, true).expect("the pauses are valid");
    let layers = ServiceBuilder::new()
        .retry(retry)
        .map_request(log)
        .option_layer(token)
        .buffer(QUEUED_REQUESTS);
    Ok(ClientBuilder::try_from(config)?.with_layer(&layers).build())
}

fn explain_set_up(error: &kube::Error, user: &AuthInfo) -> anyhow::Error {
    match (error, &user.exec) {
        (kube::Error::Auth(AuthError::AuthExecStart(cause)), Some(plugin)) => {
            let [command, hint] = [&plugin.command, &plugin.install_hint]
                .map(|text| text.as_deref().unwrap_or_default());
            anyhow!(
                "the credential plugin {command} cannot be run: {cause}\n{}",
                hint.trim()
            )
        }
        (kube::Error::Auth(_), _) => anyhow!(explain(error)),
        _ => anyhow!("cannot use the kubeconfig: {error}"),
    }
}

/// The first of these environment variables that is set and not empty.
fn variable(names: &[&str]) -> Option<String> {
    names
        .iter()
        .filter_map(|name| std::env::var(name).ok())
        .find(|value| !value.is_empty())
}

/// To kubectl, an empty string is a field that is not set.
fn unset_if_empty(field: &mut Option<String>) {
    field.take_if(|text| text.is_empty());
}
