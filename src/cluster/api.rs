//! Requests to the API server. Objects stay JSON, so one that does not decode spoils no other.

use std::time::Duration;

use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::header::DATE;
use hyper::{Request, Response, StatusCode};
use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use kube::Client;
use kube::api::ApiResource;
use kube::client::Body;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::errors::explain;
use crate::monitor::{API_VERSION, KIND, PLURAL};
use crate::record::{RECORD_KIND, RECORD_PLURAL};
use crate::text::clipped_and_escaped;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.');
const FULL_PAGE: usize = 200;

/// A kind of object, and where the API server keeps it.
#[derive(Clone, Copy, Debug)]
pub struct Resource {
    pub api_version: &'static str,
    pub kind: &'static str,
    plural: &'static str,
    /// Objects in one page of a list, which is in memory all at once. A ConfigMap can hold 1 MiB, and any object
    /// 256 KiB of annotations, which its `managedFields` repeat.
    page_size: usize,
}

impl Resource {
    pub const MONITORS: Self = Self {
        page_size: 25,
        ..Self::new(API_VERSION, KIND, PLURAL)
    };
    pub const DEPLOYMENTS: Self = Self {
        page_size: 50,
        ..Self::new("apps/v1", "Deployment", "deployments")
    };
    pub const CONFIG_MAPS: Self = Self {
        page_size: 8,
        ..Self::new("v1", "ConfigMap", "configmaps")
    };
    pub(super) const PODS: Self = Self {
        page_size: 100,
        ..Self::new("v1", "Pod", "pods")
    };

    pub(super) const RECORDS: Self = Self {
        page_size: 16,
        ..Self::new(API_VERSION, RECORD_KIND, RECORD_PLURAL)
    };

    pub const fn new(api_version: &'static str, kind: &'static str, plural: &'static str) -> Self {
        Self {
            api_version,
            kind,
            plural,
            page_size: FULL_PAGE,
        }
    }

    /// Small pages are for `riskgate serve`, whose memory is limited. A command can take full ones.
    pub(super) fn in_full_pages(self) -> Self {
        Self {
            page_size: FULL_PAGE,
            ..self
        }
    }

    /// The same kind, as `kube::Api` wants it for an object that has no Rust type.
    pub(super) fn to_kube(self) -> ApiResource {
        let (group, version) = self
            .api_version
            .split_once('/')
            .unwrap_or(("", self.api_version));
        ApiResource {
            group: group.to_owned(),
            version: version.to_owned(),
            api_version: self.api_version.to_owned(),
            kind: self.kind.to_owned(),
            plural: self.plural.to_owned(),
        }
    }

    /// Drops the object's bulky `managedFields`, and adds the `kind` and `apiVersion` that a list's items lack.
    fn read_object(self, json: &[u8]) -> serde_json::Result<Value> {
        let mut object: Map<String, Value> = serde_json::from_slice(json)?;
        let Some(Value::Object(metadata)) = object.get_mut("metadata") else {
            return Err(serde::de::Error::missing_field("metadata"));
        };
        // A ConfigMap's tell when it was written.
        if self.kind != Self::CONFIG_MAPS.kind {
            metadata.remove("managedFields");
        }
        object.insert("kind".into(), self.kind.into());
        object.insert("apiVersion".into(), self.api_version.into());
        Ok(object.into())
    }

    /// The path of the objects in one namespace, or in all.
    pub(super) fn collection(self, namespace: Option<&str>) -> String {
        let root = if self.api_version.contains('/') {
            "apis"
        } else {
            "api"
        };
        let scope = namespace
            .map(|namespace| format!("namespaces/{}/", encode(namespace)))
            .unwrap_or_default();
        format!("/{root}/{}/{scope}{}", self.api_version, self.plural)
    }

    pub(super) fn object(self, namespace: Option<&str>, name: &str) -> String {
        format!("{}/{}", self.collection(namespace), encode(name))
    }
}

fn encode(text: &str) -> impl std::fmt::Display {
    utf8_percent_encode(text, RESERVED)
}

#[derive(Debug, thiserror::Error)]
pub enum ApiError {
    #[error("the API server answered {status}: {message}")]
    Refused { status: StatusCode, message: String },
    #[error("cannot reach the API server: {0}")]
    Unreachable(String),
    #[error("the API server did not answer within {0:?}")]
    Timeout(Duration),
    #[error("the API server's answer is unreadable")]
    Unreadable(#[from] serde_json::Error),
}

impl ApiError {
    pub fn is(&self, wanted: StatusCode) -> bool {
        matches!(self, Self::Refused { status, .. } if *status == wanted)
    }

    pub(super) fn refused(status: StatusCode, body: &[u8]) -> Self {
        // The API server answers with a Status object, but a gateway in front of it may send any text.
        let answer = serde_json::from_slice::<Value>(body).unwrap_or(Value::Null);
        let message = match answer["message"].as_str() {
            Some(message) => message.into(),
            None => String::from_utf8_lossy(body),
        };
        Self::Refused {
            status,
            message: clipped_and_escaped(message.trim(), 500).into_owned(),
        }
    }

    pub(super) fn unreachable(error: impl std::error::Error + 'static) -> Self {
        Self::Unreachable(explain(&error))
    }
}

impl From<kube::Error> for ApiError {
    fn from(error: kube::Error) -> Self {
        match error {
            kube::Error::Api(answer) => Self::Refused {
                status: StatusCode::from_u16(answer.code)
                    .unwrap_or(StatusCode::INTERNAL_SERVER_ERROR),
                message: clipped_and_escaped(answer.message.trim(), 500).into_owned(),
            },
            kube::Error::SerdeError(error) => Self::Unreadable(error),
            other => Self::unreachable(other),
        }
    }
}

#[derive(Clone)]
pub struct Api {
    client: Client,
    timeout: Duration,
    /// The proxy that requests go through, for messages.
    proxy: Option<String>,
}

impl Api {
    pub(super) fn new(client: Client, timeout: Duration, proxy: Option<String>) -> Self {
        Self {
            client,
            timeout,
            proxy,
        }
    }

    /// The context's namespace, or the pod's.
    pub fn namespace(&self) -> &str {
        self.client.default_namespace()
    }

    /// For typed requests through `kube::Api`. Pass each to [`Self::call`], as the client has no time limit.
    pub fn client(&self) -> Client {
        self.client.clone()
    }

    /// Waits for one request for as long as `--request-timeout` allows.
    pub async fn call<T, E: Into<ApiError>>(
        &self,
        request: impl Future<Output = Result<T, E>>,
    ) -> Result<T, ApiError> {
        match tokio::time::timeout(self.timeout, request).await {
            Ok(answer) => answer.map_err(|error| match (error.into(), &self.proxy) {
                (ApiError::Unreachable(why), Some(proxy)) => {
                    ApiError::Unreachable(format!("{why} (through the proxy {proxy})"))
                }
                (error, _) => error,
            }),
            Err(_) => Err(ApiError::Timeout(self.timeout)),
        }
    }

    /// `None` only if the API server says that this very object does not exist. A 404 may also come from a gateway, a
    /// wrong URL or a missing CRD, and then says nothing about the object.
    pub(super) async fn get(
        &self,
        resource: Resource,
        namespace: Option<&str>,
        name: &str,
    ) -> Result<Option<Value>, ApiError> {
        let path = resource.object(namespace, name);
        self.call(async {
            let (status, body) = self.send_get(&path).await?;
            let body = collect(body).await?;
            if status.is_success() {
                return Ok(Some(resource.read_object(&body)?));
            }
            if status == StatusCode::NOT_FOUND && is_status_about(&body, name) {
                return Ok(None);
            }
            Err(ApiError::refused(status, &body))
        })
        .await
    }

    /// Passes every object to `each`, a page at a time, and returns the list's resource version.
    pub(super) async fn list(
        &self,
        resource: Resource,
        namespace: Option<&str>,
        mut each: impl FnMut(&RawValue),
    ) -> Result<String, ApiError> {
        #[derive(Deserialize)]
        struct Page<'a> {
            metadata: PageMetadata,
            #[serde(borrow)]
            items: Vec<&'a RawValue>,
        }
        #[derive(Default, Deserialize)]
        #[serde(rename_all = "camelCase", default)]
        struct PageMetadata {
            resource_version: String,
            r#continue: String,
        }
        let mut token = String::new();
        loop {
            let path = format!(
                "{}?limit={}&continue={}",
                resource.collection(namespace),
                resource.page_size,
                encode(&token)
            );
            let body = self
                .call(async { collect(self.open(&path).await?).await })
                .await?;
            let page: Page<'_> = serde_json::from_slice(&body)?;
            for object in page.items {
                each(object);
            }
            token = page.metadata.r#continue;
            if token.is_empty() {
                return Ok(page.metadata.resource_version);
            }
        }
    }

    /// Every object of a kind.
    pub async fn objects(
        &self,
        resource: Resource,
        namespace: Option<&str>,
    ) -> Result<Vec<Value>, ApiError> {
        self.objects_where(resource, namespace, |_| true).await
    }

    /// The objects of a kind that pass `wanted`.
    pub(super) async fn objects_where(
        &self,
        resource: Resource,
        namespace: Option<&str>,
        wanted: impl Fn(&Value) -> bool,
    ) -> Result<Vec<Value>, ApiError> {
        let mut objects = Vec::new();
        let keep = |raw: &RawValue| match resource.read_object(raw.get().as_bytes()) {
            Ok(object) if !wanted(&object) => {}
            read => objects.push(read),
        };
        self.list(resource.in_full_pages(), namespace, keep).await?;
        Ok(objects.into_iter().collect::<Result<_, _>>()?)
    }

    /// The API server's time, to the second. `None` if something in between drops the header that has it.
    pub(super) async fn time(&self) -> Result<Option<Timestamp>, ApiError> {
        let response = self.call(self.respond_to("/version")).await?;
        let date = response.headers().get(DATE);
        Ok(date.and_then(|date| DateTimeParser::new().parse_timestamp(date).ok()))
    }

    /// Sends a GET and returns the body of a successful answer, unread. It has no time limit.
    pub(super) async fn open(&self, path: &str) -> Result<Body, ApiError> {
        let (status, body) = self.send_get(path).await?;
        if status.is_success() {
            Ok(body)
        } else {
            Err(ApiError::refused(status, &collect(body).await?))
        }
    }

    async fn send_get(&self, path: &str) -> Result<(StatusCode, Body), ApiError> {
        let response = self.respond_to(path).await?;
        Ok((response.status(), response.into_body()))
    }

    async fn respond_to(&self, path: &str) -> Result<Response<Body>, ApiError> {
        let request = Request::get(path)
            .body(Body::empty())
            .map_err(ApiError::unreachable)?;
        Ok(self.client.send(request).await?)
    }
}

async fn collect(body: Body) -> Result<Bytes, ApiError> {
    Ok(body
        .collect()
        .await
        .map_err(ApiError::unreachable)?
        .to_bytes())
}

/// Whether `body` is a Kubernetes `Status` about the object of this name.
fn is_status_about(body: &[u8], name: &str) -> bool {
    serde_json::from_slice::<Value>(body).is_ok_and(|status| status["details"]["name"] == name)
}
