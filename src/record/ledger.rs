//! Where a record stands after its last entry. A writer gets it by reading the record, and changes it in no other way.

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;

use super::account::Account;
use super::line::{Entry, Line};
use super::look::Namespaces;
use crate::monitor::{Monitor, ObjectKey};

#[derive(Default)]
pub struct Ledger {
    /// Boxed, since a table has room for up to twice as many as it holds.
    accounts: HashMap<ObjectKey, Box<Account>>,
    policy_digest: Option<String>,
    looked_until: BTreeMap<Namespaces, Timestamp>,
    /// The time of the last entry that a leader wrote.
    last_written: Option<Timestamp>,
}

impl Ledger {
    pub fn apply(&mut self, line: Line) {
        match line.entry {
            Entry::Policy(entry) => self.policy_digest = Some(entry.policy_digest),
            Entry::Change(change) => {
                let key = change.monitor.clone();
                let before = self.accounts.remove(&key).map(|account| *account);
                if let Some(account) = Account::after(*change, before) {
                    self.accounts.insert(key, Box::new(account));
                }
            }
            Entry::Period(period) => {
                if let Some(account) = self.accounts.get_mut(&period.monitor()) {
                    account.add(*period, line.timestamp);
                }
            }
            Entry::Look(look) => {
                self.looked_until.insert(look.namespaces, look.until);
            }
            _ => return,
        }
        self.last_written = Some(line.timestamp);
    }

    /// Under that name, which a new monitor may have taken over from a deleted one.
    pub fn account(&self, key: &ObjectKey) -> Option<&Account> {
        self.accounts.get(key).map(|account| &**account)
    }

    pub fn monitors(&self) -> impl Iterator<Item = &ObjectKey> {
        self.accounts.keys()
    }

    /// Frees the periods of `key` that the status of its `monitor` has already.
    pub fn trim(&mut self, key: &ObjectKey, monitor: Option<&Monitor>) {
        if let Some(account) = self.accounts.get_mut(key) {
            account.forget_what_is_shown_by(monitor);
        }
    }

    /// Says that all which a draft took over from the status of `monitor` is stored.
    pub fn note_compared_with(&mut self, key: &ObjectKey, monitor: &Monitor) {
        if let Some(account) = self.accounts.get_mut(key) {
            account.is_compared = true;
            account.forget_what_is_shown_by(Some(monitor));
        }
    }

    pub fn policy_digest(&self) -> Option<&str> {
        self.policy_digest.as_deref()
    }

    /// The end of the latest look at each set of namespaces.
    pub fn looked_until(&self) -> &BTreeMap<Namespaces, Timestamp> {
        &self.looked_until
    }

    pub fn last_written(&self) -> Option<Timestamp> {
        self.last_written
    }
}
