//! `riskgate reconcile`

use crate::support::*;

#[test]
fn it_observes_exports_or_else_the_fixture_or_else_nothing() {
    let sample = "reconcile examples/risk-monitor.demo.json";
    let status = riskgate(sample).run().exits(0).json();
    assert_eq!(
        (&status["observedGeneration"], &status["action"]),
        (&json!(7), &json!("rollout-runtime"))
    );
    assert_eq!(
        each(&status["drifts"], "field"),
        ["desiredImageTag", "desiredPreprocessingVersion"]
    );
    let schema =
        serde_json::from_str(&project_file("schemas/risk-monitor-status.v1.schema.json")).unwrap();
    assert!(jsonschema::is_valid(&schema, &status));

    let exported = deployment("hospital-at-home-risk-monitor", "0.1.0-dev.42").to_string();
    assert_eq!(
        riskgate(&format!("{sample} --observed -"))
            .feed(exported)
            .exits(0)
            .json()["action"],
        "rollout-runtime"
    );
    riskgate(&format!("{sample} --observed examples/demo"))
        .run()
        .exits(0)
        .says("was not found")
        .says("\"drifts\": []");
    assert_eq!(
        each(
            &riskgate("reconcile -").feed(MONITOR).exits(0).json()["conditions"],
            "status"
        ),
        ["Unknown"; 6]
    );
}

#[test]
fn it_needs_one_monitor_that_fits_the_schema() {
    riskgate("reconcile -")
        .feed(with_threshold("2"))
        .exits(1)
        .says("<stdin>:12:22: spec.highRiskThreshold")
        .omits("threshold-range");
    riskgate("reconcile examples/demo/runtime.yaml")
        .run()
        .exits(2)
        .says("holds 0 RiskMonitors; expected one");
}
