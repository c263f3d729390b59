//! Whether any legal edit of a site's monitor could ask for the values that a runtime states.
//!
//! An object states only some values, and its site or channel may be unknown. So this fills in what is open in each
//! way that the policy can tell apart, and asks the monitor's own rules about each, until one passes.

mod completions;
mod places;
mod search;

use jiff::Timestamp;

use super::Policy;
use super::edit::Edit;
use super::request::{Operation, Request};
use super::rules::runtime::PROTECTED;
use crate::monitor::{Field, Finding, Monitor, ObjectKey, Values};

#[derive(Clone, Copy)]
pub struct RuntimeRequest<'a> {
    /// The object's namespace and name.
    pub key: &'a ObjectKey,
    pub monitor: Option<&'a Monitor>,
    /// What a step starts from. With `None`, there is no step.
    pub from: Option<&'a Values>,
    /// The object's values, once for each container that may be the runtime's.
    pub statements: &'a [Values],
    /// Whether the object or its monitor gives a reason to retire the site.
    pub is_retired: bool,
    pub now: Timestamp,
}

/// A finding at a field of a monitor's spec.
pub struct RuntimeFinding {
    pub finding: Finding,
    /// The position of the statement that it is about.
    pub statement: usize,
}

impl RuntimeRequest<'_> {
    /// The edit by which `monitor` would go from `old` to `new`.
    fn imagine<'a>(
        &self,
        policy: &'a Policy,
        monitor: &'a Monitor,
        old: Option<&'a Values>,
        new: &'a Values,
    ) -> Edit<'a> {
        let request = Request::anonymous(Operation::Create(monitor), self.now);
        Edit::imagined(policy, request, old, new, self.is_retired)
    }

    /// The site, the channel or the like, as the object states it.
    fn stated(&self, field: Field) -> Option<&str> {
        self.statements.first()?.get(field)
    }
}

impl Policy {
    /// What is wrong with the most nearly legal edit of a monitor that asks for the stated values.
    pub fn assess_runtime(&self, request: RuntimeRequest<'_>) -> Vec<RuntimeFinding> {
        let mut findings = Vec::new();
        for site in places::sites_to_pass_at(self, &request) {
            findings = search::nearest_to_legal(self, &request, site);
            if findings.iter().any(|found| found.finding.is_error()) {
                break;
            }
        }
        findings
    }

    /// What is wrong with stopping the runtime of the stored `monitor`, or with deleting a part of it.
    pub fn assess_runtime_stop(
        &self,
        monitor: &Monitor,
        is_delete: bool,
        is_retired: bool,
        now: Timestamp,
    ) -> Vec<Finding> {
        let (operation, replicas) = if is_delete {
            (Operation::Delete(monitor), None)
        } else {
            (Operation::Create(monitor), Some("0"))
        };
        let spec = monitor.desired().with(Field::DesiredReplicas, replicas);
        let request = Request::anonymous(operation, now);
        PROTECTED.findings(&Edit::imagined(self, request, None, &spec, is_retired))
    }
}
