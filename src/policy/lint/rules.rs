//! Custom rules that refuse every create or every delete, since they read the monitor that is not there.

use crate::manifest::FieldPath;
use crate::policy::Policy;
use crate::policy::document::RuleOperation;
use crate::schema::Violation;

pub(super) fn lint(policy: &Policy) -> Vec<Violation> {
    let mut found = Vec::new();
    for (index, rule) in policy.custom_rules.iter().enumerate() {
        for (operation, variable) in [
            (RuleOperation::Create, "oldObject"),
            (RuleOperation::Delete, "object"),
        ] {
            if rule.fails_for_want_of(variable, operation) {
                found.push(Violation::new(
                    FieldPath::of(["spec", "rules"]).index(index).key("expression"),
                    format!(
                        "reads {variable}, which is null in a {operation}, so a {operation} breaks this rule; \
                         start it with `{variable} == null ||`, or leave {operation} out of its operations"
                    ),
                ));
            }
        }
    }
    found
}
