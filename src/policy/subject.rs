//! A monitor together with the parts of the policy that govern it.

use super::Policy;
use super::document::{Channel, OperatingPoints, Range, Recall, Release, Site};
use super::validation::{Limit, Measure};
use crate::monitor::{Monitor, Values};

/// A monitor, looked up in the policy. A part is `None` if the policy has none that fits.
pub(super) struct Subject<'a> {
    pub monitor: &'a Monitor,
    pub spec: &'a Values,
    pub channel: Option<Named<'a, Channel>>,
    pub site: Option<Named<'a, Site>>,
    /// The first release that approves it.
    pub release: Option<&'a Release>,
    /// Where no release is required: one of its model that is for other sites or channels, if all are.
    pub released_elsewhere: Option<&'a Release>,
    /// The release whose range holds for it, which need not approve it.
    release_for_range: Option<&'a Release>,
    pub recalls: Vec<&'a Recall>,
}

/// A channel or a site of the policy: its name, and what the policy says of it.
pub(super) struct Named<'a, T> {
    pub name: &'a str,
    pub settings: &'a T,
}

// Derived, these would ask for `T: Copy`.
impl<T> Copy for Named<'_, T> {}

impl<T> Clone for Named<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

/// A range of thresholds, and the part of the policy that sets it.
pub(super) struct OwnedRange<'a> {
    /// `channel`, `site` or `release`.
    pub owner: &'static str,
    pub name: &'a str,
    pub range: Range,
}

/// A clinical limit, and the channel or site that sets it.
pub(super) struct OwnedLimit<'a> {
    pub owner: &'static str,
    pub name: &'a str,
    pub limit: Limit,
}

impl<'a> Subject<'a> {
    pub fn new(policy: &'a Policy, monitor: &'a Monitor) -> Self {
        Self::desiring(policy, monitor, monitor.desired())
    }

    /// The monitor as it would be if it desired `spec`.
    pub fn desiring(policy: &'a Policy, monitor: &'a Monitor, spec: &'a Values) -> Self {
        let channel = spec.channel().and_then(|name| {
            Some(Named {
                name,
                settings: policy.spec.channels.get(name)?,
            })
        });
        let site = spec.site().and_then(|name| {
            Some(Named {
                name,
                settings: policy.spec.sites.as_ref()?.get(name)?,
            })
        });

        let mut matching = policy
            .releases_near(spec)
            .filter(|release| release.matches(spec));
        let release = matching.clone().find(|release| release.approves());
        let requires_one = channel.is_some_and(|channel| channel.settings.require_release);
        let released_elsewhere = match release {
            None if !requires_one => policy.released_elsewhere(spec),
            _ => None,
        };
        let mut release_for_range = release.or(released_elsewhere);
        if release.is_none() && requires_one {
            // The model's scores have the same scale under an image that is excepted from approval.
            release_for_range = policy
                .releases_of(spec.model())
                .filter(|release| release.approves())
                .min_by_key(|release| release.mismatches(spec).count());
        }
        if release_for_range.is_none() {
            release_for_range = matching.next();
        }
        Self {
            monitor,
            spec,
            channel,
            site,
            release,
            released_elsewhere,
            release_for_range,
            recalls: policy.recalls_covering(spec).collect(),
        }
    }

    pub fn is_recalled(&self) -> bool {
        !self.recalls.is_empty()
    }

    pub fn release_name(&self) -> Option<&'a str> {
        self.release.map(|release| release.name.as_str())
    }

    /// Each range that holds for this monitor.
    pub fn ranges(&self) -> impl Iterator<Item = OwnedRange<'a>> + use<'a> {
        let release = self.release_for_range.map(|release| OwnedRange {
            owner: "release",
            name: &release.name,
            range: release.threshold,
        });
        self.ranges_of_channel_and_site().chain(release)
    }

    pub fn ranges_of_channel_and_site(&self) -> impl Iterator<Item = OwnedRange<'a>> + use<'a> {
        let channel = self.channel.map(|Named { name, settings }| OwnedRange {
            owner: "channel",
            name,
            range: settings.threshold,
        });
        let site = self.site.map(|Named { name, settings }| OwnedRange {
            owner: "site",
            name,
            range: settings.threshold,
        });
        channel.into_iter().chain(site)
    }

    /// The thresholds that are in every one of those ranges.
    pub fn accepted_range(&self) -> Range {
        self.ranges().fold(Range::default(), |accepted, next| {
            accepted.intersect(next.range)
        })
    }

    /// Each limit on sensitivity or alerts that holds for this monitor.
    pub fn clinical_limits(&self) -> Vec<OwnedLimit<'a>> {
        let mut limits = Vec::new();
        let mut add = |owner, name, measure, bound: Option<f64>| {
            limits.extend(bound.map(|bound| OwnedLimit {
                owner,
                name,
                limit: Limit { measure, bound },
            }));
        };
        if let Some(Named { name, settings }) = self.channel {
            add(
                "channel",
                name,
                Measure::Sensitivity,
                settings.min_sensitivity,
            );
            add(
                "channel",
                name,
                Measure::Alerts,
                settings.max_alerts_per_100_patient_days,
            );
        }
        if let Some(Named { name, settings }) = self.site {
            add("site", name, Measure::Sensitivity, settings.min_sensitivity);
            add(
                "site",
                name,
                Measure::Alerts,
                settings.max_alerts_per_100_patient_days,
            );
        }
        limits
    }

    /// The thresholds in the accepted range at which the release's table shows that every clinical
    /// limit holds.
    pub fn accepted_thresholds(&self) -> Vec<Range> {
        let mut accepted = vec![self.accepted_range()];
        for OwnedLimit { limit, .. } in self.clinical_limits() {
            let within = self
                .table()
                .map(|table| table.ranges_within(limit))
                .unwrap_or_default();
            accepted = Range::common_to(&accepted, &within);
        }
        accepted
    }

    /// Whether a range or the limit on alerts asks for a higher threshold.
    pub fn is_too_low(&self, threshold: f64) -> bool {
        self.accepted_range().min.is_some_and(|min| threshold < min)
            || self.misses_a_limit_on(Measure::Alerts, threshold)
    }

    /// Whether a range or the limit on sensitivity asks for a lower threshold.
    pub fn is_too_high(&self, threshold: f64) -> bool {
        self.accepted_range().max.is_some_and(|max| threshold > max)
            || self.misses_a_limit_on(Measure::Sensitivity, threshold)
    }

    /// A limit that no row of the release's table can show is missed too.
    fn misses_a_limit_on(&self, measure: Measure, threshold: f64) -> bool {
        let reading = self
            .table()
            .and_then(|table| table.read(measure, threshold));
        self.clinical_limits()
            .into_iter()
            .filter(|owned| owned.limit.measure == measure)
            .any(|owned| reading.is_none_or(|reading| owned.limit.missed_by(reading).is_some()))
    }

    fn table(&self) -> Option<&'a OperatingPoints> {
        self.release?.operating_points.as_ref()
    }

    /// Whether a threshold that is refused here moves into those that are accepted, or toward them.
    /// Such a move may be of any size, so that a tightened policy can be met in one edit.
    pub fn is_way_back(&self, from: f64, to: f64) -> bool {
        let leads_to = |range: &Range| {
            if from < to {
                range.min.is_some_and(|min| from < min) && range.max.is_none_or(|max| to <= max)
            } else {
                range.max.is_some_and(|max| from > max) && range.min.is_none_or(|min| to >= min)
            }
        };
        !self.is_inside(from) && self.ranges_to_reach().iter().any(leads_to)
    }

    pub fn is_inside(&self, threshold: f64) -> bool {
        self.ranges_to_reach()
            .iter()
            .any(|range| range.contains(threshold))
    }

    fn ranges_to_reach(&self) -> Vec<Range> {
        let accepted = self.accepted_thresholds();
        if accepted.is_empty() {
            // No threshold meets the clinical limits, so they point nowhere.
            return vec![self.accepted_range()];
        }
        accepted
    }
}
