//! A name under which no API server would store the policy.

use std::sync::LazyLock;

use regex::Regex;

use crate::manifest::FieldPath;
use crate::policy::PolicyId;
use crate::schema::Violation;

const LONGEST: usize = 253;

static DNS_SUBDOMAIN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$")
        .expect("the pattern is a constant")
});

pub(super) fn lint(id: &PolicyId) -> Vec<Violation> {
    if id.name.len() <= LONGEST && DNS_SUBDOMAIN.is_match(&id.name) {
        return Vec::new();
    }
    vec![Violation::new(
        FieldPath::of(["metadata", "name"]),
        "Kubernetes would refuse this name; use lower-case letters, digits and hyphens",
    )]
}
