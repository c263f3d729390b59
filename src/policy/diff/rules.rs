//! Changes to the custom rules.

use super::change::ChangeEffect::{Loosened, Tightened, Unclear};
use super::change::{Comparison, ListClaim, Scope, Section};
use crate::manifest::FieldPath;
use crate::policy::document::{CustomRule, RuleOperation};
use crate::text::clipped_and_escaped;

pub(super) fn compare(comparison: &mut Comparison<'_>, old: &[CustomRule], new: &[CustomRule]) {
    for rule in new {
        let mut section = section(comparison, rule);
        match old.iter().find(|other| other.id == rule.id) {
            Some(before) => compare_rule(&mut section, before, rule),
            None => section.add(
                Tightened,
                "",
                (),
                &rule.id,
                format!("there is a new rule, {}", title(rule)),
            ),
        }
    }
    for rule in old
        .iter()
        .filter(|rule| new.iter().all(|other| other.id != rule.id))
    {
        section(comparison, rule).add(
            Loosened,
            "",
            &rule.id,
            (),
            format!("the rule {} is removed", title(rule)),
        );
    }
}

fn section<'a>(comparison: &'a mut Comparison<'_>, rule: &CustomRule) -> Section<'a> {
    comparison.at(FieldPath::of(["spec", "rules", &rule.id]), Scope::Nothing)
}

/// Its id, and its message, which says what it is for.
fn title(rule: &CustomRule) -> String {
    format!(
        "{} (\"{}\")",
        rule.id,
        clipped_and_escaped(rule.message.trim(), 200)
    )
}

fn compare_rule(section: &mut Section<'_>, old: &CustomRule, new: &CustomRule) {
    let CustomRule {
        id,
        expression,
        message,
        message_expression,
        field,
        channels,
        sites,
        enforcement,
        operations,
    } = old;
    let subject = &format!("the rule {id}");
    if expression.trim() != new.expression.trim() {
        let description = format!(
            "the rule {} tests something else; someone who reads CEL must compare the two",
            title(new)
        );
        section.add(
            Unclear,
            "expression",
            expression,
            &new.expression,
            description,
        );
    }
    section.enforcement(subject, *enforcement, new.enforcement);

    let claim = |verb, noun| ListClaim {
        subject,
        verb,
        noun,
        if_wider: Tightened,
        if_narrower: Loosened,
    };
    let names =
        |verbs: &[RuleOperation]| Vec::from_iter(verbs.iter().map(RuleOperation::to_string));
    section.list(
        "channels",
        claim("covers", "channel"),
        [channels.as_deref(), new.channels.as_deref()],
    );
    section.list(
        "sites",
        claim("covers", "site"),
        [sites.as_deref(), new.sites.as_deref()],
    );
    section.list(
        "operations",
        claim("judges", "operation"),
        [Some(&names(operations)), Some(&names(&new.operations))],
    );

    section.wording(
        "message",
        &format!("the message of {subject}"),
        message,
        &new.message,
    );
    section.wording(
        "messageExpression",
        &format!("the computed message of {subject}"),
        message_expression,
        &new.message_expression,
    );
    section.wording(
        "field",
        &format!("the field that {subject} points at"),
        field,
        &new.field,
    );
}
