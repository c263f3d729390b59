//! What holds for any policy and any series of edits.

use fastrand::Rng;
use serde_json::{Value, json};

use super::random::{RandomEdit, RandomPolicy, any_manifest, any_update};
use crate::testing::{patched, policy};

/// Calls `check` with each of some seeded policies, as its spec.
fn for_many_policies(mut check: impl FnMut(&mut Rng, &Value, &super::Policy)) {
    for seed in 0..120 {
        let rng = &mut Rng::with_seed(seed);
        let random = RandomPolicy::new(rng);
        if let Some(policy) = random.load() {
            check(rng, &random.spec(), &policy);
        }
    }
}

// These read the policy's JSON afresh, so that they share no code with the rules.

fn allows(list: &Value, value: &Value) -> bool {
    list.as_array().is_none_or(|list| list.contains(value))
}

fn is_within(range: &Value, threshold: &Value) -> bool {
    let threshold = threshold.as_f64().unwrap();
    range["min"].as_f64().is_none_or(|min| threshold >= min)
        && range["max"].as_f64().is_none_or(|max| threshold <= max)
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn is_recalled(policy: &Value, spec: &Value) -> bool {
    let has_its_versions = |entry: &Value| {
        allows(&entry["imageTags"], &spec["desiredImageTag"])
            && allows(
                &entry["preprocessingVersions"],
                &spec["desiredPreprocessingVersion"],
            )
    };
    let model = &spec["desiredModelVersion"];
    let is_spared = |recalled: &Value| {
        let mut of_model =
            items(&policy["releases"]).filter(|other| other["modelVersion"] == *model);
        of_model.any(|other| has_its_versions(&patched(recalled.clone(), other.clone())))
    };
    items(&policy["recalls"])
        .any(|recall| allows(&recall["modelVersions"], model) && has_its_versions(recall))
        || items(&policy["releases"]).any(|release| {
            release["recalled"].is_string()
                && release["modelVersion"] == *model
                && (has_its_versions(release) || !is_spared(release))
        })
}

fn is_excepted(policy: &Value, spec: &Value, rule: &str) -> bool {
    items(&policy["exceptions"]).any(|exception| {
        exception["expires"] == "2030-01-01"
            && exception["site"] == spec["siteId"]
            && allows(&exception["rules"], &json!(rule))
            && is_within(&exception["threshold"], &spec["highRiskThreshold"])
    })
}

#[test]
fn no_series_of_admitted_edits_leaves_a_range_or_starts_a_recalled_version() {
    let mut admitted = 0;
    for_many_policies(|rng, rules, policy| {
        let mut stored: Option<Value> = None;
        for _ in 0..60 {
            let next = match &stored {
                Some(old) => any_update(rng, old),
                None => any_manifest(rng),
            };
            let edit = RandomEdit::between(stored.as_ref(), Some(&next));
            if !edit.errors(policy).is_empty() {
                continue;
            }
            let spec = &stored.insert(next)["spec"];
            let channel = &rules["channels"][spec["rolloutChannel"].as_str().unwrap()];
            if rules["enforcement"].is_string() || channel["enforcement"].is_string() {
                continue;
            }
            admitted += 1;
            let site = &rules["sites"][spec["siteId"].as_str().unwrap()];
            let is_in_range = [channel, site]
                .iter()
                .all(|owner| is_within(&owner["threshold"], &spec["highRiskThreshold"]));
            assert!(
                is_in_range || is_excepted(rules, spec, "threshold-range"),
                "out of range\n{edit}{rules}"
            );
            assert!(
                !is_recalled(rules, spec) || is_excepted(rules, spec, "release-recalled"),
                "recalled\n{edit}{rules}"
            );
        }
    });
    assert!(admitted > 500, "only {admitted} edits were admitted");
}

#[test]
fn adding_a_recall_admits_nothing_new_but_the_way_out() {
    let mut ways_out = 0;
    for_many_policies(|rng, rules, before| {
        let mut recalls = Vec::from_iter(items(&rules["recalls"]).cloned());
        recalls.push(json!({"name": "New", "reason": "Bad", "modelVersions": ["m1"]}));
        let rules = patched(rules.clone(), json!({"recalls": recalls}));
        let after = policy(&json!({"spec": rules}).to_string());
        for _ in 0..60 {
            let edit = RandomEdit::new(rng);
            let refused_by = edit.errors(before);
            if refused_by.is_empty() || !edit.errors(&after).is_empty() {
                continue;
            }
            ways_out += 1;
            let was_on_it = edit
                .stored()
                .is_some_and(|stored| stored.desired().model() == Some("m1"));
            let only_kept_it_there = refused_by
                .iter()
                .all(|rule| rule.is_custom() || rule.as_str() == "protected");
            assert!(
                was_on_it && only_kept_it_there,
                "no longer refused by {refused_by:?}\n{edit}{rules}"
            );
        }
    });
    assert!(ways_out > 20, "only {ways_out} edits took the way out");
}

#[test]
fn a_recalled_monitor_can_always_be_stopped_and_deleted() {
    let mut recalled = 0;
    for_many_policies(|rng, rules, policy| {
        for _ in 0..30 {
            let stored = any_manifest(rng);
            if !is_recalled(rules, &stored["spec"]) {
                continue;
            }
            recalled += 1;
            let delete = RandomEdit::between(Some(&stored), None);
            assert_eq!(delete.errors(policy), [], "{delete}{rules}");
            if stored["spec"]["desiredReplicas"] != 0 {
                let stopped = patched(stored.clone(), json!({"spec": {"desiredReplicas": 0}}));
                let stop = RandomEdit::between(Some(&stored), Some(&stopped));
                assert_eq!(stop.errors(policy), [], "{stop}{rules}");
            }
        }
    });
    assert!(recalled > 300, "only {recalled} monitors were recalled");
}
