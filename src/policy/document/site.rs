//! The limits of a site.

use schemars::JsonSchema;
use serde::Deserialize;

use super::range::Range;
use super::shapes::{Rate, Score, Text};
use crate::monitor::DnsLabel;

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
#[schemars(deny_unknown_fields)]
pub struct Site {
    /// The channels that this site may be on. Left out, any, but it cannot move to one with weaker enforcement.
    #[schemars(with = "Option<Vec<DnsLabel>>")]
    pub channels: Option<Vec<String>>,
    /// The namespaces that this site's monitors live in, which no site that omits them may use.
    #[schemars(with = "Option<Vec<DnsLabel>>")]
    pub namespaces: Option<Vec<String>>,
    pub threshold: Range,
    /// The least sensitivity, from 0 to 1, that the release's operating points must show.
    #[schemars(with = "Option<Score>")]
    pub min_sensitivity: Option<f64>,
    /// The most alerts per 100 patient-days that the release's operating points may show.
    #[schemars(with = "Option<Rate>")]
    pub max_alerts_per_100_patient_days: Option<f64>,
    /// Why this site runs nothing, as before it opens. It may then have no monitor, and a recall can end without one.
    #[schemars(with = "Option<Text>")]
    pub inactive: Option<String>,
}
