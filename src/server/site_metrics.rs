//! A few series for each monitor, from which a dashboard shows the fleet.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

use crate::monitor::{ConditionStatus, Monitor, ObjectKey, Observer};
use crate::policy::Policy;

type Gauges = Family<Vec<(&'static str, String)>, Gauge<f64, AtomicU64>>;

/// The label is `monitor`, as `namespace/name`, because Prometheus gives `namespace` to the scraped pod.
pub(super) fn register(
    registry: &mut Registry,
    monitors: &[(ObjectKey, Arc<Monitor>)],
    policy: Option<&Policy>,
    observer: &dyn Observer,
) {
    let info = Gauges::default();
    let desired = Gauges::default();
    let running = Gauges::default();
    for (key, monitor) in monitors {
        let spec = monitor.desired();
        let mut labels = vec![
            ("monitor", key.to_string()),
            ("site", spec.site().unwrap_or_default().to_owned()),
        ];
        if let Some(threshold) = spec.threshold() {
            desired.get_or_create(&labels).set(threshold);
        }
        if let Some(threshold) = running_threshold(monitor, observer) {
            running.get_or_create(&labels).set(threshold);
        }
        let release = policy.and_then(|policy| policy.release_name(spec));
        let ready = monitor
            .status()
            .map_or(ConditionStatus::Unknown, |status| status.ready().0);
        labels.extend([
            ("channel", spec.channel().unwrap_or_default().to_owned()),
            ("release", release.unwrap_or_default().to_owned()),
            ("ready", ready.name().to_owned()),
        ]);
        info.get_or_create(&labels).set(1.0);
    }
    registry.register(
        "monitor_info",
        "Each monitor's site, channel, desired release and Ready",
        info,
    );
    registry.register(
        "monitor_desired_threshold",
        "The threshold that each monitor desires",
        desired,
    );
    registry.register(
        "monitor_running_threshold",
        "The threshold that each monitor's runtime states, if it does",
        running,
    );
}

fn running_threshold(monitor: &Monitor, observer: &dyn Observer) -> Option<f64> {
    let runtime = observer.observe(&monitor.target()).ok()?;
    runtime.values.threshold()
}
