//! Keeps a site off channels with looser limits.

use super::rule::{EnforcedBy, Guards, Rule};
use crate::monitor::{Field, RuleId};
use crate::policy::document::Enforcement;
use crate::policy::edit::Edit;
use crate::schema::Violation;
use crate::text::{listed, quoted};

pub(super) const RULE: Rule = Rule {
    id: RuleId::built_in("site-channel"),
    summary: "The site must be allowed on the channel.",
    enforced_by: EnforcedBy::Policy,
    guards: Guards::WhatRuns,
    check,
};

fn check(edit: &Edit<'_>) -> Vec<Violation> {
    let listed_channels = edit
        .new
        .site
        .and_then(|site| Some((site.name, site.settings.channels.as_deref()?)));
    let problem = match listed_channels {
        Some((site, allowed)) => unlisted_channel(edit, site, allowed),
        None => weaker_channel(edit),
    };
    Vec::from_iter(problem.map(|problem| Violation::new(Field::RolloutChannel.path(), problem)))
}

fn unlisted_channel(edit: &Edit<'_>, site: &str, allowed: &[String]) -> Option<String> {
    let channel = edit.new.spec.channel()?;
    if allowed.iter().any(|name| name == channel) {
        return None;
    }
    Some(format!(
        "site {site} may not be on channel {}; accepted: {}",
        quoted(channel),
        listed(allowed)
    ))
}

/// A site that moved itself to a channel that only warns would shed every limit.
fn weaker_channel(edit: &Edit<'_>) -> Option<String> {
    let (old, channel) = (edit.old.as_ref()?, edit.new.channel?);
    // A channel that the policy does not define softens nothing.
    let before = old
        .channel
        .map_or(Enforcement::Deny, |left| left.settings.enforcement());
    let after = channel.settings.enforcement();
    (after < before).then(|| {
        format!(
            "the move to channel {} weakens enforcement from {before} to {after}; accepted: once \
             the policy lists {0} in this site's channels",
            channel.name
        )
    })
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
            "warning [release-unapproved]",
        ]);
    }

    #[test]
    fn a_move_to_weaker_enforcement_needs_the_site_to_list_that_channel() {
        let policy = "
spec:
  channels: {prod: {}, staging: {}, dev: {enforcement: warn}, lab: {enforcement: audit}}
  sites: {demo-site: {}, pilot: {channels: [prod, dev]}}";
        let moving = |site: &str, from: &str, to: &str| {
            update(
                json!({"siteId": site, "rolloutChannel": from}),
                spec(json!({"rolloutChannel": to})),
            )
            .under(policy)
        };
        for (from, to, change) in [
            ("prod", "dev", "deny to warn"),
            ("dev", "lab", "warn to audit"),
            ("removed", "dev", "deny to warn"),
        ] {
            moving("demo-site", from, to).gets(&[&format!(
                "error [site-channel] spec.rolloutChannel: the move to channel {to} weakens \
                 enforcement from {change}"
            )]);
        }
        moving("demo-site", "prod", "staging").gets_no_finding();
        moving("demo-site", "dev", "prod").gets_no_finding();
        moving("pilot", "prod", "dev").gets_no_finding();
    }
}
