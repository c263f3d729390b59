//! Each site's interval against the band that is tolerated, on a scale on which twice and half are equally far.

use serde::Serialize;

use super::plain;
use super::scale::{Band, Tick};
use crate::fleet::{AlertState, Alerts, SiteAlerts};
use crate::report::alerts::words;
use crate::text::listed;

#[derive(Serialize)]
pub struct Chart {
    summary: String,
    caveat: &'static str,
    tolerance: f64,
    band: Band,
    ticks: Vec<Tick>,
    lines: Vec<Line>,
    not_running: Option<String>,
}

#[derive(Serialize)]
struct Line {
    site: String,
    state: AlertState,
    is_flagged: bool,
    left_out: Option<String>,
    figures: Option<Figures>,
    /// Why there are no figures.
    why: Option<String>,
}

#[derive(Serialize)]
struct Figures {
    observed: String,
    interval: String,
    validated: String,
    releases: String,
    ratio: f64,
    bar: Band,
}

/// From one over this ratio to this ratio.
struct LogScale(f64);

impl LogScale {
    /// From 0 to 100. A ratio beyond the scale, as 0 always is, is drawn at its end.
    fn position(&self, ratio: f64) -> f64 {
        (500.0 + 500.0 * ratio.log(self.0).clamp(-1.0, 1.0)).round() / 10.0
    }

    fn band(&self, from: f64, to: f64) -> Band {
        Band {
            from: self.position(from),
            to: self.position(to),
        }
    }
}

pub fn chart(alerts: &Alerts) -> Chart {
    let tolerance = alerts.settings.tolerance;
    // The first tick is outside the band, and the scale ends at the second.
    let step = tolerance.floor() + 1.0;
    let scale = LogScale(step * step);
    let ticks = (-2..=2).map(|power: i32| Tick {
        label: match power {
            ..0 => format!("1/{}", step.powi(-power)),
            0.. => step.powi(power).to_string(),
        },
        position: scale.position(step.powi(power)),
    });
    Chart {
        summary: words::summary(alerts),
        caveat: words::CAVEAT,
        tolerance,
        band: scale.band(tolerance.recip(), tolerance),
        ticks: ticks.collect(),
        lines: (alerts.by_state().into_iter())
            .map(|site| line(site, &scale))
            .collect(),
        not_running: (!alerts.not_running.is_empty()).then(|| listed(&alerts.not_running)),
    }
}

fn line(site: &SiteAlerts, scale: &LogScale) -> Line {
    let figures = site.estimate.as_ref().ok().map(|estimate| Figures {
        observed: words::observed(site),
        interval: words::interval(site, estimate),
        validated: words::validated(site),
        releases: listed(&site.totals.releases),
        ratio: scale.position(estimate.ratio),
        bar: scale.band(estimate.lower, estimate.upper),
    });
    Line {
        site: plain(&site.site),
        state: site.state(),
        is_flagged: site.state().is_flagged(),
        left_out: words::days_left_out(site),
        figures,
        why: site.estimate.as_ref().err().map(|why| plain(why)),
    }
}
