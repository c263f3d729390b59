//! The policy as a cluster-scoped resource: its CRD, and reading a stored one.

use serde_json::{Map, Value, json};

use super::document::ThresholdPolicy;
use super::load::restore_emptied_mappings;
use super::{InvalidPolicy, Policy};
use crate::manifest::{FileError, Source};
use crate::monitor::{API_VERSION, Finding, GROUP, RuleId, VERSION};
use crate::schema;

pub const POLICY_KIND: &str = "ThresholdPolicy";
pub const POLICY_PLURAL: &str = "thresholdpolicies";

/// The part of a ThresholdPolicy object that makes the policy, as a file would hold it.
///
/// Labels, annotations and status are left out, so the digest is that of the plain file.
#[derive(PartialEq)]
pub struct PolicyManifest {
    name: String,
    text: String,
}

impl PolicyManifest {
    /// Of an object that an API server has stored.
    pub fn of(object: &Value) -> Self {
        Self::submitted(object, Some(object))
    }

    /// Of an object that is to replace the `stored` one, or to be created.
    pub fn submitted(object: &Value, stored: Option<&Value>) -> Self {
        let name = object["metadata"]["name"].as_str().unwrap_or_default();
        let mut manifest =
            json!({"apiVersion": API_VERSION, "kind": POLICY_KIND, "metadata": {"name": name}});
        if let Some(spec) = object.get("spec") {
            manifest["spec"] = spec.clone();
        }
        if let Some(stored) = stored {
            restore_emptied_mappings(&mut manifest, stored);
        }
        Self {
            name: name.to_owned(),
            text: manifest.to_string(),
        }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn bytes(&self) -> usize {
        self.text.len()
    }

    pub fn source(&self) -> Source {
        Source::new(format!("cluster:{}", self.name), &self.text)
    }

    /// The mistakes name their fields, and no line, since nobody has this text in front of them.
    pub fn load(&self) -> Result<Policy, InvalidPolicy> {
        self.validate().map_err(|findings| {
            let file = format!("cluster:{}", self.name);
            let error = |finding: &Finding| {
                FileError::new(
                    &file,
                    format_args!("{}: {}", finding.field, finding.problem),
                )
            };
            InvalidPolicy(findings.iter().map(error).collect())
        })
    }

    /// The policy, or each of its mistakes.
    pub fn validate(&self) -> Result<Policy, Vec<Finding>> {
        let json = serde_json::from_str(&self.text).expect("the text was written from JSON");
        Policy::from_json(json).map_err(|mut mistakes| {
            mistakes.sort_by_key(|mistake| mistake.violation.field.clone());
            let violations = mistakes.into_iter().map(|mistake| mistake.violation);
            Vec::from_iter(violations.map(|violation| Finding::error(RuleId::SCHEMA, violation)))
        })
    }
}

/// The CRD leaves the spec unchecked. The API server would otherwise drop a misspelt limit, or
/// refuse some mistakes before the webhook could report them all.
pub fn policy_resource_definition() -> Value {
    let file_schema = schema::generate::<ThresholdPolicy>();
    let mut described_fields = Map::new();
    for (name, field) in file_schema["properties"]["spec"]["properties"]
        .as_object()
        .into_iter()
        .flatten()
    {
        let unchecked = json!({
            "description": field["description"],
            "nullable": true,
            "x-kubernetes-preserve-unknown-fields": true,
        });
        described_fields.insert(name.clone(), unchecked);
    }
    let column = |name, kind, path| json!({"name": name, "type": kind, "jsonPath": path});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{POLICY_PLURAL}.{GROUP}")},
        "spec": {
            "group": GROUP,
            "scope": "Cluster",
            "names": {
                "kind": POLICY_KIND,
                "listKind": format!("{POLICY_KIND}List"),
                "plural": POLICY_PLURAL,
                "singular": POLICY_KIND.to_lowercase(),
            },
            "versions": [{
                "name": VERSION,
                "served": true,
                "storage": true,
                "subresources": {"status": {}},
                "additionalPrinterColumns": [
                    column("Ready", "string", r#".status.conditions[?(@.type=="Ready")].status"#),
                    column("Digest", "string", ".status.digest"),
                    column("Age", "date", ".metadata.creationTimestamp"),
                ],
                "schema": {"openAPIV3Schema": {
                    "type": "object",
                    "description": file_schema["description"],
                    "properties": {
                        "apiVersion": {"type": "string"},
                        "kind": {"type": "string"},
                        "metadata": {"type": "object"},
                        "spec": {
                            "type": "object",
                            "description": "The same as a policy file's. riskgate's webhook checks it.",
                            "properties": described_fields,
                            "x-kubernetes-preserve-unknown-fields": true,
                        },
                        "status": status_schema(),
                    },
                }},
            }],
        },
    })
}

fn status_schema() -> Value {
    let text = json!({"type": "string"});
    json!({
        "type": "object",
        "description": "Whether this policy is in force. It stays empty if no server follows it.",
        // Helm and Flux take an object with no status for ready.
        "default": {"observedGeneration": -1},
        "x-kubernetes-preserve-unknown-fields": true,
        "properties": {
            "observedGeneration": {
                "type": "integer",
                "description": "The generation of the spec that this status describes.",
            },
            "digest": {
                "type": "string",
                "description": "The digest of the policy in force. Unless Ready is True, that is an earlier one.",
            },
            "approvals": {
                "type": "array",
                "description": "Who approved the policy in force, when and why.",
                "items": {"type": "object", "properties": {"by": text, "at": text, "reason": text}},
            },
            "trustedContent": {
                "type": "string",
                "description": "The content of the policy in force, if the server was told to take that unsigned.",
            },
            "conditions": {
                "type": "array",
                "description": "Ready, which is True while this spec is in force.",
                "items": {
                    "type": "object",
                    "properties": {
                        "type": text,
                        "status": text,
                        "reason": text,
                        "message": text,
                        "observedGeneration": {"type": "integer"},
                        "lastTransitionTime": text,
                    },
                },
            },
        },
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::manifest::DataLoss;
    use crate::testing::{FULL_POLICY, patched, policy};

    #[test]
    fn a_stored_policy_has_the_digest_of_its_file() {
        let documents = Source::new("policy.yaml", FULL_POLICY)
            .documents(DataLoss::Refuse)
            .unwrap();
        let added_by_the_cluster = json!({
            "metadata": {"uid": "u", "generation": 4, "labels": {"a": "b"}, "annotations": {"c": "d"}},
            "status": {"digest": "sha256:0"},
        });
        let stored = patched(documents[0].to_json(), added_by_the_cluster);
        assert_eq!(
            PolicyManifest::of(&stored).load().unwrap().id(),
            policy(FULL_POLICY).id()
        );
    }

    #[test]
    fn a_null_is_an_empty_mapping_only_where_a_mapping_was() {
        let with_site = |site: Value| json!({"metadata": {"name": "p"}, "spec": {"channels": {"prod": {}}, "sites": {"a": site}}});
        let load = |new, stored: Option<Value>| {
            PolicyManifest::submitted(&with_site(new), stored.as_ref()).load()
        };
        let plain = load(json!({}), None).unwrap();
        for stored in [json!({"threshold": {"max": 0.8}}), Value::Null] {
            assert_eq!(
                load(Value::Null, Some(with_site(stored))).unwrap().id(),
                plain.id()
            );
        }
        for (typed, stored) in [
            (Value::Null, None),
            (json!({"threshold": null}), Some(with_site(json!({})))),
        ] {
            let error = load(typed, stored).unwrap_err().to_string();
            assert!(error.contains("cluster:p: spec.sites.a"), "{error}");
        }
    }

    #[test]
    fn an_object_without_a_spec_is_no_policy() {
        let manifest = PolicyManifest::of(&json!({"metadata": {"name": "p"}}));
        let error = manifest.load().unwrap_err().to_string();
        assert!(error.contains("cluster:p: spec: is required"), "{error}");
    }
}
