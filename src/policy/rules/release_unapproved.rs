//! A model is only as good as the image and preprocessing that it was validated with.

use super::release_recalled;
use super::rule::{EnforcedBy, Guards, Rule};
use crate::monitor::{Field, ImageNames, RuleId, Values};
use crate::policy::document::Release;
use crate::policy::edit::Edit;
use crate::policy::enforcement::is_excepted;
use crate::policy::matching::{Mismatch, UNNAMED};
use crate::schema::Violation;
use crate::text::{listed, quoted, shown};

pub(super) const RULE: Rule = Rule {
    id: RuleId::built_in("release-unapproved"),
    summary: "The versions must have been validated together, and released for this site and channel.",
    enforced_by: EnforcedBy::Channel,
    guards: Guards::WhatRuns,
    check,
};

fn check(edit: &Edit<'_>) -> Vec<Violation> {
    let Some(channel) = edit.new.channel else {
        return Vec::new();
    };
    let spec = edit.new.spec;
    if !channel.settings.require_release {
        let elsewhere = edit.new.released_elsewhere;
        return Vec::from_iter(elsewhere.map(|release| outside_its_wave(release, spec)));
    }
    if edit.new.release.is_some() || is_refused_by_its_recall(edit) {
        return Vec::new();
    }
    let mut candidates: Vec<_> = edit.policy.releases_of(spec.model()).collect();
    if candidates
        .iter()
        .all(|release| edit.policy.is_recalled(release))
    {
        candidates = edit.policy.spec.releases.iter().collect();
    }
    // It fails to match only in fields that are unreadable, which the rule `schema` reports.
    if candidates
        .iter()
        .any(|release| release.approves() && readable_mismatches(release, spec).next().is_none())
    {
        return Vec::new();
    }

    let approved = candidates
        .into_iter()
        .filter(|release| !edit.policy.is_recalled(release));
    let (field, advice) =
        match approved.min_by_key(|release| named_mismatches(release, spec).count()) {
            Some(nearest) => advice(nearest, spec),
            None => (
                Field::DesiredModelVersion,
                "the policy approves none".to_owned(),
            ),
        };
    let message = format!(
        "channel {} requires an approved release; {advice}",
        channel.name
    );
    vec![Violation::new(field.path(), message)]
}

fn outside_its_wave(release: &Release, spec: &Values) -> Violation {
    let places: Vec<_> = release
        .misplacements(spec)
        .map(|mismatch| not_approved_for(release, &mismatch))
        .collect();
    let message = format!(
        "a released model may run only where it is approved; {}",
        places.join("; ")
    );
    Violation::new(Field::DesiredModelVersion.path(), message)
}

fn not_approved_for(release: &Release, place: &Mismatch<'_>) -> String {
    let kind = if place.field == Field::SiteId {
        "site"
    } else {
        "channel"
    };
    let (name, approved) = (shown(&release.name), listed(place.listed));
    match place.value.filter(|value| *value != UNNAMED) {
        Some(value) => format!(
            "{name} is not approved for {kind} {}, only for {approved}",
            shown(value)
        ),
        None => format!("{name} is not approved for every {kind}, only for {approved}"),
    }
}

/// An entry that only recalls a model approves nothing. But while that recall is enforced, there is
/// no use in also saying which release the monitor is nearest to.
fn is_refused_by_its_recall(edit: &Edit<'_>) -> bool {
    let spec = edit.new.spec;
    let mut of_model = edit.policy.releases_of(spec.model());
    of_model
        .any(|release| !release.approves() && readable_mismatches(release, spec).next().is_none())
        && !is_excepted(edit, &release_recalled::RULE.id)
}

fn readable_mismatches<'a>(
    release: &'a Release,
    spec: &'a Values,
) -> impl Iterator<Item = (Mismatch<'a>, &'a str)> + use<'a> {
    release
        .mismatches(spec)
        .filter_map(|mismatch| mismatch.value.map(|value| (mismatch, value)))
}

/// Those that a message can quote.
fn named_mismatches<'a>(
    release: &'a Release,
    spec: &'a Values,
) -> impl Iterator<Item = (Mismatch<'a>, &'a str)> + use<'a> {
    readable_mismatches(release, spec).filter(|(_, value)| *value != UNNAMED)
}

/// What would have to change for `nearest` to match, and the first field to change.
fn advice(nearest: &Release, spec: &Values) -> (Field, String) {
    let name = shown(&nearest.name);
    let mismatches: Vec<_> = named_mismatches(nearest, spec).collect();
    if mismatches.is_empty() {
        let advice = format!("the nearest, {name}, does not allow these values");
        return (Field::DesiredModelVersion, advice);
    }
    if let [(only, _)] = &mismatches[..]
        && only.field == Field::SiteId
    {
        return (Field::DesiredModelVersion, not_approved_for(nearest, only));
    }
    let needs: Vec<_> = mismatches
        .iter()
        .map(|(mismatch, value)| {
            let names = mismatch.listed.iter().map(|entry| match mismatch.field {
                Field::DesiredImageTag => ImageNames::as_desired(entry),
                _ => entry,
            });
            format!(
                "{} {} (not {})",
                mismatch.field,
                listed(names),
                quoted(value)
            )
        })
        .collect();
    let field = mismatches
        .first()
        .map_or(Field::DesiredModelVersion, |(mismatch, _)| mismatch.field);
    (
        field,
        format!("the nearest, {name}, needs {}", needs.join(" and ")),
    )
}

#[cfg(test)]
mod tests {
    use crate::policy::testing::*;

    #[test]
    fn a_release_in_a_wave_is_approved_only_for_its_sites() {
        let policy = "spec: {channels: {prod: {requireRelease: true}}, releases: \
                  [{name: R, modelVersion: risk-24h-1.4.0, sites: [a, b]}]}";
        create(spec(json!({"siteId": "b"})))
            .under(policy)
            .gets_no_finding();
        create(spec(json!({"siteId": "c"}))).under(policy).gets(&[
            "error [release-unapproved] spec.desiredModelVersion: channel prod requires an \
             approved release; R is not approved for site c, only for a, b",
        ]);
    }

    const WAVE: &str = "
spec:
  channels: {prod: {}, staging: {}, dev: {enforcement: warn}}
  releases:
    - {name: R, modelVersion: new, imageTags: ['3'], sites: [a], channels: [prod], threshold: {max: 0.82}}
    - {name: Old, modelVersion: known, imageTags: ['1']}
    - {name: Rebuilt, modelVersion: known, imageTags: ['2'], sites: [a]}";

    fn in_wave(site: &str, channel: &str, model: &str, tag: &str, threshold: f64) -> Case {
        create(spec(json!({
            "siteId": site, "rolloutChannel": channel, "highRiskThreshold": threshold,
            "desiredModelVersion": model, "desiredImageTag": tag,
        })))
        .under(WAVE)
    }

    #[test]
    fn a_wave_holds_where_no_release_is_required() {
        let refusal = "error [release-unapproved] spec.desiredModelVersion: a released model may \
                       run only where it is approved;";
        in_wave("a", "prod", "new", "3", 0.8).gets_no_finding();
        in_wave("a", "prod", "new", "other", 0.8).gets_no_finding();
        in_wave("b", "prod", "in-no-release", "3", 0.8).gets_no_finding();
        for tag in ["3", "other"] {
            in_wave("b", "prod", "new", tag, 0.8).gets(&[&format!(
                "{refusal} R is not approved for site b, only for a"
            )]);
        }
        in_wave("a", "staging", "new", "3", 0.8).gets(&[&format!(
            "{refusal} R is not approved for channel staging, only for prod"
        )]);
    }

    #[test]
    fn outside_a_wave_its_range_holds_and_so_does_the_channels_enforcement() {
        in_wave("b", "prod", "new", "3", 0.9)
            .gets(&["error [threshold-range]", "error [release-unapproved]"]);
        in_wave("b", "dev", "new", "3", 0.8).gets(&["warning [release-unapproved]"]);
    }

    #[test]
    fn a_wave_of_a_new_image_holds_though_the_old_one_is_released_everywhere() {
        in_wave("b", "prod", "known", "1", 0.8).gets_no_finding();
        in_wave("b", "prod", "known", "2", 0.8).gets(&["error [release-unapproved]"]);
    }

    #[test]
    fn an_entry_that_only_recalls_approves_nothing_and_hides_no_release() {
        let policy = "
spec:
  channels: {prod: {requireRelease: true}}
  releases:
    - {name: Recall, modelVersion: risk-24h-1.4.0, recalled: Bad}
    - {name: Real, modelVersion: risk-24h-1.4.0, imageTags: [1.4.2], threshold: {max: 0.8}}
  exceptions:
    - {rules: [release-recalled], site: demo-site, reason: r, approvedBy: a, expires: 2030-01-01}";
        let excepted = |fields| create(spec(fields)).under(policy);
        excepted(json!({})).gets(&["warning [release-recalled]"]);
        excepted(json!({"desiredImageTag": "9"}))
            .gets(&["error [release-unapproved]", "warning [release-recalled]"]);
        excepted(json!({"highRiskThreshold": 0.81}))
            .gets(&["error [threshold-range]", "warning [release-recalled]"]);
    }

    #[test]
    fn it_says_what_the_nearest_release_needs() {
        create(spec(json!({"desiredImageTag": "9"}))).gets(&[
            "error [release-unapproved] spec.desiredImageTag: channel prod requires an approved \
             release; the nearest, R-12, needs desiredImageTag 1.4.2, 1.4.3 (not \"9\")",
        ]);
    }

    #[test]
    fn of_a_whole_reference_it_asks_for_the_part_that_a_monitor_can_state() {
        let policy = "
spec:
  channels: {prod: {requireRelease: true}}
  releases: [{name: R, modelVersion: risk-24h-1.4.0, imageTags: ['t@sha256:ab', 'r.example/api:2']}]";
        create(spec(json!({}))).under(policy).gets(&[
            "error [release-unapproved] spec.desiredImageTag: channel prod requires an approved \
             release; the nearest, R, needs desiredImageTag 2, sha256:ab (not",
        ]);
    }
}
