//! Running the custom rules on one edit.

use std::cell::LazyCell;

use super::compiled::CompiledRule;
use super::variables;
use crate::cel::Variables;
use crate::monitor::{Finding, Leniency, Severity};
use crate::policy::document::{Enforcement, RuleOperation};
use crate::policy::edit::Edit;
use crate::policy::enforcement::{enforce, is_excepted, policy_severity};
use crate::policy::request::Operation;
use crate::policy::subject::Subject;
use crate::schema::Violation;
use crate::text::{clipped_and_escaped, escape};

/// The most of a computed message that is shown. It may hold anything that a writer put in a label.
const MAX_MESSAGE_CHARS: usize = 500;

pub fn findings(edit: &Edit<'_>) -> Vec<Finding> {
    let rules: Vec<_> = edit
        .policy
        .custom_rules
        .iter()
        .filter(|rule| applies(rule, edit))
        .collect();
    if rules.is_empty() {
        return Vec::new();
    }
    let variables = variables::of_edit(edit, rules.iter().any(|rule| rule.reads("oldObject")));
    let old_variables = LazyCell::new(|| variables::of_state(edit, edit.old.as_ref()));

    let mut findings = Vec::new();
    for rule in rules {
        if rule.decides_by("user") && edit.request.user.is_none() {
            findings.push(not_evaluated(rule, edit));
            continue;
        }
        let Some(problem) = problem(rule, edit, &variables) else {
            continue;
        };
        let is_inherited = || {
            let was_for_the_old = edit.old.as_ref().is_some_and(|old| is_for(rule, old));
            was_for_the_old && rule.expression.evaluate_to_bool(&old_variables) != Ok(true)
        };
        let leniency = if edit.stops_a_recalled_monitor() {
            Some(Leniency::StopsRecalledMonitor)
        } else if !rule.is_about_a_change && edit.is_harmless() && is_inherited() {
            Some(Leniency::NoClinicalChange)
        } else {
            None
        };

        let finding = Finding::error(rule.id.clone(), Violation::new(rule.field.clone(), problem));
        findings.push(enforce(edit, finding, None, severity(rule, edit), leniency));
    }
    findings
}

fn applies(rule: &CompiledRule, edit: &Edit<'_>) -> bool {
    let judges = |verb| rule.written.operations.contains(&verb);
    let fits_the_operation = match edit.request.operation {
        Operation::Create(_) => judges(RuleOperation::Create),
        Operation::Update { .. } => judges(RuleOperation::Update),
        Operation::Delete(_) => judges(RuleOperation::Delete),
        Operation::Audit(_) => {
            !rule.is_about_a_change
                && (judges(RuleOperation::Create) || judges(RuleOperation::Update))
        }
    };
    // Otherwise a monitor could escape a rule by leaving its channel in the same write.
    let fits_the_old = || edit.old.as_ref().is_some_and(|old| is_for(rule, old));
    fits_the_operation && (is_for(rule, &edit.new) || fits_the_old())
}

fn is_for(rule: &CompiledRule, subject: &Subject<'_>) -> bool {
    let holds = |list: &Option<Vec<String>>, value| {
        list.as_ref()
            .is_none_or(|list| list.iter().any(|item| Some(item.as_str()) == value))
    };
    holds(&rule.written.channels, subject.spec.channel())
        && holds(&rule.written.sites, subject.spec.site())
}

/// What to tell the writer, if the rule is broken. An expression that fails breaks it.
fn problem(rule: &CompiledRule, edit: &Edit<'_>, variables: &Variables<'_>) -> Option<String> {
    let plain = || escape(rule.written.message.trim()).into_owned();
    match rule.expression.evaluate_to_bool(variables) {
        Ok(true) => None,
        Ok(false) => Some(computed_message(rule, edit, variables).unwrap_or_else(plain)),
        Err(error) => Some(format!(
            "{} (the rule could not be evaluated: {error})",
            plain()
        )),
    }
}

/// `None` if there is no `messageExpression`, or if it fails or is blank.
fn computed_message(
    rule: &CompiledRule,
    edit: &Edit<'_>,
    variables: &Variables<'_>,
) -> Option<String> {
    let program = rule.message_expression.as_ref()?;
    // An audit's message goes into a status, which would be written anew for as long as the clock runs.
    if matches!(edit.request.operation, Operation::Audit(_)) && program.reads("now") {
        return None;
    }
    let message = program.evaluate_to_string(variables).ok()?;
    let message = message.trim();
    (!message.is_empty()).then(|| clipped_and_escaped(message, MAX_MESSAGE_CHARS).into_owned())
}

fn severity(rule: &CompiledRule, edit: &Edit<'_>) -> Severity {
    policy_severity(edit.policy).min(Enforcement::severity(rule.written.enforcement))
}

fn not_evaluated(rule: &CompiledRule, edit: &Edit<'_>) -> Finding {
    let problem = format!(
        "not evaluated, as it depends on who writes; name them with --writer. The rule says: {}",
        escape(rule.written.message.trim())
    );
    let violation = Violation::new(rule.field.clone(), problem);
    // Nobody writes a monitor that stays as it is.
    let is_a_write = edit.request.operation.old() != Some(edit.new.monitor);
    let could_deny = is_a_write
        && severity(rule, edit) == Severity::Error
        && !edit.stops_a_recalled_monitor()
        && !is_excepted(edit, &rule.id);
    let mut finding = Finding::not_evaluated(rule.id.clone(), violation);
    finding.leniency.take_if(|_| !could_deny);
    finding
}
