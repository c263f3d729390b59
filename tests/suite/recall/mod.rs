//! A recall is over only when no pod runs the model, in any cluster, and none would admit it again.

mod clusters;
mod controller;
mod exports;
mod pods;
mod policy_change;
mod sites;

use crate::support::*;

/// The fixtures desire and run R-2. `bad` is recalled.
pub const POLICY: &str = "\
spec:
  channels: {staging: {}}
  releases:
    - {name: R-1, modelVersion: bad}
    - {name: R-2, modelVersion: model-1}
  recalls: [{name: CAPA-1, reason: Misses patients, modelVersions: [bad]}]
";

/// [`POLICY`], but each release lists its image: `v0` and `v1`.
fn policy_with_images() -> String {
    POLICY
        .replace("modelVersion: bad", "modelVersion: bad, imageTags: [v0]")
        .replace(
            "modelVersion: model-1",
            "modelVersion: model-1, imageTags: [v1]",
        )
}

/// A pod that the Deployment `app` selects, with `patch` laid over its one container.
fn pod(name: &str, app: &str, container: Value) -> Value {
    let container = patched(json!({"name": "api", "image": "risk:v1"}), container);
    json!({
        "apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "labels": {"app": app}},
        "spec": {"containers": [container]},
    })
}

/// Asks about CAPA-1, for the monitors and the runtimes among `objects`.
fn exposure_of(policy: &str, objects: &[Value], flags: &str) -> Ran {
    let folder = Folder::with(&[("policy.yaml", policy), ("all.json", &stream(objects))]);
    folder.riskgate(&format!(
        "exposure CAPA-1 all.json --observed all.json --policy policy.yaml {flags}"
    ))
}

/// Asks about CAPA-1 in `cluster`, whose folder has `policy.yaml`. The Lease is that of [`start_controller`].
fn exposure_in(cluster: &Cluster, flags: &str) -> Ran {
    let arguments = format!(
        "exposure CAPA-1 --live --policy policy.yaml --lease default/riskgate -o json {flags}"
    );
    cluster.tool(BINARY, &arguments).run()
}

/// With the CRD, `policy.yaml` in its folder, and the ServiceAccount without which it takes no pod.
fn cluster_with(policy: &str) -> Cluster {
    let cluster = Cluster::with_crd();
    cluster.folder.write("policy.yaml", policy);
    cluster
        .kubectl("create serviceaccount default")
        .run()
        .exits(0);
    cluster
}

/// A controller with no webhook in front of it, so that any edit is stored.
fn start_controller(cluster: &Cluster, flags: &str) -> Server {
    let flags = format!(
        "serve --tls-cert server.crt --tls-key server.key --live --controller --shutdown-delay 0 --lease-duration 6 {flags}"
    );
    Server::start(&mut cluster.tool(BINARY, &flags))
}

/// Lets the user `limited` do anything to these `resources`, until the ClusterRoleBinding `name` is deleted.
fn grant(cluster: &Cluster, name: &str, resources: &[&str]) {
    let rules = json!([{"apiGroups": ["*"], "verbs": ["*"], "resources": resources}]);
    let role = json!({"metadata": {"name": name}, "rules": rules});
    cluster.create("/apis/rbac.authorization.k8s.io/v1/clusterroles", &role);
    let bind = format!("create clusterrolebinding {name} --clusterrole {name} --user limited");
    cluster.kubectl(&bind).run().exits(0);
    eventually("the grant holds", || {
        cluster.allows(
            "limited",
            &format!("list {}", resources[0].replace("/", " --subresource ")),
        )
    });
}
