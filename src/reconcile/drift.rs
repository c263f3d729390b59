//! Where a runtime differs from the spec, and what to do about it.

use crate::monitor::{Action, Drift, Field, Values};

/// Every field for which both sides give a value and the values differ.
pub fn drifts(desired: &Values, stated: &Values) -> Vec<Drift> {
    let drift = |&field: &Field| {
        Some(Drift {
            field,
            observed: stated.differing(field, desired)?.to_owned(),
            desired: desired.get(field)?.to_owned(),
            action: remedy(field),
        })
    };
    Field::ALL.iter().filter_map(drift).collect()
}

/// The versions for which the runtime gives no value.
pub fn unreported(desired: &Values, stated: &Values) -> Vec<Field> {
    let is_unreported = |field: &Field| {
        let wanted = desired.get(*field).unwrap_or_default();
        stated.comparable_with(*field, wanted).is_none()
    };
    Field::VERSIONS.into_iter().filter(is_unreported).collect()
}

fn remedy(field: Field) -> Action {
    match field {
        Field::DesiredImageTag | Field::DesiredPreprocessingVersion => Action::RolloutRuntime,
        Field::DesiredModelVersion => Action::RolloutModel,
        Field::DesiredPolicyVersion | Field::HighRiskThreshold => Action::ApplyPolicy,
        Field::RolloutChannel | Field::SiteId => Action::UpdateConfig,
        Field::DesiredReplicas => Action::ScaleRuntime,
    }
}
