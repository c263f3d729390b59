//! Two replicas record a changing fleet while everything around them fails. The test keeps its own account of what
//! happened, and holds the record to it.

use std::collections::{BTreeMap, BTreeSet};
use std::thread::sleep;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

use super::front::Front;
use super::skew::Skew;
use super::*;

const SITES: usize = 12;
const CHANGES_IN_A_PHASE: usize = 14;
const PAUSE: Duration = Duration::from_millis(300);
const MODELS: [&str; 3] = ["model-a", "model-b", "model-c"];
/// By how much an entry is usually late for its change at most, or dated early by a corrected clock.
const SLACK: SignedDuration = SignedDuration::from_millis(1500);
/// The leader does not look while it writes. These are its longest pauses that the record need not name: if a runtime
/// changes meanwhile, and if a monitor is created.
const PAUSE_OVER_A_CHANGE: SignedDuration = SignedDuration::from_secs(2);
const PAUSE_OVER_A_CREATE: SignedDuration = SignedDuration::from_secs(5);
const BINDINGS: &str = "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings";

#[derive(Clone, Copy, Debug)]
enum Fault {
    KillTheLeader,
    StopTheLeader,
    LoseReplies,
    /// For so many milliseconds.
    HoldWrites(i64),
    RestartTheApiServer,
    Revoke(&'static str),
    MoveTheClocks(i64),
    /// The next leader starts with the wrong time.
    MoveTheClocksAndKill(i64),
}

const FAULTS: [Fault; 13] = [
    Fault::KillTheLeader,
    Fault::KillTheLeader,
    Fault::StopTheLeader,
    Fault::LoseReplies,
    Fault::LoseReplies,
    Fault::HoldWrites(1900),
    Fault::HoldWrites(7000),
    Fault::RestartTheApiServer,
    Fault::Revoke("riskgate-record"),
    Fault::Revoke("riskgate-observe"),
    Fault::MoveTheClocks(9),
    Fault::MoveTheClocks(-5),
    Fault::MoveTheClocksAndKill(30),
];

/// A runtime began to run `model` at some time in `began`.
struct Step {
    model: &'static str,
    began: [Timestamp; 2],
}

/// A write of a monitor that was stored.
struct Write {
    site: String,
    generation: i64,
    model: &'static str,
    reference: String,
    user: &'static str,
    time: Timestamp,
}

struct World {
    cluster: Cluster,
    front: Front,
    skew: Skew,
    rng: fastrand::Rng,
    replicas: Vec<Server>,
    /// Of the replicas that have ended.
    logs: String,
    steps: BTreeMap<String, Vec<Step>>,
    writes: Vec<Write>,
    changes: usize,
    /// The site and the start of each period that a status has shown.
    shown: BTreeSet<(String, String)>,
}

impl World {
    fn start(volumes: &Volumes, seed: u64) -> Self {
        let cluster = Cluster::with_own_secret(volumes, UNGUARDED);
        let bind = "create clusterrolebinding writers --clusterrole cluster-admin --user first --user second";
        cluster.kubectl(bind).run().exits(0);
        cluster.sync_volumes();
        let token = cluster
            .kubectl("create token -n riskgate riskgate")
            .run()
            .exits(0)
            .stdout;
        let mut world = Self {
            front: Front::new(&cluster, &token),
            cluster,
            skew: Skew::new(),
            rng: fastrand::Rng::with_seed(seed),
            replicas: Vec::new(),
            logs: String::new(),
            steps: BTreeMap::new(),
            writes: Vec::new(),
            changes: 0,
            shown: BTreeSet::new(),
        };
        world.add_a_replica();
        world.add_a_replica();
        world.cluster.route_to(&world.replicas[1]);
        // As the API server does with the first object of a CRD that is only seconds old.
        world.front.hold_record_writes(SignedDuration::from_secs(3));
        for site in (0..SITES).map(|number| format!("site-{number}")) {
            let before = Timestamp::now();
            world.cluster.run_workload(&deployment(&site, "v1"));
            world
                .cluster
                .create(MONITORS, &monitor(&site, json!({"siteId": site})));
            let began = [before, Timestamp::now()];
            world.steps.insert(
                site,
                vec![Step {
                    model: "model-1",
                    began,
                }],
            );
        }
        world
    }

    fn add_a_replica(&mut self) {
        let flags = "--shutdown-delay 0 --lease-duration 4 --stale-after 8";
        let mut container = self.cluster.container(self.cluster.port, flags);
        container.env("KUBECONFIG", &self.front.kubeconfig);
        self.replicas
            .push(Server::start(self.skew.apply_to(&mut container)));
    }

    fn take_the_leader(&mut self) -> Server {
        let leads = |replica: &Server| replica.metric("leader") == Some(1.0);
        let index = until("a replica leads", || self.replicas.iter().position(leads));
        let leader = self.replicas.remove(index);
        self.cluster.service.cut();
        self.cluster.service.point_at(self.replicas[0].port);
        leader
    }

    fn kill_the_leader(&mut self) {
        let mut leader = self.take_the_leader();
        // So that it dies with a write under way, more often than not.
        self.change_a_site();
        sleep(Duration::from_millis(self.rng.u64(..150)));
        leader.process.0.kill().unwrap();
        self.logs += &leader.log();
        self.add_a_replica();
    }

    /// Sites take turns, so each keeps a model for some seconds.
    fn change_a_site(&mut self) {
        let site = format!("site-{}", self.changes % SITES);
        self.changes += 1;
        let present = self.steps[&site].last().unwrap().model;
        let others = Vec::from_iter(MODELS.into_iter().filter(|model| *model != present));
        let model = self.rng.choice(others).unwrap();
        let is_runtime_first = self.rng.bool();
        if !is_runtime_first {
            self.ask_for(&site, model);
        }
        let before = Timestamp::now();
        claim(&self.cluster, &site, "model-version", model);
        let began = [before, Timestamp::now()];
        self.steps
            .get_mut(&site)
            .unwrap()
            .push(Step { model, began });
        if is_runtime_first {
            self.ask_for(&site, model);
        }
    }

    /// The webhook may be away, and then the monitor stays as it is.
    fn ask_for(&mut self, site: &str, model: &'static str) {
        let (reference, user) = (
            format!("CR-{}", self.changes),
            self.rng.choice(["first", "second"]).unwrap(),
        );
        let path = format!("{MONITORS}/{site}");
        let before = self.cluster.get(&path);
        for period in before["status"]["history"].as_array().into_iter().flatten() {
            self.shown
                .insert((site.to_owned(), period["from"].as_str().unwrap().to_owned()));
        }
        if before["spec"]["desiredModelVersion"] == model {
            return;
        }
        let patch = annotated(
            json!({"spec": {"desiredModelVersion": model}}),
            "change-ref",
            &reference,
        );
        let time = Timestamp::now();
        let response = self.cluster.request_as(user, "PATCH", &path, &patch);
        if response.status == 200 {
            let (site, generation) = (
                site.to_owned(),
                response.json()["metadata"]["generation"].as_i64().unwrap(),
            );
            self.writes.push(Write {
                site,
                generation,
                model,
                reference,
                user,
                time,
            });
        }
    }

    fn go_on(&mut self, changes: usize) {
        for _ in 0..changes {
            self.change_a_site();
            sleep(PAUSE);
        }
    }

    fn suffer(&mut self, fault: Fault) {
        println!("{}: {fault:?}", Timestamp::now());
        match fault {
            Fault::KillTheLeader => self.kill_the_leader(),
            Fault::StopTheLeader => {
                let mut leader = self.take_the_leader();
                leader.stop();
                self.logs += &leader.log();
                self.add_a_replica();
            }
            Fault::LoseReplies => self.front.lose_replies(5),
            Fault::HoldWrites(time) => self
                .front
                .hold_record_writes(SignedDuration::from_millis(time)),
            Fault::RestartTheApiServer => self.cluster.restart_the_api_server(),
            Fault::Revoke(name) => {
                let binding = self.cluster.get(&format!("{BINDINGS}/{name}"));
                self.cluster
                    .request("DELETE", &format!("{BINDINGS}/{name}"), &Value::Null)
                    .json();
                self.go_on(2 * SITES);
                let is_failing =
                    |replica: &Server| replica.metric("controller_failing") == Some(1.0);
                assert!(self.replicas.iter().any(is_failing), "without {name}");
                self.cluster.create(
                    BINDINGS,
                    &patched(binding, json!({"metadata": {"resourceVersion": null}})),
                );
            }
            Fault::MoveTheClocks(hours) => self.skew.set_hours(hours),
            Fault::MoveTheClocksAndKill(hours) => {
                self.skew.set_hours(hours);
                self.kill_the_leader();
            }
        }
        self.go_on(CHANGES_IN_A_PHASE);
        self.skew.set_hours(0);
        self.await_every_site();
    }

    fn await_every_site(&self) {
        for (site, steps) in &self.steps {
            await_period(&self.cluster, site, steps.last().unwrap().model);
        }
    }
}

#[test]
#[ignore = "needs a control plane, Helm, Python and a C compiler"]
fn every_moment_is_right_or_a_named_gap_and_no_entry_is_lost_or_repeated() {
    let seed = std::env::var("SEED").map_or(25, |seed| seed.parse().unwrap());
    let volumes = Volumes::new();
    let mut world = World::start(&volumes, seed);
    let mut faults = FAULTS;
    world.rng.shuffle(&mut faults);
    let mut earlier_exports = Vec::new();
    world.await_every_site();
    world.go_on(SITES);
    for fault in faults {
        world.suffer(fault);
        earlier_exports.push(ask(&world.cluster, "record export").exits(0).stdout);
    }
    assert!(world.changes >= 200);
    assert!(world.front.lost_replies() >= 5);

    let history = until("the record is current", || {
        Some(ask(&world.cluster, "history --live -o json")).filter(|ran| ran.code == 0)
    });
    let history = history.json();
    for replica in &mut world.replicas {
        replica.stop();
        world.logs += &replica.log();
    }
    let export = ask(&world.cluster, "record export").exits(0).stdout;
    super::exports::verify(&export, None).exits(0);
    assert!(
        earlier_exports
            .iter()
            .all(|earlier| export.starts_with(earlier))
    );
    assert!(
        world.cluster.get(RECORDS)["items"]
            .as_array()
            .unwrap()
            .len()
            > 1
    );

    let Moments {
        right,
        late,
        in_gaps,
    } = check_the_moments(&world, &history);
    let (cited, credited) = check_the_citations(&world, &history);
    let changes = check_the_entries(&world, &export, &history);
    println!(
        "{} changes of runtimes, {} entries. Moments: {right} right, {late} late, {in_gaps} in named gaps. Of {} writes, {changes} have an entry. \
         {cited} periods cite a change, and {credited} an author.",
        world.changes,
        export.lines().count(),
        world.writes.len()
    );
    // A record of nothing but gaps would be right too.
    assert!(right > in_gaps / 2 && in_gaps > 0);
    assert!(late < right / 5);
    assert!(credited > world.writes.len() / 4);
}

fn of_site<'a>(rows: &'a Value, site: &'a str) -> impl Iterator<Item = &'a Value> {
    let rows = rows.as_array().unwrap().iter();
    rows.filter(move |row| row["site"] == site || row["site"].is_null())
}

/// Whether any part of the time from `start` to `end` is named as unobserved.
fn touches_a_gap(history: &Value, site: &str, start: Timestamp, end: Timestamp) -> bool {
    of_site(&history["unobserved"], site).any(|gap| {
        (gap["from"].is_null() || time(&gap["from"]) <= end)
            && (gap["until"].is_null() || start <= time(&gap["until"]))
    })
}

#[derive(Default)]
struct Moments {
    right: usize,
    /// The record still has what ran before, for no longer than a pause that it need not name.
    late: usize,
    in_gaps: usize,
}

/// Looks at every tenth of a second.
fn check_the_moments(world: &World, history: &Value) -> Moments {
    let mut moments = Moments::default();
    for (site, steps) in &world.steps {
        let mut earlier_model = None;
        for pair in steps.windows(2) {
            let pause = earlier_model.map_or(PAUSE_OVER_A_CREATE, |_| PAUSE_OVER_A_CHANGE);
            let due = pair[0].began[1] + pause + SLACK / 2;
            let mut moment = pair[0].began[1] + SLACK;
            while moment < pair[1].began[0] - SLACK / 2 {
                let holds = |period: &&Value| {
                    (time(&period["from"])..=time(&period["lastSeen"])).contains(&moment)
                };
                let periods = of_site(&history["periods"], site).filter(holds);
                let claimed =
                    Vec::from_iter(periods.map(|period| &period["running"]["modelVersion"]));
                if touches_a_gap(history, site, moment, moment) {
                    moments.in_gaps += 1;
                } else if moment < due && claimed == earlier_model.as_slice() {
                    moments.late += 1;
                } else {
                    let began = &pair[0].began;
                    assert_eq!(
                        claimed,
                        [pair[0].model],
                        "{site} at {moment}, after {began:?}"
                    );
                    moments.right += 1;
                }
                moment += SignedDuration::from_millis(100);
            }
            earlier_model = Some(pair[0].model);
        }
    }
    moments
}

/// Returns how many periods cite a change, and how many name its author.
fn check_the_citations(world: &World, history: &Value) -> (usize, usize) {
    let (mut cited, mut credited) = (0, 0);
    for period in history["periods"].as_array().unwrap() {
        let Some(reference) = period["changeRef"].as_str() else {
            continue;
        };
        let write = world
            .writes
            .iter()
            .find(|write| write.reference == reference)
            .unwrap();
        assert_eq!(
            [&period["site"], &period["running"]["modelVersion"]],
            [&write.site, write.model],
            "{period}"
        );
        assert!(
            period["changedBy"].is_null() || period["changedBy"] == write.user,
            "{period}"
        );
        cited += 1;
        credited += usize::from(period["changedBy"].is_string());
    }
    (cited, credited)
}

/// Returns how many writes of monitors have their entry.
fn check_the_entries(world: &World, export: &str, history: &Value) -> usize {
    let lines = BTreeSet::from_iter(export.lines());
    // A replica that is killed may leave half a line.
    let is_an_entry =
        |line: &&str| serde_json::from_str::<Value>(line).is_ok_and(|line| line["seq"].is_u64());
    for logged in world.logs.lines().filter(is_an_entry) {
        assert!(lines.contains(logged), "only a log has {logged}");
    }
    let entries = parsed(export);
    let mut contents = BTreeSet::new();
    for entry in &entries {
        let content = patched(
            entry.clone(),
            json!({"timestamp": null, "seq": null, "prev": null}),
        );
        assert!(
            contents.insert(content.to_string()),
            "this is repeated: {entry}"
        );
        assert_eq!(entry["cluster"], entries[0]["cluster"]);
    }
    for (site, from) in &world.shown {
        let mut periods = of_site(&history["periods"], site);
        assert!(
            periods.any(|period| period["from"] == *from),
            "only the status of {site} has a period from {from}"
        );
    }
    let mut recorded = 0;
    for write in &world.writes {
        let of_it = |message: &str| {
            let is_of_it = |entry: &&Value| {
                entry["name"] == write.site && entry["generation"] == write.generation
            };
            Vec::from_iter(
                entries
                    .iter()
                    .filter(is_of_it)
                    .filter(|entry| entry["message"] == message),
            )
        };
        assert!(
            of_it("author")
                .iter()
                .all(|author| author["user"] == write.user)
        );
        match of_it("change")[..] {
            [change] => {
                assert_eq!(
                    [&change["model_version"], &change["change_ref"]],
                    [write.model, &write.reference]
                );
                recorded += 1;
            }
            [] => assert!(
                touches_a_gap(history, &write.site, write.time, write.time + SLACK),
                "{} has no entry, and was in no gap",
                write.reference
            ),
            _ => panic!("{} has several entries", write.reference),
        }
    }
    recorded
}
