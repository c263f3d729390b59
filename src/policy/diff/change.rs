//! One change, and the comparisons of single values that every part of a policy is made of.

use std::fmt;

use serde::Serialize;
use serde::ser::SerializeMap;
use serde_json::{Value, json};

use crate::manifest::{FieldPath, yaml_scalar};
use crate::monitor::RuleId;
use crate::policy::Policy;
use crate::policy::document::{Enforcement, Range, Recall};
use crate::policy::validation::Measure;
use crate::schema::vocabulary;
use crate::text::{counted, listed, two_decimals};

vocabulary! {
    /// What a change does to the edits that are admitted. Those that need most attention come first.
    ChangeEffect {
        Loosened = "loosened",
        Unclear = "unclear",
        Tightened = "tightened",
        Neutral = "neutral",
    }
}

impl ChangeEffect {
    pub fn may_admit_more(self) -> bool {
        matches!(self, Self::Loosened | Self::Unclear)
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Loosened => "Loosened",
            Self::Unclear => "Unclear",
            Self::Tightened => "Tightened",
            Self::Neutral => "Neutral",
        }
    }

    pub(super) fn loosened_if(is_looser: bool) -> Self {
        if is_looser {
            Self::Loosened
        } else {
            Self::Tightened
        }
    }
}

#[derive(Clone, Debug)]
pub struct PolicyChange {
    pub effect: ChangeEffect,
    pub path: FieldPath,
    old: Value,
    new: Value,
    /// One escaped sentence, without its full stop.
    description: String,
    pub(super) scope: Scope,
    /// How many sites have a monitor in the scope, if monitors were given.
    pub(super) sites: Option<usize>,
}

/// The monitors that a change is about, by which its sites are counted.
#[derive(Clone, Debug)]
pub(super) enum Scope {
    Everything,
    Channel(String),
    Model(String),
    Recall(Box<Recall>),
    /// The change names its site, or is about none.
    Nothing,
}

impl PolicyChange {
    /// Both values in full, where the message says only that something changes. Whoever signs must see them.
    pub fn exact_texts(&self) -> Option<String> {
        let [old, new] = [&self.old, &self.new].map(yaml_scalar);
        matches!(self.effect, ChangeEffect::Neutral | ChangeEffect::Unclear)
            .then(|| format!("{} goes from {old} to {new}", self.path))
    }

    pub fn message(&self) -> String {
        match self.sites {
            Some(sites) => format!("{} ({})", self.description, counted(sites, "site")),
            None => self.description.clone(),
        }
    }
}

impl fmt::Display for PolicyChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.effect.label(), self.message())
    }
}

impl Serialize for PolicyChange {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("effect", &self.effect)?;
        map.serialize_entry("path", &self.path)?;
        map.serialize_entry("old", &self.old)?;
        map.serialize_entry("new", &self.new)?;
        map.serialize_entry("message", &self.message())?;
        map.end()
    }
}

pub(super) struct Comparison<'a> {
    pub old: &'a Policy,
    pub new: &'a Policy,
    pub changes: Vec<PolicyChange>,
}

impl Comparison<'_> {
    pub fn at(&mut self, path: FieldPath, scope: Scope) -> Section<'_> {
        Section {
            changes: &mut self.changes,
            path,
            scope,
        }
    }

    /// Whether the new policy has an exception to this rule, for anyone and at any time.
    pub fn excepts(&self, rule: &'static str) -> bool {
        let rule = RuleId::built_in(rule);
        self.new
            .spec
            .exceptions
            .iter()
            .any(|exception| exception.rules.contains(&rule))
    }

    /// Whether the expression of one of the new policy's custom rules reads `variable`.
    pub fn a_rule_reads(&self, variable: &str) -> bool {
        self.new
            .custom_rules
            .iter()
            .any(|rule| rule.decides_by(variable))
    }
}

/// One channel, site, release or other entry, to which changes can be added.
pub(super) struct Section<'a> {
    changes: &'a mut Vec<PolicyChange>,
    path: FieldPath,
    scope: Scope,
}

/// Which end of what is allowed a number sets.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Bound {
    Least,
    Most,
}

impl Section<'_> {
    /// `key` is a dotted path below this section, or empty for the section itself.
    pub fn add(
        &mut self,
        effect: ChangeEffect,
        key: &str,
        old: impl Serialize,
        new: impl Serialize,
        description: String,
    ) {
        let path = key
            .split('.')
            .filter(|key| !key.is_empty())
            .fold(self.path.clone(), FieldPath::key);
        let scope = if effect == ChangeEffect::Neutral {
            Scope::Nothing
        } else {
            self.scope.clone()
        };
        self.changes.push(PolicyChange {
            effect,
            path,
            old: json!(old),
            new: json!(new),
            description,
            scope,
            sites: None,
        });
    }

    /// `what` is a noun phrase, such as "prod's highest threshold".
    pub fn bound(
        &mut self,
        key: &str,
        what: &str,
        bound: Bound,
        [old, new]: [Option<f64>; 2],
        show: impl Fn(f64) -> String,
    ) {
        let (is_looser, description) = match (old, new) {
            (None, Some(new)) => (
                false,
                format!("{what} becomes {}; there was none", show(new)),
            ),
            (Some(old), None) => (true, format!("{what} of {} is removed", show(old))),
            (Some(old), Some(new)) if old != new => (
                (new > old) == (bound == Bound::Most),
                format!("{what} goes from {} to {}", show(old), show(new)),
            ),
            _ => return,
        };
        self.add(
            ChangeEffect::loosened_if(is_looser),
            key,
            old,
            new,
            description,
        );
    }

    pub fn range(&mut self, owner: &str, old: Range, new: Range) {
        let Range { min, max } = old;
        self.bound(
            "threshold.min",
            &format!("{owner}'s lowest threshold"),
            Bound::Least,
            [min, new.min],
            two_decimals,
        );
        self.bound(
            "threshold.max",
            &format!("{owner}'s highest threshold"),
            Bound::Most,
            [max, new.max],
            two_decimals,
        );
    }

    pub fn clinical_limits(
        &mut self,
        owner: &str,
        sensitivity: [Option<f64>; 2],
        alerts: [Option<f64>; 2],
    ) {
        let what = format!("{owner}'s lowest sensitivity");
        self.bound(
            "minSensitivity",
            &what,
            Bound::Least,
            sensitivity,
            |share| Measure::Sensitivity.show(share),
        );
        let what = format!("{owner}'s limit on alerts per 100 patient-days");
        self.bound(
            "maxAlertsPer100PatientDays",
            &what,
            Bound::Most,
            alerts,
            |rate| Measure::Alerts.show(rate),
        );
    }

    /// A switch that refuses more when it is on. `demand` completes "prod now" and "prod no longer".
    pub fn requirement(&mut self, key: &str, owner: &str, demand: &str, [old, new]: [bool; 2]) {
        if old != new {
            let tense = if new { "now" } else { "no longer" };
            self.add(
                ChangeEffect::loosened_if(old),
                key,
                old,
                new,
                format!("{owner} {tense} {demand}"),
            );
        }
    }

    pub fn enforcement(&mut self, owner: &str, old: Option<Enforcement>, new: Option<Enforcement>) {
        let [before, after] = [old, new].map(|mode| mode.unwrap_or(Enforcement::Deny));
        let past = |mode| match mode {
            Enforcement::Deny => "was refused",
            Enforcement::Warn => "got a warning",
            Enforcement::Audit => "was only recorded",
        };
        let consequence = |mode| match mode {
            Enforcement::Deny => "is refused",
            Enforcement::Warn => "only gets a warning",
            Enforcement::Audit => "is only recorded",
        };
        if before != after {
            let description = format!(
                "an edit that breaks {owner} now {}, where before it {}",
                consequence(after),
                past(before)
            );
            self.add(
                ChangeEffect::loosened_if(after < before),
                "enforcement",
                old,
                new,
                description,
            );
        }
    }

    /// A list that means "any" when it is left out.
    pub fn list(&mut self, key: &str, claim: ListClaim<'_>, [old, new]: [Option<&[String]>; 2]) {
        let ListClaim {
            subject,
            verb,
            noun,
            if_wider,
            if_narrower,
        } = claim;
        let mut add = |effect, description: String| {
            self.add(effect, key, old, new, description + caveat(effect))
        };
        let named = |items: Vec<&String>| {
            let plural = if items.len() > 1 { "s" } else { "" };
            format!("the {noun}{plural} {}", listed(items))
        };
        match (old, new) {
            (None, None) => {}
            (None, Some(new)) => add(
                if_narrower,
                format!("{subject} now {verb} only {}", named(Vec::from_iter(new))),
            ),
            (Some(old), None) => add(
                if_wider,
                format!("{subject} now {verb} any {noun}, not only {}", listed(old)),
            ),
            (Some(old), Some(new)) => {
                let (added, removed) = (missing_from(old, new), missing_from(new, old));
                if !added.is_empty() {
                    add(
                        if_wider,
                        format!("{subject} now also {verb} {}", named(added)),
                    );
                }
                if !removed.is_empty() {
                    add(
                        if_narrower,
                        format!("{subject} no longer {verb} {}", named(removed)),
                    );
                }
            }
        }
    }

    /// Text that only people read.
    pub fn wording<T: PartialEq + Serialize>(&mut self, key: &str, what: &str, old: &T, new: &T) {
        if old != new {
            self.add(
                ChangeEffect::Neutral,
                key,
                old,
                new,
                format!("{what} changes"),
            );
        }
    }
}

/// How to word a change to a list, as in "release R-12 now also approves the image 1.4.4".
#[derive(Clone, Copy)]
pub(super) struct ListClaim<'a> {
    pub subject: &'a str,
    pub verb: &'a str,
    pub noun: &'a str,
    pub if_wider: ChangeEffect,
    pub if_narrower: ChangeEffect,
}

/// Why something that takes an approval away is not simply tightened.
pub(super) fn caveat(effect: ChangeEffect) -> &'static str {
    match effect {
        ChangeEffect::Unclear => "; what is still admitted may then be held to other limits",
        _ => "",
    }
}

/// The `items` that `list` lacks.
pub(super) fn missing_from<'a>(list: &[String], items: &'a [String]) -> Vec<&'a String> {
    let list: std::collections::HashSet<_> = list.iter().collect();
    items.iter().filter(|item| !list.contains(item)).collect()
}
