//! The alerts that each site raised, against the rate in the validation of what it ran. It decides no write.

mod counts;
mod estimate;
mod site;
mod window;

use std::collections::BTreeMap;

use jiff::civil::Date;

pub use counts::{Counts, CountsReader};
pub use estimate::{AlertState, Estimate};
pub use site::{LeftOut, SiteAlerts};
pub use window::{Window, yesterday};

use super::history::{Past, Stretch, Timeline};
use crate::policy::{AlertRate, Policy, PolicyId};
use crate::unseen::{Cause, Exit, Unseen};

pub struct Alerts {
    pub policy: PolicyId,
    pub settings: AlertRate,
    pub window: Window,
    /// By site.
    pub sites: Vec<SiteAlerts>,
    /// Those that have no counts in the window, and of which nothing says that they ran in it.
    pub not_running: Vec<String>,
    /// What could not be read of the record.
    pub unseen: Vec<Unseen>,
}

impl Alerts {
    /// Each of the `sites` says whether it is known to run, whatever the record has. The window ends on the day `until`.
    pub fn new(
        sites: &BTreeMap<&str, bool>,
        counts: &Counts,
        past: &Past,
        policy: &Policy,
        until: Date,
    ) -> Self {
        let settings = policy.alert_rate();
        let window = Window::ending_on(until, settings.days);
        let span = window.span();
        let mut alerts = Self {
            policy: policy.id().clone(),
            settings,
            window,
            sites: Vec::new(),
            not_running: Vec::new(),
            unseen: past.unseen_up_to(span.end),
        };
        let mut by_site = BTreeMap::<&str, Vec<&Timeline>>::new();
        for timeline in &past.timelines {
            by_site.entry(&timeline.site).or_default().push(timeline);
        }
        for (&site, &is_running) in sites {
            let monitors = by_site.remove(site).unwrap_or_default();
            let counts = counts.of(site, window);
            let stretches = Stretch::all(&monitors, span);
            let may_run = is_running
                || !stretches.is_empty()
                || monitors.iter().any(|timeline| timeline.is_blank_in(span));
            if may_run || !counts.is_empty() {
                alerts
                    .sites
                    .push(SiteAlerts::new(site, window, counts, &stretches, policy));
            } else {
                alerts.not_running.push(site.to_owned());
            }
            alerts
                .unseen
                .extend(monitors.into_iter().filter_map(Timeline::unseen));
        }
        alerts
    }

    /// For a command that has nothing else to report.
    pub fn require_a_site(&mut self) {
        if self.sites.is_empty() {
            let why = format!("no site has counts or is recorded to run {}", self.window);
            self.unseen.push(Cause::NothingFound.of("alerts", why));
        }
    }

    /// Those that need most attention come first.
    pub fn by_state(&self) -> Vec<&SiteAlerts> {
        let mut sites = Vec::from_iter(&self.sites);
        sites.sort_by_key(|site| site.state());
        sites
    }

    /// What could not be read, and then each site that is unknown.
    pub fn errors(&self) -> Vec<Unseen> {
        let unknown = self.sites.iter().filter_map(|site| {
            let why = site.estimate.as_ref().err()?;
            Some(Cause::NotCompared.of(&site.site, why))
        });
        self.unseen.iter().cloned().chain(unknown).collect()
    }

    pub fn exit(&self) -> Exit {
        let is_flagged = self.sites.iter().any(|site| site.state().is_flagged());
        Exit::of(is_flagged, &self.errors())
    }
}

/// Every site that the policy or the record names.
pub fn known_sites<'a>(policy: &'a Policy, past: &'a Past) -> impl Iterator<Item = &'a str> {
    let recorded = past.timelines.iter().map(|timeline| timeline.site.as_str());
    policy.site_ids().chain(recorded)
}
