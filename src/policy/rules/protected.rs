//! A site that stops being monitored misses every patient.

use super::rule::{EnforcedBy, Guards, Rule};
use crate::manifest::FieldPath;
use crate::monitor::{Field, RETIRE, RuleId};
use crate::policy::document::Channel;
use crate::policy::edit::Edit;
use crate::policy::subject::{Named, Subject};
use crate::schema::Violation;

pub(super) const RULE: Rule = Rule {
    id: RuleId::built_in("protected"),
    summary: "A monitor on a protected channel must be retired before it is stopped, moved or deleted.",
    enforced_by: EnforcedBy::Channel,
    guards: Guards::Monitoring,
    check,
};

fn check(edit: &Edit<'_>) -> Vec<Violation> {
    if edit.is_retired || edit.is_audit() {
        return Vec::new();
    }
    let mut violations = Vec::new();
    // Stopping or deleting a recalled monitor is the way out of the recall.
    if let Some(channel) = protected_channel(&edit.new)
        && !edit.new.is_recalled()
    {
        if edit.is_delete() {
            let field = FieldPath::of(["metadata", "annotations", RETIRE]);
            violations.push(violation(edit, field, channel, "deleted", "first store"));
        } else if is_stopped(&edit.new)
            && !edit.old.as_ref().is_some_and(was_stopped_under_protection)
        {
            violations.push(violation(
                edit,
                Field::DesiredReplicas.path(),
                channel,
                "stopped",
                "add",
            ));
        }
    }
    if let Some(left) = edit.channel_left()
        && left.settings.protect
    {
        violations.push(violation(
            edit,
            Field::RolloutChannel.path(),
            left,
            "taken off it",
            "add",
        ));
    }
    violations
}

fn protected_channel<'a>(subject: &Subject<'a>) -> Option<Named<'a, Channel>> {
    subject.channel.filter(|channel| channel.settings.protect)
}

fn is_stopped(subject: &Subject<'_>) -> bool {
    subject.spec.replicas() == Some(0)
}

fn was_stopped_under_protection(old: &Subject<'_>) -> bool {
    is_stopped(old) && protected_channel(old).is_some()
}

fn violation(
    edit: &Edit<'_>,
    field: FieldPath,
    channel: Named<'_, Channel>,
    what: &str,
    how: &str,
) -> Violation {
    let (subject, place) = if edit.is_imagined {
        ("a runtime", ", on this object or its monitor")
    } else {
        ("a monitor", "")
    };
    let message = format!(
        "channel {} is protected, so {subject} cannot be {what} until it is retired; {how} the \
         annotation {RETIRE} with the reason{place}",
        channel.name
    );
    Violation::new(field, message)
}

#[cfg(test)]
mod tests {
    use crate::policy::testing::*;

    const POLICY: &str = "
spec:
  channels: {prod: {protect: true}, dev: {enforcement: warn}}
  sites: {demo-site: {channels: [prod, dev]}}
  recalls: [{name: C-1, reason: Bad, modelVersions: [bad]}]";

    fn retired(reason: &str) -> serde_json::Value {
        json!({"metadata": {"annotations": {"samd.tirosh.ai/retire": reason}}})
    }

    #[test]
    fn a_delete_needs_a_reason_on_the_stored_monitor() {
        delete(json!({})).under(POLICY).gets(&[
            "error [protected] metadata.annotations[samd.tirosh.ai/retire]: channel prod is \
             protected, so a monitor cannot be deleted until it is retired",
        ]);
        delete(retired(" \u{200b}"))
            .under(POLICY)
            .gets(&["error [protected]"]);
        delete(retired("The ward has closed"))
            .under(POLICY)
            .gets_no_finding();
        delete(spec(json!({"rolloutChannel": "dev"})))
            .under(POLICY)
            .gets_no_finding();
    }

    #[test]
    fn stopping_and_leaving_need_one_in_the_same_write() {
        for (field, value) in [
            ("desiredReplicas", json!(0)),
            ("rolloutChannel", json!("dev")),
        ] {
            let edit = spec(json!({field: value}));
            update(json!({}), edit.clone())
                .under(POLICY)
                .gets(&[&format!(
                    "error [protected] spec.{field}: channel prod is protected"
                )]);
            update(json!({}), patched(edit, retired("Closed")))
                .under(POLICY)
                .gets_no_finding();
        }
        create(spec(json!({"desiredReplicas": 0})))
            .under(POLICY)
            .gets(&["error [protected] spec.desiredReplicas"]);
    }

    #[test]
    fn a_monitor_that_is_already_stopped_is_left_alone() {
        let stopped = json!({"desiredReplicas": 0});
        update(stopped.clone(), spec(json!({"desiredImageTag": "2"})))
            .under(POLICY)
            .gets_no_finding();
        audit(spec(stopped)).under(POLICY).gets_no_finding();
    }

    #[test]
    fn a_recalled_monitor_can_be_stopped_and_deleted_but_not_moved() {
        let recalled = || json!({"desiredModelVersion": "bad"});
        delete(spec(recalled())).under(POLICY).gets_no_finding();
        update(recalled(), spec(json!({"desiredReplicas": 0})))
            .under(POLICY)
            .gets(&["warning [release-recalled]"]);
        update(recalled(), spec(json!({"rolloutChannel": "dev"})))
            .under(POLICY)
            .gets(&["error [release-recalled]", "error [protected]"]);
    }
}
