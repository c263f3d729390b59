//! A monitor that changed its site would leave the old site unmonitored.

use super::rule::{EnforcedBy, Guards, Rule};
use crate::monitor::{Field, RuleId};
use crate::policy::edit::Edit;
use crate::schema::Violation;
use crate::text::quoted;

pub(super) const RULE: Rule = Rule {
    id: RuleId::built_in("site-immutable"),
    summary: "An update cannot move a monitor to another site.",
    enforced_by: EnforcedBy::Policy,
    guards: Guards::WhatRuns,
    check,
};

fn check(edit: &Edit<'_>) -> Vec<Violation> {
    let Some(old) = &edit.old else {
        return Vec::new();
    };
    let (Some(from), Some(to)) = (old.spec.site(), edit.new.spec.site()) else {
        return Vec::new();
    };
    if from == to {
        return Vec::new();
    }
    let message = format!(
        "cannot change from {} to {}; create another monitor for that site",
        quoted(from),
        quoted(to)
    );
    vec![Violation::new(Field::SiteId.path(), message)]
}

#[cfg(test)]
mod tests {
    use crate::policy::testing::*;

    #[test]
    fn it_names_both_sites() {
        update(json!({}), documented(json!({"siteId": "seoul-01"}))).gets(&[
            "error [site-immutable] spec.siteId: cannot change from \"demo-site\" to \"seoul-01\"",
        ]);
    }
}
