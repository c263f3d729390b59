//! The runbook, on two clusters that Argo CD syncs. The second has Kubernetes' controllers, but no kubelet.

use regex::Regex;

use super::git_ops::{
    add_application, add_destination, delete_namespaces, path_of_application, start_argo_cd,
};
use super::node::{Node, code_blocks, first_containers};
use super::stand_in::ward;
use crate::support::*;

const POLICY: &str = r#"spec:
  channels:
    dev: {}
    prod: {threshold: {max: 0.90}}
  sites: {seoul-01: {}, busan-01: {}, pilot: {}}
  releases:
    - {name: R-11, modelVersion: risk-24h-1.3.0, imageTags: ["1.3.4"]}
    - {name: R-12, modelVersion: risk-24h-1.4.0, imageTags: ["1.4.2"]}
"#;

const SHARED_VALUES: &str = "channel: prod
threshold: 0.8
versions: {model: risk-24h-1.3.0, image: 1.3.4, policy: policy-1, preprocessing: prep-1}
";

/// Each with its destination in Argo CD.
const SITES: [(&str, &str); 2] = [("seoul-01", "node"), ("busan-01", "busan")];

fn runbook(language: &str) -> Vec<String> {
    code_blocks("docs/recall.md", "## The runbook", language)
}

struct Hospital {
    // First, so that it ends before the node is cleared.
    _argo_cd: Daemon,
    node: Node,
    origin: Folder,
    checkout: Folder,
    applications: Vec<String>,
}

impl Hospital {
    /// With both sites on the model that is to be recalled.
    fn new(busan: &Cluster) -> Self {
        let node = Node::enter();
        node.install_with_policy(POLICY, "--set runtimeGuard.timeoutSeconds=30");
        let mut hospital = Self {
            _argo_cd: start_argo_cd(&node),
            node,
            origin: Folder::new(),
            checkout: Folder::repository(&[("policy/policy.yaml", &as_resource(POLICY))]),
            applications: Vec::new(),
        };
        let Self {
            node,
            origin,
            checkout,
            ..
        } = &hospital;
        add_destination(node, "busan", busan);
        node.add_context("seoul", node, node.port);
        node.add_context("busan", busan, busan.port);

        checkout.copy_in(&project("examples/gitops/runtime"), "");
        // An old pod outlasts its Deployment's count of it, and the other site's whole stop.
        let lingers =
            "          lifecycle: {preStop: {sleep: {seconds: 15}}}\n          resources:";
        checkout.edit(
            "runtime/templates/deployment.yaml",
            "          resources:",
            lingers,
        );
        checkout.write("sites/shared.yaml", SHARED_VALUES);
        for (site, _) in SITES {
            checkout.write(&format!("sites/{site}.yaml"), format!("siteId: {site}\n"));
        }
        checkout.commit();
        origin.git("init --bare --initial-branch=main");
        checkout.git(&format!(
            "remote set-url origin {}",
            origin.path("").display()
        ));
        checkout.git("push --set-upstream origin main");
        checkout.git("config user.name test");
        checkout.git("config user.email test@example.com");

        for (site, destination) in SITES {
            hospital.add(&format!("policy-{destination}"), destination, json!({}));
            let values = ["shared", site].map(|name| format!("../sites/{name}.yaml"));
            hospital.add(
                site,
                destination,
                json!({"path": "runtime", "helm": {"valueFiles": values}}),
            );
        }
        hospital
    }

    /// An Application that syncs by itself.
    fn add(&mut self, name: &str, destination: &str, source: Value) {
        let url = format!("file://{}", self.origin.path("").display());
        let destination = json!({"name": destination, "namespace": "default"});
        let here = json!({"metadata": {"name": name}, "spec": {"source": {"repoURL": url}, "destination": destination}});
        let example = project_file("examples/delivery/argocd-policy.yaml");
        add_application(
            &self.node,
            &example,
            [here, json!({"spec": {"source": source}})],
        );
        self.applications.push(name.to_owned());
    }

    fn run(&self, block: &str) -> Ran {
        self.node
            .run_block(&format!("cd {}\n{block}", self.checkout.path("").display()))
    }

    /// Runs a block that pushes, and then tells Argo CD of that as a git host's webhook would.
    fn push(&self, block: &str) {
        self.run(block).exits(0);
        let refresh =
            json!({"metadata": {"annotations": {"argocd.argoproj.io/refresh": "normal"}}});
        for name in &self.applications {
            self.node.patch(&path_of_application(name), refresh.clone());
        }
    }
}

impl Drop for Hospital {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!(
                "{}",
                self.node
                    .kubectl("get applications -n argocd -o yaml")
                    .run()
                    .stdout
            );
        }
        delete_namespaces(&self.node, "");
        self.node
            .kubectl("label deployment seoul-01 stand-in=runtime")
            .run();
    }
}

#[test]
#[ignore = "needs the real node"]
fn the_runbook_works_word_for_word() {
    let busan = Cluster::with_policy(POLICY, "--set runtimeGuard.timeoutSeconds=30");
    let _manager =
        busan.run_controller_manager("--controllers=deployment,replicaset,serviceaccount");
    let _replica = busan.start_replica("");
    let hospital = Hospital::new(&busan);
    let Hospital { node, checkout, .. } = &hospital;
    // Only its version URL says which model this site has.
    node.apply_all(ward("pilot", "right", "first"));
    node.await_reason("pilot", "InSync");
    for (cluster, site, reason) in [
        (&**node, "seoul-01", "InSync"),
        (&busan, "busan-01", "RuntimeUnhealthy"),
    ] {
        eventually(&format!("{site} is synced"), || {
            cluster
                .kubectl(&format!("get riskmonitor {site}"))
                .run()
                .code
                == 0
        });
        cluster.await_reason(site, reason);
    }

    let ([validate, look, enforce, move_and_stop, wait], [recall, moved, stopped]) =
        (&runbook("sh")[..], &runbook("yaml")[..])
    else {
        panic!("the runbook has other blocks than this scenario runs");
    };
    checkout.write("policy/policy.yaml", as_resource(POLICY) + recall);
    hospital.run(validate).exits(0);
    hospital
        .run(look)
        .exits(1)
        .says("exposed to CAPA-71: 2 running, 1 clear, 2 errors.")
        .says("lacks CAPA-71");
    hospital.push(enforce);
    node.await_reason("seoul-01", "Recalled");
    busan.await_reason("busan-01", "Recalled");

    checkout.write("sites/seoul-01.yaml", moved);
    checkout.write("sites/busan-01.yaml", stopped);
    hospital.push(move_and_stop);
    hospital
        .run(wait)
        .exits(0)
        .says("No site is exposed to CAPA-71: 1 stopped, 2 clear.\n");
    // A pod is still listed for a moment after its containers have ended.
    let not_ended = "labelSelector=app%3Dseoul-01&fieldSelector=status.phase!%3DSucceeded,status.phase!%3DFailed";
    let running = first_containers(&node.get(&format!("{PODS}?{not_ended}"))).into();
    assert_eq!(each(&running, "image"), ["registry.example/risk-api:1.4.2"]);
    assert_eq!(busan.get(PODS)["items"], json!([]));

    let is_unknown = |ran: Ran, row: &str| {
        let answer = ran.exits(2).stdout;
        assert!(
            Regex::new(&format!("(?m)^unknown +{row}"))
                .unwrap()
                .is_match(&answer),
            "{answer}"
        );
    };
    is_unknown(
        hospital.run(&look.replace(" --context busan", "")),
        "busan-01 .* give its --context",
    );
    // The statuses now stand still, and still say that all is well.
    node.kubectl("scale -n riskgate deployment/riskgate --replicas 0")
        .run()
        .exits(0);
    node.await_riskgate_pods(&[]);
    is_unknown(hospital.run(look), "pilot .* Lease riskgate/riskgate");
}
