//! Compiling a policy's custom rules.

use serde::Deserialize;

use super::located::Mistake;
use super::part::Part;
use crate::policy::custom::{CompiledRule, MAX_RULES};
use crate::policy::document::CustomRule;

pub(super) fn compile(rules: &Part<'_>, found: &mut Vec<Mistake>) -> Vec<CompiledRule> {
    let mut compiled = Vec::new();
    let items = rules.items();
    if items.len() > MAX_RULES {
        let message = format!("has {} rules; the limit is {MAX_RULES}", items.len());
        found.push(rules.mistake(message).into());
        return compiled;
    }
    for rule in items {
        // The schema has reported a rule that cannot be read.
        let Ok(written) = CustomRule::deserialize(rule.value) else {
            continue;
        };
        match CompiledRule::new(written) {
            Ok(rule) => compiled.push(rule),
            Err(mistakes) => {
                for mistake in mistakes {
                    let part = rule.get(mistake.key);
                    found.push(Mistake {
                        within: part.text().map(|text| (text.to_owned(), mistake.offset)),
                        violation: part.mistake(mistake.message),
                    });
                }
            }
        }
    }
    compiled
}
