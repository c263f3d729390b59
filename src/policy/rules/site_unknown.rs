//! A misspelt site would escape that site's own limits.

use super::rule::{EnforcedBy, Guards, Rule};
use crate::monitor::{Field, RuleId};
use crate::policy::edit::Edit;
use crate::schema::Violation;
use crate::text::{escape, listed, quoted};

pub(super) const RULE: Rule = Rule {
    id: RuleId::built_in("site-unknown"),
    summary: "A policy that lists sites must list this one, and not as inactive.",
    enforced_by: EnforcedBy::Policy,
    guards: Guards::WhatRuns,
    check,
};

fn check(edit: &Edit<'_>) -> Vec<Violation> {
    let (Some(sites), Some(site)) = (&edit.policy.spec.sites, edit.new.spec.site()) else {
        return Vec::new();
    };
    let message = match sites.get(site).map(|settings| &settings.inactive) {
        Some(None) => return Vec::new(),
        Some(Some(reason)) => format!(
            "site {} is inactive ({}); accepted once the policy no longer says so",
            quoted(site),
            escape(reason.trim())
        ),
        None => {
            let active = sites
                .iter()
                .filter(|(_, settings)| settings.inactive.is_none());
            let accepted = listed(active.map(|(id, _)| id));
            format!(
                "site {} is not in the policy; accepted: {accepted}",
                quoted(site)
            )
        }
    };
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
    fn an_inactive_site_may_have_no_monitor_and_one_that_is_left_can_be_deleted() {
        let policy =
            "spec: {channels: {prod: {}}, sites: {demo-site: {inactive: Opens in May}, b: {}}}";
        create(json!({})).under(policy).gets(&[
            "error [site-unknown] spec.siteId: site \"demo-site\" is inactive (Opens in May)",
        ]);
        create(spec(json!({"siteId": "x"}))).under(policy).gets(&[
            "error [site-unknown] spec.siteId: site \"x\" is not in the policy; accepted: b",
        ]);
        delete(json!({})).under(policy).gets_no_finding();
    }

    #[test]
    fn a_policy_without_sites_takes_any() {
        create(spec(json!({"siteId": "x"})))
            .under("spec: {channels: {prod: {}}}")
            .gets_no_finding();
    }
}
