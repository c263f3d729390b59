//! Who must sign a policy, and who has.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::key::ApproverKey;
use crate::text::escape;

/// With this, a policy is in force only once enough of these people have signed it.
#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Approvers {
    /// How many of the people must sign.
    #[serde(default = "one")]
    #[schemars(range(min = 1))]
    pub quorum: usize,
    /// The people who may sign, by the name that reports give them.
    #[schemars(extend("minProperties" = 1))]
    pub people: BTreeMap<String, Person>,
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Person {
    /// This person's SSH public keys, each as the line in its .pub file.
    #[schemars(with = "Vec<String>", length(min = 1))]
    pub keys: Vec<ApproverKey>,
}

/// One person's signature, as `riskgate policy approve` writes it.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Approval {
    /// The signer's name among the approvers.
    #[schemars(length(max = 256))]
    pub by: String,
    /// When, as an RFC 3339 time.
    #[schemars(length(max = 64))]
    pub at: String,
    /// Why, on one line.
    #[schemars(length(max = Approval::MAX_REASON_CHARS))]
    pub reason: String,
    /// The digest of what was signed: the policy without its approvals, and without the recalls that are in force.
    #[schemars(length(max = 128))]
    pub content: String,
    /// The base64 of an SSH signature, without its armour.
    #[schemars(length(max = 8192))]
    pub signature: String,
}

impl Approval {
    pub const MAX_REASON_CHARS: usize = 1000;
}

impl fmt::Display for Approval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [by, at, reason] = [&self.by, &self.at, &self.reason].map(|text| escape(text));
        write!(f, "approved by {by} at {at}: {reason}")
    }
}

impl Approvers {
    pub fn lists(&self, name: &str, key: &ApproverKey) -> bool {
        let person = self.people.get(name);
        person.is_some_and(|person| person.keys.contains(key))
    }

    /// The name of the person whose key has this fingerprint.
    pub fn owner_of(&self, fingerprint: &str) -> Option<&str> {
        let has_it = |person: &Person| person.keys.iter().any(|key| key.to_string() == fingerprint);
        let (name, _) = self.people.iter().find(|(_, person)| has_it(person))?;
        Some(name)
    }
}

pub(super) fn one() -> usize {
    1
}
