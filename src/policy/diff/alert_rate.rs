//! Changes to how alerts are compared with the validation. Whatever flags fewer sites is loosened.

use super::change::{Bound, ChangeEffect, Comparison, Scope};
use crate::manifest::FieldPath;
use crate::policy::AlertRate;

pub(super) fn compare(comparison: &mut Comparison<'_>, old: AlertRate, new: AlertRate) {
    let AlertRate {
        days,
        tolerance,
        dispersion,
    } = old;
    let mut section = comparison.at(FieldPath::of(["spec", "alertRate"]), Scope::Nothing);
    for (key, values) in [
        ("tolerance", [tolerance, new.tolerance]),
        ("dispersion", [dispersion, new.dispersion]),
    ] {
        let what = format!("the {key} for a site's alert rate");
        section.bound(key, &what, Bound::Most, values.map(Some), |value| {
            value.to_string()
        });
    }
    if days != new.days {
        // A shorter window sees less of a small change, and a longer one sees a large change later.
        let description = format!(
            "the days over which a site's alerts are compared go from {days} to {}",
            new.days
        );
        section.add(ChangeEffect::Unclear, "days", days, new.days, description);
    }
}
