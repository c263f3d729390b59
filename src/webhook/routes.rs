//! POSTs to the admission routes, and the HTTP errors of everything else.

use std::fmt::Display;

use bytes::Bytes;
use http_body_util::Full;
use hyper::body::Incoming;
use hyper::header::{ALLOW, CONTENT_TYPE, HeaderValue, RETRY_AFTER, X_CONTENT_TYPE_OPTIONS};
use hyper::http::request::Parts;
use hyper::{Method, Request, StatusCode};
use jiff::Timestamp;

use super::admission::Admission;
use super::body::{Bodies, discard};
use super::review::Route;
use crate::text::clipped_and_escaped;

pub(super) type Response = hyper::Response<Full<Bytes>>;

pub(super) async fn respond(
    request: Request<Incoming>,
    admission: &Admission,
    bodies: &Bodies,
) -> Response {
    let (head, mut body) = request.into_parts();
    let refusal = match validate(&head, &mut body, admission, bodies).await {
        Ok(reply) => return content("application/json", reply),
        Err(refusal) => refusal,
    };
    admission.metrics.count_refusal(refusal.status);
    discard(body);
    let mut response = plain(refusal.status, refusal.reason);
    if refusal.status == StatusCode::METHOD_NOT_ALLOWED {
        response
            .headers_mut()
            .insert(ALLOW, HeaderValue::from_static("POST"));
    }
    response
}

/// Why a request gets an HTTP error in place of an AdmissionReview.
struct Refusal {
    status: StatusCode,
    reason: String,
}

impl Refusal {
    fn new(status: StatusCode, reason: impl ToString) -> Self {
        Self {
            status,
            reason: reason.to_string(),
        }
    }
}

async fn validate(
    head: &Parts,
    body: &mut Incoming,
    admission: &Admission,
    bodies: &Bodies,
) -> Result<Vec<u8>, Refusal> {
    let Some(route) = Route::of_path(head.uri.path()) else {
        return Err(Refusal::new(
            StatusCode::NOT_FOUND,
            "the only paths here are /validate, /validate/policy and /validate/runtime",
        ));
    };
    if head.method != Method::POST {
        return Err(Refusal::new(
            StatusCode::METHOD_NOT_ALLOWED,
            "this path takes POST",
        ));
    }
    if !is_json(head) {
        return Err(Refusal::new(
            StatusCode::UNSUPPORTED_MEDIA_TYPE,
            "the content type must be application/json",
        ));
    }
    let received = bodies
        .receive(body)
        .await
        .map_err(|error| Refusal::new(error.status(), error))?;
    admission
        .review(route, &received.bytes, Timestamp::now())
        .map_err(|unreadable| Refusal::new(StatusCode::BAD_REQUEST, unreadable))
}

fn is_json(head: &Parts) -> bool {
    let Some(Ok(content_type)) = head.headers.get(CONTENT_TYPE).map(HeaderValue::to_str) else {
        return false;
    };
    let media_type = content_type.split(';').next().unwrap_or_default();
    media_type.trim().eq_ignore_ascii_case("application/json")
}

pub(super) fn content(media_type: &'static str, body: impl Into<Bytes>) -> Response {
    let mut response = Response::new(Full::new(body.into()));
    response
        .headers_mut()
        .insert(CONTENT_TYPE, HeaderValue::from_static(media_type));
    response
}

pub(super) fn plain(status: StatusCode, message: impl Display) -> Response {
    let mut response = content(
        "text/plain; charset=utf-8",
        format!("{}\n", clipped_and_escaped(&message.to_string(), 300)),
    );
    *response.status_mut() = status;
    response
        .headers_mut()
        .insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    if status == StatusCode::SERVICE_UNAVAILABLE {
        // The one kind of failure that the API server retries.
        response
            .headers_mut()
            .insert(RETRY_AFTER, HeaderValue::from_static("1"));
    }
    response
}
