//! The built-in rules, one in each file. `CONTRIBUTING.md` says how to add one.
//!
//! A rule skips a field that it cannot read, as the rule `schema` reports that field.

mod change_ref;
mod channel_unknown;
mod image_tag_forbidden;
mod operating_point;
mod protected;
mod release_recalled;
mod release_unapproved;
mod rule;
pub(super) mod runtime;
mod schema;
mod site_channel;
mod site_immutable;
mod site_namespace;
mod site_unknown;
mod threshold_policy_version;
mod threshold_range;
mod threshold_step;

use rule::Rule;

use super::edit::Edit;
use crate::monitor::{Finding, RuleId};
use crate::text::quoted;

/// In the order in which findings are reported.
static RULES: &[Rule] = &[
    schema::RULE,
    channel_unknown::RULE,
    site_unknown::RULE,
    site_channel::RULE,
    site_namespace::RULE,
    site_immutable::RULE,
    threshold_range::RULE,
    threshold_step::RULE,
    threshold_policy_version::RULE,
    operating_point::RULE,
    release_unapproved::RULE,
    release_recalled::RULE,
    image_tag_forbidden::RULE,
    change_ref::RULE,
    protected::RULE,
];

/// What the built-in rules find wrong with `edit`.
pub(super) fn findings(edit: &Edit<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for rule in RULES {
        findings.extend(rule.findings(edit, &rule.id));
    }
    findings
}

/// The id and the summary of each rule that is built in, for monitors and for runtimes.
pub fn built_in_rules() -> impl Iterator<Item = (&'static RuleId, &'static str)> {
    let of_runtimes = runtime::RULES.iter().map(|rule| (&rule.id, rule.summary));
    let of_monitors = RULES.iter().map(|rule| (&rule.id, rule.summary));
    of_monitors.chain(of_runtimes)
}

/// Refuses an id that is neither built in nor among the `custom` ones. It can only be a slip.
pub fn check_rule_id(id: &str, custom: &[RuleId]) -> Result<(), String> {
    let mut known = Vec::from_iter(built_in_rules().map(|(id, _)| id.as_str()));
    known.extend(custom.iter().map(RuleId::as_str));
    if known.contains(&id) {
        return Ok(());
    }
    let with_prefix = RuleId::custom(id);
    if custom.contains(&with_prefix) {
        return Err(format!(
            "is {}; a custom rule is called {with_prefix}",
            quoted(id)
        ));
    }
    Err(format!(
        "is {}; expected one of {}",
        quoted(id),
        known.join(", ")
    ))
}

#[cfg(test)]
mod tests {
    use super::built_in_rules;

    #[test]
    fn every_rule_has_one_id_of_its_own_and_a_section_in_the_docs() {
        let docs = include_str!("../../../docs/policy.md");
        for (id, _) in built_in_rules() {
            assert_eq!(
                built_in_rules().filter(|(other, _)| *other == id).count(),
                1,
                "several rules are called {id}"
            );
            assert!(
                docs.contains(&format!("\n### {id}\n")),
                "docs/policy.md has no section \"### {id}\""
            );
        }
    }
}
