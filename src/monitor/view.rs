//! The one view of a monitor that the webhook and every command hand to the rules.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use serde::de::value::MapDeserializer;
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use super::field::Field;
use super::history::Period;
use super::key::ObjectKey;
use super::marks::is_a_reason;
use super::names::{
    RETIRE, RUNTIME_CONFIG_MAP, RUNTIME_CONTAINER, RUNTIME_PREFIX, RUNTIME_WORKLOAD,
};
use super::observed::{RuntimeState, Target};
use super::packed_periods::PackedPeriods;
use super::resource::RiskMonitor;
use super::spec::Spec;
use super::status::Status;
use super::stored_status::StoredStatus;
use super::string_map::StringMap;
use super::values::Values;
use super::{metadata, weight};
use crate::schema::{Schema, Violation};

static SCHEMA: LazyLock<Schema> = LazyLock::new(Schema::of::<RiskMonitor<'_>>);

/// kubectl adds this copy of the manifest on the way to the cluster, so no file has it.
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// What riskgate keeps of an object that was submitted as a RiskMonitor.
///
/// The object may break the schema in any way. Its spec stays JSON, so that the rules can still
/// judge the fields that are readable.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Monitor {
    key: ObjectKey,
    uid: Option<String>,
    resource_version: Option<String>,
    generation: Option<i64>,
    labels: StringMap,
    annotations: StringMap,
    /// Sorted by name. A list takes a third of the memory that a JSON object does.
    spec: Box<[(String, Value)]>,
    desired: Values,
    has_readable_spec: bool,
    status: Option<StoredStatus>,
    /// What [`Self::pack_history`] took out of the status.
    packed_periods: PackedPeriods,
    runtime_state: Option<Box<RuntimeState>>,
    schema_errors: Vec<SchemaError>,
}

/// A field that does not fit the schema, and what it holds.
#[derive(Clone, Debug, PartialEq)]
struct SchemaError {
    violation: Violation,
    /// Enough to tell whether the value changed. The value itself may be megabytes.
    value_digest: Option<[u8; 32]>,
}

impl Monitor {
    /// A manifest that is yet to be applied. All of it is held to the schema.
    pub fn from_manifest(json: Value, default_namespace: &str) -> Self {
        let status = StoredStatus::read(&json["status"]);
        Self::checked(json, status, default_namespace)
    }

    /// An object from an API server, in a reply or an AdmissionReview.
    ///
    /// What the cluster fills in is not held to the schema, since a newer API server or riskgate
    /// may add fields that this one does not know.
    pub fn from_cluster(mut json: Value, default_namespace: &str) -> Self {
        let status = StoredStatus::read(&json["status"]);
        if let Value::Object(fields) = &mut json {
            fields.retain(|key, _| key != "status" && key != "runtimeState");
        }
        if let Some(Value::Object(metadata)) = json.get_mut("metadata") {
            metadata.retain(|key, _| Self::reads_metadata(key));
        }
        Self::checked(json, status, default_namespace)
    }

    /// The old object of an AdmissionReview whose new one is `next`. Of its status, admission reads only `loaded`.
    ///
    /// What it breaks of the schema can only excuse the same in `next`. So unless that breaks any, it is not looked for.
    pub fn replaced_by(next: &Self, mut json: Value, default_namespace: &str) -> Self {
        if !next.fits_the_schema() {
            return Self::from_cluster(json, default_namespace);
        }
        SCHEMA.drop_nulls(&mut json);
        let status = json.get("status").map(StoredStatus::in_part);
        Self {
            status,
            ..Self::new(json, default_namespace)
        }
    }

    /// Stands in for a monitor that is not known. It desires nothing.
    pub fn stand_in(key: ObjectKey) -> Self {
        Self {
            key,
            ..Self::default()
        }
    }

    /// Each of a runtime's `values` that the schema would refuse in a monitor's spec, and why.
    pub fn schema_errors_in(values: &Values) -> Vec<(Field, String)> {
        let object = json!({"spec": values.stated_as_a_spec()});
        let in_a_value = |violation: Violation| {
            violation.field.get(&object)?;
            Some((Field::at(&violation.field)?, violation.message))
        };
        let violations = SCHEMA.violations(&object).into_iter();
        violations.filter_map(in_a_value).collect()
    }

    /// Whether [`Self::from_cluster`] reads this field of `metadata`. A parser may skip the others.
    pub fn reads_metadata(key: &str) -> bool {
        matches!(
            key,
            "name"
                | "namespace"
                | "uid"
                | "resourceVersion"
                | "generation"
                | "labels"
                | "annotations"
                | "finalizers"
        )
    }

    fn checked(mut json: Value, status: Option<StoredStatus>, default_namespace: &str) -> Self {
        SCHEMA.drop_nulls(&mut json);
        let schema_errors = schema_errors(&json);
        let mut monitor = Self::new(json, default_namespace);
        (monitor.status, monitor.schema_errors) = (status, schema_errors);
        monitor
    }

    /// Takes `json` apart, without the schema.
    fn new(json: Value, default_namespace: &str) -> Self {
        let mut monitor =
            Self::stand_in(ObjectKey::in_metadata(&json["metadata"], default_namespace));
        for (name, value) in members(json) {
            match (name.as_str(), value) {
                ("metadata", metadata) => monitor.take_metadata(metadata),
                ("spec", Value::Object(fields)) => monitor.spec = fields.into_iter().collect(),
                ("runtimeState", state) => monitor.runtime_state = Box::deserialize(state).ok(),
                _ => {}
            }
        }
        monitor.desired = Values::desired_by(monitor.spec_fields());
        monitor.has_readable_spec =
            Spec::deserialize(MapDeserializer::new(monitor.spec_fields())).is_ok();
        monitor
    }

    fn take_metadata(&mut self, metadata: Value) {
        for (name, value) in members(metadata) {
            match (name.as_str(), value) {
                ("uid", Value::String(uid)) => self.uid = Some(uid),
                ("resourceVersion", Value::String(version)) => {
                    self.resource_version = Some(version)
                }
                ("generation", generation) => self.generation = generation.as_i64(),
                ("labels", Value::Object(labels)) => self.labels = StringMap::from_json(&labels),
                ("annotations", Value::Object(mut annotations)) => {
                    annotations.remove(LAST_APPLIED);
                    self.annotations = StringMap::from_json(&annotations);
                }
                _ => {}
            }
        }
    }

    pub fn namespace(&self) -> &str {
        &self.key.namespace
    }

    /// Empty if the object has none.
    pub fn name(&self) -> &str {
        &self.key.name
    }

    pub fn key(&self) -> ObjectKey {
        self.key.clone()
    }

    pub fn uid(&self) -> Option<&str> {
        self.uid.as_deref()
    }

    pub fn resource_version(&self) -> Option<&str> {
        self.resource_version.as_deref()
    }

    pub fn generation(&self) -> Option<i64> {
        self.generation
    }

    pub fn labels(&self) -> &StringMap {
        &self.labels
    }

    pub fn annotations(&self) -> &StringMap {
        &self.annotations
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.annotations.get(key)
    }

    pub fn is_retired(&self) -> bool {
        self.annotation(RETIRE).is_some_and(is_a_reason)
    }

    /// The annotations that choose the runtime, in order of their keys.
    pub fn runtime_annotations(&self) -> impl Iterator<Item = (&str, &str)> {
        self.annotations.with_prefix(RUNTIME_PREFIX)
    }

    /// The fields of the spec as they were written, in order of their names.
    pub fn spec_fields(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.spec.iter().map(|(name, value)| (name.as_str(), value))
    }

    pub fn spec_field(&self, name: &str) -> Option<&Value> {
        let (_, value) = self.spec_fields().find(|(known, _)| *known == name)?;
        Some(value)
    }

    /// The fields of the spec that have the right type.
    pub fn desired(&self) -> &Values {
        &self.desired
    }

    /// Whether the spec has every field that it needs, and each with the right type.
    pub fn has_readable_spec(&self) -> bool {
        self.has_readable_spec
    }

    pub fn source_revision(&self) -> Option<&str> {
        self.spec_field("sourceRevision")?.as_str()
    }

    /// As much of the object's status as this version of riskgate can read.
    pub fn status(&self) -> Option<&Status> {
        self.status.as_ref().map(|stored| &stored.readable)
    }

    /// How many stored periods are missing from [`Self::status`] because they cannot be read.
    pub fn unreadable_periods(&self) -> usize {
        self.status
            .as_ref()
            .map_or(0, |stored| stored.unreadable_periods)
    }

    /// Leaves only the newest period in [`Self::status`], and keeps the others in far less memory.
    pub fn pack_history(mut self) -> Self {
        if let Some(stored) = &mut self.status {
            let history = &mut stored.readable.history;
            let newest = history.pop();
            self.packed_periods = PackedPeriods::new(history);
            *history = Vec::from_iter(newest);
            // A copy has no room to spare, and shrinking in place would leave the larger blocks in use.
            stored.readable = stored.readable.clone();
        }
        self
    }

    /// The periods that come before those of [`Self::status`].
    pub fn packed_periods(&self) -> Vec<Period> {
        self.packed_periods.unpack()
    }

    /// Whether the object already has `status`, so that writing it would change nothing.
    pub fn has_status(&self, status: &Status) -> bool {
        self.status
            .as_ref()
            .is_some_and(|stored| stored.is_whole && stored.readable == *status)
    }

    /// The manifest's stand-in for its runtime, if it has a whole one.
    pub fn runtime_state(&self) -> Option<&RuntimeState> {
        self.runtime_state.as_deref()
    }

    /// The objects that make up this monitor's runtime.
    pub fn target(&self) -> Target<'_> {
        let named_by = |annotation| {
            self.annotation(annotation)
                .map(str::trim)
                .filter(|name| !name.is_empty())
        };
        Target {
            namespace: self.namespace(),
            monitor: self.name(),
            workload: named_by(RUNTIME_WORKLOAD).unwrap_or(self.name()),
            config_map: named_by(RUNTIME_CONFIG_MAP),
            container: named_by(RUNTIME_CONTAINER),
        }
    }

    /// Everything that the API server would refuse before it calls a webhook.
    pub fn violations(&self) -> impl Iterator<Item = &Violation> {
        self.schema_errors.iter().map(|error| &error.violation)
    }

    pub fn fits_the_schema(&self) -> bool {
        self.schema_errors.is_empty()
    }

    /// Whether this breaks the schema in a field, or with a value, that `old` did not.
    pub fn adds_violations_to(&self, old: &Self) -> bool {
        let inherited: BTreeMap<_, _> = old
            .schema_errors
            .iter()
            .map(|error| {
                (
                    (&error.violation.field, &error.violation.message),
                    &error.value_digest,
                )
            })
            .collect();
        self.schema_errors.iter().any(|error| {
            inherited.get(&(&error.violation.field, &error.violation.message))
                != Some(&&error.value_digest)
        })
    }

    /// Roughly the bytes that this holds on the heap.
    pub fn weight(&self) -> usize {
        let texts = [
            self.key.namespace.len(),
            self.key.name.len(),
            self.uid().map_or(0, str::len),
            self.resource_version().map_or(0, str::len),
            size_of_val(&*self.spec),
            self.desired.weight(),
            self.labels.heap_bytes(),
            self.annotations.heap_bytes(),
            self.packed_periods.heap_bytes(),
        ];
        let errors = self.schema_errors.iter().map(|error| {
            // The field's path is about as long as the message.
            let words = weight::allocation(2 * error.violation.message.capacity());
            size_of::<SchemaError>() + words
        });
        let spec = self
            .spec_fields()
            .map(|(name, value)| weight::allocation(name.len()) + weight::of_json(value));
        texts.into_iter().map(weight::allocation).sum::<usize>()
            + spec.sum::<usize>()
            + self.status().map_or(0, Status::weight)
            + errors.sum::<usize>()
    }
}

/// There are none if it is no object.
fn members(object: Value) -> Map<String, Value> {
    match object {
        Value::Object(members) => members,
        _ => Map::new(),
    }
}

fn schema_errors(json: &Value) -> Vec<SchemaError> {
    let mut violations = SCHEMA.violations(json);
    violations.extend(metadata::violations(&json["metadata"]));
    violations
        .into_iter()
        .map(|violation| SchemaError {
            value_digest: violation.field.get(json).map(digest),
            violation,
        })
        .collect()
}

fn digest(value: &Value) -> [u8; 32] {
    let mut hasher = Sha256::new();
    serde_json::to_writer(&mut hasher, value)
        .expect("a hasher takes any bytes, and a Value is JSON");
    hasher.finalize().into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::manifest;

    #[test]
    fn what_a_newer_cluster_adds_is_no_schema_error_but_is_one_in_a_file() {
        let object = manifest(
            json!({"metadata": {"fromTheFuture": 1}, "status": {"action": "from-the-future"}}),
        );
        assert!(Monitor::from_cluster(object.clone(), "default").fits_the_schema());
        let file = Monitor::from_manifest(object, "default");
        let fields: Vec<_> = file
            .violations()
            .map(|violation| violation.field.to_string())
            .collect();
        assert_eq!(fields, ["metadata.fromTheFuture", "status.action"]);
    }

    #[test]
    fn a_packed_history_is_whole_and_weighs_under_half() {
        let period = |number: u8| {
            json!({
                "site": "seoul",
                "from": format!("2030-01-{:02}T09:00:00.123Z", number + 1),
                "running": {"modelVersion": "위험-1", "imageTag": format!("1.{number}"), "highRiskThreshold": 0.1 + 0.2},
                "sourceRevision": format!("{:.40x}", Sha256::digest([number])),
                "policyDigest": format!("sha256:{:x}", Sha256::digest([number / 4])),
            })
        };
        for count in [0, 1, 2, 16] {
            let status =
                json!({"action": "none", "history": Value::from_iter((0..count).map(period))});
            let whole = Monitor::from_cluster(manifest(json!({"status": status})), "default");
            let packed = whole.clone().pack_history();
            let newest = &packed.status().unwrap().history;
            assert_eq!(newest.len(), usize::from(count.min(1)));
            assert_eq!(
                json!([packed.packed_periods(), newest.clone()].concat()),
                status["history"]
            );
            if count == 16 {
                assert!(
                    packed.weight() < whole.weight() / 2,
                    "{} of {}",
                    packed.weight(),
                    whole.weight()
                );
            }
        }
    }

    #[test]
    fn short_annotations_weigh_little_more_than_their_text() {
        let annotations =
            Value::from_iter((0..13_000).map(|number| (format!("a{number:05}"), "v")));
        let plain = Monitor::from_cluster(manifest(json!({})), "default");
        let annotated = Monitor::from_cluster(
            manifest(json!({"metadata": {"annotations": annotations}})),
            "default",
        );
        // Seven bytes of text, twelve of offsets, and the allocator's eighth.
        assert_eq!((annotated.weight() - plain.weight()) / 13_000, 21);
    }
}
