//! The AdmissionReview that goes back.

use serde::Serialize;
use serde_json::{Value, json};

use super::record::AuditAnnotations;
use crate::monitor::{Finding, GROUP, KIND};
use crate::text::{escape, shown};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Reply<'a> {
    uid: &'a str,
    allowed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<Value>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    warnings: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    audit_annotations: Option<AuditAnnotations<'a>>,
}

impl<'a> Reply<'a> {
    pub fn admit(uid: &'a str) -> Self {
        Self {
            uid,
            allowed: true,
            status: None,
            warnings: &[],
            audit_annotations: None,
        }
    }

    /// Denies the monitor `name` if there are `errors`.
    ///
    /// kubectl shows the causes when one object fails and the message when several do, so each has them all.
    pub fn decide(uid: &'a str, name: &str, errors: &[&Finding]) -> Self {
        if errors.is_empty() {
            return Self::admit(uid);
        }
        let lines: Vec<_> = errors.iter().map(ToString::to_string).collect();
        let causes: Vec<_> = errors.iter().copied().map(cause).collect();
        let status = json!({
            "status": "Failure",
            "code": 422,
            "reason": "Invalid",
            "message": lines.join("\n"),
            "details": {"group": GROUP, "kind": KIND, "name": shown_name(name), "causes": causes},
        });
        Self::deny(uid, status)
    }

    /// Denies with a heading, and each of `problems` on a line below it.
    pub fn invalid(uid: &'a str, heading: &str, problems: &[String]) -> Self {
        let message = format!("{heading}:\n* {}", problems.join("\n* "));
        Self::deny(
            uid,
            json!({"status": "Failure", "code": 422, "reason": "Invalid", "message": message}),
        )
    }

    /// Denies because of a fault of ours. An HTTP error would let `failurePolicy: Ignore` admit.
    pub fn fail(uid: &'a str) -> Self {
        let message =
            "riskgate failed while judging this object, so it is not admitted; see its log";
        Self::deny(
            uid,
            json!({"status": "Failure", "code": 500, "reason": "InternalError", "message": message}),
        )
    }

    /// Denies a request that may well be admitted later.
    pub fn unavailable(uid: &'a str, message: &str) -> Self {
        Self::deny(
            uid,
            json!({"status": "Failure", "code": 503, "reason": "ServiceUnavailable", "message": message}),
        )
    }

    fn deny(uid: &'a str, status: Value) -> Self {
        Self {
            allowed: false,
            status: Some(status),
            ..Self::admit(uid)
        }
    }

    pub fn with_warnings(self, warnings: &'a [String]) -> Self {
        Self { warnings, ..self }
    }

    pub fn with_record(self, record: AuditAnnotations<'a>) -> Self {
        Self {
            audit_annotations: Some(record),
            ..self
        }
    }

    pub fn to_json(&self) -> Vec<u8> {
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        struct Review<'a> {
            api_version: &'static str,
            kind: &'static str,
            response: &'a Reply<'a>,
        }
        let review = Review {
            api_version: "admission.k8s.io/v1",
            kind: "AdmissionReview",
            response: self,
        };
        let mut json = Vec::with_capacity(1000);
        serde_json::to_writer(&mut json, &review).expect("a reply has only string keys");
        json.push(b'\n');
        json
    }
}

fn cause(error: &Finding) -> Value {
    json!({
        "reason": "FieldValueInvalid",
        "field": error.field,
        "message": format!("[{}] {}", error.rule, error.message()),
    })
}

/// Any legal name stays whole.
fn shown_name(name: &str) -> std::borrow::Cow<'_, str> {
    if name.len() <= 253 {
        escape(name)
    } else {
        shown(name)
    }
}
