//! Which part of the fleet is wanted.

use std::collections::HashSet;

use jiff::Timestamp;

use super::inventory::Survey;
use super::row::{Row, rows};
use super::selector::Selector;
use crate::monitor::Monitor;
use crate::policy::Policy;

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
    /// The monitors of every source that are wanted but for [`Self::allows_release_of`], in the order of their sites.
    pub(super) fn rows_of_any_release(
        &self,
        survey: &Survey,
        policy: &Policy,
        now: Timestamp,
    ) -> Vec<Row> {
        let mut all = Vec::new();
        for inventory in &survey.inventories {
            all.extend(rows(inventory, policy, now, |monitor| self.allows(monitor)));
        }
        all.sort_by(|a, b| {
            (&a.site, &a.channel, &a.cluster, &a.namespace, &a.name).cmp(&(
                &b.site,
                &b.channel,
                &b.cluster,
                &b.namespace,
                &b.name,
            ))
        });
        all
    }

    pub(super) fn allows_release_of(&self, row: &Row) -> bool {
        self.allows_release(row.release.as_deref())
            || self.allows_release(row.running_release.as_deref())
    }

    pub(super) fn allows_release(&self, release: Option<&str>) -> bool {
        allows(&self.releases, release)
    }

    fn allows(&self, monitor: &Monitor) -> bool {
        let spec = monitor.desired();
        let has_labels = |selector: &Selector| selector.matches(|key| monitor.labels().get(key));
        self.allows_namespace(monitor.namespace())
            && self.selector.as_ref().is_none_or(has_labels)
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

    /// The policy's sites that have no monitor in any source, whether the filter wants that monitor or not.
    pub(super) fn unmonitored_sites(&self, survey: &Survey, policy: &Policy) -> Vec<String> {
        let monitored: HashSet<_> = survey
            .inventories
            .iter()
            .flat_map(|inventory| &inventory.monitors)
            .filter_map(|listed| listed.monitor.desired().site())
            .collect();
        policy
            .site_ids()
            .filter(|site| !monitored.contains(site) && self.allows_site(Some(site)))
            .map(String::from)
            .collect()
    }
}

fn allows(list: &[String], value: Option<&str>) -> bool {
    list.is_empty() || list.iter().any(|item| Some(item.as_str()) == value)
}
