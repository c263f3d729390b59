//! What a command did not see, although it could change the answer. Every report carries a list of these, every format
//! shows it, and [`Exit::of`] makes it the exit code.

use std::fmt;

use serde::Serialize;

use crate::manifest::FileError;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Unseen {
    /// Its `file` may also be a context, an application or a flag.
    #[serde(flatten)]
    pub error: FileError,
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    /// A file, a log or a cluster could not be read.
    Unreadable,
    /// A file that mentions a monitor was passed over.
    Skipped,
    NotRendered,
    /// A changed file was read by no application that was rendered.
    Unread,
    /// An edit was judged, but what it says will not reach the cluster.
    NotDeployed,
    /// An edit was judged as a create, though the monitor may have existed.
    NoOldVersion,
    /// A rule needs a value that is not known, such as the writer.
    NotEvaluated,
    /// A runtime was not seen, or does not state enough.
    NotObserved,
    /// No period covers what was asked about.
    NotRecorded,
    /// A site's alerts could not be compared with a validation.
    NotCompared,
    /// The input, or a filter, gave nothing.
    NothingFound,
}

impl Cause {
    /// Something that is unseen for this cause, and is on no one line of a file.
    pub fn of(self, subject: impl Into<String>, why: impl fmt::Display) -> Unseen {
        self.at(FileError::new(subject, why))
    }

    pub fn at(self, error: FileError) -> Unseen {
        Unseen { error, cause: self }
    }

    /// A changed file is often unread because an application failed, and a finding stands whatever another rule or site says.
    fn outranks_a_failure(self) -> bool {
        !matches!(
            self,
            Self::Unread | Self::NotDeployed | Self::NotEvaluated | Self::NotCompared
        )
    }
}

impl From<FileError> for Unseen {
    fn from(error: FileError) -> Self {
        Cause::Unreadable.at(error)
    }
}

impl fmt::Display for Unseen {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(f)
    }
}

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Passed = 0,
    Failed = 1,
    CouldNotCheck = 2,
}

impl Exit {
    /// Nothing passes while anything is unseen.
    pub fn of(failed: bool, unseen: &[Unseen]) -> Self {
        if unseen
            .iter()
            .any(|unseen| !failed || unseen.cause.outranks_a_failure())
        {
            Self::CouldNotCheck
        } else if failed {
            Self::Failed
        } else {
            Self::Passed
        }
    }
}
