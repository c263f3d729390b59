//! The shape of a whole RiskMonitor manifest. These types exist to be turned into its schema.
#![expect(
    dead_code,
    reason = "objects are read as JSON, so that a broken one can still be judged"
)]

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde_json::{Map, Value};

use super::names::{API_VERSION, KIND};
use super::observed::RuntimeState;
use super::spec::Spec;
use super::status::Status;
use crate::schema::shape;

shape!(pub ApiVersion, { "type": "string", "const": API_VERSION });
shape!(Kind, { "type": "string", "const": KIND });

shape!(pub ObjectName, {
    "title": "a string of at most 253 lower-case letters, digits, and inner hyphens and dots",
    "type": "string", "maxLength": 253, "pattern": r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$",
});

shape!(Namespace, {
    "title": "a string of at most 63 lower-case letters, digits and inner hyphens",
    "type": "string", "maxLength": 63, "pattern": "^([a-z0-9]([-a-z0-9]*[a-z0-9])?)?$",
});

shape!(LabelValue, {
    "title": "a string of at most 63 letters, digits, and inner hyphens, underscores and dots",
    "type": "string", "maxLength": 63, "pattern": "^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$",
});

shape!(NotEmpty, { "title": "a string that is not empty", "type": "string", "minLength": 1 });

/// Says which model, image, preprocessing and alert threshold a hospital-at-home site should run.
#[derive(JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct RiskMonitor<'a> {
    api_version: ApiVersion,
    kind: Kind,
    metadata: Metadata,
    spec: Spec<'a>,
    // Tools write `status: {}`, and an export may come from a later version of riskgate.
    #[schemars(transform = allow_any_fields)]
    status: Option<Status>,
    runtime_state: Option<RuntimeState>,
}

fn allow_any_fields(schema: &mut schemars::Schema) {
    schema.remove("required");
    schema.remove("additionalProperties");
}

#[derive(JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Metadata {
    name: ObjectName,
    namespace: Option<Namespace>,
    labels: Option<BTreeMap<String, LabelValue>>,
    annotations: Option<BTreeMap<String, String>>,
    finalizers: Option<Vec<String>>,
    owner_references: Option<Vec<OwnerReference>>,
    generate_name: Option<String>,
    generation: Option<i64>,
    uid: Option<String>,
    resource_version: Option<String>,
    self_link: Option<String>,
    creation_timestamp: Option<String>,
    deletion_timestamp: Option<String>,
    deletion_grace_period_seconds: Option<i64>,
    managed_fields: Option<Vec<Map<String, Value>>>,
}

#[derive(JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct OwnerReference {
    api_version: NotEmpty,
    kind: NotEmpty,
    name: NotEmpty,
    uid: NotEmpty,
    controller: Option<bool>,
    block_owner_deletion: Option<bool>,
}
