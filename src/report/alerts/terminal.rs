//! A line for each site, the most serious first.

use super::words;
use crate::fleet::{AlertState, Alerts, SiteAlerts};
use crate::report::style::{BAD, CAUTION, FAINT, GOOD};
use crate::report::text::{sections, unseen};
use crate::text::{escape, listed};

pub fn text(alerts: &Alerts) -> String {
    let not_running = match &alerts.not_running[..] {
        [] => String::new(),
        sites => format!("no counts, and not recorded to run: {}\n", listed(sites)),
    };
    sections([
        alerts.by_state().into_iter().map(lines).collect(),
        not_running,
        unseen(&alerts.unseen),
        format!("{}\n{}\n", words::CAVEAT, words::summary(alerts)),
    ])
}

fn lines(site: &SiteAlerts) -> String {
    let state = site.state();
    let style = match state {
        AlertState::Above | AlertState::Below => BAD,
        AlertState::Unknown => CAUTION,
        AlertState::Unclear => FAINT,
        AlertState::Within => GOOD,
    };
    let sentence = format!("{}: {}", site.site, words::comparison(site));
    let mut lines = format!("{}: {style}{state}{style:#}\n", escape(&sentence));
    if let Some(days) = words::days_left_out(site) {
        lines += &format!("  {days}\n");
    }
    lines
}
