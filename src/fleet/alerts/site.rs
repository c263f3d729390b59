//! Joins one site's counts to what it ran on each day.

use std::collections::BTreeMap;

use jiff::civil::Date;

use super::counts::Count;
use super::estimate::{AlertState, Estimate};
use super::window::{Window, span_of};
use crate::fleet::history::{Span, Stretch};
use crate::policy::{AlertRate, Between, Policy, ValidatedRate};
use crate::schema::vocabulary;

vocabulary! {
    /// Why a day's counts are not compared.
    LeftOut {
        Changed = "changed",
        NotObserved = "not-observed",
        MonitorsDiffer = "monitors-differ",
        NotValidated = "not-validated",
    }
}

pub struct SiteAlerts {
    pub site: String,
    pub totals: Totals,
    pub days_without_counts: usize,
    /// Or why there is none.
    pub estimate: Result<Estimate, String>,
}

/// Of the days that are compared.
#[derive(Default)]
pub struct Totals {
    pub alerts: u32,
    pub patient_days: f64,
    pub expected: Between,
    pub releases: Vec<String>,
    last_day: Option<Date>,
    /// The other days that have counts.
    pub left_out: BTreeMap<LeftOut, usize>,
}

/// A stretch, and the rate that it is held to or why there is none.
struct Promise<'a> {
    stretch: &'a Stretch<'a>,
    rate: Result<ValidatedRate<'a>, String>,
}

impl SiteAlerts {
    /// `counts` and `stretches` are those in the `window`.
    pub(super) fn new(
        site: &str,
        window: Window,
        counts: &[Count],
        stretches: &[Stretch<'_>],
        policy: &Policy,
    ) -> Self {
        let promises = Vec::from_iter(stretches.iter().map(|stretch| Promise {
            stretch,
            rate: policy.validated_rate(stretch.period),
        }));
        let mut totals = Totals::default();
        for count in counts {
            match rate_on(span_of(count.day), &promises) {
                Ok(rate) => totals.add(count, rate),
                Err(why) => *totals.left_out.entry(why).or_default() += 1,
            }
        }
        let settings = policy.alert_rate();
        Self {
            site: site.to_owned(),
            estimate: estimate(&totals, counts, &promises, window, settings),
            days_without_counts: usize::from(settings.days) - counts.len(),
            totals,
        }
    }

    pub fn state(&self) -> AlertState {
        let estimate = self.estimate.as_ref();
        estimate.map_or(AlertState::Unknown, |estimate| estimate.state)
    }
}

impl Totals {
    fn add(&mut self, count: &Count, rate: &ValidatedRate<'_>) {
        self.alerts += count.alerts;
        self.patient_days += count.patient_days;
        self.expected.least += count.patient_days * rate.per_100.least / 100.0;
        self.expected.most += count.patient_days * rate.per_100.most / 100.0;
        self.last_day = Some(count.day);
        if !self.releases.iter().any(|name| name == rate.release) {
            self.releases.push(rate.release.to_owned());
        }
    }

    pub fn days_left_out(&self) -> usize {
        self.left_out.values().sum()
    }

    /// `alerts` as a rate, in the unit of the validation.
    pub fn per_100(&self, alerts: f64) -> f64 {
        100.0 * alerts / self.patient_days
    }
}

/// Of what was seen to run for all of `day`. A count is of the whole site, so its other monitors must promise the same.
fn rate_on<'a>(day: Span, promises: &'a [Promise<'a>]) -> Result<&'a ValidatedRate<'a>, LeftOut> {
    let possible = || (promises.iter()).filter(|promise| promise.stretch.may_have_run_in(day));
    let Some(seen) = possible().find(|promise| promise.stretch.was_seen_throughout(day)) else {
        let mut values = possible().map(|promise| &promise.stretch.period.running);
        let first = values.next();
        let has_changed = values.any(|later| Some(later) != first);
        return Err(if has_changed {
            LeftOut::Changed
        } else {
            LeftOut::NotObserved
        });
    };
    if possible().any(|other| other.rate != seen.rate) {
        return Err(LeftOut::MonitorsDiffer);
    }
    seen.rate.as_ref().or(Err(LeftOut::NotValidated))
}

/// Or why the `totals` do not speak for the site.
fn estimate(
    totals: &Totals,
    counts: &[Count],
    promises: &[Promise<'_>],
    window: Window,
    settings: AlertRate,
) -> Result<Estimate, String> {
    let last_count = counts.last().ok_or("it has no counts in the window")?;
    let estimate = (totals.expected.least > 0.0)
        .then(|| Estimate::new(totals.alerts, totals.expected, settings));
    if let Some(estimate) = estimate.filter(|estimate| estimate.state.is_flagged()) {
        return Ok(estimate);
    }

    // Earlier days can flag a site, but cannot clear what it has run since.
    let end = window.span().end;
    let latest = || {
        promises
            .iter()
            .filter(|promise| promise.stretch.lasts_until(end))
    };
    if let Some(why) = latest().find_map(|promise| promise.rate.as_ref().err()) {
        return Err(why.clone());
    }
    let last_compared = totals.last_day.ok_or("none of its days can be compared")?;
    let estimate = estimate.ok_or("it has no patient-days")?;
    let has_newer_counts = window.is_in_the_newer_half(last_count.day);
    let would_be_cleared = estimate.state == AlertState::Within && latest().next().is_some();
    if !window.is_in_the_newer_half(last_compared) && (has_newer_counts || would_be_cleared) {
        return Err(format!("no day after {last_compared} can be compared"));
    }
    Ok(estimate)
}
