//! Changes to the releases. Whether one is recalled is compared with the recalls.

use std::collections::HashMap;

use super::change::ChangeEffect::{self, Loosened, Neutral, Tightened, Unclear};
use super::change::{Comparison, ListClaim, Scope, Section, caveat};
use super::tables;
use crate::manifest::FieldPath;
use crate::policy::Policy;
use crate::policy::document::{Range, Release, Soak};
use crate::text::{counted, listed, shown};

pub(super) fn compare(comparison: &mut Comparison<'_>, old: &[Release], new: &[Release]) {
    let old_by_name: HashMap<_, _> = old.iter().map(|release| (&release.name, release)).collect();
    let new_by_name: HashMap<_, _> = new.iter().map(|release| (&release.name, release)).collect();
    for release in new {
        match old_by_name.get(&release.name) {
            Some(before) if *before == release => {}
            Some(before) if before.approves() && release.approves() => {
                compare_release(comparison, before, release)
            }
            _ if release.approves() => note_approval(comparison, release),
            _ => {}
        }
    }
    for release in old {
        let after = new_by_name.get(&release.name);
        if !release.approves() {
            compare_range_of_recalled(comparison, release, after.copied());
        } else if !after.is_some_and(|after| after.approves()) {
            let effect = effect_of_fewer_versions(comparison, release);
            let description = format!(
                "release {} is no longer approved{}",
                shown(&release.name),
                caveat(effect)
            );
            section(comparison, release).add(effect, "", &release.name, (), description);
        }
    }
    compare_order(comparison, old, new);
}

fn section<'a>(comparison: &'a mut Comparison<'_>, release: &Release) -> Section<'a> {
    comparison.at(path(release), Scope::Model(release.model_version.clone()))
}

fn path(release: &Release) -> FieldPath {
    FieldPath::of(["spec", "releases", &release.name])
}

fn note_approval(comparison: &mut Comparison<'_>, release: &Release) {
    let sites = release
        .sites
        .as_deref()
        .map_or_else(|| "every site".to_owned(), listed);
    let description = format!(
        "release {}, of the model {}, is approved for {sites}",
        shown(&release.name),
        shown(&release.model_version)
    );
    comparison
        .at(path(release), Scope::Nothing)
        .add(Loosened, "", (), &release.name, description);
}

fn compare_release(comparison: &mut Comparison<'_>, old: &Release, new: &Release) {
    let Release {
        name,
        model_version,
        preprocessing_versions,
        policy_versions,
        image_tags,
        channels,
        sites,
        soak,
        threshold,
        operating_points,
        evidence,
        recalled: _,
        lifted: _,
    } = old;
    let if_fewer_versions = effect_of_fewer_versions(comparison, old);
    let if_fewer_channels = effect_of_approving_less(comparison, old, true);
    let if_fewer_sites =
        effect_of_approving_less(comparison, old, comparison.excepts("site-immutable"));
    let tables_decide = has_clinical_limits(comparison.new);
    let subject = &format!("release {}", shown(name));
    let mut section = section(comparison, old);

    if *model_version != new.model_version {
        let description = format!(
            "{subject} now approves the model {} instead of {}",
            shown(&new.model_version),
            shown(model_version)
        );
        section.add(
            Loosened,
            "modelVersion",
            model_version,
            &new.model_version,
            description,
        );
    }
    for (key, verb, noun, before, after) in [
        (
            "preprocessingVersions",
            "approved with",
            "preprocessing",
            preprocessing_versions,
            &new.preprocessing_versions,
        ),
        (
            "policyVersions",
            "approved with",
            "policy version",
            policy_versions,
            &new.policy_versions,
        ),
        (
            "imageTags",
            "approved with",
            "image",
            image_tags,
            &new.image_tags,
        ),
        (
            "channels",
            "approved for",
            "channel",
            channels,
            &new.channels,
        ),
    ] {
        let if_narrower = match key {
            "channels" => if_fewer_channels,
            _ => if_fewer_versions,
        };
        let claim = ListClaim {
            subject: &format!("{subject} is"),
            verb,
            noun,
            if_wider: Loosened,
            if_narrower,
        };
        section.list(key, claim, [before.as_deref(), after.as_deref()]);
    }
    section.range(subject, *threshold, new.threshold);
    section.wording(
        "evidence",
        &format!("the evidence for {subject}"),
        evidence,
        &new.evidence,
    );
    tables::compare(
        &mut section,
        subject,
        [operating_points, &new.operating_points],
        tables_decide,
    );

    // This names its sites, so they are not counted too.
    let claim = ListClaim {
        subject: &format!("{subject} is"),
        verb: "approved for",
        noun: "site",
        if_wider: Loosened,
        if_narrower: if_fewer_sites,
    };
    let mut section = comparison.at(path(old), Scope::Nothing);
    section.list("sites", claim, [sites.as_deref(), new.sites.as_deref()]);
    compare_soak(&mut section, subject, [*soak, new.soak]);
}

fn compare_soak(section: &mut Section<'_>, subject: &str, [old, new]: [Option<Soak>; 2]) {
    if old == new {
        return;
    }
    let is_shorter =
        old.is_some_and(|old| new.is_none_or(|new| new.days < old.days || new.sites < old.sites));
    let describe = |soak: Option<Soak>| match soak {
        Some(Soak { days, sites }) => {
            let unit = if days == 1.0 { "day" } else { "days" };
            format!("{days} {unit} at {}", counted(sites, "site"))
        }
        None => "none".to_owned(),
    };
    let description = format!(
        "the soak of {subject} goes from {} to {}",
        describe(old),
        describe(new)
    );
    let effect = ChangeEffect::loosened_if(is_shorter);
    section.add(effect, "soak", old, new, description);
}

/// What it does when `release` no longer has some versions. It then no longer keeps them from other sites and channels.
fn effect_of_fewer_versions(comparison: &Comparison<'_>, release: &Release) -> ChangeEffect {
    let is_a_wave = release.sites.is_some() || release.channels.is_some();
    let mut channels = comparison.new.spec.channels.values();
    if is_a_wave && channels.any(|channel| !channel.require_release) {
        return Unclear;
    }
    effect_of_approving_less(comparison, release, true)
}

/// What it does when some monitors stop matching `release`.
///
/// That refuses them where a release is required. But a release also sets limits, which go with it.
/// `can_return` says whether an update can bring such a monitor back into the release.
fn effect_of_approving_less(
    comparison: &Comparison<'_>,
    release: &Release,
    can_return: bool,
) -> ChangeEffect {
    let new = comparison.new;
    let model = Some(release.model_version.as_str());
    let mut siblings = new
        .releases_of(model)
        .filter(|other| other.name != release.name);
    let falls_to_another = siblings.any(|other| overlap(release, other));
    let of_model = comparison
        .old
        .releases_of(model)
        .chain(new.releases_of(model));
    let nearest_decides =
        comparison.excepts("release-unapproved") && of_model.into_iter().any(has_range);
    if falls_to_another
        || nearest_decides
        || comparison.a_rule_reads("release")
        || comparison.a_rule_reads("oldRelease")
    {
        return Unclear;
    }

    let is_always_required = !comparison.excepts("release-unapproved")
        && new
            .spec
            .channels
            .iter()
            .all(|(name, channel)| channel.require_release || !release.is_for_channel(name));
    // Within one release a step is limited even if the preprocessing or the validated thresholds
    // differ. From outside it, it is not.
    let has_one_preprocessing = release
        .preprocessing_versions
        .as_ref()
        .is_some_and(|versions| versions.len() == 1);
    let limits_steps = can_return && (!has_one_preprocessing || has_clinical_limits(new));
    let sets_limits = has_range(release) || limits_steps;
    if sets_limits && !is_always_required {
        Unclear
    } else {
        Tightened
    }
}

/// An entry that only recalls can still set a range, which counts under an exception.
fn compare_range_of_recalled(
    comparison: &mut Comparison<'_>,
    old: &Release,
    new: Option<&Release>,
) {
    let is_kept = new.is_some_and(|new| {
        new.model_version == old.model_version
            && new.lists() == old.lists()
            && new.threshold == old.threshold
    });
    if has_range(old) && !is_kept {
        let effect = if comparison.excepts("release-recalled") {
            Unclear
        } else {
            Neutral
        };
        let description = format!(
            "the recalled release {} no longer sets the same range",
            shown(&old.name)
        );
        section(comparison, old).add(
            effect,
            "threshold",
            old.threshold,
            new.map(|new| new.threshold),
            description,
        );
    }
}

/// The first release that matches counts, and so does the first of several that are equally near.
fn compare_order(comparison: &mut Comparison<'_>, old: &[Release], new: &[Release]) {
    let old_positions: HashMap<_, _> = old
        .iter()
        .enumerate()
        .map(|(index, release)| (&release.name, index))
        .collect();
    if new
        .iter()
        .filter_map(|release| old_positions.get(&release.name))
        .is_sorted()
    {
        return;
    }
    let nearest_decides = comparison.excepts("release-unapproved");
    let policy = comparison.new;
    for later in new {
        let Some(position) = old_positions.get(&later.name) else {
            continue;
        };
        let mut before_it = policy
            .releases_of(Some(&later.model_version))
            .take_while(|other| other.name != later.name);
        let overtaker = before_it.find(|other| {
            let was_after_it = old_positions
                .get(&other.name)
                .is_some_and(|other| other > position);
            let can_compete =
                overlap(other, later) || (nearest_decides && other.threshold != later.threshold);
            was_after_it && other.approves() == later.approves() && can_compete
        });
        if let Some(earlier) = overtaker {
            let description = format!(
                "release {} now comes before {}, and counts where both match",
                shown(&earlier.name),
                shown(&later.name)
            );
            let (before, after) = ([&later.name, &earlier.name], [&earlier.name, &later.name]);
            section(comparison, earlier).add(Unclear, "", before, after, description);
        }
    }
}

/// Whether some monitor matches both, which are of one model.
fn overlap(a: &Release, b: &Release) -> bool {
    let mut fields = a.lists().into_iter().map(|(field, _)| field);
    fields.all(|field| a.shares_a_value_with(b, field))
}

fn has_range(release: &Release) -> bool {
    release.threshold != Range::default()
}

fn has_clinical_limits(policy: &Policy) -> bool {
    let channels = policy.spec.channels.values().map(|channel| {
        (
            channel.min_sensitivity,
            channel.max_alerts_per_100_patient_days,
        )
    });
    let sites = policy
        .spec
        .sites
        .iter()
        .flatten()
        .map(|(_, site)| (site.min_sensitivity, site.max_alerts_per_100_patient_days));
    channels.chain(sites).any(|limits| limits != (None, None))
}
