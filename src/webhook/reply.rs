//! What a route answers, and the AdmissionReview that carries it back.

use serde::Serialize;
use serde_json::{Value, json};

use super::metrics::Decision;
use super::record::AuditAnnotations;
use crate::monitor::{Finding, GROUP, KIND};
use crate::record::Entry;
use crate::text::clipped_and_escaped;

pub(super) struct Reply {
    pub decision: Decision,
    /// Why the request is refused, if it is.
    status: Option<Value>,
    warnings: Vec<String>,
    /// What the record gets. A monitor's decision also goes into the audit annotations.
    pub entry: Option<Entry>,
}

impl Reply {
    /// `decision` says whether it was judged at all.
    pub fn admit(decision: Decision) -> Self {
        Self {
            decision,
            status: None,
            warnings: Vec::new(),
            entry: None,
        }
    }

    /// Denies the monitor `name` if there are `errors`. People read the message, and programs the causes.
    pub fn decide(name: &str, errors: &[&Finding]) -> Self {
        if errors.is_empty() {
            return Self::admit(Decision::Allowed);
        }
        let lines: Vec<_> = errors.iter().map(ToString::to_string).collect();
        let causes: Vec<_> = errors.iter().copied().map(cause).collect();
        // Any legal name stays whole.
        let name = clipped_and_escaped(name, 253);
        let heading = format!("{KIND} {name} would break the policy");
        let mut status = forbidden(&list(&heading, &lines));
        status["details"] = json!({"group": GROUP, "kind": KIND, "name": name, "causes": causes});
        Self::deny(Decision::Denied, status)
    }

    /// Denies with a heading, and each of `problems` on a line below it.
    pub fn refuse(heading: &str, problems: &[String]) -> Self {
        Self::deny(Decision::Denied, forbidden(&list(heading, problems)))
    }

    /// Denies because of a fault of ours. An HTTP error would let `failurePolicy: Ignore` admit.
    pub fn fail() -> Self {
        let message =
            "riskgate failed while judging this object, so it is not admitted; see its log";
        Self::deny(Decision::Errored, failure(500, "InternalError", message))
    }

    /// Denies a request that cannot be judged now, and may well be admitted later.
    pub fn refuse_unjudged(why: &str) -> Self {
        Self::deny(Decision::Denied, forbidden(why))
    }

    fn deny(decision: Decision, status: Value) -> Self {
        Self {
            status: Some(status),
            ..Self::admit(decision)
        }
    }

    pub fn with_warnings(self, warnings: Vec<String>) -> Self {
        Self { warnings, ..self }
    }

    pub fn with_entry(self, entry: Entry) -> Self {
        Self {
            entry: Some(entry),
            ..self
        }
    }

    pub fn to_json(&self, uid: &str) -> Vec<u8> {
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        struct Review<'a> {
            api_version: &'static str,
            kind: &'static str,
            response: Response<'a>,
        }
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        struct Response<'a> {
            uid: &'a str,
            allowed: bool,
            #[serde(skip_serializing_if = "Option::is_none")]
            status: &'a Option<Value>,
            #[serde(skip_serializing_if = "<[_]>::is_empty")]
            warnings: &'a [String],
            #[serde(skip_serializing_if = "Option::is_none")]
            audit_annotations: Option<AuditAnnotations<'a>>,
        }
        let review = Review {
            api_version: "admission.k8s.io/v1",
            kind: "AdmissionReview",
            response: Response {
                uid,
                allowed: self.status.is_none(),
                status: &self.status,
                warnings: &self.warnings,
                audit_annotations: match &self.entry {
                    Some(Entry::Decision(decision)) => Some(AuditAnnotations(decision)),
                    _ => None,
                },
            },
        };
        let mut json = Vec::with_capacity(2048);
        serde_json::to_writer(&mut json, &review).expect("a reply has only string keys");
        json.push(b'\n');
        json
    }
}

fn list(heading: &str, problems: &[String]) -> String {
    format!("{heading}:\n* {}", problems.join("\n* "))
}

/// Never 422 Invalid. kubectl, Argo CD and Flux take that for an immutable field, and under `force` they delete the
/// object and create it anew.
fn forbidden(message: &str) -> Value {
    failure(403, "Forbidden", message)
}

fn failure(code: u16, reason: &str, message: &str) -> Value {
    json!({"status": "Failure", "code": code, "reason": reason, "message": message})
}

fn cause(error: &Finding) -> Value {
    json!({
        "reason": "FieldValueInvalid",
        "field": error.field,
        "message": format!("[{}] {}", error.rule, error.message()),
    })
}
