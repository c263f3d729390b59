//! A misspelt site would escape that site's own limits.

use super::rule::{EnforcedBy, Guards, Rule};
use crate::monitor::{Field, RuleId};
use crate::policy::edit::Edit;
use crate::schema::Violation;
use crate::text::{listed, quoted};

pub(super) const RULE: Rule = Rule {
    id: RuleId::built_in("site-unknown"),
    summary: "A policy that lists sites must list this one.",
    enforced_by: EnforcedBy::Policy,
    guards: Guards::WhatRuns,
    check,
};

fn check(edit: &Edit<'_>) -> Vec<Violation> {
    let (Some(sites), Some(site)) = (&edit.policy.spec.sites, edit.new.spec.site()) else {
        return Vec::new();
    };
    if sites.contains_key(site) {
        return Vec::new();
    }
    let message = format!(
        "site {} is not in the policy; accepted: {}",
        quoted(site),
        listed(sites.keys())
    );
    vec![Violation::new(Field::SiteId.path(), message)]
}

#[cfg(test)]
mod tests {
    use crate::policy::testing::*;

    #[test]
    fn it_lists_the_sites_that_there_are() {
        create(spec(json!({"siteId": "x"}))).gets(&[
            "error [site-unknown] spec.siteId: site \"x\" is not in the policy; accepted: \
             busan-02, daegu-03, demo-site, seoul-01",
        ]);
    }

    #[test]
    fn a_policy_without_sites_takes_any() {
        create(spec(json!({"siteId": "x"})))
            .under("spec: {channels: {prod: {}}}")
            .gets_no_finding();
    }
}
