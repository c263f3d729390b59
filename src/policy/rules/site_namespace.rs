//! Stops a team from using another site's id, and with it that site's limits and exceptions.

use super::rule::{EnforcedBy, Guards, Rule};
use crate::manifest::FieldPath;
use crate::monitor::RuleId;
use crate::policy::edit::Edit;
use crate::schema::Violation;
use crate::text::{listed, quoted};

pub(super) const RULE: Rule = Rule {
    id: RuleId::built_in("site-namespace"),
    summary: "The namespace must belong to the site.",
    enforced_by: EnforcedBy::Policy,
    guards: Guards::WhatRuns,
    check,
};

fn check(edit: &Edit<'_>) -> Vec<Violation> {
    let Some(site_id) = edit.new.spec.site() else {
        return Vec::new();
    };
    let namespace = edit.new.monitor.namespace();
    let own_namespaces = edit
        .new
        .site
        .and_then(|site| site.settings.namespaces.as_ref());

    let message = if let Some(allowed) = own_namespaces {
        if allowed.iter().any(|name| name == namespace) {
            return Vec::new();
        }
        format!(
            "site {site_id} may not be in namespace {}; accepted: {}",
            quoted(namespace),
            listed(allowed)
        )
    } else {
        let owners = edit.policy.sites_in_namespace(namespace);
        if owners.is_empty() {
            return Vec::new();
        }
        format!(
            "namespace {namespace} is reserved for site {}, and this monitor is for site {}",
            listed(owners),
            quoted(site_id)
        )
    };
    vec![Violation::new(
        FieldPath::of(["metadata", "namespace"]),
        message,
    )]
}

#[cfg(test)]
mod tests {
    use crate::policy::testing::*;

    #[test]
    fn a_site_that_lists_namespaces_is_held_to_them() {
        create(json!({"metadata": {"namespace": "daegu"}, "spec": {"siteId": "daegu-03"}}))
            .gets_no_finding();
        create(spec(json!({"siteId": "daegu-03"}))).gets(&[
            "error [site-namespace] metadata.namespace: site daegu-03 may not be in namespace \
             \"default\"; accepted: daegu",
        ]);
    }

    #[test]
    fn a_listed_namespace_is_closed_to_other_sites() {
        create(json!({"metadata": {"namespace": "daegu"}})).gets(&[
            "error [site-namespace] metadata.namespace: namespace daegu is reserved for site \
             daegu-03",
        ]);
    }
}
