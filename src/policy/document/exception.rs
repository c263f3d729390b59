//! An approved departure from the rules.

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::range::Range;
use super::shapes::{Day, MonitorName, Text};
use crate::monitor::{DnsLabel, RuleId};
use crate::text::escape;

#[derive(Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(deny_unknown_fields)]
pub struct Exception {
    /// The rules whose errors become warnings. Any but schema.
    #[schemars(length(min = 1))]
    pub rules: Vec<RuleId>,
    /// The siteId that this applies to. Give this, monitor, or both.
    #[schemars(with = "Option<DnsLabel>")]
    pub site: Option<String>,
    /// The monitor that this applies to, as namespace/name.
    #[schemars(with = "Option<MonitorName>")]
    pub monitor: Option<String>,
    /// The thresholds at which this holds. A side that is left out keeps its usual limit.
    pub threshold: Option<Range>,
    #[schemars(with = "Text")]
    pub reason: String,
    #[schemars(with = "Text")]
    pub approved_by: String,
    /// The last day on which this holds, in UTC.
    #[schemars(with = "Day")]
    pub expires: Date,
}

impl Exception {
    /// The first moment at which this no longer holds.
    pub fn end(&self) -> Timestamp {
        self.expires
            .tomorrow()
            .and_then(|next| Offset::UTC.to_timestamp(next.into()))
            .unwrap_or(Timestamp::MAX)
    }

    /// The site and the monitor that this is for, each if it names one.
    pub fn scope(&self) -> (Option<&str>, Option<&str>) {
        (self.site.as_deref(), self.monitor.as_deref())
    }

    /// The reason, who approved it, and its last day.
    pub fn citation(&self) -> String {
        format!(
            "{}, approved by {}, until {}",
            escape(self.reason.trim()),
            escape(&self.approved_by),
            self.expires
        )
    }
}
