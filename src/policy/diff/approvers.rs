//! Changes to who must sign. Whatever makes a later change easier to sign is loosened.

use super::change::ChangeEffect::{self, Tightened};
use super::change::{Comparison, Scope, Section};
use crate::manifest::FieldPath;
use crate::policy::document::{ApproverKey, Approvers, Person};
use crate::text::{counted, shown};

pub(super) fn compare(
    comparison: &mut Comparison<'_>,
    old: Option<&Approvers>,
    new: Option<&Approvers>,
) {
    let mut section = comparison.at(FieldPath::of(["spec", "approvers"]), Scope::Nothing);
    let [before, after] = [old, new].map(|approvers| approvers.map_or(0, |all| all.quorum));
    if before != after {
        let signatures = |quorum| match quorum {
            0 => "no approval".to_owned(),
            quorum => counted(quorum, "approval"),
        };
        let description = format!(
            "a change to the policy now needs {}, where before it needed {}",
            signatures(after),
            signatures(before)
        );
        let effect = ChangeEffect::loosened_if(after < before);
        section.add(effect, "quorum", before, after, description);
    }
    let Some(new) = new else { return };
    // Before the first approvers, anybody could change the policy.
    let effect = ChangeEffect::loosened_if(old.is_some());
    for (name, key) in
        keys_of(new).filter(|(name, key)| old.is_none_or(|old| !old.lists(name, key)))
    {
        note_key(&mut section, effect, name, [None, Some(key)]);
    }
    for (name, key) in old.into_iter().flat_map(keys_of) {
        if !new.lists(name, key) {
            note_key(&mut section, Tightened, name, [Some(key), None]);
        }
    }
}

fn keys_of(approvers: &Approvers) -> impl Iterator<Item = (&str, &ApproverKey)> {
    let Approvers { quorum: _, people } = approvers;
    let people = people.iter();
    people.flat_map(|(name, Person { keys })| keys.iter().map(|key| (name.as_str(), key)))
}

/// One of the two keys is `None`.
fn note_key(
    section: &mut Section<'_>,
    effect: ChangeEffect,
    name: &str,
    keys: [Option<&ApproverKey>; 2],
) {
    let [old, new] = keys.map(|key| key.map(ToString::to_string));
    let tense = if new.is_some() { "now" } else { "no longer" };
    let key = new.as_deref().or(old.as_deref()).unwrap_or_default();
    let description = format!("{} may {tense} approve with the key {key}", shown(name));
    section.add(effect, "people", &old, &new, description);
}
