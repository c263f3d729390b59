//! Deleting a protected monitor, with the real kubectl and namespace controller.

use crate::support::*;

#[test]
#[ignore = "needs a control plane and Helm"]
fn a_protected_monitor_goes_only_once_retired_or_with_its_namespace() {
    let policy = "spec: {channels: {staging: {protect: true, threshold: {max: 0.9}}}}";
    let cluster = Cluster::with_policy(policy, "");
    let server = cluster.start_replica("");
    let _manager =
        cluster.run_controller_manager("--controllers=namespace --use-service-account-credentials");
    let kubectl = |arguments: &str| cluster.kubectl(arguments).run();
    for namespace in ["first", "second"] {
        kubectl(&format!("create namespace {namespace}")).exits(0);
        for name in ["retired", "kept"] {
            cluster
                .apply(&format!("-n {namespace}"), &monitor(name, json!({})))
                .exits(0);
        }
    }

    kubectl("delete riskmonitor retired -n first")
        .exits(1)
        .says("[protected]");
    kubectl("annotate riskmonitor retired -n first samd.tirosh.ai/retire=closed").exits(0);
    kubectl("delete riskmonitor retired -n first").exits(0);
    kubectl("delete namespace first --wait=false").exits(0);
    eventually("its monitor has gone", || {
        kubectl("get riskmonitor kept -n first").mentions("NotFound")
    });

    drop(server);
    kubectl("delete riskmonitor kept -n second")
        .exits(1)
        .says("failed calling webhook");
    kubectl("delete namespace second --timeout=2m").exits(0);
}
