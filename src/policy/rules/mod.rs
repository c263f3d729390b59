//! The rules, a file for each family. A rule skips a field that it cannot read.

mod change_ref;
mod placement;
mod release;
mod threshold;

use super::change::Change;
use crate::monitor::Finding;

/// Adds an error for each rule that `change` breaks.
pub(super) fn apply(change: &Change<'_>, findings: &mut Vec<Finding>) {
    findings.extend(placement::channel_unknown(change));
    findings.extend(placement::site_unknown(change));
    findings.extend(placement::site_channel(change));
    findings.extend(placement::site_namespace(change));
    findings.extend(placement::site_immutable(change));
    findings.extend(threshold::range(change));
    findings.extend(threshold::step(change));
    findings.extend(threshold::policy_version(change));
    findings.extend(release::unapproved(change));
    findings.extend(release::recalled(change));
    findings.extend(release::image_tag_forbidden(change));
    findings.extend(change_ref::check(change));
}
