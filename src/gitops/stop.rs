//! Why an application has no output.

use std::fmt;

use crate::manifest::FileError;
use crate::process::ProcessError;

/// Ordered from the mildest to the worst.
///
/// It is deliberately no `std::error::Error`: wrapped in an `anyhow::Error`, it would lose its variant.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Stop {
    /// The application may be fine, but rendering it needs a cluster, a plugin or the network.
    NotRendered(String),
    /// Argo CD or Flux would fail to render it too.
    Failed(String),
    /// Helm or kustomize could not be started.
    MissingTool(String),
}

/// The result of planning or rendering.
pub type Result<T, E = Stop> = std::result::Result<T, E>;

/// Returns [`Stop::Failed`] with a formatted reason.
macro_rules! fail {
    ($($reason:tt)+) => {
        return Err($crate::gitops::stop::Stop::Failed(format!($($reason)+)))
    };
}
pub(super) use fail;

/// Returns [`Stop::NotRendered`] with a formatted reason.
macro_rules! not_rendered {
    ($($reason:tt)+) => {
        return Err($crate::gitops::stop::Stop::NotRendered(format!($($reason)+)))
    };
}
pub(super) use not_rendered;

impl Stop {
    /// The same variant, with `place` and a colon before its reason.
    pub fn within(self, place: impl fmt::Display) -> Self {
        match self {
            Self::NotRendered(reason) => Self::NotRendered(format!("{place}: {reason}")),
            Self::Failed(reason) => Self::Failed(format!("{place}: {reason}")),
            Self::MissingTool(reason) => Self::MissingTool(format!("{place}: {reason}")),
        }
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::NotRendered(reason) | Self::Failed(reason) | Self::MissingTool(reason)) = self;
        f.write_str(reason)
    }
}

impl From<ProcessError> for Stop {
    fn from(error: ProcessError) -> Self {
        match error {
            ProcessError::Missing { .. } => Self::MissingTool(error.to_string()),
            _ => Self::Failed(error.to_string()),
        }
    }
}

impl From<FileError> for Stop {
    fn from(error: FileError) -> Self {
        Self::Failed(error.to_string())
    }
}

impl From<std::io::Error> for Stop {
    fn from(error: std::io::Error) -> Self {
        Self::Failed(error.to_string())
    }
}

impl From<anyhow::Error> for Stop {
    fn from(error: anyhow::Error) -> Self {
        Self::Failed(format!("{error:#}"))
    }
}
