//! A monitor on a channel that the policy lacks would have no limits at all.

use super::rule::{EnforcedBy, Guards, Rule};
use crate::monitor::{Field, RuleId};
use crate::policy::edit::Edit;
use crate::schema::Violation;
use crate::text::{listed, quoted};

pub(super) const RULE: Rule = Rule {
    id: RuleId::built_in("channel-unknown"),
    summary: "The policy must define the rollout channel.",
    enforced_by: EnforcedBy::Policy,
    guards: Guards::WhatRuns,
    check,
};

fn check(edit: &Edit<'_>) -> Vec<Violation> {
    let Some(channel) = edit.new.spec.channel() else {
        return Vec::new();
    };
    if edit.policy.spec.channels.contains_key(channel) {
        return Vec::new();
    }
    let message = format!(
        "channel {} is not in the policy; accepted: {}",
        quoted(channel),
        listed(edit.policy.spec.channels.keys())
    );
    vec![Violation::new(Field::RolloutChannel.path(), message)]
}

#[cfg(test)]
mod tests {
    use crate::policy::testing::*;

    #[test]
    fn it_lists_the_channels_that_there_are() {
        create(spec(json!({"rolloutChannel": "qa"}))).gets(&[
            "error [channel-unknown] spec.rolloutChannel: channel \"qa\" is not in the policy; \
             accepted: dev, prod",
        ]);
    }
}
