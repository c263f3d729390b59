//! The axis on which thresholds are drawn.

use serde::Serialize;

/// From one multiple of 0.05 to another, in hundredths.
pub struct Scale {
    from: i32,
    to: i32,
}

#[derive(Serialize)]
pub struct Tick {
    pub label: String,
    pub position: f64,
}

/// Where a range starts and ends on a scale.
#[derive(Serialize)]
pub struct Band {
    pub from: f64,
    pub to: f64,
}

impl Scale {
    /// The shortest scale that has all of `thresholds` on it.
    pub fn spanning(thresholds: impl Iterator<Item = f64>) -> Self {
        let (mut from, mut to) = (100, 0);
        for threshold in thresholds {
            // Rounded first, since 0.7 / 0.05 is a little under 14.
            let steps = (threshold.clamp(0.0, 1.0) * 1e4).round() / 500.0;
            from = from.min(steps.floor() as i32 * 5);
            to = to.max(steps.ceil() as i32 * 5);
        }
        if from < to {
            Self { from, to }
        } else {
            Self { from: 0, to: 100 }
        }
    }

    /// From 0 to 100. A threshold beyond the scale is drawn at its end.
    pub fn position(&self, threshold: f64) -> f64 {
        let share = (threshold * 100.0 - f64::from(self.from)) / f64::from(self.to - self.from);
        (share.clamp(0.0, 1.0) * 1000.0).round() / 10.0
    }

    pub fn ticks(&self) -> Vec<Tick> {
        let step = match self.to - self.from {
            ..=25 => 5,
            26..=50 => 10,
            _ => 20,
        };
        let hundredths = (self.from..=self.to).filter(|hundredths| hundredths % step == 0);
        let tick = |threshold: f64| Tick {
            label: format!("{threshold:.2}"),
            position: self.position(threshold),
        };
        hundredths
            .map(|hundredths| tick(f64::from(hundredths) / 100.0))
            .collect()
    }
}
