//! What was read of the fleet, from files, a repository or clusters.

use crate::monitor::{Exports, Monitor};
use crate::policy::Policy;
use crate::record::Namespaces;
use crate::unseen::Unseen;

/// One look at all the sources.
#[derive(Default)]
pub struct Readings {
    pub inventories: Vec<Inventory>,
    /// The sources as people know them, such as `context prod`.
    pub sources: Vec<String>,
    /// What could not be read. With any, whatever is shown is partial.
    pub unseen: Vec<Unseen>,
}

/// The monitors of one cluster, or of some files, and their runtimes.
#[derive(Default)]
pub struct Inventory {
    /// What reports call a cluster.
    pub source: String,
    /// The context that it was read through.
    pub cluster: Option<String>,
    pub monitors: Vec<ListedMonitor>,
    /// `None` if there was nothing to observe.
    pub runtimes: Option<Runtimes>,
    /// The ThresholdPolicies that a server follows, or why they are not known. `None` for files.
    pub policies_in_force: Option<Result<Vec<Policy>, String>>,
}

pub struct ListedMonitor {
    pub monitor: Monitor,
    /// Its file or application. `None` for a stored one.
    pub defined_in: Option<String>,
}

#[derive(Default)]
pub struct Runtimes {
    pub exports: Exports,
    /// `None` if it was not asked.
    pub controller: Option<ControllerLook>,
}

/// The namespaces in which the controller has just found every status current, or why it is not known to have.
pub struct ControllerLook(pub Result<Namespaces, String>);

impl ControllerLook {
    pub fn covers(&self, namespace: &str) -> Result<(), String> {
        if self.0.as_ref()?.covers(namespace) {
            return Ok(());
        }
        Err(format!(
            "the controller does not watch the namespace {namespace}"
        ))
    }
}

impl Runtimes {
    /// Whether only the controller can know what some runtime states.
    pub fn has_version_urls(&self) -> bool {
        let mut workloads = self.exports.workloads();
        workloads.any(|(_, workload)| workload.marks.version_url.is_some() && workload.has_pods)
    }
}
