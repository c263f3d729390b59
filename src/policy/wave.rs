//! The next wave of a release that has a `soak`: a change that approves its versions for more sites or channels.

use std::collections::BTreeSet;

use super::Policy;
use super::document::{Release, Soak};
use super::matching::Match;
use crate::monitor::{Field, Values};

pub struct Wave<'a> {
    /// As the old policy has it, so that a change cannot shorten its own soak.
    pub release: &'a Release,
    pub soak: Soak,
    /// The entries of the new policy that take it further.
    successors: Vec<&'a Release>,
    /// The sites that may newly run it, on some channel. `None` is any site.
    pub new_sites: Option<BTreeSet<&'a str>>,
}

impl Wave<'_> {
    /// Whether `values` are the release both before and after the change, which may also edit its versions.
    pub fn is_of(&self, values: &Values) -> bool {
        let has_them = |release: &Release| release.has_versions(values) == Match::Yes;
        has_them(self.release) && self.successors.iter().copied().any(has_them)
    }
}

impl Policy {
    /// Another entry for the same versions counts too, as does a new name for the release.
    pub fn waves_after<'a>(&'a self, old: &'a Self) -> Vec<Wave<'a>> {
        let mut waves = Vec::new();
        for release in old.releases() {
            let Some(soak) = release.soak else { continue };
            let is_a_successor = |entry: &&Release| {
                entry.approves()
                    && (entry.name == release.name || entry.shares_versions_with(release))
            };
            let mut wave = Wave {
                release,
                soak,
                successors: Vec::new(),
                new_sites: Some(BTreeSet::new()),
            };
            for successor in self.releases().iter().filter(is_a_successor) {
                let further = self.sites_newly_reached(successor, release, old);
                if further.as_ref().is_none_or(|sites| !sites.is_empty()) {
                    wave.successors.push(successor);
                    wave.new_sites = (wave.new_sites.zip(further)).map(|(a, b)| &a | &b);
                }
            }
            if !wave.successors.is_empty() {
                waves.push(wave);
            }
        }
        waves
    }

    /// The sites at which `successor` approves versions of `soaking` further than the `old` policy did.
    fn sites_newly_reached<'a>(
        &'a self,
        successor: &'a Release,
        soaking: &Release,
        old: &Self,
    ) -> Option<BTreeSet<&'a str>> {
        let had_the_versions = |earlier: &&Release| {
            let has = |field| {
                earlier.has_each_value_of(successor, field)
                    || earlier.has_each_value_of(soaking, field)
            };
            earlier.approves() && Field::VERSIONS.into_iter().all(has)
        };
        let earlier = old.releases_of(Some(&soaking.model_version));
        let earlier = Vec::from_iter(earlier.filter(had_the_versions));
        let was_approved_at = |site: Option<&str>| {
            let at_the_site = earlier.iter().filter(|earlier| match site {
                Some(site) => earlier.is_for_site(site),
                None => earlier.sites.is_none(),
            });
            let channels = self.spec.channels.keys();
            let mut channels = channels.filter(|channel| successor.is_for_channel(channel));
            channels.all(|channel| {
                at_the_site
                    .clone()
                    .any(|earlier| earlier.is_for_channel(channel))
            })
        };
        let mut sites: BTreeSet<&str> = match (&successor.sites, &self.spec.sites) {
            (Some(listed), _) => listed.iter().map(String::as_str).collect(),
            (None, Some(_)) => self.site_ids().collect(),
            (None, None) => return was_approved_at(None).then(BTreeSet::new),
        };
        sites.retain(|site| !was_approved_at(Some(site)));
        Some(sites)
    }
}
