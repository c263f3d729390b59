//! What the terminal and the committee's report both say of a site's alerts. Nothing here is escaped.

use crate::fleet::{AlertState, Alerts, Estimate, LeftOut, SiteAlerts};
use crate::text::counted;

pub const CAVEAT: &str = "This is a signal for a committee. A site must count its alerts as the validation did. It says nothing of sensitivity.";

/// "14.6 alerts per 100 patient-days (10.3 to 20.2), where R-12's validation gave 6.1", or why that is not known.
pub fn comparison(site: &SiteAlerts) -> String {
    let estimate = match &site.estimate {
        Ok(estimate) => estimate,
        Err(why) => return why.clone(),
    };
    let source = match &site.totals.releases[..] {
        [release] => format!("{release}'s validation"),
        releases => format!("the validations of {}", releases.join(" and ")),
    };
    format!(
        "{} alerts per 100 patient-days ({}), where {source} gave {}",
        observed(site),
        interval(site, estimate),
        validated(site)
    )
}

pub fn observed(site: &SiteAlerts) -> String {
    rate(site, site.totals.alerts.into())
}

pub fn interval(site: &SiteAlerts, estimate: &Estimate) -> String {
    let [least, most] = [estimate.alerts.least, estimate.alerts.most].map(|end| rate(site, end));
    format!("{least} to {most}")
}

/// Over several releases or thresholds, it is their mean by patient-days.
pub fn validated(site: &SiteAlerts) -> String {
    let [least, most] =
        [site.totals.expected.least, site.totals.expected.most].map(|end| rate(site, end));
    if least == most {
        least
    } else {
        format!("{least} to {most}")
    }
}

fn rate(site: &SiteAlerts, alerts: f64) -> String {
    let rate = site.totals.per_100(alerts);
    let decimals = if rate > 0.0 && rate < 1.0 { 2 } else { 1 };
    format!("{rate:.decimals$}")
}

/// The days of the window that are not compared, if there are any and the site has counts at all.
pub fn days_left_out(site: &SiteAlerts) -> Option<String> {
    let reasons = site.totals.left_out.iter().map(|(why, days)| {
        let why = match why {
            LeftOut::Changed => "with a change",
            LeftOut::NotObserved => "not wholly observed",
            LeftOut::MonitorsDiffer => "on which its monitors differ",
            LeftOut::NotValidated => "with no validated rate",
        };
        (*days, why)
    });
    let has_counts = !site.totals.releases.is_empty() || site.totals.days_left_out() > 0;
    let parts = reasons
        .chain([(site.days_without_counts, "without counts")])
        .filter(|(days, _)| has_counts && *days > 0)
        .map(|(days, why)| format!("{} {why}", counted(days, "day")));
    let parts = Vec::from_iter(parts);
    (!parts.is_empty()).then(|| format!("left out: {}", parts.join(", ")))
}

/// How many sites are in each state.
pub fn summary(alerts: &Alerts) -> String {
    let tally = AlertState::ALL.iter().map(|state| {
        let sites = alerts.sites.iter().filter(|site| site.state() == *state);
        format!("{} {state}", sites.count())
    });
    format!(
        "{} {}: {}.",
        counted(alerts.sites.len(), "site"),
        alerts.window,
        Vec::from_iter(tally).join(", ")
    )
}
