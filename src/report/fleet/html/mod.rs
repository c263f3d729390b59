//! The fleet as one HTML file for a committee, which needs no network or script.
//!
//! This module words and measures everything. The template only lays it out, and escapes every value.

mod alerts;
mod attention;
mod operating_points;
mod scale;
mod timeline;

use jiff::Timestamp;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior, Value, context};
use serde::Serialize;

use super::words;
use crate::fleet::{Fleet, History, Progress, Row, Selection};
use crate::monitor::Values;
use crate::policy::{Exception, Policy, Range, Succession};
use crate::text::{counted, escape, two_decimals};
use attention::Concern;
use operating_points::Validation;
use scale::{Band, Scale, Tick};

/// An exception is marked when it has this few days left.
const EXPIRES_SOON_DAYS: i64 = 30;

#[derive(Serialize)]
struct Page<'a> {
    policy: String,
    digest: &'a str,
    approvals: Vec<String>,
    missing_approvals: Vec<String>,
    time: String,
    sources: Vec<String>,
    errors: Vec<String>,
    warnings: &'a [String],
    observed: bool,
    site_count: usize,
    ready_count: usize,
    concerned_count: usize,
    recalled_count: usize,
    concerns: Vec<Concern>,
    releases: Vec<ReleaseLine>,
    ticks: Vec<Tick>,
    sites: Vec<SiteLine>,
    validations: Vec<Validation>,
    exceptions: Vec<ExceptionLine>,
}

#[derive(Serialize)]
struct ReleaseLine {
    name: String,
    recalled: bool,
    channel: String,
    sites: usize,
    desired: usize,
    running: usize,
}

#[derive(Serialize)]
struct SiteLine {
    site: String,
    monitor: String,
    channel: String,
    desired: Point,
    /// `None` if nothing runs, or nothing was observed.
    running: Option<Point>,
    allowed: String,
    bands: Vec<Band>,
    state: &'static str,
    is_fine: bool,
    is_serious: bool,
}

/// A release, or a model in none, at a threshold.
#[derive(Serialize)]
struct Point {
    release: String,
    threshold: Option<String>,
    position: Option<f64>,
}

#[derive(Serialize)]
struct ExceptionLine {
    expires: String,
    time_left: String,
    is_urgent: bool,
    scope: String,
    rules: String,
    thresholds: String,
    reason: String,
    approved_by: String,
    is_in_use: bool,
}

pub fn html(fleet: &Fleet, policy: &Policy) -> String {
    let rows = &fleet.monitors;
    let scale = Scale::spanning(rows.iter().flat_map(thresholds_to_draw));
    let mut exceptions: Vec<_> = policy.exceptions().iter().collect();
    exceptions.sort_by_key(|exception| exception.expires);
    let concerns = attention::concerns(fleet);
    let succession = Succession::after(None, fleet.time);
    let page = Page {
        policy: plain(&fleet.policy.name),
        digest: &fleet.policy.digest,
        approvals: succession
            .counted(policy)
            .iter()
            .map(ToString::to_string)
            .collect(),
        missing_approvals: succession.missing_from(policy),
        time: fleet.time.strftime("%Y-%m-%d %H:%M UTC").to_string(),
        sources: fleet.sources.iter().map(|source| plain(source)).collect(),
        errors: fleet.unseen.iter().map(ToString::to_string).collect(),
        warnings: &fleet.warnings,
        observed: fleet.observed,
        site_count: fleet.site_count(),
        ready_count: rows.iter().filter(|row| row.is_confirmed()).count(),
        concerned_count: concerns.iter().map(Concern::site_count).sum(),
        recalled_count: concerns
            .iter()
            .filter(|concern| concern.is_a_recall())
            .map(Concern::site_count)
            .sum(),
        concerns,
        releases: fleet.releases.iter().flat_map(release_lines).collect(),
        ticks: scale.ticks(),
        sites: rows.iter().map(|row| site_line(row, &scale)).collect(),
        validations: operating_points::validations(rows, policy),
        exceptions: exceptions
            .into_iter()
            .map(|exception| exception_line(exception, rows, fleet.time))
            .collect(),
    };
    let timelines = rows.iter().filter_map(|row| row.timeline.as_ref());
    let timelines = Vec::from_iter(timelines.map(Selection::whole));
    let values = context! {
        head => head(),
        alerts => chart(include_str!("alerts.html"), fleet.alerts.as_ref().map(alerts::chart)),
        timeline => timeline_table(&timelines),
        checkpoints => Value::from(Serde(&fleet.checkpoints)),
        ..Value::from(Serde(&page))
    };
    render(include_str!("report.html"), values) + "\n"
}

pub fn history_html(history: &History<'_>) -> String {
    let notes: Vec<_> = words::notes(history).map(|note| plain(&note)).collect();
    let totals = history
        .totals
        .iter()
        .map(|total| words::total(total).map(|cell| plain(&cell)));
    let approvals = (history.policies.iter().copied().flat_map(words::approvals))
        .map(|row| row.map(|cell| plain(&cell)));
    let errors: Vec<_> = history.unseen.iter().map(ToString::to_string).collect();
    let values = context! {
        head => head(),
        timeline => timeline_table(&history.monitors),
        totals => Value::from(Serde(Vec::from_iter(totals))),
        approvals => Value::from(Serde(Vec::from_iter(approvals))),
        checkpoints => Value::from(Serde(history.checkpoints)),
        notes => notes,
        errors => errors,
    };
    render(include_str!("history.html"), values) + "\n"
}

fn head() -> Value {
    Value::from_safe_string(include_str!("head.html").to_owned())
}

fn timeline_table(timelines: &[Selection<'_>]) -> Value {
    chart(include_str!("timeline.html"), timeline::chart(timelines))
}

/// Markup, which is empty if there is nothing to draw.
fn chart(template: &str, chart: Option<impl Serialize>) -> Value {
    Value::from_safe_string(match chart {
        Some(chart) => render(template, context! { chart => Value::from(Serde(&chart)) }),
        None => String::new(),
    })
}

fn render(template: &str, values: Value) -> String {
    let mut templates = Environment::new();
    templates.set_undefined_behavior(UndefinedBehavior::Strict);
    // The name's ending is what turns escaping on.
    templates
        .render_named_str("page.html", template, values)
        .expect("each template fits its values")
}

/// The template escapes markup. This spells out what is invisible or turns text around.
fn plain(text: &str) -> String {
    escape(text).into_owned()
}

fn thresholds_to_draw(row: &Row) -> impl Iterator<Item = f64> {
    let running = row.running.as_ref().and_then(Values::threshold);
    let bounds = row
        .allowed_thresholds
        .iter()
        .flat_map(|range| [range.min, range.max]);
    bounds
        .chain([row.desired.threshold(), running])
        .flatten()
        .filter(|value| value.is_finite())
}

fn release_lines(release: &Progress) -> impl Iterator<Item = ReleaseLine> {
    release.channels.iter().map(|channel| ReleaseLine {
        name: plain(&release.name),
        recalled: release.recalled,
        channel: plain(&channel.name),
        sites: channel.sites,
        desired: channel.desired,
        running: channel.running,
    })
}

fn site_line(row: &Row, scale: &Scale) -> SiteLine {
    let point = |release: &Option<String>, values: &Values| {
        let threshold = values.threshold().filter(|threshold| threshold.is_finite());
        Point {
            release: plain(
                release
                    .as_deref()
                    .or(values.model())
                    .unwrap_or("not stated"),
            ),
            threshold: threshold.map(two_decimals),
            position: threshold.map(|threshold| scale.position(threshold)),
        }
    };
    let running = match &row.running {
        Some(running) if !row.has_no_pods => Some(point(&row.running_release, running)),
        _ => None,
    };
    let band = |range: &Range| Band {
        from: scale.position(range.min.unwrap_or(0.0)),
        to: scale.position(range.max.unwrap_or(1.0)),
    };
    let is_serious = row.running_recall.is_some() || !row.rules.is_empty();
    SiteLine {
        site: plain(row.site.as_deref().unwrap_or("no site")),
        monitor: plain(&row.monitor()),
        channel: plain(row.channel.as_deref().unwrap_or_default()),
        desired: point(&row.release, &row.desired),
        running,
        allowed: words::ranges(&row.allowed_thresholds),
        bands: row.allowed_thresholds.iter().map(band).collect(),
        state: words::state(row),
        is_fine: row.is_confirmed() && !is_serious,
        is_serious,
    }
}

fn exception_line(exception: &Exception, rows: &[Row], now: Timestamp) -> ExceptionLine {
    let days_left = exception.end().duration_since(now).as_hours() / 24;
    let time_left = match usize::try_from(days_left) {
        Ok(0) if now < exception.end() => "ends today".to_owned(),
        Ok(days) if days > 0 => counted(days, "day") + " left",
        _ => "expired".to_owned(),
    };
    let (site, monitor) = exception.scope();
    let citation = exception.citation();
    let uses_it = |row: &Row| {
        site.is_none_or(|site| row.site.as_deref() == Some(site))
            && monitor.is_none_or(|monitor| monitor == format!("{}/{}", row.namespace, row.name))
            && row
                .findings()
                .any(|finding| finding.exception() == Some(&citation))
    };
    ExceptionLine {
        expires: exception.expires.to_string(),
        time_left,
        is_urgent: days_left <= EXPIRES_SOON_DAYS,
        scope: plain(&Vec::from_iter(site.into_iter().chain(monitor)).join(", ")),
        rules: words::rules(&exception.rules, ", "),
        thresholds: words::range(exception.threshold.unwrap_or_default()),
        reason: plain(exception.reason.trim()),
        approved_by: plain(&exception.approved_by),
        is_in_use: rows.iter().any(uses_it),
    }
}
