//! Each site's periods, drawn on one axis of time and listed in words.

use jiff::Timestamp;
use serde::Serialize;

use crate::fleet::{SitePeriod, Timeline};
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
pub fn chart(timelines: &[Timeline]) -> Option<Chart> {
    let spans = || {
        timelines.iter().flat_map(|timeline| {
            let entries = timeline.entries.iter();
            entries.map(|entry| (entry.from, timeline.end_of(entry)))
        })
    };
    let start = spans().map(|(from, _)| from).min()?;
    let end = spans().map(|(_, until)| until).max()?;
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
    for timeline in timelines
        .iter()
        .filter(|timeline| !timeline.entries.is_empty())
    {
        let mut lane = Lane {
            site: escape(&timeline.site).into_owned(),
            monitor: escape(&timeline.monitor()).into_owned(),
            dropped: timeline.dropped,
            periods: Vec::new(),
            unobserved: Vec::new(),
        };
        for entry in &timeline.entries {
            lane.periods
                .push(bar(entry.from, timeline.end_of(entry), describe(entry)));
            for gap in &entry.unobserved {
                let text = format!("Not observed: {}", words::gap(gap));
                lane.unobserved
                    .push(bar(gap.from, gap.until.unwrap_or(end), text));
            }
        }
        lanes.push(lane);
    }
    Some(Chart {
        start: words::minute(start),
        end: words::minute(end),
        lanes,
    })
}

fn describe(entry: &SitePeriod) -> String {
    let running = &entry.running;
    let what = entry.release.as_deref().or(running.model());
    let mut text = what.unwrap_or("An unstated model").to_owned();
    if let Some(threshold) = running.threshold() {
        text += &format!(" at {}", two_decimals(threshold));
    }
    text += &format!(", from {}", words::minute(entry.from));
    if let Some(until) = entry.until {
        text += &format!(" to {}", words::minute(until));
    }
    for note in [&entry.change_ref, &entry.changed_by].into_iter().flatten() {
        text += &format!(", {note}");
    }
    text
}
