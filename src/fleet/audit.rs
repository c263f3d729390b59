//! The survey as a verdict on each monitor.

use std::collections::HashSet;

use super::survey::Survey;
use crate::check::{Checked, Report};
use crate::unseen::Cause;

pub fn audit(survey: Survey<'_>) -> Report {
    let missing_sites = Vec::from_iter(survey.missing_sites());
    let Survey {
        policy,
        mut rows,
        mut unseen,
        mut warnings,
        ..
    } = survey;
    // Each verdict says for itself what its runtime leaves open.
    unseen.retain(|unseen| unseen.cause != Cause::NotObserved);
    unseen.extend(missing_sites);
    warnings.extend(policy.idle_recalls(rows.iter().map(|row| &row.desired)));
    let mut report = Report {
        unseen,
        warnings,
        ..Report::default()
    };
    let has_several_clusters =
        HashSet::<_>::from_iter(rows.iter().map(|row| &row.cluster)).len() > 1;
    rows.sort_by(|a, b| {
        (&a.cluster, &a.namespace, &a.name).cmp(&(&b.cluster, &b.namespace, &b.name))
    });
    for row in rows {
        let mut checked = Checked::new(row.verdict, |_| None);
        checked.is_stored = true;
        checked.cluster = row.cluster.filter(|_| has_several_clusters);
        checked.file = row.defined_in;
        checked.open = row.open;
        report.results.push(checked);
    }
    report
}
