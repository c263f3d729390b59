//! The list and watch requests for one kind of object, and the events that they give.

use std::time::Duration;

use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::StatusCode;
use kube::client::Body;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::cluster::api::{Api, ApiError, Resource};
use crate::monitor::ObjectKey;

/// Where the objects of one kind in one scope come from.
pub(super) trait Source {
    type Stream: WatchStream;

    /// Passes every object to `each`, and returns the list's resource version.
    async fn list(&self, each: impl FnMut(&RawValue) + Send) -> Result<String, ApiError>;

    /// Opens a watch from `resource_version`, which the API server is to end after `length`.
    async fn watch(
        &self,
        resource_version: &str,
        length: Duration,
    ) -> Result<Self::Stream, ApiError>;
}

/// The body of a watch, in pieces of any size.
pub(super) trait WatchStream {
    /// `None` at its orderly end.
    async fn next_chunk(&mut self) -> Result<Option<Bytes>, ApiError>;
}

pub(super) struct ApiSource<'a> {
    pub api: &'a Api,
    pub resource: Resource,
    /// `None` for all namespaces.
    pub namespace: Option<&'a str>,
}

impl Source for ApiSource<'_> {
    type Stream = Body;

    async fn list(&self, each: impl FnMut(&RawValue) + Send) -> Result<String, ApiError> {
        self.api.list(self.resource, self.namespace, each).await
    }

    async fn watch(&self, resource_version: &str, length: Duration) -> Result<Body, ApiError> {
        let path = format!(
            "{}?watch=true&allowWatchBookmarks=true&resourceVersion={resource_version}&timeoutSeconds={}",
            self.resource.collection(self.namespace),
            length.as_secs()
        );
        self.api.open(&path).await
    }
}

impl WatchStream for Body {
    async fn next_chunk(&mut self) -> Result<Option<Bytes>, ApiError> {
        while let Some(frame) = self.frame().await {
            if let Ok(data) = frame.map_err(ApiError::unreachable)?.into_data() {
                return Ok(Some(data));
            }
        }
        Ok(None)
    }
}

/// The part of any object that a watch needs. An object without it is an error, never skipped.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Metadata {
    /// A bookmark has no namespace or name.
    #[serde(default)]
    namespace: String,
    #[serde(default)]
    name: String,
    pub resource_version: String,
}

impl Metadata {
    pub fn of(object: &RawValue) -> serde_json::Result<Self> {
        #[derive(Deserialize)]
        struct Object {
            metadata: Metadata,
        }
        Ok(serde_json::from_str::<Object>(object.get())?.metadata)
    }

    pub fn key(&self) -> ObjectKey {
        ObjectKey::new(&self.namespace, &self.name)
    }
}

/// One line of a watch.
pub(super) enum Event<'a> {
    /// The object was added or modified.
    Applied(&'a RawValue),
    Deleted(&'a RawValue),
    /// Only the object's resource version means anything.
    Bookmark(&'a RawValue),
}

impl<'a> Event<'a> {
    /// An `ERROR` event, which comes inside a 200 answer, is returned as the refusal that it holds.
    pub fn parse(line: &'a [u8]) -> Result<Self, ApiError> {
        #[derive(Deserialize)]
        struct Envelope<'a> {
            r#type: &'a str,
            object: &'a RawValue,
        }
        #[derive(Deserialize)]
        struct Failure {
            code: Option<u16>,
        }

        let Envelope { r#type, object } = serde_json::from_slice(line)?;
        match r#type {
            "ADDED" | "MODIFIED" => Ok(Self::Applied(object)),
            "DELETED" => Ok(Self::Deleted(object)),
            "BOOKMARK" => Ok(Self::Bookmark(object)),
            _ => {
                let status = match serde_json::from_str::<Failure>(object.get())?.code {
                    Some(410) => StatusCode::GONE,
                    _ => StatusCode::INTERNAL_SERVER_ERROR,
                };
                Err(ApiError::refused(status, object.get().as_bytes()))
            }
        }
    }
}
