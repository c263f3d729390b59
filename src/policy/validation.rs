//! Reading a release's operating points. Nothing is ever interpolated: a figure that the validation
//! did not measure would look as solid as one that it did.

use std::fmt;

use rust_decimal::Decimal;

use super::decimal::decimal;
use super::document::{OperatingPoints, Range, Row};

/// A column of the table.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Measure {
    Sensitivity,
    Ppv,
    Alerts,
}

impl Measure {
    pub fn of(self, row: &Row) -> Option<f64> {
        match self {
            Self::Sensitivity => row.sensitivity,
            Self::Ppv => row.ppv,
            Self::Alerts => row.alerts_per_100_patient_days,
        }
    }

    /// A share as a percentage, and a rate as it is.
    pub fn show(self, value: f64) -> String {
        match self {
            Self::Sensitivity | Self::Ppv => {
                format!("{}%", (decimal(value) * Decimal::ONE_HUNDRED).normalize())
            }
            Self::Alerts => value.to_string(),
        }
    }
}

impl fmt::Display for Measure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Sensitivity => "sensitivity",
            Self::Ppv => "PPV",
            Self::Alerts => "alerts per 100 patient-days",
        })
    }
}

/// What a table says of one measure at one threshold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reading {
    Exact(f64),
    /// The values at the next lower and the next higher threshold.
    Between(f64, f64),
}

/// The least sensitivity, or the most alerts, that a channel or a site accepts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Limit {
    pub measure: Measure,
    pub bound: f64,
}

impl Limit {
    fn allows(self, value: f64) -> bool {
        match self.measure {
            Measure::Sensitivity | Measure::Ppv => value >= self.bound,
            Measure::Alerts => value <= self.bound,
        }
    }

    /// The value in `reading` that misses this limit, if one does.
    pub fn missed_by(self, reading: Reading) -> Option<f64> {
        let worse = match (reading, self.measure) {
            (Reading::Exact(value), _) => value,
            (Reading::Between(lower, higher), Measure::Alerts) => lower.max(higher),
            (Reading::Between(lower, higher), _) => lower.min(higher),
        };
        (!self.allows(worse)).then_some(worse)
    }
}

impl OperatingPoints {
    /// The threshold and the value of each row that has `measure`, from the lowest threshold up.
    fn column(&self, measure: Measure) -> impl Iterator<Item = (f64, f64)> {
        self.rows
            .iter()
            .filter_map(move |row| Some((row.threshold, measure.of(row)?)))
    }

    /// `None` outside the rows that have `measure`.
    pub fn read(&self, measure: Measure, threshold: f64) -> Option<Reading> {
        let mut below = None;
        for (at, value) in self.column(measure) {
            if at == threshold {
                return Some(Reading::Exact(value));
            }
            if at > threshold {
                return Some(Reading::Between(below?, value));
            }
            below = Some(value);
        }
        None
    }

    /// From the lowest threshold in the table to the highest.
    pub fn span(&self) -> Range {
        Range {
            min: self.rows.first().map(|row| row.threshold),
            max: self.rows.last().map(|row| row.threshold),
        }
    }

    /// The thresholds at which the table shows that `limit` holds.
    pub(super) fn ranges_within(&self, limit: Limit) -> Vec<Range> {
        let column: Vec<_> = self.column(limit.measure).collect();
        let runs = column.split(|&(_, value)| !limit.allows(value));
        runs.filter_map(|run| {
            Some(Range {
                min: Some(run.first()?.0),
                max: Some(run.last()?.0),
            })
        })
        .collect()
    }
}
