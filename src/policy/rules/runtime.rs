//! The rules on a runtime. They have no checks of their own: each asks some of a monitor's rules about an edit that
//! would desire the runtime's values.

use super::rule::Rule;
use super::{
    channel_unknown, image_tag_forbidden, operating_point, protected, release_recalled,
    release_unapproved, site_channel, site_namespace, site_unknown, threshold_policy_version,
    threshold_range, threshold_step,
};
use crate::monitor::{Finding, RuleId};
use crate::policy::edit::Edit;

pub struct RuntimeRule {
    pub id: RuleId,
    pub summary: &'static str,
    /// Their enforcement and their exceptions hold for this rule too.
    asks: &'static [Rule],
}

const RUNTIME_UNAPPROVED: RuleId = RuleId::built_in("runtime-unapproved");

pub const RECALLED: RuntimeRule = RuntimeRule {
    id: RuleId::RUNTIME_RECALLED,
    summary: "A runtime cannot state recalled versions.",
    asks: &[release_recalled::RULE],
};

pub const RANGE: RuntimeRule = RuntimeRule {
    id: RuleId::built_in("runtime-range"),
    summary: "A runtime's threshold must be within its ranges and its clinical limits.",
    asks: &[threshold_range::RULE, operating_point::RULE],
};

pub const STEP: RuntimeRule = RuntimeRule {
    id: RuleId::built_in("runtime-step"),
    summary: "A runtime's threshold can move only as one update of its monitor could.",
    asks: &[threshold_step::RULE, threshold_policy_version::RULE],
};

pub const UNAPPROVED: RuntimeRule = RuntimeRule {
    id: RUNTIME_UNAPPROVED,
    summary: "A runtime's versions must fit a release that is approved for its site.",
    asks: &[
        release_unapproved::RULE,
        image_tag_forbidden::RULE,
        channel_unknown::RULE,
    ],
};

/// For versions that are not recalled themselves, but would be with the values that the runtime leaves open.
pub const FITS_A_RECALL: RuntimeRule = RuntimeRule {
    id: RUNTIME_UNAPPROVED,
    summary: "A runtime's versions must fit a release that is not recalled.",
    asks: &[release_recalled::RULE],
};

pub const PROTECTED: RuntimeRule = RuntimeRule {
    id: RuleId::built_in("runtime-protected"),
    summary: "A protected monitor's runtime must be retired before it is stopped or deleted.",
    asks: &[protected::RULE],
};

pub static RULES: [RuntimeRule; 5] = [RECALLED, RANGE, STEP, UNAPPROVED, PROTECTED];

impl RuntimeRule {
    pub fn findings(&self, edit: &Edit<'_>) -> Vec<Finding> {
        let asked = self.asks.iter();
        asked
            .flat_map(|rule| rule.findings(edit, &self.id))
            .collect()
    }
}

/// Whether a monitor could be for the edit's site, in its namespace.
pub fn allows_site(edit: &Edit<'_>) -> bool {
    !site_unknown::RULE.refuses(edit) && !site_namespace::RULE.refuses(edit)
}

/// Whether a monitor could be put on the edit's channel.
pub fn allows_channel(edit: &Edit<'_>) -> bool {
    edit.new.channel.is_some()
        && !site_channel::RULE.refuses(edit)
        && !protected::RULE.refuses(edit)
}
