//! A way to write a rule's test as a table of edits, each with the findings that it gets.

use jiff::Timestamp;
use serde_json::Value;
pub use serde_json::json;

use super::{Operation, Request, User};
use crate::monitor::{CHANGE_REF, DEPLOYMENT, Exports, Finding, Monitor, RuntimeObject, Values};
pub use crate::testing::{CLINICAL_POLICY, FULL_POLICY, patched};
use crate::testing::{deployment, exports, manifest, monitor, now, policy};
use crate::verdict::{Verdict, judge};

/// An edit to the monitor of [`manifest`], under [`FULL_POLICY`] unless it says otherwise.
pub struct Case {
    policy: String,
    old: Option<Value>,
    new: Value,
    now: Timestamp,
    user: Option<User>,
    /// What is done with the monitor, if there is no old one.
    operation: fn(&Monitor) -> Operation<'_>,
    runtime: Option<Exports>,
}

/// Creates the monitor with `patch` applied.
pub fn create(patch: Value) -> Case {
    Case {
        policy: FULL_POLICY.to_owned(),
        old: None,
        new: manifest(patch),
        now: now(),
        user: None,
        runtime: None,
        operation: |monitor| Operation::Create(monitor),
    }
}

/// Deletes the stored monitor that has `patch` applied.
pub fn delete(patch: Value) -> Case {
    Case {
        operation: |monitor| Operation::Delete(monitor),
        ..create(patch)
    }
}

/// Audits the stored monitor that has `patch` applied.
pub fn audit(patch: Value) -> Case {
    Case {
        operation: |monitor| Operation::Audit(monitor),
        ..create(patch)
    }
}

/// Applies `patch` to a stored monitor that has `old_spec` laid over its spec.
pub fn update(old_spec: Value, patch: Value) -> Case {
    let old = spec(old_spec);
    let stored = create(old.clone());
    Case {
        old: Some(manifest(old)),
        new: patched(stored.new.clone(), patch),
        ..stored
    }
}

/// A patch to the spec.
pub fn spec(fields: Value) -> Value {
    json!({"spec": fields})
}

/// A patch to the change reference.
pub fn change_ref(reference: impl Into<Value>) -> Value {
    json!({"metadata": {"annotations": {CHANGE_REF: reference.into()}}})
}

/// A patch to the spec that also brings a new policy version and a new change reference.
pub fn documented(fields: Value) -> Value {
    let paperwork = patched(
        change_ref("CR-2"),
        spec(json!({"desiredPolicyVersion": "policy-0.3.1"})),
    );
    patched(paperwork, spec(fields))
}

impl Case {
    pub fn under(self, policy: &str) -> Self {
        Self {
            policy: policy.to_owned(),
            ..self
        }
    }

    pub fn at(self, time: &str) -> Self {
        Self {
            now: time.parse().unwrap(),
            ..self
        }
    }

    /// The monitor's Deployment is in sync, but for `patch`.
    pub fn running(self, patch: Value) -> Self {
        Self {
            runtime: Some(exports([deployment(patch)])),
            ..self
        }
    }

    pub fn by(self, name: &str, groups: &[&str]) -> Self {
        let groups = groups.iter().map(|group| group.to_string()).collect();
        Self {
            user: Some(User {
                name: name.to_owned(),
                groups,
            }),
            ..self
        }
    }

    pub fn verdict(&self) -> Verdict {
        let read = |json: &Value| Monitor::from_manifest(json.clone(), "default");
        let (old, new) = (self.old.as_ref().map(read), read(&self.new));
        let operation = match &old {
            Some(old) => Operation::Update { old, new: &new },
            None => (self.operation)(&new),
        };
        judge(
            Request {
                operation,
                user: self.user.as_ref(),
                now: self.now,
            },
            &policy(&self.policy),
            self.runtime.as_ref().map(|exports| exports as _),
        )
    }

    pub fn findings(&self) -> Vec<Finding> {
        self.verdict().findings
    }

    #[track_caller]
    pub fn gets(&self, expected: &[&str]) {
        assert_findings(&self.findings(), expected);
    }

    #[track_caller]
    pub fn gets_no_finding(&self) {
        self.gets(&[]);
    }
}

/// Each expectation is the start of `severity [rule] field: message`.
#[track_caller]
pub fn assert_findings(findings: &[Finding], expected: &[&str]) {
    let line = |finding: &Finding| format!("{} {finding}", finding.severity);
    let mut found = Vec::from_iter(findings.iter().map(line));
    for (line, start) in found.iter_mut().zip(expected) {
        if line.starts_with(start) {
            line.truncate(start.len());
        }
    }
    assert_eq!(found, expected);
}

/// A patch to one of the annotations of a Deployment.
pub fn claim(name: &str, value: impl Into<Value>) -> Value {
    json!({"metadata": {"annotations": {format!("samd.tirosh.ai/{name}"): value.into()}}})
}

/// What a Deployment states that claims `model`, and whose image ends in `image`.
pub fn running(model: &str, image: &str) -> Values {
    let mut object = deployment(claim("model-version", model));
    object["spec"]["template"]["spec"]["containers"][0]["image"] = format!("api{image}").into();
    RuntimeObject::read(DEPLOYMENT, &object)
        .unwrap()
        .observed_with(None, &monitor(json!({})).target())
}
