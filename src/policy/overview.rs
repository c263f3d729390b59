//! What reports read of a policy.

use super::Policy;
use super::document::{Range, Release, Site};
use super::subject::Subject;
use crate::monitor::Monitor;

impl Policy {
    pub fn releases(&self) -> &[Release] {
        &self.spec.releases
    }

    /// The sites that the policy lists. There are none if it allows any.
    pub fn site_ids(&self) -> impl Iterator<Item = &str> {
        self.spec.sites.iter().flatten().map(|(id, _)| id.as_str())
    }

    pub fn site(&self, id: &str) -> Option<&Site> {
        self.spec.sites.as_ref()?.get(id)
    }

    /// The thresholds that the ranges and the clinical limits of the monitor's channel, site and release all allow.
    pub fn accepted_thresholds(&self, monitor: &Monitor) -> Vec<Range> {
        Subject::new(self, monitor).accepted_thresholds()
    }
}
