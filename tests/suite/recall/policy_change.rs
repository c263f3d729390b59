//! A change to the policy is tried on what sites run, and not only on what they desire.

use super::*;

const TABLE: &str = "operatingPoints: {outcome: Deterioration, rows: [{threshold: 0.8, sensitivity: 0.62, ppv: 0.18}]}";

#[test]
#[ignore = "needs a control plane"]
fn policy_diff_and_the_preview_count_a_site_that_only_runs_a_model_and_name_each_cell() {
    let new = POLICY.replace(
        "modelVersion: model-1",
        &format!("modelVersion: model-1, {TABLE}"),
    );
    let old = new[..new.find("  recalls:").unwrap()].replace("0.62", "0.7");
    let cluster = Cluster::with_policy(&old, UNGUARDED);
    cluster.run_workload(&annotated(deployment("m", "v1"), "model-version", "bad"));
    let _server = cluster.start_replica("");
    cluster.create(MONITORS, &monitor("m", json!({})));
    cluster.await_reason("m", "RuntimeDrift");
    cluster.folder.write("old.yaml", &old);
    cluster.folder.write("new.yaml", &new);

    let cell = "the operating point of release R-2 at 0.80 changes: sensitivity from 0.7 to 0.62";
    let export = cluster
        .kubectl("get riskmonitors,deployments -o json")
        .run()
        .stdout;
    cluster.folder.write("all.json", export);
    for source in ["--live", "all.json --observed all.json"] {
        cluster
            .tool(BINARY, &format!("policy diff old.yaml new.yaml {source}"))
            .run()
            .exits(0)
            .says("Misses patients (1 site)")
            .says("1 monitor would newly break runtime-recalled, at seoul-01")
            .says(cell);
    }
    cluster
        .replace_policy("--dry-run=server", &new)
        .exits(0)
        .says("1 monitor would newly break [runtime-recalled], at seoul-01")
        .says(cell);
    let narrower = old.replace(
        "modelVersion: bad",
        "modelVersion: bad, threshold: {max: 0.9}",
    );
    cluster.set_policy(&narrower);
    cluster
        .replace_policy("--dry-run=server", &old)
        .says("of 0.90 is removed (1 site)");
}
