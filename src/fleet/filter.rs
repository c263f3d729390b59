//! Which part of the fleet is wanted.

use std::collections::BTreeSet;

use kube::core::{Selector, SelectorExt};

use super::row::Row;

use crate::monitor::{Field, Monitor};
use crate::policy::Policy;
use crate::text::{nearest, shown};
use crate::unseen::{Cause, Unseen};

/// An empty list allows any value.
#[derive(Default)]
pub struct Filter {
    pub namespace: Option<String>,
    pub selector: Option<Selector>,
    pub sites: Vec<String>,
    pub channels: Vec<String>,
    /// Desired or running.
    pub releases: Vec<String>,
}

impl Filter {
    pub(super) fn allows_everything(&self) -> bool {
        let lists = [&self.sites, &self.channels, &self.releases];
        self.namespace.is_none()
            && self.selector.is_none()
            && lists.iter().all(|list| list.is_empty())
    }

    pub(super) fn allows_release_of(&self, row: &Row) -> bool {
        self.allows_release(row.release.as_deref())
            || self.allows_release(row.running_release.as_deref())
    }

    pub(super) fn allows_release(&self, release: Option<&str>) -> bool {
        allows(&self.releases, release)
    }

    pub(super) fn allows(&self, monitor: &Monitor) -> bool {
        let spec = monitor.desired();
        let labels = monitor
            .labels()
            .iter()
            .map(|(key, value)| (key.into(), value.into()));
        self.allows_namespace(monitor.namespace())
            && self
                .selector
                .as_ref()
                .is_none_or(|selector| selector.matches(&labels.collect()))
            && self.allows_site(spec.site())
            && allows(&self.channels, spec.channel())
    }

    pub(super) fn allows_namespace(&self, namespace: &str) -> bool {
        self.namespace
            .as_deref()
            .is_none_or(|wanted| wanted == namespace)
    }

    pub(super) fn allows_site(&self, site: Option<&str>) -> bool {
        allows(&self.sites, site)
    }

    /// Whether the `site` of the policy, which has no monitor in what was read, is outside what was asked about.
    ///
    /// A monitor that is missing may have had any labels and any release. One in another namespace is not read.
    pub(super) fn leaves_out(&self, site: &str, policy: &Policy) -> bool {
        let Some(settings) = policy.site(site).filter(|_| self.sites.is_empty()) else {
            return false;
        };
        let is_in_another_namespace = self.namespace.as_ref().is_some_and(|wanted| {
            !settings
                .namespaces
                .iter()
                .flatten()
                .any(|namespace| namespace == wanted)
        });
        let is_on_other_channels = (settings.channels.as_ref()).is_some_and(|channels| {
            !channels
                .iter()
                .any(|channel| allows(&self.channels, Some(channel)))
        });
        is_in_another_namespace || (is_on_other_channels && !self.channels.is_empty())
    }

    /// Each site or channel that is asked for, and that none of `monitors` has. It would drop out of the answer.
    ///
    /// A site of the `policy` is no misspelling, and each view says in its own way that it has no monitor.
    pub(super) fn unmatched(&self, monitors: &[&Monitor], policy: &Policy) -> Vec<Unseen> {
        let mut unseen = Vec::new();
        for (flag, field, wanted) in [
            ("--site", Field::SiteId, &self.sites),
            ("--channel", Field::RolloutChannel, &self.channels),
        ] {
            let mut known: BTreeSet<_> = monitors
                .iter()
                .filter_map(|monitor| monitor.desired().get(field))
                .collect();
            known.extend(policy.site_ids().filter(|_| field == Field::SiteId));
            for name in wanted.iter().filter(|name| !known.contains(name.as_str())) {
                let hint = nearest(name, known.iter().copied())
                    .map(|similar| format!("; did you mean {}?", shown(similar)));
                let why = format!(
                    "no monitor that was read has it{}",
                    hint.unwrap_or_default()
                );
                unseen.push(Cause::NothingFound.of(format!("{flag} {name}"), why));
            }
        }
        unseen
    }
}

fn allows(list: &[String], value: Option<&str>) -> bool {
    list.is_empty() || list.iter().any(|item| Some(item.as_str()) == value)
}
