//! A name under which no API server would store the policy.

use std::sync::LazyLock;

use crate::manifest::FieldPath;
use crate::monitor::ObjectName;
use crate::policy::PolicyId;
use crate::schema::{Schema, Violation};

static NAME: LazyLock<Schema> = LazyLock::new(Schema::of::<ObjectName>);

pub(super) fn lint(id: &PolicyId) -> Vec<Violation> {
    if NAME.violations(&id.name.as_str().into()).is_empty() {
        return Vec::new();
    }
    vec![Violation::new(
        FieldPath::of(["metadata", "name"]),
        "Kubernetes would refuse this name; use lower-case letters, digits and hyphens",
    )]
}
