//! The mistakes in `approvers` that a JSON Schema cannot find.

use std::collections::HashMap;

use super::part::Part;
use crate::policy::document::ApproverKey;
use crate::schema::Violation;
use crate::text::{counted, is_deceptive, shown};

/// The record holds any policy of this size whole. After a restart, the server has only that to check the next by.
const MAX_JSON_BYTES: usize = 768 << 10;
const MAX_NAME_CHARS: usize = 256;

pub(super) fn mistakes(policy: &Part<'_>) -> Vec<Violation> {
    let approvers = policy.get("spec").get("approvers");
    if !approvers.value.is_object() {
        return Vec::new();
    }
    let people = approvers.get("people");
    let mut found = bad_keys(&people);
    for name in people.keys().filter(|name| !is_a_name(name)) {
        let message = format!("expected a name of 1 to {MAX_NAME_CHARS} characters, on one line");
        found.push(Violation::new(people.get(name).path.name_itself(), message));
    }
    let (quorum, count) = (approvers.get("quorum"), people.keys().count());
    if count > 0 && quorum.value.as_u64() > Some(count as u64) {
        found.push(quorum.mistake(format!(
            "can never be reached with {}",
            counted(count, "approver")
        )));
    }
    if policy.value.to_string().len() > MAX_JSON_BYTES {
        found.push(approvers.mistake(format!(
            "a policy with approvers may take at most {} KiB as JSON",
            MAX_JSON_BYTES >> 10
        )));
    }
    found
}

fn is_a_name(name: &str) -> bool {
    !name.trim().is_empty()
        && name.chars().count() <= MAX_NAME_CHARS
        && !name.contains(is_deceptive)
}

fn bad_keys(people: &Part<'_>) -> Vec<Violation> {
    let mut owners = HashMap::new();
    let mut found = Vec::new();
    for name in people.keys() {
        for entry in people.get(name).get("keys").items() {
            match entry.text().map(str::parse::<ApproverKey>) {
                Some(Err(why)) => found.push(entry.mistake(why)),
                Some(Ok(key)) => {
                    let owner = *owners.entry(key).or_insert(name);
                    if owner != name {
                        found.push(entry.mistake(format!(
                            "is also a key of {}; one key cannot be two people",
                            shown(owner)
                        )));
                    }
                }
                None => {}
            }
        }
    }
    found
}
