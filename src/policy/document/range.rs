//! A range of thresholds.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::shapes::Score;

/// The thresholds allowed. Both bounds are inclusive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Range {
    #[schemars(with = "Option<Score>")]
    pub min: Option<f64>,
    #[schemars(with = "Option<Score>")]
    pub max: Option<f64>,
}

impl Range {
    pub fn contains(self, threshold: f64) -> bool {
        self.min.is_none_or(|min| threshold >= min) && self.max.is_none_or(|max| threshold <= max)
    }

    pub fn is_empty(self) -> bool {
        self.min.zip(self.max).is_some_and(|(min, max)| min > max)
    }

    pub fn intersect(self, other: Self) -> Self {
        Self {
            min: [self.min, other.min].into_iter().flatten().reduce(f64::max),
            max: [self.max, other.max].into_iter().flatten().reduce(f64::min),
        }
    }

    /// The thresholds that are in both lists. In each list the ranges rise, and do not overlap.
    pub fn common_to(mut ours: &[Self], mut theirs: &[Self]) -> Vec<Self> {
        let mut common = Vec::new();
        while let ([one, our_rest @ ..], [other, their_rest @ ..]) = (ours, theirs) {
            let both = one.intersect(*other);
            if !both.is_empty() {
                common.push(both);
            }
            // The range that ends first meets no later one.
            if both.max == one.max {
                ours = our_rest;
            } else {
                theirs = their_rest;
            }
        }
        common
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.min, self.max) {
            (Some(min), Some(max)) if min == max => write!(f, "{min}"),
            (Some(min), Some(max)) => write!(f, "{min} to {max}"),
            (Some(min), None) => write!(f, "at least {min}"),
            (None, Some(max)) => write!(f, "at most {max}"),
            (None, None) => f.write_str("any value"),
        }
    }
}
