//! One bounded GET. It follows no redirect and uses no proxy.
//!
//! An error never quotes the reply, which may come from
//! a service that the reader of a warning is not meant to see.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bytes::Bytes;
use http_body_util::{BodyExt, Empty, Limited};
use hyper::body::Incoming;
use hyper::header::{HOST, USER_AGENT};
use hyper::http::uri::Authority;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use rustls::ClientConfig;
use rustls::pki_types::ServerName;
use rustls_platform_verifier::ConfigVerifierExt;
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpStream, lookup_host};
use tokio::time::timeout;
use tokio_rustls::TlsConnector;

use super::guard::{AllowedHost, Destination};
use crate::monitor::Values;
use crate::text::shown;

const TIMEOUT: Duration = Duration::from_secs(2);
const MAX_REPLY_BYTES: usize = 64 << 10;

/// Its text continues the phrase "has a URL that".
#[derive(Debug, thiserror::Error)]
pub enum CallError {
    #[error("did not answer within {TIMEOUT:?}")]
    TimedOut,
    #[error("{0}")]
    Failed(String),
}

/// Calls the URLs of a Deployment in `namespace`.
pub trait Caller {
    /// The HTTP status code of a readiness URL.
    async fn readiness(&self, url: &str, namespace: &str) -> Result<u16, CallError>;

    /// What a version URL says that the runtime has loaded.
    async fn versions(&self, url: &str, namespace: &str) -> Result<Values, CallError>;
}

pub struct HttpCaller {
    allowed: Vec<AllowedHost>,
    /// Built on first use, as loading the system's roots is slow and few URLs need them.
    tls: OnceLock<Result<TlsConnector, rustls::Error>>,
}

impl Caller for HttpCaller {
    async fn readiness(&self, url: &str, namespace: &str) -> Result<u16, CallError> {
        let response = within_timeout(self.get(url, namespace)).await?;
        Ok(response.status().as_u16())
    }

    async fn versions(&self, url: &str, namespace: &str) -> Result<Values, CallError> {
        within_timeout(async { read_versions(self.get(url, namespace).await?).await }).await
    }
}

impl HttpCaller {
    pub fn new(allowed: Vec<AllowedHost>) -> Self {
        Self {
            allowed,
            tls: OnceLock::new(),
        }
    }

    async fn get(&self, url: &str, namespace: &str) -> Result<Response<Incoming>, String> {
        let destination = Destination::of(url, namespace, &self.allowed)?;
        let stream = connect(&destination).await?;
        if !destination.tls {
            return exchange(stream, &destination).await;
        }
        let name = ServerName::try_from(destination.host.clone()).map_err(unanswered)?;
        let stream = self
            .tls()?
            .connect(name, stream)
            .await
            .map_err(unanswered)?;
        exchange(stream, &destination).await
    }

    fn tls(&self) -> Result<&TlsConnector, String> {
        let connector = self.tls.get_or_init(|| {
            let config = ClientConfig::with_platform_verifier()?;
            Ok(Arc::new(config).into())
        });
        connector.as_ref().map_err(unanswered)
    }
}

async fn connect(destination: &Destination) -> Result<TcpStream, String> {
    let addresses: Vec<_> = lookup_host((&*destination.host, destination.port))
        .await
        .map_err(|_| "names a host that does not resolve")?
        .collect();
    if addresses
        .iter()
        .any(|address| !destination.may_resolve_to(address.ip()))
    {
        return Err("is not allowed: it resolves to a loopback or link-local address".into());
    }
    // Connects to the very addresses that were checked, since a second lookup could answer differently.
    TcpStream::connect(&*addresses)
        .await
        .map_err(|error| unanswered(error.kind()))
}

async fn exchange(
    stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    destination: &Destination,
) -> Result<Response<Incoming>, String> {
    let (mut sender, connection) = hyper::client::conn::http1::Builder::new()
        .max_buf_size(MAX_REPLY_BYTES)
        .handshake(TokioIo::new(stream))
        .await
        .map_err(unanswered)?;
    // If the connection fails, so does the request or its body.
    tokio::spawn(timeout(TIMEOUT, connection));

    let uri = &destination.uri;
    let target = match uri.query() {
        Some(query) => format!("{}?{query}", uri.path()),
        None => uri.path().to_owned(),
    };
    let request = Request::get(target)
        .header(HOST, uri.authority().map_or("", Authority::as_str))
        .header(USER_AGENT, "riskgate")
        .body(Empty::<Bytes>::new())
        .map_err(unanswered)?;
    sender.send_request(request).await.map_err(unanswered)
}

async fn read_versions(response: Response<Incoming>) -> Result<Values, String> {
    if !response.status().is_success() {
        return Err(format!("answered {}", response.status().as_u16()));
    }
    let Ok(body) = Limited::new(response.into_body(), MAX_REPLY_BYTES)
        .collect()
        .await
    else {
        let limit = MAX_REPLY_BYTES >> 10;
        return Err(format!("sent a reply that is cut off or above {limit} KiB"));
    };
    parse_versions(&body.to_bytes())
}

fn parse_versions(body: &[u8]) -> Result<Values, String> {
    let reported = serde_json::from_slice::<Value>(body)
        .and_then(Values::read_stated)
        .map_err(|_| "did not answer with a JSON object")?;
    // Without this, a misspelt key or the wrong path would leave the claims unchecked, and nobody would know.
    if reported == Values::default() {
        return Err("answered with no modelVersion or other known key".into());
    }
    Ok(reported)
}

async fn within_timeout<T>(call: impl Future<Output = Result<T, String>>) -> Result<T, CallError> {
    match timeout(TIMEOUT, call).await {
        Ok(outcome) => outcome.map_err(CallError::Failed),
        Err(_) => Err(CallError::TimedOut),
    }
}

fn unanswered(cause: impl std::fmt::Display) -> String {
    format!("did not answer: {}", shown(&cause.to_string()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_must_state_something() {
        for body in [
            "{}",
            r#"{"model_version": "m1"}"#,
            r#"{"modelVersion": " "}"#,
        ] {
            let why = parse_versions(body.as_bytes()).unwrap_err();
            assert_eq!(
                why, "answered with no modelVersion or other known key",
                "{body}"
            );
        }
        for body in ["", "ok", r#"["m1"]"#] {
            let why = parse_versions(body.as_bytes()).unwrap_err();
            assert_eq!(why, "did not answer with a JSON object", "{body}");
        }
        let reported = parse_versions(br#"{"modelVersion": "m1", "uptime": 7}"#).unwrap();
        assert_eq!(reported.model(), Some("m1"));
    }
}
