//! Files and folders that a search passed over, though they might hold a monitor.

use std::fmt;

use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct SkippedPath {
    pub path: String,
    pub reason: SkipReason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum SkipReason {
    Gitignore,
    Riskgateignore,
    ChartTemplates,
    BrokenLink,
    NotAFile,
    /// Such as `.vscode/settings.json`, which may have comments and so be no valid JSON.
    AnotherToolsFile,
}

impl fmt::Display for SkipReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Gitignore => "git ignores it, and does not track it",
            Self::Riskgateignore => ".riskgateignore lists it",
            Self::ChartTemplates => {
                "it is in a Helm chart's templates, which `riskgate diff` renders"
            }
            Self::BrokenLink => "it is a link that leads nowhere",
            Self::NotAFile => "it is a pipe or a device",
            Self::AnotherToolsFile => {
                "it is hidden, does not parse, and does not mention RiskMonitor"
            }
        })
    }
}

impl fmt::Display for SkippedPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} was not read: {}", self.path, self.reason)
    }
}
