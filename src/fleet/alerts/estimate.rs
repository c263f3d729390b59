//! The statistic: observed over expected alerts, with its interval.

use statrs::distribution::{ContinuousCDF, Gamma};

use crate::policy::{AlertRate, Between};
use crate::schema::vocabulary;

/// What a 99% interval leaves out at each end.
const TAIL: f64 = 0.005;

vocabulary! {
    /// Where a site's interval lies. Those that need most attention come first.
    AlertState {
        Above = "above",
        Below = "below",
        Unknown = "unknown",
        Unclear = "unclear",
        Within = "within",
    }
}

impl AlertState {
    pub fn is_flagged(self) -> bool {
        matches!(self, Self::Above | Self::Below)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub state: AlertState,
    /// The 99% interval of the mean count of alerts.
    pub alerts: Between,
    /// Of all that the table allows, the count nearest to the observed one.
    pub expected: f64,
    pub ratio: f64,
    /// The interval of the ratio. Its lower end is held to the higher rate, and its upper end to the lower.
    pub lower: f64,
    pub upper: f64,
}

impl Estimate {
    /// `expected` must be above 0.
    pub(super) fn new(observed: u32, expected: Between, settings: AlertRate) -> Self {
        let observed = f64::from(observed);
        let AlertRate {
            tolerance,
            dispersion,
            ..
        } = settings;
        // Poisson's exact interval, as if each `dispersion` alerts came together.
        let events = observed / dispersion;
        let alerts = Between {
            least: dispersion * gamma_quantile(TAIL, events),
            most: dispersion * gamma_quantile(1.0 - TAIL, events + 1.0),
        };
        let (lower, upper) = (alerts.least / expected.most, alerts.most / expected.least);
        let state = if lower > tolerance {
            AlertState::Above
        } else if upper < tolerance.recip() {
            AlertState::Below
        } else if lower >= tolerance.recip() && upper <= tolerance {
            AlertState::Within
        } else {
            AlertState::Unclear
        };
        let expected = observed.clamp(expected.least, expected.most);
        Self {
            state,
            alerts,
            expected,
            ratio: observed / expected,
            lower,
            upper,
        }
    }
}

fn gamma_quantile(share: f64, shape: f64) -> f64 {
    if shape == 0.0 {
        return 0.0;
    }
    let gamma = Gamma::new(shape, 1.0).expect("the shape is above 0");
    gamma.inverse_cdf(share)
}
