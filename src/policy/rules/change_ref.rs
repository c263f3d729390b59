//! Ties every clinical change to its own change request.

use super::rule::{EnforcedBy, Guards, Rule};
use crate::manifest::FieldPath;
use crate::monitor::{CHANGE_REF, RuleId};
use crate::policy::document::MAX_REFERENCE_BYTES;
use crate::policy::edit::Edit;
use crate::schema::Violation;
use crate::text::{quoted, shown};

pub(super) const RULE: Rule = Rule {
    id: RuleId::built_in("change-ref"),
    summary: "A clinical change must cite a new change request.",
    enforced_by: EnforcedBy::Channel,
    guards: Guards::WhatRuns,
    check,
};

fn check(edit: &Edit<'_>) -> Vec<Violation> {
    if !edit.is_clinical {
        return Vec::new();
    }
    // No reference need fit two patterns, so the channel that is left counts only if the new has none.
    let with_pattern = edit
        .channels()
        .find_map(|channel| Some((channel.name, channel.settings.change_ref_pattern.as_ref()?)));
    let Some((channel, pattern)) = with_pattern else {
        return Vec::new();
    };

    let previous = edit
        .old
        .as_ref()
        .and_then(|old| old.monitor.annotation(CHANGE_REF));
    let message = match edit.new.monitor.annotation(CHANGE_REF) {
        Some(reference) if pattern.matches(reference) => {
            if previous != Some(reference) {
                return Vec::new();
            }
            format!(
                "{} was the reference of the previous change; channel {channel} requires a new \
                 one in the same write",
                quoted(reference)
            )
        }
        Some(reference) if reference.len() > MAX_REFERENCE_BYTES => {
            format!("is longer than the limit of {MAX_REFERENCE_BYTES} bytes")
        }
        unfit => format!(
            "is {}; channel {channel} requires a change reference that matches {}",
            unfit.map_or_else(|| "missing".to_owned(), quoted),
            shown(&pattern.written)
        ),
    };
    vec![Violation::new(
        FieldPath::of(["metadata", "annotations", CHANGE_REF]),
        message,
    )]
}

#[cfg(test)]
mod tests {
    use crate::policy::testing::*;

    const ERROR: &str = "error [change-ref] metadata.annotations[samd.tirosh.ai/change-ref]:";

    #[test]
    fn the_reference_must_match_in_full() {
        create(change_ref(())).gets(&[&format!("{ERROR} is missing")]);
        create(change_ref("see CR-1")).gets(&[&format!("{ERROR} is \"see CR-1\"")]);
        create(change_ref("CR-1\n")).gets(&[&format!("{ERROR} is \"CR-1\\n\"")]);
    }

    #[test]
    fn a_promotion_answers_to_the_new_channels_pattern_or_else_the_old_ones() {
        let policy = "spec: {channels: {dev: {}, staging: {changeRefPattern: S-.}, \
                  prod: {changeRefPattern: P-.}}}";
        let leave_staging = |channel, reference| {
            let patch = patched(
                change_ref(reference),
                spec(json!({"rolloutChannel": channel})),
            );
            update(json!({"rolloutChannel": "staging"}), patch).under(policy)
        };
        leave_staging("prod", "P-1").gets_no_finding();
        leave_staging("prod", "S-1").gets(&[&format!("{ERROR} is \"S-1\"; channel prod requires")]);
        leave_staging("dev", "S-1").gets_no_finding();
        leave_staging("dev", "P-1")
            .gets(&[&format!("{ERROR} is \"P-1\"; channel staging requires")]);
    }

    #[test]
    fn only_a_clinical_change_needs_a_new_reference() {
        let reused = format!("{ERROR} \"CR-1\" was the reference of the previous change");
        update(json!({}), spec(json!({"desiredImageTag": "1.4.3"}))).gets(&[&reused]);
        let annotations = json!({"samd.tirosh.ai/runtime-workload-name": "w"});
        update(json!({}), json!({"metadata": {"annotations": annotations}})).gets(&[&reused]);
        let scaled = spec(json!({"desiredReplicas": 5, "sourceRevision": "b"}));
        update(json!({"desiredReplicas": 1}), scaled).gets_no_finding();
    }
}
