//! The entry for a time in which a leader watched without a break. It vouches for every period that lasts, so none
//! has to be written again.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::VERSION;

const ALL: &str = "*";

/// A later entry with the same `from` extends it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Look {
    pub(super) version: u32,
    /// What people call the cluster.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster_name: Option<String>,
    pub namespaces: Namespaces,
    pub from: Timestamp,
    pub until: Timestamp,
}

/// Some namespaces, or with `*` all.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Namespaces(Vec<String>);

impl Look {
    pub fn begin(cluster_name: Option<String>, namespaces: Namespaces, now: Timestamp) -> Self {
        Self {
            version: VERSION,
            cluster_name,
            namespaces,
            from: now,
            until: now,
        }
    }

    pub fn extended_to(self, time: Timestamp) -> Self {
        let until = self.until.max(time);
        Self { until, ..self }
    }
}

impl Namespaces {
    /// `None` stands for all.
    pub fn of<'a>(scopes: impl IntoIterator<Item = Option<&'a str>>) -> Self {
        let names = scopes.into_iter().map(|scope| scope.unwrap_or(ALL));
        Self(names.map(str::to_owned).collect())
    }

    pub fn covers(&self, namespace: &str) -> bool {
        self.0.iter().any(|name| name == ALL || name == namespace)
    }

    pub fn are_all(&self) -> bool {
        self.covers(ALL)
    }

    pub fn names(&self) -> &[String] {
        &self.0
    }
}
