//! Each site's periods, drawn on one axis of time and listed in words.

use jiff::Timestamp;
use serde::Serialize;

use crate::fleet::{Selection, SitePeriod};
use crate::report::fleet::words;
use crate::text::{escape, two_decimals};

/// So that a period of a minute still shows on an axis of a year.
const NARROWEST: f64 = 0.4;

#[derive(Serialize)]
pub struct Chart {
    start: String,
    end: String,
    lanes: Vec<Lane>,
}

#[derive(Serialize)]
struct Lane {
    site: String,
    monitor: String,
    dropped: i64,
    periods: Vec<Bar>,
    unobserved: Vec<Bar>,
}

/// Its place is in percent of the axis.
#[derive(Serialize)]
struct Bar {
    x: f64,
    width: f64,
    text: String,
}

/// `None` if there is no period to draw.
pub fn chart(monitors: &[Selection<'_>]) -> Option<Chart> {
    let entries = || monitors.iter().flat_map(|monitor| &monitor.periods);
    let start = entries().map(|entry| entry.period.from).min()?;
    let end = entries().map(|entry| entry.last_seen).max()?;
    let length = end.duration_since(start).as_secs_f64().max(1.0);
    let position = |time: Timestamp| {
        let share = time.duration_since(start).as_secs_f64() / length;
        (share.clamp(0.0, 1.0) * 1000.0).round() / 10.0
    };
    let bar = |from, until, text: String| Bar {
        x: position(from),
        width: ((position(until) - position(from)).max(NARROWEST) * 10.0).round() / 10.0,
        text: escape(&text).into_owned(),
    };

    let mut lanes = Vec::new();
    for monitor in monitors
        .iter()
        .filter(|monitor| !monitor.periods.is_empty())
    {
        let timeline = monitor.timeline;
        let mut lane = Lane {
            site: escape(&timeline.site).into_owned(),
            monitor: escape(&timeline.monitor()).into_owned(),
            dropped: timeline.dropped,
            periods: Vec::new(),
            unobserved: Vec::new(),
        };
        for entry in &monitor.periods {
            lane.periods
                .push(bar(entry.period.from, entry.last_seen, describe(entry)));
        }
        for gap in monitor.all_unobserved() {
            let text = format!("Not observed: {}", words::gap(&gap));
            lane.unobserved
                .push(bar(gap.from, gap.until.unwrap_or(end), text));
        }
        lanes.push(lane);
    }
    Some(Chart {
        start: words::minute(start),
        end: words::minute(end),
        lanes,
    })
}

fn describe(
    SitePeriod {
        period, changed_by, ..
    }: &SitePeriod,
) -> String {
    let running = &period.running;
    let what = period.release.as_deref().or(running.model());
    let mut text = what.unwrap_or("An unstated model").to_owned();
    if let Some(threshold) = running.threshold() {
        text += &format!(" at {}", two_decimals(threshold));
    }
    text += &format!(", from {}", words::minute(period.from));
    if let Some(until) = period.until {
        text += &format!(" to {}", words::minute(until));
    }
    for note in [&period.change_ref, changed_by].into_iter().flatten() {
        text += &format!(", {note}");
    }
    text
}
