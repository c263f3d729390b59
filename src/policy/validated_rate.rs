//! The alert rate that a validation promises for what a site ran.

use super::document::{AlertRate, Release};
use super::validation::{Measure, Reading};
use super::{Match, Policy};
use crate::monitor::{Field, Period};
use crate::text::two_decimals;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Between {
    pub least: f64,
    pub most: f64,
}

#[derive(Debug, PartialEq)]
pub struct ValidatedRate<'a> {
    pub release: &'a str,
    /// Alerts per 100 patient-days. Both ends are above 0, and differ only between two rows.
    pub per_100: Between,
}

impl Policy {
    pub fn alert_rate(&self) -> AlertRate {
        self.spec.alert_rate
    }

    /// Or why there is none.
    pub fn validated_rate(&self, period: &Period) -> Result<ValidatedRate<'_>, String> {
        let release = self
            .release_in(period)
            .ok_or("it runs versions that are in no release")?;
        let threshold = period.running.threshold();
        let threshold = threshold.ok_or("its runtime states no threshold")?;
        let table = release.operating_points.as_ref();
        let (least, most) = match table.and_then(|table| table.read(Measure::Alerts, threshold)) {
            Some(Reading::Exact(rate)) => (rate, rate),
            Some(Reading::Between(one, other)) => (one.min(other), one.max(other)),
            None => (0.0, 0.0),
        };
        if least == 0.0 {
            return Err(format!(
                "{} has no validated alert rate at the threshold {}",
                release.name,
                two_decimals(threshold)
            ));
        }
        Ok(ValidatedRate {
            release: &release.name,
            per_100: Between { least, most },
        })
    }

    /// By its versions, since a release may have been added or renamed after the period began.
    fn release_in(&self, period: &Period) -> Option<&Release> {
        let values = period.running.with(Field::SiteId, Some(&period.site));
        let recorded = self.releases_of(values.model()).find(|release| {
            period.release.as_ref() == Some(&release.name)
                && release.has_versions(&values) != Match::No
        });
        match recorded {
            // A period has no channel, so only that name tells apart releases that differ in theirs.
            Some(release) if release.channels.is_some() => recorded,
            _ => self.release_of(&values).or(recorded),
        }
    }
}
