//! The node that the tests run inside. A scenario starts with no riskgate and no monitors, and leaves none.

use std::ops::Deref;
use std::path::PathBuf;

use crate::support::*;

const API_PORT: u16 = 6443;
const RISKGATE_PODS: &str = "/api/v1/namespaces/riskgate/pods";

pub struct Node(Cluster);

impl Deref for Node {
    type Target = Cluster;

    fn deref(&self) -> &Cluster {
        &self.0
    }
}

/// A path that `scripts/e2e.sh` passes in.
pub fn setting(name: &str) -> PathBuf {
    let value = std::env::var_os(name);
    value.expect("only scripts/e2e.sh can run this test").into()
}

impl Node {
    /// Its folder has `deploy` in it, as the top of the repository does.
    pub fn enter() -> Self {
        let node = Self(Cluster::at(&setting("NODE_STATE"), API_PORT));
        node.folder.link("deploy", &project("deploy"));
        node.kubectl("apply -f deploy/namespace.yaml")
            .run()
            .exits(0);
        node
    }

    /// Installs this version as docs/install.md does, with the policy of the file `text`.
    pub fn install_with_policy(&self, text: &str, flags: &str) {
        self.install_chart(
            "deploy/chart",
            "current",
            &format!("--set policy.resource={POLICY_NAME} {flags}"),
        );
        self.apply_policy(text);
    }

    /// Saves it as `policy.yaml`, and waits until it is in force.
    pub fn apply_policy(&self, text: &str) {
        self.folder.write("policy.yaml", as_resource(text));
        eventually("the webhook admits the policy", || {
            self.kubectl("apply -f policy.yaml").run().code == 0
        });
        self.await_the_webhook();
        // Each replica loads it within a moment of the one that writes its status.
        self.kubectl("wait --for=condition=Ready -f policy.yaml")
            .run()
            .exits(0);
    }

    pub fn install_chart(&self, chart: &str, image_tag: &str, flags: &str) {
        let image = format!("image.repository=node.test/riskgate,image.tag={image_tag}");
        self.tool("helm", &format!("upgrade --install riskgate {chart} -n riskgate --wait --timeout 3m --set {image} {flags}")).run().exits(0);
    }

    pub fn await_the_webhook(&self) {
        eventually("the webhook answers", || {
            self.refuses_a_forbidden_monitor().is_ok()
        });
    }

    /// The error is the answer that came instead.
    pub fn refuses_a_forbidden_monitor(&self) -> Result<(), String> {
        let forbidden = monitor(
            "forbidden",
            json!({"rolloutChannel": "prod", "highRiskThreshold": 0.99}),
        );
        match self.dry_run(&forbidden) {
            Err(refusal) if refusal.contains("threshold-range") => Ok(()),
            other => Err(format!("a forbidden monitor got {other:?}")),
        }
    }

    pub fn apply_all(&self, objects: impl IntoIterator<Item = Value>) {
        let list = json!({"apiVersion": "v1", "kind": "List", "items": Value::from_iter(objects)});
        self.apply("", &list).exits(0);
    }

    /// The containers of riskgate's pods, terminating ones too.
    pub fn riskgate_containers(&self) -> Vec<Value> {
        first_containers(&self.get(RISKGATE_PODS))
    }

    pub fn await_riskgate_pods(&self, image_tags: &[&str]) {
        let wanted = Vec::from_iter(
            image_tags
                .iter()
                .map(|tag| format!("node.test/riskgate:{tag}")),
        );
        eventually(&format!("riskgate's pods are {wanted:?}"), || {
            each(&self.riskgate_containers().into(), "image") == wanted
        });
    }

    /// Runs a block of commands from the docs, as a user would paste it.
    pub fn run_block(&self, commands: &str) -> Ran {
        self.tool("timeout", "300 bash -euo pipefail -c")
            .arg(commands)
            .run()
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        if std::thread::panicking() {
            for command in [
                "get pods,riskmonitors -A",
                "logs -n riskgate -l app.kubernetes.io/name=riskgate --prefix --tail=50",
            ] {
                eprintln!("{}", self.kubectl(command).run().stdout);
            }
        }
        // A scenario that failed may not have got as far as making each of these.
        self.tool("helm", "uninstall riskgate -n riskgate --ignore-not-found")
            .run();
        self.kubectl("delete crd --all").run();
        self.kubectl("delete deployments,services -l stand-in")
            .run();
        if !std::thread::panicking() {
            self.await_riskgate_pods(&[]);
            // It names the record that has just been deleted.
            self.kubectl("delete leases --all -n riskgate")
                .run()
                .exits(0);
        }
    }
}

pub fn first_containers(pods: &Value) -> Vec<Value> {
    let pods = pods["items"].as_array().unwrap().iter();
    pods.map(|pod| pod["spec"]["containers"][0].clone())
        .collect()
}

/// The text of each code block in `language`, in the section of a page of the docs that has this `heading`.
pub fn code_blocks(page: &str, heading: &str, language: &str) -> Vec<String> {
    let text = project_file(page);
    let (_, section) = text.split_once(&format!("\n{heading}\n")).unwrap();
    let section = section.split("\n## ").next().unwrap();
    let fence = format!("```{language}\n");
    let blocks = section.split(&fence).skip(1);
    blocks
        .map(|block| block.split("```").next().unwrap().to_owned())
        .collect()
}
