//! Keeps a site off channels with looser limits.

use super::rule::{EnforcedBy, Guards, Rule};
use crate::monitor::{Field, RuleId};
use crate::policy::edit::Edit;
use crate::schema::Violation;
use crate::text::{listed, quoted};

pub const RULE: Rule = Rule {
    id: RuleId::built_in("site-channel"),
    summary: "The site must be allowed on the channel.",
    enforced_by: EnforcedBy::Policy,
    guards: Guards::WhatRuns,
    check,
};

fn check(edit: &Edit<'_>) -> Vec<Violation> {
    let (Some(site), Some(channel)) = (edit.new.site, edit.new.spec.channel()) else {
        return Vec::new();
    };
    let Some(allowed) = &site.settings.channels else {
        return Vec::new();
    };
    if allowed.iter().any(|name| name == channel) {
        return Vec::new();
    }
    let message = format!(
        "site {} may not be on channel {}; accepted: {}",
        site.name,
        quoted(channel),
        listed(allowed)
    );
    vec![Violation::new(Field::RolloutChannel.path(), message)]
}

#[cfg(test)]
mod tests {
    use crate::policy::testing::*;

    #[test]
    fn a_site_that_lists_channels_is_held_to_them() {
        create(spec(json!({"siteId": "seoul-01"}))).gets_no_finding();
        create(spec(json!({"siteId": "seoul-01", "rolloutChannel": "dev"}))).gets(&[
            "error [site-channel] spec.rolloutChannel: site seoul-01 may not be on channel \
             \"dev\"; accepted: prod",
        ]);
    }
}
