//! A refusal holds under Argo CD's syncs.

use super::git_ops::{add_application, delete_namespaces, path_of_application, start_argo_cd};
use super::node::{Node, first_containers};
use crate::support::*;

const POLICY: &str = r#"spec:
  channels:
    prod: {threshold: {min: 0.6, max: 0.9}, maxStep: {up: 0.02}, requireRelease: true, protect: true}
  releases:
    - {name: R-1, modelVersion: risk-24h-1.3.0, imageTags: ["1.3.4"], threshold: {min: 0.75}}
    - {name: R-2, modelVersion: risk-24h-1.4.0, imageTags: ["1.4.2"], threshold: {max: 0.7}, sites: [pilot]}
"#;
const RECALL: &str =
    "  recalls: [{name: CAPA-1, reason: Misses patients, modelVersions: [risk-24h-1.4.0]}]\n";

/// A model, an image tag and a threshold.
type Release = (&'static str, &'static str, &'static str);

const FIRST: Release = ("risk-24h-1.3.0", "1.3.4", "0.8");
const SECOND: Release = ("risk-24h-1.4.0", "1.4.2", "0.65");

/// The rules that a commit breaks.
#[derive(Clone, Copy)]
enum Refusal {
    Runtime(&'static str),
    RuntimeAndMonitor(&'static str, &'static str),
}

impl Refusal {
    fn is_named_in(self, state: &Value, site: &Site) -> bool {
        let names = |rule| state.to_string().contains(&format!("[{rule}]"));
        match self {
            Self::Runtime(rule) => names(rule),
            // The dry run takes the objects in no fixed order, and ends at the first that is refused.
            Self::RuntimeAndMonitor(runtime, monitor) if site.has_server_side_diff => {
                names(runtime) || names(monitor)
            }
            Self::RuntimeAndMonitor(runtime, monitor) => names(runtime) && names(monitor),
        }
    }
}

/// Its name is also that of its Application, its namespace and its objects.
struct Site {
    name: &'static str,
    has_server_side_diff: bool,
    /// Its Deployment has only the image, and a ConfigMap the rest. Otherwise it is the example chart.
    is_split: bool,
}

const SITES: [Site; 4] = [
    Site {
        name: "plain",
        has_server_side_diff: false,
        is_split: false,
    },
    Site {
        name: "plain-split",
        has_server_side_diff: false,
        is_split: true,
    },
    Site {
        name: "dry-run",
        has_server_side_diff: true,
        is_split: false,
    },
    Site {
        name: "dry-run-split",
        has_server_side_diff: true,
        is_split: true,
    },
];

const SPLIT_CONFIG_MAP: &str = "apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
  annotations: {samd.tirosh.ai/site-id: {{ .Values.siteId }}}
data:
  modelVersion: {{ .Values.versions.model }}
  highRiskThreshold: {{ quote .Values.threshold }}
";

/// It has nothing to do with the runtime, and changes with every commit.
const NOTES: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: notes}, data: {commit: {{ quote .Values.commit }} }}";

struct Delivery {
    // First, so that it ends before the node is cleared.
    _argo_cd: Daemon,
    node: Node,
    repository: Folder,
    commits: usize,
}

impl Site {
    fn write_chart(&self, repository: &Folder) {
        let file = |name: &str| format!("{}/{name}", self.name);
        for name in [
            "Chart.yaml",
            "values.yaml",
            "templates/deployment.yaml",
            "templates/monitor.yaml",
        ] {
            repository.write(
                &file(name),
                project_file(&format!("examples/gitops/runtime/{name}")),
            );
        }
        repository.write(&file("templates/notes.yaml"), NOTES);
        if self.is_split {
            let deployment = repository.read(&file("templates/deployment.yaml"));
            let (start, rest) = deployment.split_once("  annotations:\n").unwrap();
            repository.write(
                &file("templates/deployment.yaml"),
                format!("{start}{}", &rest[rest.find("spec:").unwrap()..]),
            );
            let names_it = "metadata:\n  annotations: {samd.tirosh.ai/runtime-configmap-name: {{ .Release.Name }} }\n";
            repository.edit(&file("templates/monitor.yaml"), "metadata:\n", names_it);
            repository.write(&file("templates/config.yaml"), SPLIT_CONFIG_MAP);
        }
    }
}

impl Delivery {
    fn start() -> Self {
        let node = Node::enter();
        node.install_with_policy(POLICY, "--set runtimeGuard.timeoutSeconds=30");
        let delivery = Self {
            _argo_cd: start_argo_cd(&node),
            node,
            repository: Folder::repository(&[("policy/policy.yaml", &as_resource(POLICY))]),
            commits: 0,
        };
        let by_hand = json!({"spec": {"syncPolicy": null}});
        delivery.add_application(
            &project_file("examples/delivery/argocd-policy.yaml"),
            by_hand,
        );
        for site in &SITES {
            delivery.add_site(site);
        }
        delivery
    }

    /// With the Application that the example's app of apps gives it.
    fn add_site(&self, site: &Site) {
        site.write_chart(&self.repository);
        self.node
            .kubectl(&format!("create namespace {}", site.name))
            .run()
            .exits(0);
        let render = format!(
            "template examples/gitops/apps --set sites[0].name={},sites[0].environment=prod",
            site.name
        );
        let mut patch =
            json!({"spec": {"source": {"path": site.name, "helm": {"valueFiles": ["site.json"]}}}});
        if !site.has_server_side_diff {
            patch["metadata"] = json!({"annotations": null});
        }
        self.add_application(&command("helm", &render).run().exits(0).stdout, patch);
    }

    fn add_application(&self, example: &str, patch: Value) {
        // It follows no branch that moves. A sync would reuse an earlier comparison of its commit, and skip the dry run.
        let url = format!("file://{}", self.repository.path("").display());
        let here = json!({"spec": {"source": {"repoURL": url, "targetRevision": "first"}, "destination": {"name": "node"}}});
        add_application(&self.node, example, [here, patch]);
    }

    /// Commits, syncs these applications at once, and returns for each the state of its operation.
    fn sync(&mut self, names: &[&str]) -> Vec<Value> {
        self.repository.commit();
        if self.commits == 0 {
            self.repository.git("branch first");
        }
        self.commits += 1;
        let revision = self.repository.git("rev-parse HEAD").trim().to_owned();
        // Argo CD's API also clears the state, which would otherwise keep the results of the last sync.
        let operation = json!({
            "operation": {"sync": {"revision": revision, "prune": true}},
            "status": {"operationState": null},
        });
        for name in names {
            self.node
                .patch(&path_of_application(name), operation.clone());
        }
        let ended = |name| {
            let state =
                self.node.get(&path_of_application(name))["status"]["operationState"].take();
            (state["operation"]["sync"]["revision"] == revision && state["finishedAt"].is_string())
                .then_some(state)
        };
        names
            .iter()
            .map(|name| until(&format!("the sync of {name} has ended"), || ended(name)))
            .collect()
    }

    fn sync_policy(&mut self, text: &str) {
        self.repository
            .write("policy/policy.yaml", as_resource(text));
        let state = &self.sync(&["policy"])[0];
        assert_eq!(state["phase"], "Succeeded", "{state:#}");
        self.node
            .kubectl("wait --for=condition=Ready thresholdpolicies --all")
            .run()
            .exits(0);
    }

    /// Every site's sync must end in the `refusal`, or without one succeed.
    #[track_caller]
    fn sync_sites(
        &mut self,
        (model, image, threshold): Release,
        replicas: u8,
        refusal: Option<Refusal>,
    ) {
        let commit = format!("commit {}", self.commits);
        for site in &SITES {
            let versions = json!({"model": model, "image": image, "policy": "policy-1", "preprocessing": "prep-1"});
            let values = json!({
                "siteId": site.name, "channel": "prod", "versions": versions, "threshold": threshold,
                "replicas": replicas, "commit": commit,
            });
            self.repository
                .write(&format!("{}/site.json", site.name), values.to_string());
        }
        let states = self.sync(&SITES.map(|site| site.name));
        for (site, state) in SITES.iter().zip(states) {
            match refusal {
                None => assert_eq!(state["phase"], "Succeeded", "{}: {state:#}", site.name),
                Some(refusal) => assert!(
                    state["phase"] != "Succeeded" && refusal.is_named_in(&state, site),
                    "{}: {state:#}",
                    site.name
                ),
            }
        }
    }

    /// For each site, whether the part of the last commit that has nothing to do with its runtime was applied.
    fn applied_the_rest(&self) -> [bool; SITES.len()] {
        SITES.map(|site| {
            let notes = self.node.get(&format!(
                "/api/v1/namespaces/{}/configmaps/notes",
                site.name
            ));
            notes["data"]["commit"] == format!("commit {}", self.commits - 1)
        })
    }

    /// Every site states `release` at once, and comes to have so many `pods` of it, and no other.
    #[track_caller]
    fn assert_sites_run(&self, (model, image, threshold): Release, pods: usize) {
        let image = format!("registry.example/risk-api:{image}");
        for Site { name, is_split, .. } in SITES {
            let deployment = self.node.get(&format!(
                "/apis/apps/v1/namespaces/{name}/deployments/{name}"
            ));
            let stated = if is_split {
                let data = &self
                    .node
                    .get(&format!("/api/v1/namespaces/{name}/configmaps/{name}"))["data"];
                json!([data["modelVersion"], data["highRiskThreshold"]])
            } else {
                let annotations = &deployment["metadata"]["annotations"];
                json!([
                    annotations["samd.tirosh.ai/model-version"],
                    annotations["samd.tirosh.ai/high-risk-threshold"]
                ])
            };
            assert_eq!(stated, json!([model, threshold]), "{name}");
            assert_eq!(
                deployment["metadata"]["deletionTimestamp"],
                Value::Null,
                "{name}"
            );
            assert_eq!(deployment["spec"]["replicas"], pods, "{name}");
            assert_eq!(
                deployment["spec"]["template"]["spec"]["containers"][0]["image"], image,
                "{name}"
            );
            eventually(&format!("{name} has {pods} pods of {image}"), || {
                let running =
                    first_containers(&self.node.get(&format!("/api/v1/namespaces/{name}/pods")));
                each(&running.into(), "image") == vec![&image; pods]
            });
        }
    }
}

impl Drop for Delivery {
    fn drop(&mut self) {
        delete_namespaces(&self.node, &SITES.map(|site| site.name).join(" "));
    }
}

#[test]
#[ignore = "needs the real node"]
fn a_refusal_holds_through_a_wave_a_prune_and_a_recall() {
    let mut delivery = Delivery::start();
    delivery.sync_sites(FIRST, 1, None);
    delivery.assert_sites_run(FIRST, 1);

    // Their wave has not come yet. With server-side diff, nothing of the commit is applied.
    let unapproved = Refusal::RuntimeAndMonitor("runtime-unapproved", "release-unapproved");
    delivery.sync_sites(SECOND, 1, Some(unapproved));
    delivery.assert_sites_run(FIRST, 1);
    assert_eq!(
        delivery.applied_the_rest(),
        SITES.map(|site| !site.has_server_side_diff)
    );
    let for_all = POLICY.replace(", sites: [pilot]", "");
    delivery.sync_policy(&for_all);
    delivery.sync_sites(SECOND, 1, None);
    delivery.assert_sites_run(SECOND, 1);

    let step = Refusal::RuntimeAndMonitor("runtime-step", "threshold-step");
    delivery.sync_sites((SECOND.0, SECOND.1, "0.7"), 1, Some(step));
    delivery.assert_sites_run(SECOND, 1);

    for site in &SITES {
        delivery
            .repository
            .git(&format!("rm -r {}/templates", site.name));
        delivery
            .repository
            .write(&format!("{}/templates/notes.yaml", site.name), NOTES);
    }
    delivery.sync_sites(SECOND, 1, Some(Refusal::Runtime("runtime-protected")));
    delivery.assert_sites_run(SECOND, 1);

    // Every site's last sync has failed, and the recall goes through all the same.
    delivery.sync_policy(&format!("{for_all}{RECALL}"));
    for site in &SITES {
        site.write_chart(&delivery.repository);
        let stop = format!("scale deployment {0} -n {0} --replicas 0", site.name);
        eventually("the stop is admitted", || {
            delivery.node.kubectl(&stop).run().code == 0
        });
    }
    delivery.sync_sites(SECOND, 1, Some(Refusal::Runtime("runtime-recalled")));
    delivery.assert_sites_run(SECOND, 0);

    // The way out: the stop in git, then the release, and then the start.
    delivery.sync_sites(SECOND, 0, None);
    delivery.sync_sites(FIRST, 0, None);
    delivery.sync_sites(FIRST, 1, None);
    delivery.assert_sites_run(FIRST, 1);
}
