//! The chart's alert rules, evaluated by a real Prometheus that scrapes made-up fleets.
//!
//! Each fleet has its own prefix in place of `riskgate_`, and its own copy of the rules, so that one
//! Prometheus judges them all at once. There an alert counts as soon as it is pending. promtool, which
//! makes up the time, tells when it fires.

use std::collections::BTreeSet;
use std::fmt::Write;

use jiff::Timestamp;

use super::prometheus::Prometheus;
use crate::support::*;

const DAY: i64 = 86_400;
const EXCEPTION: &str = r#"exception_expiry_timestamp_seconds,site="seoul""#;
const POLICY_FAILING: &str = r#"reload_failing,what="policy""#;
const UNKNOWN_MONITORS: &str = r#"monitors,ready="Unknown""#;

#[derive(Clone, Copy)]
enum Sample {
    Is(i64),
    /// The present Unix time plus so many seconds. As a counter, it keeps rising.
    NowPlus(i64),
}
use Sample::{Is, NowPlus};

/// What a healthy replica that does not lead exports, as a name and perhaps a label.
const HEALTHY: [(&str, Sample); 17] = [
    ("policy_info", Is(1)),
    (POLICY_FAILING, Is(0)),
    ("certificate_expiry_timestamp_seconds", NowPlus(8 * DAY)),
    (EXCEPTION, NowPlus(8 * DAY)),
    ("log_lines_lost_total", Is(0)),
    ("cache_current", Is(1)),
    ("cache_bytes", Is(89)),
    ("cache_limit_bytes", Is(100)),
    ("monitor_cache_bytes", Is(89)),
    ("monitor_cache_limit_bytes", Is(100)),
    ("record_bytes", Is(255 << 20)),
    ("leader", Is(0)),
    ("controller_failing", Is(0)),
    ("monitors_breaking_policy", Is(0)),
    ("monitors_running_recalled", Is(0)),
    (r#"monitors,ready="True""#, Is(3)),
    (UNKNOWN_MONITORS, Is(0)),
];

/// For each fleet: the one metric in which its leader differs from health, and the alert for that.
const FLEETS: [(&str, Sample, Option<&str>); 16] = [
    ("policy_info", Is(1), None),
    ("log_lines_lost_total", Is(9), None),
    (EXCEPTION, NowPlus(-DAY), None),
    (
        EXCEPTION,
        NowPlus(6 * DAY),
        Some("RiskgateExceptionExpiring"),
    ),
    (POLICY_FAILING, Is(1), Some("RiskgateReloadFailing")),
    (
        "certificate_expiry_timestamp_seconds",
        NowPlus(6 * DAY),
        Some("RiskgateCertificateExpiring"),
    ),
    (
        "log_lines_lost_total",
        NowPlus(0),
        Some("RiskgateLogLinesLost"),
    ),
    ("cache_current", Is(0), Some("RiskgateCacheStale")),
    ("cache_bytes", Is(91), Some("RiskgateCacheNearlyFull")),
    (
        "monitor_cache_bytes",
        Is(91),
        Some("RiskgateMonitorCacheNearlyFull"),
    ),
    ("record_bytes", Is(257 << 20), Some("RiskgateRecordLarge")),
    ("leader", Is(0), Some("RiskgateNoLeader")),
    (
        "controller_failing",
        Is(1),
        Some("RiskgateControllerFailing"),
    ),
    (
        "monitors_breaking_policy",
        Is(1),
        Some("RiskMonitorBreaksPolicy"),
    ),
    (
        "monitors_running_recalled",
        Is(1),
        Some("RiskMonitorRunsRecalledVersion"),
    ),
    (UNKNOWN_MONITORS, Is(1), Some("RiskMonitorNotReady")),
];

/// Each series of a fleet's two replicas, with its labels. The leader has the `fault`.
fn samples(faulty: &str, fault: Sample) -> Vec<(String, Sample)> {
    let mut samples = Vec::new();
    for (metric, healthy) in HEALTHY {
        let of_leader = match metric {
            _ if metric == faulty => fault,
            "leader" => Is(1),
            _ => healthy,
        };
        let (name, label) = metric.split_once(',').unwrap_or((metric, ""));
        for (pod, sample) in [("a", of_leader), ("b", healthy)] {
            samples.push((format!(r#"{name}{{pod="{pod}",{label}}}"#), sample));
        }
    }
    samples
}

/// The metrics of every fleet.
fn exposition() -> String {
    let mut text = String::new();
    for (fleet, (faulty, fault, _)) in FLEETS.into_iter().enumerate() {
        for (series, sample) in samples(faulty, fault) {
            let value = match sample {
                Is(value) => value,
                NowPlus(seconds) => Timestamp::now().as_second() + seconds,
            };
            writeln!(text, "fleet{fleet}_{series} {value}").unwrap();
        }
    }
    text
}

#[test]
#[ignore = "needs Prometheus"]
fn each_alert_is_raised_by_its_own_fault_and_by_nothing_else() {
    let chart_rules = project_file("deploy/chart/files/alerts.yaml");
    let (group_head, group_rules) = chart_rules.split_once("    rules:\n").unwrap();
    // One more fleet than exports anything, which is therefore down.
    let down = FLEETS.len();
    let mut rules = format!("{group_head}    rules:\n");
    for fleet in 0..=down {
        rules += &group_rules
            .replace("riskgate_", &format!("fleet{fleet}_"))
            .replace("- alert: ", &format!("- alert: fleet{fleet}_"));
    }
    let mut expected = BTreeSet::from([format!("fleet{down}_RiskgateDown")]);
    for (fleet, (_, _, alert)) in FLEETS.iter().enumerate() {
        expected.extend(alert.map(|alert| format!("fleet{fleet}_{alert}")));
    }
    let defined = chart_rules.matches("- alert: ").count();
    assert_eq!(
        expected.len(),
        defined,
        "every alert needs a fleet that raises it"
    );

    let exporter = mock(|_, _| ("200 OK", exposition()));
    let mut prometheus = Prometheus::start(exporter, &rules);

    let mut raised = || {
        let reply = prometheus.get("alerts")?;
        let alerts = reply["data"]["alerts"].as_array()?.iter();
        let names = alerts.map(|alert| alert["labels"]["alertname"].as_str().unwrap().to_owned());
        Some(BTreeSet::from_iter(names))
    };
    // Until the first scrape, every fleet counts as down.
    let mut last = None;
    eventually("exactly the expected alerts are raised", || {
        let now = raised();
        if now != last
            && let Some(names) = &now
        {
            println!(
                "missing or extra: {:?}",
                Vec::from_iter(names.symmetric_difference(&expected))
            );
        }
        last = now;
        last.as_ref() == Some(&expected)
    });
}

/// How many minutes a fault must last for its alert to fire.
fn delay_of(alert: &str) -> u32 {
    match alert {
        "RiskMonitorRunsRecalledVersion"
        | "RiskgateCertificateExpiring"
        | "RiskgateRecordLarge"
        | "RiskgateExceptionExpiring" => 0,
        // A counter takes two samples to show a rise.
        "RiskgateLogLinesLost" => 1,
        "RiskgateDown" | "RiskgateNoLeader" => 2,
        "RiskgateReloadFailing" | "RiskgateCacheStale" | "RiskgateControllerFailing" => 5,
        "RiskgateCacheNearlyFull"
        | "RiskgateMonitorCacheNearlyFull"
        | "RiskMonitorBreaksPolicy" => 15,
        "RiskMonitorNotReady" => 30,
        other => panic!("{other} has no expected delay"),
    }
}

/// A test for promtool: with these series, `alert` alone fires, and not before its delay.
fn promtool_case(series: Vec<Value>, alert: Option<&str>) -> Value {
    let firing_at = |minute: u32, alert: Option<&str>| {
        let sample =
            alert.map(|alert| json!({"labels": format!(r#"{{alertname="{alert}"}}"#), "value": 1}));
        json!({
            "expr": r#"count by (alertname) (ALERTS{alertstate="firing"})"#,
            "eval_time": format!("{minute}m"),
            "exp_samples": Vec::from_iter(sample),
        })
    };
    let mut checks = vec![firing_at(35, alert)];
    if let Some(delay) = alert.map(delay_of) {
        checks.push(firing_at(delay, alert));
        checks.extend(delay.checked_sub(1).map(|minute| firing_at(minute, None)));
    }
    json!({"interval": "1m", "input_series": series, "promql_expr_test": checks})
}

#[test]
#[ignore = "needs promtool"]
fn each_alert_fires_after_its_delay_and_a_recalled_version_at_once() {
    let mut cases = vec![promtool_case(Vec::new(), Some("RiskgateDown"))];
    for (faulty, fault, alert) in FLEETS {
        let mut series = Vec::new();
        for (name, sample) in samples(faulty, fault) {
            // promtool's clock starts at 0.
            let values = match sample {
                Is(value) => format!("{value}+0x40"),
                NowPlus(seconds) => format!("{seconds}+60x40"),
            };
            series.push(json!({"series": format!("riskgate_{name}"), "values": values}));
        }
        cases.push(promtool_case(series, alert));
    }
    let tests = json!({"rule_files": [project("deploy/chart/files/alerts.yaml")], "tests": cases});
    let folder = Folder::with(&[("tests.json", &tests.to_string())]);
    folder
        .command("promtool", "test rules tests.json")
        .run()
        .exits(0)
        .says("SUCCESS");
}
