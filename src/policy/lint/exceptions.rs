//! Exceptions that have run out, never will, or are for nobody.

use jiff::{SignedDuration, Timestamp};

use crate::manifest::FieldPath;
use crate::policy::document::PolicySpec;
use crate::schema::Violation;

/// Time enough to get an exception renewed.
const EXPIRES_SOON: SignedDuration = SignedDuration::from_hours(14 * 24);
/// A leap year, and the rest of its last day.
const A_YEAR: SignedDuration = SignedDuration::from_hours(367 * 24);

pub(super) fn lint(spec: &PolicySpec, now: Timestamp) -> Vec<Violation> {
    let mut found = Vec::new();
    for (index, exception) in spec.exceptions.iter().enumerate() {
        let field = |key| FieldPath::of(["spec", "exceptions"]).index(index).key(key);
        let left = exception.end().duration_since(now);
        let remark = if !left.is_positive() {
            Some("expired on")
        } else if left <= EXPIRES_SOON {
            Some("expires soon, after")
        } else if left > A_YEAR {
            Some("runs for more than a year, until")
        } else {
            None
        };
        if let Some(remark) = remark {
            found.push(Violation::new(
                field("expires"),
                format!("this exception {remark} {}", exception.expires),
            ));
        }
        if let (Some(site), Some(sites)) = (&exception.site, &spec.sites)
            && !sites.contains_key(site)
        {
            found.push(Violation::new(
                field("site"),
                format!("site {site} is not under spec.sites"),
            ));
        }
    }
    found
}
