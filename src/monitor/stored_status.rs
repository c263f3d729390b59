//! Reading a status that another version of riskgate may have written.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::status::{Action, Status};

#[derive(Clone, Debug, PartialEq)]
pub(super) struct StoredStatus {
    pub readable: Status,
    /// False if a word of it is unknown to this version, and the part with that word was left out.
    pub is_whole: bool,
    /// They are counted among the dropped ones too, so the count outlasts the next write.
    pub unreadable_periods: usize,
}

impl StoredStatus {
    /// `None` until a controller has written a status.
    ///
    /// An unknown field is passed over, and stays in the cluster because statuses are patched. An
    /// unknown word, such as a new reason, costs only the condition or drift that holds it.
    pub fn read(json: &Value) -> Option<Self> {
        json.get("action")?;
        if let Ok(readable) = Status::deserialize(json) {
            return Some(Self {
                readable,
                is_whole: true,
                unreadable_periods: 0,
            });
        }
        Some(Self::in_part(json))
    }

    /// As much as can be read of a status that is not whole.
    pub fn in_part(json: &Value) -> Self {
        let history = readable_items(&json["history"]);
        let unreadable_periods = json["history"].as_array().map_or(0, Vec::len) - history.len();
        let dropped = json["droppedPeriods"]
            .as_i64()
            .unwrap_or(0)
            .saturating_add(unreadable_periods as i64);
        let readable = Status {
            observed_generation: json["observedGeneration"].as_i64(),
            action: Action::deserialize(&json["action"]).unwrap_or(Action::RetryObservation),
            requeue: json["requeue"] != false,
            conditions: readable_items(&json["conditions"]),
            drifts: readable_items(&json["drifts"]),
            last_applied_source_revision: json["lastAppliedSourceRevision"]
                .as_str()
                .map(str::to_owned),
            policy_findings: readable_items(&json["policyFindings"]),
            policy_digest: json["policyDigest"].as_str().map(str::to_owned),
            history,
            dropped_periods: (dropped > 0).then_some(dropped),
            loaded: Box::deserialize(&json["loaded"]).ok(),
        };
        Self {
            readable,
            is_whole: false,
            unreadable_periods,
        }
    }
}

fn readable_items<T: DeserializeOwned>(list: &Value) -> Vec<T> {
    let items = list.as_array().into_iter().flatten();
    items.filter_map(|item| T::deserialize(item).ok()).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::monitor::ConditionStatus;

    fn released() -> Value {
        let stored = include_str!("../../tests/data/released/0.1.0/stored-monitor.json");
        serde_json::from_str::<Value>(stored).unwrap()["status"].take()
    }

    #[test]
    fn an_unknown_field_is_passed_over() {
        let mut later = released();
        later["fromTheFuture"] = json!([1]);
        later["conditions"][0]["fromTheFuture"] = json!(1);
        let stored = StoredStatus::read(&later).unwrap();
        assert!(stored.is_whole);
        assert_eq!(json!(stored.readable), released());
    }

    #[test]
    fn an_unknown_word_costs_only_the_part_that_holds_it() {
        let mut later = released();
        later["conditions"][0]["reason"] = json!("FromTheFuture");
        later["action"] = json!("from-the-future");
        let StoredStatus {
            readable, is_whole, ..
        } = StoredStatus::read(&later).unwrap();
        assert!(!is_whole);
        assert_eq!(readable.ready().0, ConditionStatus::Unknown);
        assert_eq!(readable.conditions.len(), 5);
        assert_eq!(json!(readable.drifts), later["drifts"]);
        assert_eq!(
            readable.last_applied_source_revision.as_deref(),
            Some("ready-once")
        );
    }

    #[test]
    fn what_the_api_server_defaults_is_no_status() {
        assert_eq!(StoredStatus::read(&json!({"observedGeneration": -1})), None);
    }
}
