//! How far a site's alerts may stray from its release's validation.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields)]
pub struct AlertRate {
    /// How many days are compared.
    #[schemars(range(min = 1, max = 366))]
    pub days: u16,
    /// A site may raise this many times the validated rate, or that many times fewer.
    #[schemars(extend("exclusiveMinimum" = 1, "maximum" = 100))]
    pub tolerance: f64,
    /// The variance of a healthy site's count of alerts over its mean. 1 is Poisson's.
    #[schemars(range(min = 1, max = 100))]
    pub dispersion: f64,
}

impl Default for AlertRate {
    fn default() -> Self {
        Self {
            days: 28,
            tolerance: 1.5,
            dispersion: 2.0,
        }
    }
}
