//! The two promises, under random policies and for any split of the values between a site's two objects.

use fastrand::Rng;
use serde_json::{Value, json};

use super::tests::read;
use super::*;
use crate::manifest::Source;
use crate::monitor::{ANNOTATION_PREFIX, Field, ObjectKey, Observer, RETIRE, RuleId};
use crate::policy::random::{RandomEdit, RandomPolicy, any_manifest, any_update};
use crate::policy::{Operation, Request};
use crate::testing::{exports, now, patched};
use crate::verdict::judge;

const MONITOR: usize = 0;
const DEPLOYMENT: usize = 1;
const CONFIG_MAP: usize = 2;
const ORDERS: [[usize; 3]; 6] = [
    [0, 1, 2],
    [0, 2, 1],
    [1, 0, 2],
    [1, 2, 0],
    [2, 0, 1],
    [2, 1, 0],
];

/// A monitor, its Deployment and its ConfigMap.
type Site = [Value; 3];

/// For each field that either object can state, whether the Deployment does and whether the ConfigMap does.
struct Split(Vec<(Field, [bool; 2])>);

impl Split {
    fn new(rng: &mut Rng) -> Self {
        let fields = Field::ALL
            .iter()
            .filter(|field| field.names().annotation.is_some());
        Self(
            fields
                .map(|&field| (field, [rng.bool(), rng.bool()]))
                .collect(),
        )
    }

    fn stating_the_channel(mut self) -> Self {
        for (field, places) in &mut self.0 {
            if *field == Field::RolloutChannel {
                *places = [true; 2];
            }
        }
        self
    }

    /// What a chart would render beside this monitor.
    fn site_of(&self, monitor: &Value) -> Site {
        let spec = &monitor["spec"];
        let metadata = json!({
            "namespace": monitor["metadata"]["namespace"], "name": "m",
            "annotations": {RETIRE: monitor["metadata"]["annotations"][RETIRE].as_str().unwrap_or_default()},
        });
        let containers = json!([{"name": "api", "image": format!("risk:{}", spec["desiredImageTag"].as_str().unwrap())}]);
        let mut deployment = json!({
            "kind": "Deployment", "metadata": metadata,
            "spec": {"replicas": spec["desiredReplicas"].as_i64().unwrap_or(1), "template": {"spec": {"containers": containers}}},
        });
        let mut config_map = json!({"kind": "ConfigMap", "metadata": metadata, "data": {}});
        for (field, [in_the_deployment, in_the_config_map]) in &self.0 {
            let (names, value) = (field.names(), &spec[field.name()]);
            let text = value
                .as_str()
                .map_or_else(|| value.to_string(), str::to_owned);
            if *in_the_deployment {
                let key = [ANNOTATION_PREFIX, names.annotation.unwrap()].concat();
                deployment["metadata"]["annotations"][key] = text.clone().into();
            }
            if *in_the_config_map {
                config_map["data"][names.key] = text.into();
            }
        }
        let names_it =
            json!({"metadata": {"annotations": {"samd.tirosh.ai/runtime-configmap-name": "m"}}});
        [patched(monitor.clone(), names_it), deployment, config_map]
    }
}

fn monitor_of(site: &Site) -> Monitor {
    Monitor::from_manifest(site[MONITOR].clone(), "default")
}

/// The verdict on writing `new` over the Deployment or the ConfigMap of `site`.
fn verdict(site: &Site, index: usize, new: &Value, policy: &Policy) -> Verdict {
    let [old, new, other] = [&site[index], new, &site[3 - index]].map(read);
    let edit = RuntimeEdit {
        key: &ObjectKey::in_metadata(&site[index]["metadata"], ""),
        old: Some(&old),
        new: Some(&new),
        other: Some(&other),
        monitor: MonitorOf::Stored(&monitor_of(site)),
    };
    judge_runtime_edit(edit, policy, now())
}

/// The rules that refuse an edit of a monitor, but for those that judge only monitors.
fn broken(old: Option<&Value>, new: &Value, policy: &Policy) -> Vec<RuleId> {
    let mut rules = RandomEdit::between(old, Some(new)).errors(policy);
    rules.retain(|rule| !["change-ref", "custom/r"].contains(&rule.as_str()));
    rules
}

/// A policy, and a monitor that it admits.
fn any_legal_start(rng: &mut Rng) -> (Value, Policy, Value) {
    let is_strict = rng.bool();
    loop {
        let mut source = json!({"spec": RandomPolicy::new(rng).spec()});
        // Under these, a threshold that moves by itself may be legal only with another release.
        if is_strict {
            let channel = json!({"requireRelease": true, "maxStep": {"up": 0.05, "down": 0.05}});
            source = patched(source, json!({"spec": {"channels": {"prod": channel}}}));
        }
        let monitor = any_manifest(rng);
        if let Ok(policy) = Policy::load(&Source::new("random", source.to_string()))
            && broken(None, &monitor, &policy).is_empty()
        {
            return (source, policy, monitor);
        }
    }
}

#[test]
fn a_legal_edit_is_admitted_in_every_order_and_when_all_is_dry_run_first() {
    let (mut edits, mut predictions) = (0, 0);
    for seed in 0..1500 {
        let rng = &mut Rng::with_seed(seed);
        let (source, policy, old) = any_legal_start(rng);
        let mut new = any_update(rng, &old);
        if rng.u8(..4) == 0 {
            new["spec"]["desiredModelVersion"] = "m2".into();
        }
        if !broken(Some(&old), &new, &policy).is_empty() {
            continue;
        }
        let mut split = Split::new(rng);
        // The docs' first exception: a move to another channel needs the channel stated.
        if old["spec"]["rolloutChannel"] != new["spec"]["rolloutChannel"] {
            split = split.stating_the_channel();
        }
        let (start, goal) = (split.site_of(&old), split.site_of(&new));
        // Their second: a start is judged with the stored ConfigMap, so that has to move first.
        let starts =
            start[DEPLOYMENT]["spec"]["replicas"] == 0 && goal[DEPLOYMENT]["spec"]["replicas"] != 0;
        let waits = starts && start[CONFIG_MAP]["data"] != goal[CONFIG_MAP]["data"];

        // A dry run meets the same state as the first write of an order.
        for order in ORDERS {
            let mut site = start.clone();
            for index in order {
                if waits && index == DEPLOYMENT && site[CONFIG_MAP] != goal[CONFIG_MAP] {
                    break;
                }
                let verdict =
                    (index != MONITOR).then(|| verdict(&site, index, &goal[index], &policy));
                site[index] = goal[index].clone();
                let Some(verdict) = verdict else { continue };
                assert_eq!(
                    verdict.errors().next(),
                    None,
                    "seed {seed}, {order:?}\n{source}\n{}\n{}",
                    json!(start),
                    json!(goal)
                );
                predictions += usize::from(drifts_come_true(&verdict, &site, &policy));
            }
        }
        edits += 1;
    }
    assert!(
        edits > 700 && predictions > 700,
        "{edits} edits, {predictions} predictions"
    );
}

/// Whether `verdict` predicts any drift. If so, asserts that the controller writes the same for `site`.
fn drifts_come_true(verdict: &Verdict, site: &Site, policy: &Policy) -> bool {
    let predicted = Vec::from_iter(verdict.drifts().cloned());
    if !predicted.is_empty() {
        let (monitor, observed) = (monitor_of(site), exports(site[DEPLOYMENT..].to_vec()));
        let audit = Request::anonymous(Operation::Audit(&monitor), now());
        let status = judge(audit, policy, Some(&observed as &dyn Observer)).into_status();
        assert_eq!(predicted, status.unwrap().drifts);
    }
    !predicted.is_empty()
}

/// Whether an update of the stored monitor that the monitor's own rules admit could agree with `object`. Tries all.
fn could_be_desired(object: &Value, stored: &Value, policy: &Policy) -> bool {
    let stated = read(object).statements(None, None).remove(0);
    let channel = stored["spec"]["rolloutChannel"].as_str();
    let open = [
        (Field::DesiredModelVersion, json!(["m1", "m2", "other"])),
        (Field::DesiredImageTag, json!(["t1", "t2", "other"])),
        (
            Field::DesiredPreprocessingVersion,
            json!(["p1", "p2", "other"]),
        ),
        (Field::DesiredPolicyVersion, json!(["other"])),
        (Field::HighRiskThreshold, json!([0.6, 0.7, 0.75, 0.8, 0.9])),
    ];
    // Neither a stop nor a missing reason to retire is to decide this.
    let running = patched(stored.clone(), json!({"spec": {"desiredReplicas": 2}}));
    let mut base = running.clone();
    if read(object).is_retired() {
        base["metadata"]["annotations"][RETIRE] = "Closed".into();
    }
    let channels = [channel, stated.channel()].into_iter().flatten();
    let mut candidates = Vec::from_iter(
        channels.map(|channel| patched(base.clone(), json!({"spec": {"rolloutChannel": channel}}))),
    );
    for (field, all) in open {
        let options = match stated.get(field) {
            Some(_) if field == Field::HighRiskThreshold => vec![json!(stated.threshold())],
            Some(text) => vec![json!(text)],
            None => all.as_array().unwrap().clone(),
        };
        let with = |candidate: &Value, value| {
            patched(candidate.clone(), json!({"spec": {field.name(): value}}))
        };
        candidates = candidates
            .iter()
            .flat_map(|candidate| options.iter().map(|value| with(candidate, value)))
            .collect();
    }
    candidates
        .iter()
        .any(|candidate| broken(Some(&running), candidate, policy).is_empty())
}

/// Whether each value in which `new` differs from `old` is the one that `in_sync` has.
fn only_follows(old: &Value, new: &Value, in_sync: &Value) -> bool {
    let [old, new, in_sync] =
        [old, new, in_sync].map(|object| read(object).statements(None, None).remove(0));
    let follows = |&field: &Field| [old.get(field), in_sync.get(field)].contains(&new.get(field));
    Field::ALL.iter().all(follows)
}

#[test]
fn in_no_order_does_an_object_come_to_state_what_its_monitor_could_not_desire() {
    let (mut admitted, mut refused) = (0, 0);
    for seed in 0..250 {
        let rng = &mut Rng::with_seed(seed);
        let (source, policy, monitor) = any_legal_start(rng);
        let split = Split::new(rng);
        let mut site = split.site_of(&monitor);
        // Whatever is refused, the tool goes on with the other objects, and the next commit builds on this one.
        let mut wish = site[MONITOR].clone();
        for _ in 0..3 {
            wish = any_update(rng, &wish);
            let goal = split.site_of(&wish);
            for index in rng.choice(ORDERS).unwrap() {
                let (old, new) = (&site[index], &goal[index]);
                let is_admitted = match index {
                    MONITOR => broken(Some(old), new, &policy).is_empty(),
                    _ => verdict(&site, index, new, &policy).allowed(),
                };
                let in_sync = &split.site_of(&site[MONITOR])[index];
                if index != MONITOR && !only_follows(old, new, in_sync) && !read(new).is_stopped() {
                    let is_legal = could_be_desired(new, &site[MONITOR], &policy);
                    assert!(
                        is_legal || !is_admitted,
                        "seed {seed}\n{source}\n{}\n{new}",
                        json!(site)
                    );
                    admitted += usize::from(is_admitted);
                    refused += usize::from(!is_legal);
                }
                if is_admitted {
                    site[index] = new.clone();
                }
            }
        }
    }
    assert!(
        admitted > 200 && refused > 50,
        "{admitted} admitted, {refused} refused"
    );
}
