//! What is asked for by name, and what things are called in the answer.

use super::*;

#[test]
fn a_misspelt_site_is_named() {
    let folder = folder(&[
        ("sites/a.json", at_threshold(0.8)),
        ("sites/b.json", recalled_monitor("busan")),
        ("runtime.json", runtime("m")),
    ]);
    let exposure = |flags: &str| {
        judge(
            &folder,
            &format!("exposure CAPA-1 sites --observed runtime.json {flags}"),
        )
    };
    exposure("--site seoul-01").exits(0);
    exposure("--site seoul-01 --site busna")
        .exits(2)
        .says("--site busna: no monitor that was read has it; did you mean busan?");
}

#[test]
fn the_report_allows_what_check_accepts() {
    let folder = folder(&[
        ("m.json", at_threshold(0.8)),
        ("high.json", at_threshold(0.88)),
    ]);
    let rows = json!([
        {"threshold": 0.75, "sensitivity": 0.7},
        {"threshold": 0.85, "sensitivity": 0.55},
        {"threshold": 0.9, "sensitivity": 0.41},
    ]);
    let spec = json!({
        "channels": {"staging": {"threshold": {"min": 0.75, "max": 0.9}, "minSensitivity": 0.5}},
        "releases": [{"name": "R-2", "modelVersion": "model-1", "operatingPoints": {"outcome": "x", "rows": rows}}],
    });
    folder.write("policy.yaml", json!({"spec": spec}).to_string());
    judge(&folder, "check high.json")
        .exits(1)
        .says("accepted: 0.75 to 0.85");
    judge(&folder, "fleet m.json -o html")
        .exits(0)
        .says("0.75 to 0.85")
        .omits("0.75 to 0.90");
}

#[test]
#[ignore = "needs a control plane"]
fn a_period_names_a_release_that_lists_sites() {
    let cluster = Cluster::with_crd();
    let waves = "spec: {channels: {staging: {}}, releases: [
        {name: R-2, modelVersion: model-1, sites: [busan-02]}, {name: R-3, modelVersion: model-1, sites: [seoul-01]}]}";
    cluster.folder.write("policy.yaml", waves);
    cluster.run_workload(&runtime("m"));
    cluster.create(MONITORS, &at_threshold(0.8));
    let _controller = cluster.start_controller("--policy policy.yaml");
    assert_eq!(
        cluster.await_reason("m", "InSync")["history"][0]["release"],
        "R-3"
    );
}
