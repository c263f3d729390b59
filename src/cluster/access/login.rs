//! Makes kube log in as kubectl would. It never writes to a kubeconfig.

use std::io::IsTerminal;

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use jiff::Timestamp;
use kube::Config;
use kube::config::{AuthInfo, AuthProviderConfig, ExecInteractiveMode};
use secrecy::ExposeSecret;
use serde_json::Value;

use super::unset_if_empty;
use crate::text::quoted;

pub(super) fn adjust(config: &mut Config) -> Result<()> {
    let user = &mut config.auth_info;
    for field in [
        &mut user.username,
        &mut user.impersonate,
        &mut user.impersonate_uid,
    ] {
        unset_if_empty(field);
    }
    if config.cluster_url.scheme_str() != Some("https") {
        // No credentials are sent in the clear.
        (user.token, user.token_file, user.password) = (None, None, None);
        (user.exec, user.auth_provider) = (None, None);
    }
    choose_token(user)?;
    if let Some(provider) = &user.auth_provider {
        check_provider(provider)?;
    }
    if user.client_certificate.is_some() || user.client_certificate_data.is_some() {
        user.exec = None;
    }
    // Otherwise standard input may hold the manifests to check, which a plugin must not consume.
    if let Some(plugin) = &mut user.exec
        && !std::io::stdin().is_terminal()
    {
        ensure!(
            plugin.interactive_mode != Some(ExecInteractiveMode::Always),
            "the credential plugin's interactiveMode is Always, and standard input is not a terminal"
        );
        plugin.interactive_mode = Some(ExecInteractiveMode::Never);
    }
    Ok(())
}

/// A `tokenFile` outranks a `token`, which stands in if the file cannot be read.
fn choose_token(user: &mut AuthInfo) -> Result<()> {
    let mut token = user
        .token
        .take()
        .map(|token| token.expose_secret().to_owned());
    if let Some(text) = user
        .token_file
        .as_ref()
        .and_then(|path| std::fs::read_to_string(path).ok())
    {
        // kube reads the file again each minute, but would send a line end as part of the token.
        token = (text != text.trim()).then_some(text);
    }
    if let Some(token) = token
        .as_deref()
        .map(str::trim)
        .filter(|token| !token.is_empty())
    {
        ensure!(
            !token.contains(char::is_control),
            "the token has a line break or another control character in it"
        );
        user.token = Some(token.into());
    }
    Ok(())
}

/// Renewing an OIDC token would use up the refresh token that kubectl holds, unless the new one were saved.
fn check_provider(provider: &AuthProviderConfig) -> Result<()> {
    ensure!(
        provider.name == "oidc",
        "the auth-provider {} is not supported, by kubectl either; use a credential plugin such as \
         gke-gcloud-auth-plugin or kubelogin",
        quoted(&provider.name)
    );
    let expiry = provider
        .config
        .get("id-token")
        .and_then(|token| expiry(token));
    expiry.filter(|expiry| Timestamp::now() < *expiry).map(drop).context(
        "the kubeconfig's OIDC id-token has expired, or is missing or damaged; run any kubectl command, such as \
         `kubectl version`, to renew it, or use the credential plugin kubelogin",
    )
}

/// The `exp` of a JWT. Its signature is for the API server to check.
fn expiry(token: &str) -> Option<Timestamp> {
    let payload = BASE64_URL_SAFE_NO_PAD
        .decode(token.split('.').nth(1)?)
        .ok()?;
    let claims: Value = serde_json::from_slice(&payload).ok()?;
    Timestamp::from_second(claims["exp"].as_f64()? as i64).ok()
}
