//! Random steps on one site, with no webhook to refuse any. The pods themselves say whether an all-clear is true.

use std::time::{Duration, Instant};

use fastrand::Rng;

use super::node::Node;
use crate::support::*;

const SEED: u64 = 1;
const ROUNDS: usize = 10;
const STEPS_IN_A_ROUND: usize = 6;

const BAD: &str = "risk-24h-1.3.0";
const GOOD: &str = "risk-24h-1.4.0";

/// The image `any` reads its model from `envFrom` as it starts. Each other has its model built in.
const POLICY: &str = r#"spec:
  channels: {staging: {}}
  releases:
    - {name: R-1, modelVersion: risk-24h-1.3.0, imageTags: [any, "1.3.4"]}
    - {name: R-2, modelVersion: risk-24h-1.4.0, imageTags: [any, "1.4.2"]}
  recalls: [{name: CAPA-1, reason: Misses patients, modelVersions: [risk-24h-1.3.0]}]
"#;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Step {
    Configure(&'static str),
    ConfigureSomethingElse,
    Desire(&'static str),
    SetImage(&'static str),
    Restart,
    DeleteAPod,
    Undo,
    Scale(u8),
    Orphan,
    DeleteTheMonitor,
    KillTheController,
    StartTheController,
}

/// Any step may follow any other. Those that hide the recalled model behind a good claim come up most.
const STEPS: [Step; 20] = [
    Step::Configure(GOOD),
    Step::Configure(GOOD),
    Step::Configure(GOOD),
    Step::Configure(BAD),
    Step::ConfigureSomethingElse,
    Step::Desire(GOOD),
    Step::Desire(GOOD),
    Step::Desire(BAD),
    Step::SetImage("1.3.4"),
    Step::SetImage("1.4.2"),
    Step::SetImage("any"),
    Step::Restart,
    Step::DeleteAPod,
    Step::Undo,
    Step::Scale(0),
    Step::Scale(2),
    Step::Orphan,
    Step::DeleteTheMonitor,
    Step::KillTheController,
    Step::StartTheController,
];

/// How a round leaves the mended site, before its random steps.
const OPENINGS: [&[Step]; 5] = [
    &[Step::Configure(BAD), Step::Restart, Step::Configure(GOOD)],
    &[
        Step::KillTheController,
        Step::Configure(BAD),
        Step::DeleteAPod,
        Step::Configure(GOOD),
    ],
    &[Step::SetImage("1.3.4"), Step::SetImage("any"), Step::Undo],
    &[
        Step::Configure(BAD),
        Step::Restart,
        Step::Orphan,
        Step::Configure(GOOD),
        Step::Restart,
    ],
    &[],
];

struct Site {
    // First, so that it ends before the node is cleared.
    controller: Option<Server>,
    node: Node,
    /// Each Deployment selects by a label of its own, so that it adopts no orphans.
    generation: usize,
    edits: usize,
    taken: Vec<Step>,
    all_clears: usize,
    /// The looks at which a pod ran the recalled model, although the ConfigMap named the good one.
    hidden: usize,
}

impl Site {
    fn new() -> Self {
        let node = Node::enter();
        node.kubectl("apply -f deploy/crd.yaml").run().exits(0);
        node.await_crds();
        node.folder.write("policy.yaml", POLICY);
        node.kubectl(&format!(
            "create configmap loaded --from-literal modelVersion={GOOD}"
        ))
        .run()
        .exits(0);
        let mut site = Self {
            controller: None,
            node,
            generation: 0,
            edits: 0,
            taken: Vec::new(),
            all_clears: 0,
            hidden: 0,
        };
        site.deploy();
        site
    }

    fn kubectl(&self, arguments: &str) {
        self.node.kubectl(arguments).run().exits(0);
    }

    fn deploy(&mut self) {
        self.generation += 1;
        let labels = json!({"stand-in": "runtime", "generation": self.generation.to_string()});
        let container = json!({"name": "api", "image": "registry.example/risk-api:any", "envFrom": [{"configMapRef": {"name": "loaded"}}]});
        let deployment = json!({
            "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "m", "labels": labels},
            "spec": {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": {"containers": [container]}}},
        });
        self.node.create(DEPLOYMENTS, &deployment);
    }

    fn take(&mut self, step: Step) {
        self.edits += 1;
        let configure = |data: Value| {
            self.node
                .patch(&format!("{CONFIG_MAPS}/loaded"), json!({"data": data}))
        };
        match step {
            Step::Configure(model) => drop(configure(json!({"modelVersion": model}))),
            Step::ConfigureSomethingElse => {
                drop(configure(json!({"notes": self.edits.to_string()})))
            }
            Step::Desire(model) => {
                let desired = monitor(
                    "m",
                    json!({"desiredModelVersion": model, "desiredImageTag": "any"}),
                );
                self.node
                    .apply("", &annotated(desired, "runtime-configmap-name", "loaded"))
                    .exits(0);
            }
            Step::SetImage(tag) => self.kubectl(&format!(
                "set image deployment/m api=registry.example/risk-api:{tag}"
            )),
            Step::Restart => {
                // As `kubectl rollout restart`, which refuses a second one within a second.
                let template =
                    json!({"metadata": {"annotations": {"restart": self.edits.to_string()}}});
                self.node.patch(
                    &format!("{DEPLOYMENTS}/m"),
                    json!({"spec": {"template": template}}),
                );
            }
            Step::DeleteAPod => {
                if let Some(pod) = self.pods().first() {
                    let name = pod["metadata"]["name"].as_str().unwrap();
                    self.kubectl(&format!(
                        "delete pod {name} --wait=false --ignore-not-found"
                    ));
                }
            }
            Step::Undo => {
                let ran = self.node.kubectl("rollout undo deployment/m").run();
                assert!(
                    ran.code == 0 || ran.mentions("no rollout history"),
                    "{ran:?}"
                );
            }
            Step::Scale(replicas) => {
                self.kubectl(&format!("scale deployment/m --replicas {replicas}"))
            }
            Step::Orphan => {
                self.kubectl("delete deployment m --cascade=orphan");
                self.deploy();
            }
            Step::DeleteTheMonitor => self.kubectl("delete riskmonitor m --ignore-not-found"),
            Step::KillTheController => self.controller = None,
            Step::StartTheController => {
                let start = || {
                    self.node
                        .start_controller("--policy policy.yaml --lease-duration 3")
                };
                self.controller = Some(self.controller.take().unwrap_or_else(start));
            }
        }
    }

    fn pods(&self) -> Vec<Value> {
        let mut list = self.node.get(&format!("{PODS}?labelSelector=generation"));
        serde_json::from_value(list["items"].take()).unwrap()
    }

    /// A pod that has not started, or has ended, does not answer.
    fn models_that_run(&self) -> Vec<String> {
        let ask = |pod: &Value| {
            let url = format!("http://{}:8080/version", pod["status"]["podIP"].as_str()?);
            let answer = command("curl", &format!("--silent --fail --max-time 1 {url}")).run();
            (answer.code == 0).then(|| answer.json()["modelVersion"].as_str().unwrap().to_owned())
        };
        self.pods().iter().filter_map(ask).collect()
    }

    /// Returns whether it is the all-clear. The pods are asked afterwards, as one may rightly have ended just before.
    #[track_caller]
    fn look(&mut self, flags: &str) -> Result<(), Ran> {
        let ran = self
            .node
            .tool(
                BINARY,
                &format!("exposure CAPA-1 --live --policy policy.yaml {flags}"),
            )
            .run();
        let is_running = self.models_that_run().contains(&BAD.to_owned());
        assert!(
            !is_running || [1, 2].contains(&ran.code),
            "a pod runs {BAD} after {:?}:\n{}{}",
            self.taken,
            ran.stdout,
            ran.stderr
        );
        let claim = self.node.get(&format!("{CONFIG_MAPS}/loaded"))["data"]["modelVersion"].take();
        self.hidden += usize::from(is_running && claim == GOOD);
        if ran.code != 0 {
            return Err(ran);
        }
        self.all_clears += 1;
        Ok(())
    }

    /// Looks at once, and again and again until the pods have come to rest, unless the next step `hurries`.
    fn take_and_look(&mut self, step: Step, hurries: bool) {
        self.take(step);
        self.taken.push(step);
        eventually("the pods are at rest", || {
            let was_at_rest = self.is_at_rest();
            let _ = self.look("");
            hurries || was_at_rest
        });
    }

    fn is_at_rest(&self) -> bool {
        let deployment = self.node.get(&format!("{DEPLOYMENTS}/m"));
        let count = |key: &str| deployment["status"][key].as_u64().unwrap_or(0);
        let is_steady = |pod: &Value| {
            pod["status"]["phase"] == "Running" && pod["metadata"]["deletionTimestamp"].is_null()
        };
        deployment["metadata"]["generation"] == count("observedGeneration")
            && ["replicas", "updatedReplicas", "availableReplicas"]
                .iter()
                .all(|key| deployment["spec"]["replicas"] == count(key))
            && self.pods().iter().all(is_steady)
    }

    /// Returns how long the all-clear takes from the last edit.
    fn mend(&mut self) -> Duration {
        let orphans = format!("generation,generation!={}", self.generation);
        self.kubectl(&format!("delete replicasets -l {orphans}"));
        for step in [
            Step::StartTheController,
            Step::Desire(GOOD),
            Step::Configure(GOOD),
            Step::SetImage("any"),
            Step::Scale(1),
            Step::Restart,
        ] {
            self.take(step);
        }
        let mended = Instant::now();
        if let Err(ran) = self.look("--wait 30s") {
            panic!(
                "no all-clear within 30 s of mending {:?}:\n{}{}",
                self.taken, ran.stdout, ran.stderr
            );
        }
        let time = mended.elapsed();
        assert_eq!(self.models_that_run(), [GOOD]);
        time
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        self.node
            .kubectl("delete deployments,replicasets -l generation")
            .run();
        self.node.kubectl("delete configmap loaded").run();
    }
}

#[test]
#[ignore = "needs the real node"]
fn exposure_exits_0_only_when_no_pod_runs_the_recalled_model_and_soon_after_that() {
    let mut rng = Rng::with_seed(SEED);
    let mut site = Site::new();
    let mut slowest = site.mend();
    // Each is drawn equally often, in a random order.
    let mut steps = Vec::from_iter(STEPS.into_iter().cycle().take(ROUNDS * STEPS_IN_A_ROUND));
    rng.shuffle(&mut steps);
    for (opening, steps) in OPENINGS.iter().cycle().zip(steps.chunks(STEPS_IN_A_ROUND)) {
        for &step in *opening {
            site.take_and_look(step, false);
        }
        for &step in steps {
            site.take_and_look(step, rng.bool());
        }
        slowest = slowest.max(site.mend());
    }
    let Site {
        taken,
        all_clears,
        hidden,
        ..
    } = &site;
    println!(
        "{} steps, {all_clears} all-clears, {hidden} looks at a hidden model, at most {slowest:.1?} to end",
        taken.len()
    );
    assert!(
        *hidden >= ROUNDS && *all_clears > ROUNDS + 1,
        "the steps prove little"
    );
}
