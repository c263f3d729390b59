//! Never more than a warning, as a rollout passes through mixes that are in no release.

use super::rule::{EnforcedBy, Guards, Rule};
use crate::monitor::{Field, RuleId, Values};
use crate::policy::document::Release;
use crate::policy::edit::Edit;
use crate::schema::Violation;
use crate::text::quoted;

pub const RULE: Rule = Rule {
    id: RuleId::built_in("runtime-unapproved"),
    summary: "A runtime's versions should have been validated together.",
    enforced_by: EnforcedBy::ChannelAtMostWarning,
    guards: Guards::Runtime {
        mirrors: "release-unapproved",
    },
    check,
};

fn check(edit: &Edit<'_>) -> Vec<Violation> {
    let (Some(stated), Some(channel)) = (edit.runtime, edit.new.channel) else {
        return Vec::new();
    };
    if !channel.settings.require_release {
        return Vec::new();
    }
    let given: Vec<_> = Field::RECORDED
        .iter()
        .filter(|field| Field::VERSIONS.contains(field))
        .filter_map(|&field| Some((field, stated.get(field)?)))
        .collect();
    let Some(&(first_field, _)) = given.first() else {
        return Vec::new();
    };
    if may_be_approved(edit, stated) {
        return Vec::new();
    }
    let values: Vec<_> = given.iter().map(|(_, value)| quoted(value)).collect();
    let message = format!(
        "in the runtime, {} is in no release that is approved for this site on channel {}",
        values.join(" with "),
        channel.name
    );
    vec![Violation::new(first_field.path(), message)]
}

/// Whether some release agrees with every value that is stated.
fn may_be_approved(edit: &Edit<'_>, stated: &Values) -> bool {
    let agrees = |release: &Release| {
        release.approves()
            && release
                .mismatches(stated)
                .all(|mismatch| mismatch.value.is_none())
    };
    match stated.model() {
        None => edit.policy.spec.releases.iter().any(agrees),
        Some(_) => edit.policy.releases_near(stated).any(agrees),
    }
}

#[cfg(test)]
mod tests {
    use crate::policy::testing::*;

    #[test]
    fn a_mix_in_no_release_only_warns_and_a_value_that_is_not_stated_breaks_nothing() {
        audit(json!({})).running(json!({})).gets_no_finding();
        audit(json!({}))
            .running(claim("preprocessing-version", ()))
            .gets_no_finding();
        audit(json!({}))
            .running(claim("preprocessing-version", "other"))
            .gets(&[
                "warning [runtime-unapproved] spec.desiredModelVersion: in the runtime, \
             \"risk-24h-1.4.0\" with \"1.4.2\" with \"other\"",
            ]);
    }
}
