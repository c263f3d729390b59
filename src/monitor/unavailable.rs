//! Why a runtime could not be observed.

use std::fmt;

use super::field::Field;
use super::key::ObjectKey;
use super::names::{ANNOTATION_PREFIX, DEPLOYMENT, KEYS};
use crate::text::{listed, quoted, shown};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unavailable {
    /// The command was given nothing to observe.
    NoSource,
    Object {
        kind: &'static str,
        key: ObjectKey,
        problem: Problem,
    },
}

/// What stands in the way of observing one object. Any text in it is already escaped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Problem {
    NotFound,
    /// It is not shaped as its kind should be.
    Malformed(String),
    /// The API server refused to give it, or did not answer.
    RequestFailed(String),
    CacheNotSynced,
    CacheStale,
    CacheFull,
    NamespaceNotWatched,
    UnknownAnnotation {
        key: String,
        /// Without its prefix.
        nearest: Option<&'static str>,
    },
    /// The text says what is wrong with its `keys`.
    UnreadableKeys(String),
    UnknownValue {
        field: Field,
        why: String,
    },
    NoContainers,
    NoSuchContainer {
        wanted: String,
        present: Vec<String>,
    },
    /// The text completes "has a version URL that".
    VersionUrl(String),
    /// The text completes "has a readiness URL that".
    ReadinessUrl(String),
}

impl ObjectKey {
    /// Says that the object of `kind` under this key cannot be observed.
    pub fn unavailable(&self, kind: &'static str, problem: Problem) -> Unavailable {
        Unavailable::Object {
            kind,
            key: self.clone(),
            problem,
        }
    }
}

impl Unavailable {
    /// Whether there was nothing to read. Any other reason leaves open what is there.
    pub fn is_absence(&self) -> bool {
        matches!(
            self,
            Self::NoSource
                | Self::Object {
                    kind: DEPLOYMENT,
                    problem: Problem::NotFound,
                    ..
                }
        )
    }
}

impl Problem {
    pub fn malformed(error: &serde_json::Error) -> Self {
        Self::Malformed(shown(&error.to_string()).into_owned())
    }

    /// Says that this is in the way of listing a runtime's pods.
    pub fn of_pods(&self) -> String {
        let problem = self.to_string();
        let cause = problem.strip_prefix("cannot be read: ").unwrap_or(&problem);
        format!("its pods cannot be listed: {cause}")
    }
}

impl fmt::Display for Unavailable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoSource => {
                f.write_str("nothing was observed: there is no --observed and no runtimeState")
            }
            Self::Object { kind, key, problem } => {
                write!(
                    f,
                    "{kind} {}/{} {problem}",
                    shown(&key.namespace),
                    shown(&key.name)
                )
            }
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotFound => f.write_str("was not found"),
            Self::Malformed(cause) => write!(f, "is unreadable: {cause}"),
            Self::RequestFailed(cause) => write!(f, "cannot be read: {cause}"),
            Self::CacheNotSynced => f.write_str("cannot be read: the cache has not synced yet"),
            Self::CacheStale => {
                f.write_str("cannot be read: the cache is cut off from the API server")
            }
            Self::CacheFull => f.write_str("cannot be read: the cache is full"),
            Self::NamespaceNotWatched => f.write_str("is outside the watched namespaces"),
            Self::UnknownAnnotation { key, nearest } => {
                write!(
                    f,
                    "has the annotation {}, which means nothing; ",
                    shown(key)
                )?;
                match nearest {
                    Some(name) => write!(f, "did you mean {ANNOTATION_PREFIX}{name}?"),
                    None => f.write_str("remove it, or give it another prefix"),
                }
            }
            Self::UnreadableKeys(why) => write!(f, "has a mistake in {KEYS}: {why}"),
            Self::UnknownValue { field, why } => {
                write!(f, "leaves its {} unknown: {why}", field.names().key)
            }
            Self::NoContainers => f.write_str("has no containers"),
            Self::NoSuchContainer { wanted, present } => {
                write!(
                    f,
                    "has no container {}; it has {}",
                    quoted(wanted),
                    listed(present)
                )
            }
            Self::VersionUrl(why) => write!(f, "has a version URL that {why}"),
            Self::ReadinessUrl(why) => write!(f, "has a readiness URL that {why}"),
        }
    }
}
