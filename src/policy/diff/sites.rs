//! Changes to the sites.

use std::collections::BTreeMap;

use super::change::ChangeEffect::{self, Loosened, Tightened, Unclear};
use super::change::{Comparison, ListClaim, Scope, Section};
use crate::manifest::FieldPath;
use crate::policy::document::{Enforcement, Site};
use crate::text::{escape, listed};

type Sites = BTreeMap<String, Site>;

pub(super) fn compare(comparison: &mut Comparison<'_>, old: Option<&Sites>, new: Option<&Sites>) {
    let names = |sites: &Sites| Vec::from_iter(sites.keys().cloned());
    let mut all = comparison.at(FieldPath::of(["spec", "sites"]), Scope::Nothing);
    match (old, new) {
        (None, None) => {}
        (Some(old), None) => {
            let description =
                "any site is now allowed, and every site's own limits are removed".to_owned();
            all.add(Loosened, "", names(old), (), description);
        }
        (None, Some(new)) => {
            all.add(
                Tightened,
                "",
                (),
                names(new),
                format!("only these sites are now allowed: {}", listed(new.keys())),
            );
            for (id, site) in new {
                compare_site(comparison, id, &Site::default(), site);
            }
        }
        (Some(old), Some(new)) => {
            for (id, site) in new {
                match old.get(id) {
                    Some(before) => compare_site(comparison, id, before, site),
                    None => comparison.at(path(id), Scope::Nothing).add(
                        Loosened,
                        "",
                        (),
                        id,
                        format!("there is a new site, {id}"),
                    ),
                }
            }
            for (id, site) in old.iter().filter(|(id, _)| !new.contains_key(*id)) {
                note_removal(comparison, id, site);
            }
        }
    }
}

fn path(id: &str) -> FieldPath {
    FieldPath::of(["spec", "sites", id])
}

fn note_removal(comparison: &mut Comparison<'_>, id: &str, site: &Site) {
    let freed = freed_namespaces(comparison, site);
    let (effect, consequence) = if !freed.is_empty() {
        (
            Loosened,
            format!(", and any site may now use the namespace {}", listed(freed)),
        )
    } else if comparison.excepts("site-unknown") {
        (
            Unclear,
            ", but an exception may still admit it, without its own limits".to_owned(),
        )
    } else {
        (Tightened, String::new())
    };
    let description = format!("the site {id} is no longer allowed{consequence}");
    comparison
        .at(path(id), Scope::Nothing)
        .add(effect, "", id, (), description);
}

/// The namespaces that were reserved for `old`, and now are for no site.
fn freed_namespaces<'a>(comparison: &Comparison<'_>, old: &'a Site) -> Vec<&'a String> {
    let namespaces = old.namespaces.iter().flatten();
    namespaces
        .filter(|namespace| comparison.new.sites_in_namespace(namespace).is_empty())
        .collect()
}

fn compare_site(comparison: &mut Comparison<'_>, id: &str, old: &Site, new: &Site) {
    let Site {
        channels,
        namespaces,
        threshold,
        min_sensitivity,
        max_alerts_per_100_patient_days,
        inactive,
    } = old;
    // A shorter list can free a namespace for others, and a first list can claim another site's.
    let frees_one = !freed_namespaces(comparison, old).is_empty();
    let mut claimed = new.namespaces.iter().flatten();
    let shares_one = namespaces.is_none()
        && claimed.any(|namespace| !comparison.old.sites_in_namespace(namespace).is_empty());
    let if_fewer_namespaces = ChangeEffect::loosened_if(frees_one || shares_one);

    // A first list also lets the site move to those in it that have weaker enforcement.
    let mut enforcements = (new.channels.iter().flatten())
        .filter_map(|name| Some(comparison.new.spec.channels.get(name)?.enforcement()));
    let opens_a_move = channels.is_none() && enforcements.any(|mode| mode != Enforcement::Deny);
    let if_fewer_channels = if opens_a_move { Unclear } else { Tightened };

    let mut section = comparison.at(path(id), Scope::Nothing);
    compare_inactivity(&mut section, id, [inactive, &new.inactive]);
    section.range(id, *threshold, new.threshold);
    section.clinical_limits(
        id,
        [*min_sensitivity, new.min_sensitivity],
        [
            *max_alerts_per_100_patient_days,
            new.max_alerts_per_100_patient_days,
        ],
    );
    let claim = ListClaim {
        subject: &format!("{id} is"),
        verb: "allowed on",
        noun: "channel",
        if_wider: Loosened,
        if_narrower: if_fewer_channels,
    };
    section.list(
        "channels",
        claim,
        [channels.as_deref(), new.channels.as_deref()],
    );
    let claim = ListClaim {
        verb: "allowed in",
        noun: "namespace",
        if_narrower: if_fewer_namespaces,
        ..claim
    };
    section.list(
        "namespaces",
        claim,
        [namespaces.as_deref(), new.namespaces.as_deref()],
    );
}

fn compare_inactivity(section: &mut Section<'_>, id: &str, [old, new]: [&Option<String>; 2]) {
    let (effect, description) = match (old, new) {
        (None, Some(reason)) => (
            Tightened,
            format!(
                "{id} becomes inactive ({}), so it may have no monitor, and a recall can end without one",
                escape(reason.trim())
            ),
        ),
        (Some(_), None) => (Loosened, format!("{id} is no longer inactive")),
        _ => {
            return section.wording(
                "inactive",
                &format!("the reason why {id} is inactive"),
                old,
                new,
            );
        }
    };
    section.add(effect, "inactive", old, new, description);
}
