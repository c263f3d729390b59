//! An AdmissionReview as the API server sends it.

use std::borrow::Cow;

use memchr::memmem;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::submitted::Submitted;
use crate::monitor::{ANNOTATION_PREFIX, GROUP, KIND, Monitor, ObjectKey};
use crate::policy::{POLICY_KIND, User};
use crate::schema::vocabulary;

/// What a path of the webhook judges.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Route {
    Monitor,
    Policy,
    Runtime,
}

impl Route {
    pub fn of_path(path: &str) -> Option<Self> {
        match path {
            "/validate" => Some(Self::Monitor),
            "/validate/policy" => Some(Self::Policy),
            "/validate/runtime" => Some(Self::Runtime),
            _ => None,
        }
    }
}

vocabulary! {
    /// What a request to the runtime route is about.
    RuntimeKind {
        Deployment = "Deployment",
        Scale = "Scale",
        ConfigMap = "ConfigMap",
    }
}

#[derive(Deserialize)]
struct Review<R> {
    request: R,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct AdmissionRequest<'a, O = Submitted> {
    #[serde(borrow)]
    pub uid: Cow<'a, str>,
    kind: Option<Kind>,
    resource: Option<Resource>,
    sub_resource: Option<String>,
    name: Option<String>,
    namespace: Option<String>,
    pub operation: Option<Verb>,
    pub user_info: Option<User>,
    pub dry_run: Option<bool>,
    object: Option<O>,
    old_object: Option<O>,
    /// Why the objects, or more, could not be read.
    #[serde(skip)]
    pub parse_error: Option<serde_json::Error>,
    #[serde(skip)]
    body: &'a [u8],
}

#[derive(Deserialize)]
struct Resource {
    resource: Option<String>,
}

#[derive(Deserialize)]
struct Kind {
    group: Option<String>,
    kind: Option<String>,
}

vocabulary! {
    /// What the user asked the API server to do.
    Verb {
        Create = "CREATE",
        Update = "UPDATE",
        Delete = "DELETE",
        Connect = "CONNECT",
    }
}

/// Why a body gets no AdmissionReview in reply.
#[derive(Debug, thiserror::Error)]
pub(super) enum Unreadable {
    #[error("the body is not an AdmissionReview in JSON: {0}")]
    Malformed(#[from] serde_json::Error),
    #[error("the AdmissionReview has no request.uid")]
    NoUid,
}

/// Reads as much of a request as can be read. With a uid, that is enough to deny it properly.
pub(super) fn read(body: &[u8]) -> Result<AdmissionRequest<'_>, Unreadable> {
    let request = match parse(body) {
        Ok(request) => request,
        Err(error) => AdmissionRequest {
            parse_error: Some(error),
            ..envelope(body)?
        },
    };
    if request.uid.is_empty() {
        return Err(Unreadable::NoUid);
    }
    Ok(AdmissionRequest { body, ..request })
}

fn parse<'a, R: Deserialize<'a>>(body: &'a [u8]) -> serde_json::Result<R> {
    // Text that is checked as a whole spares the parser checking each string.
    let review: Review<R> = match std::str::from_utf8(body) {
        Ok(text) => serde_json::from_str(text)?,
        Err(_) => serde_json::from_slice(body)?,
    };
    Ok(review.request)
}

/// The request without its objects, or failing that with its uid alone.
fn envelope(body: &[u8]) -> serde_json::Result<AdmissionRequest<'_>> {
    #[derive(Deserialize)]
    struct Uid {
        uid: String,
    }
    let Ok(request) = parse::<AdmissionRequest<'_, IgnoredAny>>(body) else {
        return Ok(AdmissionRequest {
            uid: parse::<Uid>(body)?.uid.into(),
            ..AdmissionRequest::default()
        });
    };
    Ok(AdmissionRequest {
        uid: request.uid,
        kind: request.kind,
        resource: request.resource,
        sub_resource: request.sub_resource,
        name: request.name,
        namespace: request.namespace,
        operation: request.operation,
        user_info: request.user_info,
        dry_run: request.dry_run,
        ..AdmissionRequest::default()
    })
}

impl AdmissionRequest<'_> {
    /// Whether this is known to be something that `route` does not judge.
    pub fn is_out_of_scope(&self, route: Route) -> bool {
        let is_subresource = self
            .sub_resource
            .as_ref()
            .is_some_and(|name| !name.is_empty());
        let is_in_scope = match route {
            Route::Monitor => !is_subresource && self.may_be(GROUP, KIND),
            Route::Policy => !is_subresource && self.may_be(GROUP, POLICY_KIND),
            Route::Runtime => self.kind.is_none() || self.runtime_kind().is_some(),
        };
        !is_in_scope || self.operation == Some(Verb::Connect)
    }

    pub fn runtime_kind(&self) -> Option<RuntimeKind> {
        let kind = self.kind.as_ref()?;
        let group = kind.group.as_deref().unwrap_or_default();
        let resource = self
            .resource
            .as_ref()
            .and_then(|named| named.resource.as_deref());
        let sub_resource = self.sub_resource.as_deref().unwrap_or_default();
        match (group, kind.kind.as_deref()?, sub_resource) {
            // A write to the status takes new annotations too.
            ("apps", "Deployment", "" | "status") => Some(RuntimeKind::Deployment),
            ("autoscaling", "Scale", "scale") if resource == Some("deployments") => {
                Some(RuntimeKind::Scale)
            }
            ("", "ConfigMap", "") => Some(RuntimeKind::ConfigMap),
            _ => None,
        }
    }

    /// For a request that could not be read: whether anything in it suggests so.
    pub fn may_write_a_marked_object(&self) -> bool {
        let key_start = ["\"", ANNOTATION_PREFIX].concat();
        self.operation != Some(Verb::Delete)
            && memmem::find(self.body, key_start.as_bytes()).is_some()
    }

    /// False only if the request names another group or kind.
    fn may_be(&self, group: &str, kind: &str) -> bool {
        let fits =
            |name: &Option<String>, ours: &str| name.as_ref().is_none_or(|name| name == ours);
        self.kind
            .as_ref()
            .is_none_or(|named| fits(&named.group, group) && fits(&named.kind, kind))
    }

    pub fn user_name(&self) -> &str {
        self.user_info.as_ref().map_or("", |user| &user.name)
    }

    /// Moves the old and the new object out of the request.
    pub fn take_objects(&mut self) -> (Option<Value>, Option<Value>) {
        let json = |Submitted(json)| json;
        (
            self.old_object.take().map(json),
            self.object.take().map(json),
        )
    }

    /// The same, for a request about a RiskMonitor.
    pub fn take_monitors(&mut self) -> (Option<Monitor>, Option<Monitor>) {
        let (old, new) = self.take_objects();
        let namespace = self.namespace();
        let new = new.map(|json| Monitor::from_cluster(json, namespace));
        let old = old.map(|json| match &new {
            Some(new) => Monitor::replaced_by(new, json, namespace),
            None => Monitor::from_cluster(json, namespace),
        });
        (old, new)
    }

    /// The key of an object in the request's namespace that has `name`, or else the request's name.
    pub fn key_named(&self, name: Option<&str>) -> ObjectKey {
        let name = name.or(self.name.as_deref()).unwrap_or_default();
        ObjectKey::new(self.namespace(), name)
    }

    fn namespace(&self) -> &str {
        match self.namespace.as_deref() {
            None | Some("") => "default",
            Some(namespace) => namespace,
        }
    }
}
