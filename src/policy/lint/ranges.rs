//! Limits that leave no value, or narrow nothing.

use super::{allows, release_field};
use crate::manifest::FieldPath;
use crate::policy::Policy;
use crate::policy::document::{Channel, Range, Site};
use crate::schema::Violation;
use crate::text::listed;

pub(super) fn lint(policy: &Policy) -> Vec<Violation> {
    let spec = &policy.spec;
    let mut found = Vec::new();
    for (id, site) in spec.sites.iter().flatten() {
        let channels: Vec<_> = spec
            .channels
            .iter()
            .filter(|(name, _)| allows(site.channels.as_deref(), name))
            .collect();
        let field = FieldPath::of(["spec", "sites", id]);
        for (name, channel) in &channels {
            found.extend(clash(
                field.clone().key("threshold"),
                site.threshold,
                channel.threshold,
                || format!("channel {name}"),
            ));
        }
        found.extend(idle_bounds(&field, site, &channels));
    }
    for (name, channel) in &spec.channels {
        found.extend(release_clashes(policy, name, channel));
    }
    found
}

fn clash(
    field: FieldPath,
    own: Range,
    other: Range,
    owner: impl FnOnce() -> String,
) -> Option<Violation> {
    let leaves_no_value = !other.is_empty() && own.intersect(other).is_empty();
    leaves_no_value.then(|| {
        Violation::new(
            field,
            format!("{own} leaves no value with {} ({other})", owner()),
        )
    })
}

fn release_clashes(policy: &Policy, name: &str, channel: &Channel) -> Vec<Violation> {
    let spec = &policy.spec;
    let sites: Vec<_> = spec
        .sites
        .iter()
        .flatten()
        .filter(|(_, site)| allows(site.channels.as_deref(), name))
        .collect();
    // The highest minimum and the lowest maximum. A release that clears both clashes with no site.
    let tightest = sites.iter().fold(channel.threshold, |range, (_, site)| {
        range.intersect(site.threshold)
    });

    let mut found = Vec::new();
    for (index, release) in spec.releases.iter().enumerate() {
        if policy.is_recalled(release) || !allows(release.channels.as_deref(), name) {
            continue;
        }
        let (own, field) = (release.threshold, || release_field(index, "threshold"));
        if let Some(violation) = clash(field(), own, channel.threshold, || {
            format!("channel {name}")
        }) {
            found.push(violation);
            continue;
        }
        let above_some = Range {
            min: own.min,
            max: tightest.max,
        }
        .is_empty();
        let below_some = Range {
            min: tightest.min,
            max: own.max,
        }
        .is_empty();
        if !above_some && !below_some {
            continue;
        }
        for (id, site) in sites.iter().filter(|(id, _)| release.is_for_site(id)) {
            let theirs = channel.threshold.intersect(site.threshold);
            found.extend(clash(field(), own, theirs, || {
                format!("site {id} on channel {name}")
            }));
        }
    }
    found
}

/// A site can only narrow its channel's range, so a wider bound suggests that its author thinks otherwise.
fn idle_bounds(field: &FieldPath, site: &Site, channels: &[(&String, &Channel)]) -> Vec<Violation> {
    let mut found = Vec::new();
    let Range { min, max } = site.threshold;
    for (key, bound) in [
        ("min", Range { min, max: None }),
        ("max", Range { min: None, max }),
    ] {
        let narrows_none = channels
            .iter()
            .all(|(_, channel)| channel.threshold.intersect(bound) == channel.threshold);
        if bound != Range::default() && !channels.is_empty() && narrows_none {
            let message = format!(
                "{bound} narrows nothing on {}; a site cannot widen its channel's range",
                listed(channels.iter().map(|(name, _)| name))
            );
            found.push(Violation::new(
                field.clone().key("threshold").key(key),
                message,
            ));
        }
    }
    found
}
