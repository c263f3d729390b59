//! Changes to the channels.

use std::collections::BTreeMap;

use super::change::ChangeEffect::{Loosened, Tightened, Unclear};
use super::change::{Bound, Comparison, ListClaim, Scope};
use crate::manifest::FieldPath;
use crate::policy::document::{Channel, MaxStep};
use crate::text::{shown, two_decimals};

pub(super) fn compare(
    comparison: &mut Comparison<'_>,
    old: &BTreeMap<String, Channel>,
    new: &BTreeMap<String, Channel>,
) {
    for (name, channel) in new {
        match old.get(name) {
            Some(before) => compare_channel(comparison, name, before, channel),
            None => {
                let description = format!(
                    "there is a new channel, {name}, with thresholds of {}",
                    channel.threshold
                );
                comparison
                    .at(path(name), Scope::Nothing)
                    .add(Loosened, "", (), name, description);
            }
        }
    }
    for name in old.keys().filter(|name| !new.contains_key(*name)) {
        let description = format!(
            "the channel {name} is removed: its monitors break the policy, and none of its limits holds as they leave"
        );
        comparison.at(path(name), Scope::Channel(name.clone())).add(
            Unclear,
            "",
            name,
            (),
            description,
        );
    }
}

fn path(name: &str) -> FieldPath {
    FieldPath::of(["spec", "channels", name])
}

fn compare_channel(comparison: &mut Comparison<'_>, name: &str, old: &Channel, new: &Channel) {
    let Channel {
        enforcement,
        threshold,
        max_step: MaxStep { up, down },
        require_release,
        require_policy_version_change,
        forbid_image_tags,
        change_ref_pattern: _,
        min_sensitivity,
        max_alerts_per_100_patient_days,
        protect,
    } = old;
    let opens_moves = new.enforcement() > old.enforcement() && a_site_lists_no_channels(comparison);
    let mut section = comparison.at(path(name), Scope::Channel(name.to_owned()));

    section.enforcement(&format!("{name}'s limits"), *enforcement, new.enforcement);
    if opens_moves {
        let description = format!(
            "a site that lists no channels may now move to {name} from one that is enforced alike"
        );
        section.add(
            Unclear,
            "enforcement",
            enforcement,
            new.enforcement,
            description,
        );
    }
    section.range(name, *threshold, new.threshold);
    section.bound(
        "maxStep.up",
        &format!("{name}'s largest step up"),
        Bound::Most,
        [*up, new.max_step.up],
        two_decimals,
    );
    section.bound(
        "maxStep.down",
        &format!("{name}'s largest step down"),
        Bound::Most,
        [*down, new.max_step.down],
        two_decimals,
    );
    section.clinical_limits(
        name,
        [*min_sensitivity, new.min_sensitivity],
        [
            *max_alerts_per_100_patient_days,
            new.max_alerts_per_100_patient_days,
        ],
    );
    section.requirement(
        "requireRelease",
        name,
        "requires an approved release",
        [*require_release, new.require_release],
    );
    section.requirement(
        "requirePolicyVersionChange",
        name,
        "requires a new policy version with each new threshold",
        [
            *require_policy_version_change,
            new.require_policy_version_change,
        ],
    );
    section.requirement(
        "protect",
        name,
        "keeps its monitors from being stopped or deleted",
        [*protect, new.protect],
    );
    let forbids = ListClaim {
        subject: name,
        verb: "forbids",
        noun: "image tag",
        if_wider: Tightened,
        if_narrower: Loosened,
    };
    section.list(
        "forbidImageTags",
        forbids,
        [Some(forbid_image_tags), Some(&new.forbid_image_tags)],
    );
    compare_patterns(comparison, name, pattern(old), pattern(new));
}

/// Only its enforcement kept such a site from moving to a channel.
fn a_site_lists_no_channels(comparison: &Comparison<'_>) -> bool {
    let sites = comparison.new.spec.sites.as_ref();
    comparison.excepts("site-unknown")
        || sites.is_none_or(|sites| sites.values().any(|site| site.channels.is_none()))
}

fn pattern(channel: &Channel) -> Option<&str> {
    channel
        .change_ref_pattern
        .as_ref()
        .map(|pattern| pattern.written.as_str())
}

fn compare_patterns(
    comparison: &mut Comparison<'_>,
    name: &str,
    old: Option<&str>,
    new: Option<&str>,
) {
    let (effect, description) = match (old, new) {
        (Some(_), None) => (
            Loosened,
            format!("{name} no longer requires a change reference"),
        ),
        (None, Some(new)) => {
            let description = format!(
                "{name} now requires a change reference of the form {}",
                shown(new)
            );
            let mut others = comparison.old.spec.channels.values().filter_map(pattern);
            if others.any(|other| other != new) {
                (
                    Unclear,
                    description + ", in place of that of the channel that a monitor comes from",
                )
            } else {
                (Tightened, description)
            }
        }
        (Some(old), Some(new)) if old != new => (
            Unclear,
            format!(
                "the form of {name}'s change references goes from {} to {}",
                shown(old),
                shown(new)
            ),
        ),
        _ => return,
    };
    comparison
        .at(path(name), Scope::Channel(name.to_owned()))
        .add(effect, "changeRefPattern", old, new, description);
}
