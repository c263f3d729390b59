//! Seeded random policies and edits, over so few names and values that they often meet.

use std::fmt;

use fastrand::Rng;
use serde_json::{Value, json};

use super::{Operation, Policy, Request};
use crate::manifest::Source;
use crate::monitor::{Monitor, RuleId, Severity};
use crate::testing::{manifest, now, patched};

const THRESHOLDS: [f64; 5] = [0.6, 0.7, 0.75, 0.8, 0.9];

/// A JSON Pointer, and the values that it may hold. Null leaves it out, and the first is the usual one.
type Choice = (String, Value);

fn policy_choices() -> Vec<Choice> {
    let ranges = || json!([null, {"min": 0.7}, {"max": 0.8}, {"min": 0.75, "max": 0.8}]);
    let flag = || json!([null, true]);
    let table = |high: f64| json!({"outcome": "o", "rows": [{"threshold": 0.6, "sensitivity": 0.9}, {"threshold": 0.75, "sensitivity": 0.7}, {"threshold": 0.9, "sensitivity": high}]});
    let mut choices = vec![("/enforcement".to_owned(), json!([null, null, null, "warn"]))];
    let mut add = |parent: &str, fields: Value| {
        for (key, values) in fields.as_object().unwrap() {
            choices.push((format!("{parent}/{key}"), values.clone()));
        }
    };
    for channel in ["dev", "prod"] {
        add(
            &format!("/channels/{channel}"),
            json!({
                "enforcement": [null, "warn"],
                "threshold": ranges(),
                "maxStep": [null, {"up": 0.05}, {"up": 0.1, "down": 0.05}],
                "requireRelease": flag(),
                "requirePolicyVersionChange": flag(),
                "forbidImageTags": [null, ["t2"]],
                "changeRefPattern": [null, "CR-.", "CR-2"],
                "minSensitivity": [null, null, 0.6, 0.8],
                "protect": flag(),
            }),
        );
    }
    for site in ["s1", "s2"] {
        add(
            &format!("/sites/{site}"),
            json!({
                "channels": [null, ["prod"]],
                "namespaces": [null, null, ["n1"], ["n1", "n2"]],
                "threshold": ranges(),
            }),
        );
    }
    for release in 0..3 {
        add(
            &format!("/releases/{release}"),
            json!({
                "modelVersion": if release < 2 { ["m1", "m2"] } else { ["m2", "m1"] },
                "imageTags": [null, ["t1"], ["t2"], ["t1", "t2"]],
                "preprocessingVersions": [null, ["p1"], ["p1", "p2"]],
                "channels": [null, ["prod"]],
                "sites": [null, ["s1"]],
                "threshold": ranges(),
                "operatingPoints": [table(0.65), table(0.5), null],
                "recalled": [null, null, "Bad"],
            }),
        );
    }
    add(
        "/recalls/0",
        json!({"modelVersions": [["m3"], ["m1"], ["m1", "m2"]], "imageTags": [null, ["t2"]]}),
    );
    add(
        "/rules/0",
        json!({
            "expression": ["true", "object == null || object.spec.?desiredReplicas.orValue(2) != 1", "!change.clinical || oldRecalled", "release != 'R0'", "false"],
            "channels": [null, ["prod"]],
            "enforcement": [null, "warn"],
            "operations": [null, ["update"], ["create", "update", "delete"]],
        }),
    );
    add(
        "/exceptions/0",
        json!({
            "rules": [["change-ref"], ["release-unapproved"], ["release-recalled"], ["site-unknown"], ["threshold-range", "threshold-step"]],
            "site": ["s1", "s2"],
            "threshold": ranges(),
            "expires": ["2030-01-01", "2020-01-01"],
        }),
    );
    choices
}

/// The entries that a policy may lack altogether.
const REMOVABLE: [&str; 9] = [
    "/channels/dev",
    "/sites",
    "/sites/s2",
    "/releases/2",
    "/releases/1",
    "/releases/0",
    "/recalls",
    "/rules",
    "/exceptions",
];

#[derive(Clone)]
pub struct RandomPolicy {
    values: Vec<(String, Value)>,
    removed: [bool; REMOVABLE.len()],
    releases_reversed: bool,
}

fn pick(rng: &mut Rng, options: &Value) -> Value {
    rng.choice(options.as_array().unwrap()).unwrap().clone()
}

/// Mostly the first, so that many edits are admitted.
fn pick_usual(rng: &mut Rng, options: &Value) -> Value {
    if rng.u8(..5) < 3 {
        options[0].clone()
    } else {
        pick(rng, options)
    }
}

impl RandomPolicy {
    pub fn new(rng: &mut Rng) -> Self {
        let values = policy_choices()
            .into_iter()
            .map(|(pointer, options)| (pointer, pick_usual(rng, &options)));
        Self {
            values: values.collect(),
            removed: REMOVABLE.map(|_| rng.u8(..6) == 0),
            releases_reversed: false,
        }
    }

    /// This with one field drawn again, one entry added or removed, or its releases reordered.
    pub fn changed(&self, rng: &mut Rng) -> Self {
        let choices = policy_choices();
        let mut changed = self.clone();
        while changed.spec() == self.spec() {
            changed = self.clone();
            match rng.u8(..20) {
                0 => changed.releases_reversed ^= true,
                1..6 => changed.removed[rng.usize(..REMOVABLE.len())] ^= true,
                _ => {
                    let index = rng.usize(..choices.len());
                    changed.values[index].1 = pick(rng, &choices[index].1);
                }
            }
        }
        changed
    }

    pub fn spec(&self) -> Value {
        let mut spec = json!({
            "channels": {"dev": {}, "prod": {}},
            "sites": {"s1": {}, "s2": {}},
            "releases": [{"name": "R0"}, {"name": "R1"}, {"name": "R2"}],
            "recalls": [{"name": "C", "reason": "Bad"}],
            "rules": [{"id": "r", "message": "m"}],
            "exceptions": [{"reason": "r", "approvedBy": "a"}],
        });
        for (pointer, value) in self.values.iter().filter(|(_, value)| !value.is_null()) {
            let (parent, key) = pointer.rsplit_once('/').unwrap();
            spec.pointer_mut(parent).unwrap()[key] = value.clone();
        }
        for (pointer, _) in REMOVABLE
            .iter()
            .zip(self.removed)
            .filter(|(_, is_removed)| *is_removed)
        {
            let (parent, key) = pointer.rsplit_once('/').unwrap();
            match spec.pointer_mut(parent) {
                Some(Value::Object(fields)) => drop(fields.remove(key)),
                Some(Value::Array(items)) => drop(items.remove(key.parse().unwrap())),
                _ => {}
            }
        }
        if self.releases_reversed {
            spec["releases"].as_array_mut().unwrap().reverse();
        }
        spec
    }

    /// `None` if it refers to a channel or a site that it lacks.
    pub fn load(&self) -> Option<Policy> {
        Policy::load(&Source::new("random", self.to_string())).ok()
    }
}

impl fmt::Display for RandomPolicy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        json!({"spec": self.spec()}).fmt(f)
    }
}

/// A patch to one field of a monitor.
fn any_patch(rng: &mut Rng) -> Value {
    let spec = |field: &str, value| json!({"spec": {field: value}});
    let annotation = |name: &str, value| json!({"metadata": {"annotations": {format!("samd.tirosh.ai/{name}"): value}}});
    match rng.u8(..10) {
        0..3 => spec("highRiskThreshold", pick(rng, &json!(THRESHOLDS))),
        3 => spec("rolloutChannel", pick(rng, &json!(["dev", "prod"]))),
        4 => spec("desiredModelVersion", pick(rng, &json!(["m1", "m2"]))),
        5 => spec("desiredImageTag", pick(rng, &json!(["t1", "t2", "t3"]))),
        6 => spec(
            "desiredPreprocessingVersion",
            pick(rng, &json!(["p1", "p2"])),
        ),
        7 | 8 => spec("desiredReplicas", pick(rng, &json!([0, 1, 2, null]))),
        _ => annotation("retire", pick(rng, &json!(["Closed", null]))),
    }
}

pub fn any_manifest(rng: &mut Rng) -> Value {
    let base = manifest(json!({
        "metadata": {"namespace": pick(rng, &json!(["n1", "n2"]))},
        "spec": {
            "siteId": pick(rng, &json!(["s1", "s2"])),
            "desiredModelVersion": "m1",
            "desiredImageTag": "t1",
            "desiredPreprocessingVersion": "p1",
        },
    }));
    (0..4).fold(base, |manifest, _| patched(manifest, any_patch(rng)))
}

/// `old` with a few fields changed, and mostly with its paperwork done.
pub fn any_update(rng: &mut Rng, old: &Value) -> Value {
    let mut new =
        (0..rng.u8(1..4)).fold(old.clone(), |manifest, _| patched(manifest, any_patch(rng)));
    if rng.u8(..3) > 0 {
        new["spec"]["desiredPolicyVersion"] = format!("v{}", rng.u16(..)).into();
        new["metadata"]["annotations"]["samd.tirosh.ai/change-ref"] =
            format!("CR-{}", rng.u8(2..5)).into();
    }
    new
}

/// A create if it has only `new`, and a delete if it has only `old`.
pub struct RandomEdit {
    old: Option<Monitor>,
    new: Option<Monitor>,
}

impl RandomEdit {
    pub fn new(rng: &mut Rng) -> Self {
        let first = any_manifest(rng);
        match rng.u8(..8) {
            0 => Self::between(Some(&first), None),
            1 | 2 => Self::between(None, Some(&first)),
            _ => Self::between(Some(&first), Some(&any_update(rng, &first))),
        }
    }

    pub fn between(old: Option<&Value>, new: Option<&Value>) -> Self {
        let read = |json: &Value| Monitor::from_manifest(json.clone(), "default");
        Self {
            old: old.map(read),
            new: new.map(read),
        }
    }

    pub fn stored(&self) -> Option<&Monitor> {
        self.old.as_ref()
    }

    pub fn operation(&self) -> Operation<'_> {
        match &self.new {
            Some(new) => Operation::write(self.stored(), new),
            None => Operation::Delete(self.stored().unwrap()),
        }
    }

    pub fn monitor(&self) -> &Monitor {
        self.operation().monitor()
    }

    /// The rules by which `policy` refuses this.
    pub fn errors(&self, policy: &Policy) -> Vec<RuleId> {
        let findings = policy
            .assess(Request::anonymous(self.operation(), now()))
            .findings;
        findings
            .into_iter()
            .filter(|finding| finding.severity == Severity::Error)
            .map(|finding| finding.rule)
            .collect()
    }
}

impl fmt::Display for RandomEdit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (side, monitor) in [("old", &self.old), ("new", &self.new)] {
            if let Some(monitor) = monitor {
                let annotations = Value::from_iter(monitor.annotations().iter());
                writeln!(
                    f,
                    "{side}: {} {} {annotations}",
                    monitor.key(),
                    Value::from_iter(
                        monitor
                            .spec_fields()
                            .map(|(name, value)| (name, value.clone()))
                    )
                )?;
            }
        }
        Ok(())
    }
}
