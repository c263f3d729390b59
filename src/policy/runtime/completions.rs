//! The specs that a monitor could have, if it is to agree with what an object states.

use crate::monitor::{Field, ImageNames, Monitor, Values};
use crate::policy::Policy;
use crate::policy::document::{Range, Release};
use crate::policy::matching::UNNAMED;
use crate::policy::subject::Subject;

/// `stated`, with its open versions and threshold filled in. The first takes them from `monitor`.
///
/// `stated` must have a site and a channel.
pub(super) fn completions<'a>(
    policy: &'a Policy,
    monitor: &'a Monitor,
    stated: &'a Values,
) -> impl Iterator<Item = Values> {
    let desired = monitor.desired();
    let is_open = Field::VERSIONS
        .iter()
        .any(|&field| stated.get(field).is_none());
    let from_releases = is_open
        .then(|| releases_fitting(policy, stated))
        .into_iter()
        .flatten()
        .filter(|release| release.misplacements(stated).next().is_none())
        .flat_map(|release| with_versions(stated, Some(release), desired));
    with_versions(stated, None, desired)
        .chain(from_releases)
        .flat_map(move |versions| with_thresholds(policy, monitor, versions))
}

/// The releases that have each version that is `stated`, wherever they are approved.
pub(super) fn releases_fitting<'a>(
    policy: &'a Policy,
    stated: &'a Values,
) -> impl Iterator<Item = &'a Release> {
    let of_any_model = match stated.model() {
        Some(_) => &[][..],
        None => &policy.spec.releases,
    };
    let releases = policy.releases_near(stated).chain(of_any_model);
    releases.filter(|release| release.fits_the_versions_of(stated))
}

/// Each way to fill the open versions from the lists of `release`. Where there is no list, a version is either the
/// `desired` one, or one that the policy names nowhere.
fn with_versions<'a>(
    stated: &'a Values,
    release: Option<&'a Release>,
    desired: &'a Values,
) -> impl Iterator<Item = Values> {
    let mut open = Vec::new();
    for field in Field::VERSIONS {
        if stated.get(field).is_some() {
            continue;
        }
        let options: Vec<_> = match release.and_then(|release| release.list(field)) {
            Some(list) if field == Field::DesiredImageTag => list
                .iter()
                .map(|entry| ImageNames::as_desired(entry))
                .collect(),
            Some(list) => list.iter().map(String::as_str).collect(),
            None => desired.get(field).into_iter().chain([UNNAMED]).collect(),
        };
        open.push((field, options));
    }
    let count = open.iter().map(|(_, options)| options.len());
    // The digits of each number choose one option for each field.
    (0..count.fold(1, usize::saturating_mul)).map(move |mut number| {
        let mut values = stated.clone();
        for (field, options) in &open {
            values.set(*field, Some(options[number % options.len()].into()));
            number /= options.len();
        }
        values
    })
}

/// If the threshold is open: the desired one, and only if that will not do, the others.
fn with_thresholds(
    policy: &Policy,
    monitor: &Monitor,
    versions: Values,
) -> impl Iterator<Item = Values> {
    let (field, desired) = (Field::HighRiskThreshold, monitor.desired());
    let is_open = versions.threshold().is_none();
    let first = match desired.threshold() {
        _ if !is_open => Some(versions.clone()),
        Some(_) => Some(versions.with(field, desired.get(field))),
        None => None,
    };
    let others = is_open.then_some(versions).into_iter();
    (first.into_iter())
        .chain(others.flat_map(|versions| with_other_thresholds(policy, monitor, &versions)))
}

/// One in each range that is accepted or excepted.
fn with_other_thresholds(policy: &Policy, monitor: &Monitor, versions: &Values) -> Vec<Values> {
    let subject = Subject::desiring(policy, monitor, versions);
    let excepted = policy.exceptions_for(versions.site(), monitor);
    let ranges = (subject.accepted_thresholds().into_iter())
        .chain([subject.accepted_range()])
        .chain(excepted.filter_map(|exception| exception.threshold));
    let inside = ranges.map(|Range { min, max }| min.or(max).unwrap_or(1.0));
    let mut thresholds =
        Vec::from_iter(inside.filter(|&other| Some(other) != monitor.desired().threshold()));
    thresholds.dedup();
    let with =
        |threshold: f64| versions.with(Field::HighRiskThreshold, Some(&threshold.to_string()));
    thresholds.into_iter().map(with).collect()
}
