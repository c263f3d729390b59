//! A few series for each monitor, from which a dashboard shows the fleet.

use std::fmt;
use std::sync::Arc;

use prometheus_client::collector::Collector;
use prometheus_client::encoding::DescriptorEncoder;
use prometheus_client::metrics::MetricType;

use crate::monitor::{ConditionStatus, Monitor, ObjectKey, Observer};
use crate::policy::Policy;

/// Each series is written as it is worked out. A `Family` would hold them all first.
#[derive(Debug)]
pub(super) struct SiteMetrics {
    /// Each with the threshold that its runtime states.
    monitors: Vec<(Arc<Monitor>, Option<f64>)>,
    policy: Option<Arc<Policy>>,
}

impl SiteMetrics {
    pub fn new(
        monitors: Vec<(ObjectKey, Arc<Monitor>)>,
        policy: Option<Arc<Policy>>,
        observer: &dyn Observer,
    ) -> Self {
        let observe = |(_, monitor): (_, Arc<Monitor>)| {
            let runtime = observer.observe(&monitor.target()).ok();
            (
                monitor,
                runtime.and_then(|runtime| runtime.values.threshold()),
            )
        };
        Self {
            monitors: monitors.into_iter().map(observe).collect(),
            policy,
        }
    }

    fn encode_info(&self, encoder: &mut DescriptorEncoder<'_>) -> fmt::Result {
        let help = "Each monitor's site, channel, desired release and Ready.";
        let mut family =
            encoder.encode_descriptor("monitor_info", help, None, MetricType::Gauge)?;
        for (monitor, _) in &self.monitors {
            let spec = monitor.desired();
            let release = (self.policy.as_ref()).and_then(|policy| policy.release_name(spec));
            let ready =
                (monitor.status()).map_or(ConditionStatus::Unknown, |status| status.ready().0);
            let details = [
                ("channel", spec.channel().unwrap_or_default()),
                ("release", release.unwrap_or_default()),
                ("ready", ready.name()),
            ];
            family
                .encode_family(&(labels(monitor), details))?
                .encode_gauge(&1.0)?;
        }
        Ok(())
    }
}

impl Collector for SiteMetrics {
    fn encode(&self, mut encoder: DescriptorEncoder<'_>) -> fmt::Result {
        self.encode_info(&mut encoder)?;
        let all = || self.monitors.iter();
        encode_thresholds(
            &mut encoder,
            "monitor_desired_threshold",
            "The threshold that each monitor desires.",
            all().filter_map(|(monitor, _)| Some((&**monitor, monitor.desired().threshold()?))),
        )?;
        encode_thresholds(
            &mut encoder,
            "monitor_running_threshold",
            "The threshold that each monitor's runtime states, if it does.",
            all().filter_map(|(monitor, running)| Some((&**monitor, (*running)?))),
        )
    }
}

fn encode_thresholds<'a>(
    encoder: &mut DescriptorEncoder<'_>,
    name: &str,
    help: &str,
    thresholds: impl Iterator<Item = (&'a Monitor, f64)>,
) -> fmt::Result {
    let mut family = encoder.encode_descriptor(name, help, None, MetricType::Gauge)?;
    for (monitor, threshold) in thresholds {
        family
            .encode_family(&labels(monitor))?
            .encode_gauge(&threshold)?;
    }
    Ok(())
}

/// The label is `monitor`, as `namespace/name`, because Prometheus gives `namespace` to the scraped pod.
fn labels(monitor: &Monitor) -> [(&'static str, String); 2] {
    let site = monitor.desired().site().unwrap_or_default();
    [
        ("monitor", monitor.key().to_string()),
        ("site", site.to_owned()),
    ]
}
