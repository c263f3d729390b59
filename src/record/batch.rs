//! A RiskRecord: one batch of a record's lines, as a cluster stores it.

use std::borrow::Cow;
use std::io::Read;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::bufread::{GzDecoder, GzEncoder};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::line::MAX_LINE_BYTES;
use crate::monitor::{API_VERSION, GROUP, VERSION};
use crate::text::inert_json;

pub const RECORD_KIND: &str = "RiskRecord";
pub const RECORD_PLURAL: &str = "riskrecords";

/// A batch is full at this size. Each append sends the whole open batch, and etcd keeps each version for some minutes.
const FULL_BYTES: usize = 128 << 10;
/// Of a full batch, compressed and in base64. By default etcd refuses a request of 1.5 MiB.
const MAX_STORED_BYTES: usize = 1280 << 10;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Batch {
    #[serde(default)]
    api_version: String,
    #[serde(default)]
    kind: String,
    metadata: Metadata,
    #[serde(default)]
    spec: Spec,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metadata {
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    resource_version: Option<String>,
}

/// It has one of the two. The other is written as null, which removes it in a merge patch.
#[derive(Default, Serialize, Deserialize)]
struct Spec {
    entries: Option<String>,
    gzip: Option<String>,
}

impl Batch {
    /// The batch `name` with `text` as its lines, to replace that `resource_version` of it, or with `None` to be created.
    pub fn new(name: &str, resource_version: Option<&str>, text: &str) -> Self {
        let is_full = Self::is_filled_by(text);
        Self {
            api_version: API_VERSION.to_owned(),
            kind: RECORD_KIND.to_owned(),
            metadata: Metadata {
                name: name.to_owned(),
                resource_version: resource_version.map(str::to_owned),
            },
            spec: Spec {
                entries: (!is_full).then(|| text.to_owned()),
                gzip: is_full.then(|| compressed(text)),
            },
        }
    }

    /// Names sort as their entries do.
    pub fn name_for(cluster: &str, first_seq: u64) -> String {
        format!("{cluster}-{first_seq:010}")
    }

    pub fn is_filled_by(text: &str) -> bool {
        text.len() >= FULL_BYTES
    }

    /// Whether an entry that holds `value` can be added to any open batch.
    pub fn has_room_for(value: &Value) -> bool {
        let text = inert_json(value.to_string());
        text.len() <= MAX_LINE_BYTES - FULL_BYTES
            && compressed(&text).len() <= MAX_STORED_BYTES - 2 * FULL_BYTES
    }

    pub fn name(&self) -> &str {
        &self.metadata.name
    }

    /// The id of its record.
    pub fn cluster(&self) -> &str {
        let name = self.name();
        name.rsplit_once('-').map_or(name, |(cluster, _)| cluster)
    }

    pub fn resource_version(&self) -> Option<&str> {
        self.metadata.resource_version.as_deref()
    }

    pub fn is_open(&self) -> bool {
        self.spec.gzip.is_none()
    }

    pub fn stored_bytes(&self) -> usize {
        let Spec { entries, gzip } = &self.spec;
        entries.iter().chain(gzip).map(String::len).sum()
    }

    /// Its lines, or why they cannot be read.
    pub fn text(&self) -> Result<Cow<'_, str>, String> {
        match (&self.spec.entries, &self.spec.gzip) {
            (Some(entries), None) => Ok(entries.into()),
            (None, Some(gzip)) => decompressed(gzip).map(Cow::Owned),
            _ => Err("it must have one of spec.entries and spec.gzip".to_owned()),
        }
    }
}

fn compressed(text: &str) -> String {
    let mut gzip = Vec::new();
    GzEncoder::new(text.as_bytes(), Compression::default())
        .read_to_end(&mut gzip)
        .expect("memory is read and written");
    BASE64_STANDARD.encode(gzip)
}

fn decompressed(base64: &str) -> Result<String, String> {
    const LIMIT: usize = MAX_LINE_BYTES + FULL_BYTES;
    let gzip = BASE64_STANDARD
        .decode(base64)
        .map_err(|error| format!("spec.gzip is not base64: {error}"))?;
    let text = std::io::read_to_string(GzDecoder::new(gzip.as_slice()).take(LIMIT as u64 + 1))
        .map_err(|error| format!("spec.gzip cannot be unpacked: {error}"))?;
    if text.len() > LIMIT {
        return Err(format!("it unpacks to more than {} MiB", LIMIT >> 20));
    }
    Ok(text)
}

/// The entries are opaque to it, so that no older version of it can prune them.
pub fn record_resource_definition() -> Value {
    let rule = |rule: &str, message: &str| json!({"rule": rule, "message": message});
    let spec = json!({
        "type": "object",
        "properties": {
            "entries": {
                "type": "string",
                "maxLength": FULL_BYTES,
                "description": "The lines of an open batch, each one JSON object.",
            },
            "gzip": {
                "type": "string",
                "maxLength": MAX_STORED_BYTES,
                "description": "The lines of a full batch, with gzip and base64.",
            },
        },
        "x-kubernetes-validations": [
            rule("has(self.entries) != has(self.gzip)", "a batch has either entries or gzip"),
            rule(
                "!has(oldSelf.entries) || !has(self.entries) || self.entries.startsWith(oldSelf.entries)",
                "an open batch may only grow",
            ),
            rule(
                "!has(oldSelf.gzip) || (has(self.gzip) && self.gzip == oldSelf.gzip)",
                "a full batch may not change",
            ),
        ],
    });
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{RECORD_PLURAL}.{GROUP}")},
        "spec": {
            "group": GROUP,
            "scope": "Cluster",
            "names": {
                "kind": RECORD_KIND,
                "listKind": format!("{RECORD_KIND}List"),
                "plural": RECORD_PLURAL,
                "singular": RECORD_KIND.to_lowercase(),
            },
            "versions": [{
                "name": VERSION,
                "served": true,
                "storage": true,
                "schema": {"openAPIV3Schema": {
                    "type": "object",
                    "description": "A batch of riskgate's record of what each site ran. Read it with `riskgate record export`.",
                    "required": ["spec"],
                    "properties": {
                        "apiVersion": {"type": "string"},
                        "kind": {"type": "string"},
                        "metadata": {"type": "object"},
                        "spec": spec,
                    },
                }},
            }],
        },
    })
}
