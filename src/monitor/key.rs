//! The namespace and name of an object.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ObjectKey {
    pub namespace: String,
    pub name: String,
}

impl ObjectKey {
    pub fn new(namespace: &str, name: &str) -> Self {
        Self {
            namespace: namespace.to_owned(),
            name: name.to_owned(),
        }
    }

    /// The key in an object's `metadata`. To kubectl, an empty namespace is one that is left out.
    pub fn in_metadata(metadata: &Value, default_namespace: &str) -> Self {
        let namespace = match metadata["namespace"].as_str() {
            None | Some("") => default_namespace,
            Some(namespace) => namespace,
        };
        Self::new(namespace, metadata["name"].as_str().unwrap_or_default())
    }
}

impl fmt::Display for ObjectKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}
