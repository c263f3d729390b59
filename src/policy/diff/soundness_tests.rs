//! An edit that only the new policy admits always comes with a loosened or unclear change.

use fastrand::Rng;

use super::PolicyDiff;
use crate::monitor::RuleId;
use crate::policy::random::{RandomEdit, RandomPolicy};
use crate::policy::subject::Subject;
use crate::policy::{Operation, Policy};

/// Whether the new policy admits `edit` only so that a monitor that it leaves outside can get back.
fn is_relief(
    edit: &RandomEdit,
    old_policy: &Policy,
    new_policy: &Policy,
    refused_by: &[RuleId],
) -> bool {
    let Some(stored) = edit.stored() else {
        return false;
    };
    let (was, is) = (
        Subject::new(old_policy, stored),
        Subject::new(new_policy, stored),
    );
    if is.is_recalled() && !was.is_recalled() {
        let stops_it = matches!(edit.operation(), Operation::Delete(_))
            || edit.monitor().desired().replicas() == Some(0);
        return refused_by.iter().all(|rule| {
            (rule.is_custom() && stops_it)
                || rule.as_str() == "protected"
                || is_about_the_step(rule)
        });
    }
    let next = Subject::new(new_policy, edit.monitor());
    let [from, to] = [&is, &next].map(|subject| subject.spec.threshold().unwrap());
    let lost_its_release = was.release.is_some()
        && is.release.is_none()
        && is
            .channel
            .is_some_and(|channel| channel.settings.require_release);
    let gets_back = lost_its_release || is.is_way_back(from, to) || next.is_way_back(from, to);
    gets_back && refused_by.iter().all(is_about_the_step)
}

fn is_about_the_step(rule: &RuleId) -> bool {
    matches!(rule.as_str(), "threshold-step" | "threshold-policy-version")
}

#[test]
fn what_is_newly_admitted_is_never_called_tightened_or_neutral() {
    let rounds = std::env::var("RISKGATE_ROUNDS").map_or(500, |rounds| rounds.parse().unwrap());
    let (mut called_safe, mut newly_refused) = (0, 0);
    for seed in 0..rounds {
        let rng = &mut Rng::with_seed(seed);
        let before = RandomPolicy::new(rng);
        let after = before.changed(rng);
        let (Some(first), Some(second)) = (before.load(), after.load()) else {
            continue;
        };
        for (old, new) in [(&first, &second), (&second, &first)] {
            let diff = PolicyDiff::between(old, new);
            if diff.may_admit_more() {
                continue;
            }
            called_safe += 1;
            for _ in 0..60 {
                let edit = RandomEdit::new(rng);
                let (refused_by, still_refused_by) = (edit.errors(old), edit.errors(new));
                newly_refused += usize::from(refused_by.is_empty() && !still_refused_by.is_empty());
                if !refused_by.is_empty() && still_refused_by.is_empty() {
                    assert!(
                        is_relief(&edit, old, new, &refused_by),
                        "seed {seed}: no longer refused by {refused_by:?}\n{edit}\n{before}\n{after}\n{:#?}",
                        diff.changes
                            .iter()
                            .map(ToString::to_string)
                            .collect::<Vec<_>>()
                    );
                }
            }
        }
    }
    // Otherwise the policies or the edits are too tame to show anything.
    assert!(
        called_safe > rounds / 2,
        "only {called_safe} changes were called safe"
    );
    assert!(
        newly_refused > rounds as usize / 4,
        "only {newly_refused} edits were newly refused"
    );
}
