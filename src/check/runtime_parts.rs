//! The Deployments and ConfigMaps among the inputs.

use serde_json::Value;

use super::defined_in::DefinedIn;
use crate::monitor::{CONFIG_MAP, DEPLOYMENT, ObjectKey, RuntimeObject, seems_marked};

/// A Deployment or a ConfigMap on one side of a change.
pub struct RuntimePart {
    pub kind: &'static str,
    pub key: ObjectKey,
    pub defined_in: DefinedIn,
    /// An error says why it cannot be read.
    pub object: Result<RuntimeObject, String>,
    /// If it cannot be read, this goes by the names of its annotations.
    pub is_marked: bool,
    /// A Deployment with no selector was never stored as it stands, so it goes without a delete.
    pub(super) is_a_patch: bool,
}

/// A part as it was before a change.
pub struct OldPart {
    pub part: RuntimePart,
    pub if_missing: IfMissing,
}

/// What it means if the input lacks an old part.
#[derive(Clone, Copy, PartialEq)]
pub enum IfMissing {
    /// The input would have it, if it were still anywhere.
    Deleted,
    /// It is still deployed, unless the input has it in another place.
    NotGiven,
    /// It is still where it was, so a part of its name in another place is another object.
    Stays,
}

impl RuntimePart {
    /// Deployment or ConfigMap, if an object with this `apiVersion` and `kind` is one.
    pub fn kind_of(api_version: Option<&str>, kind: Option<&str>) -> Option<&'static str> {
        match (api_version?, kind?) {
            ("apps/v1", DEPLOYMENT) => Some(DEPLOYMENT),
            ("v1", CONFIG_MAP) => Some(CONFIG_MAP),
            _ => None,
        }
    }

    /// `None` for an object of another kind, or with no name.
    pub fn read(json: &Value, default_namespace: &str, defined_in: &DefinedIn) -> Option<Self> {
        let kind = Self::kind_of(json["apiVersion"].as_str(), json["kind"].as_str())?;
        let key = ObjectKey::in_metadata(&json["metadata"], default_namespace);
        let object = RuntimeObject::read(kind, json).map_err(|error| match kind {
            // The parser would quote a value, which may be a secret.
            CONFIG_MAP => "its data and its annotations must each map keys to text".to_owned(),
            _ => error.to_string(),
        });
        let is_marked = match &object {
            Ok(object) => object.is_marked(),
            Err(_) => seems_marked(json),
        };
        (!key.name.is_empty()).then(|| Self {
            kind,
            key,
            defined_in: defined_in.clone(),
            object,
            is_marked,
            is_a_patch: kind == DEPLOYMENT && json["spec"]["selector"].is_null(),
        })
    }

    pub(super) fn site(&self) -> Option<&str> {
        self.object.as_ref().ok()?.site()
    }

    pub(super) fn is_in_the_place_of(&self, other: &Self) -> bool {
        self.defined_in.path == other.defined_in.path
    }
}
