//! Whether a release has been seen to run for long enough to reach more sites.

use std::collections::BTreeMap;
use std::fmt;

use jiff::Timestamp;
use serde::Serialize;

use super::past::Past;
use super::span::Span;
use super::timeline::SitePeriod;
use crate::policy::{Policy, Wave};
use crate::text::{counted, listed, shown};

const SECONDS_PER_DAY: f64 = 86_400.0;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SoakProgress {
    pub release: String,
    pub state: SoakState,
    days: f64,
    sites: usize,
    /// At each of the release's present sites, the longest first.
    observed: Vec<Observed>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum SoakState {
    Done,
    /// Each new site goes back to the release, or leaves a recalled version.
    Waived,
    Short,
}

#[derive(Debug, Serialize)]
struct Observed {
    site: String,
    days: f64,
}

/// Of one monitor, the oldest first.
type Periods<'a> = &'a [SitePeriod];

impl Past {
    /// `new` is the policy that would start the `wave`.
    pub fn progress_of(&self, wave: &Wave<'_>, new: &Policy, now: Timestamp) -> SoakProgress {
        let release = wave.release;
        let listed = release.sites.iter().flat_map(|sites| sites.iter());
        let mut sites: BTreeMap<&str, Vec<Periods<'_>>> =
            listed.map(|site| (site.as_str(), Vec::new())).collect();
        for timeline in &self.timelines {
            for periods in timeline
                .entries
                .chunk_by(|a, b| a.period.site == b.period.site)
            {
                sites
                    .entry(&periods[0].period.site)
                    .or_default()
                    .push(periods);
            }
        }
        let is_of_it = |entry: &SitePeriod| wave.is_of(&entry.period.running);

        let mut observed = Vec::new();
        for (site, monitors) in sites.iter().filter(|(site, _)| release.is_for_site(site)) {
            let periods = monitors
                .iter()
                .copied()
                .flatten()
                .filter(|entry| is_of_it(entry));
            let seen = periods.flat_map(|entry| entry.seen_in(Span::new(Timestamp::MIN, now)));
            observed.push(Observed {
                site: (*site).to_owned(),
                days: Span::total(&Span::union(seen)).as_secs_f64() / SECONDS_PER_DAY,
            });
        }
        observed.sort_by(|a, b| b.days.total_cmp(&a.days));

        let must_move = |periods: &Periods<'_>| {
            periods.split_last().is_some_and(|(latest, earlier)| {
                let goes_back = !is_of_it(latest) && earlier.iter().any(is_of_it);
                goes_back || new.is_under_recall(&latest.period.running)
            })
        };
        let may_not_wait = |site: &&str| sites.get(site).into_iter().flatten().any(must_move);
        let soaked = observed.iter().filter(|site| site.days >= wave.soak.days);
        let state = if soaked.count() >= wave.soak.sites {
            SoakState::Done
        } else if (wave.new_sites.as_ref()).is_some_and(|sites| sites.iter().all(may_not_wait)) {
            SoakState::Waived
        } else {
            SoakState::Short
        };
        SoakProgress {
            release: release.name.clone(),
            state,
            days: wave.soak.days,
            sites: wave.soak.sites,
            observed,
        }
    }
}

/// One escaped line.
impl fmt::Display for SoakProgress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (release, sites) = (shown(&self.release), counted(self.sites, "site"));
        match self.state {
            SoakState::Done => write!(f, "{release} has soaked at {sites}")?,
            SoakState::Short => write!(f, "{release} has yet to soak at {sites}")?,
            SoakState::Waived => write!(
                f,
                "{release} need not soak, as each new site goes back to it or leaves a recalled version"
            )?,
        }
        // Rounded down, so that no site that is short reads as done.
        let steps = if self.days.fract() == 0.0 { 1.0 } else { 100.0 };
        let progress = self.observed.iter().map(|Observed { site, days }| {
            let days = (days * steps).floor() / steps;
            format!("{site}: {days} of {} days", self.days)
        });
        write!(f, " ({})", listed(progress))
    }
}
