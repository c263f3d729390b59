//! Each state of a site, from files.

use super::*;

#[test]
fn each_state_has_its_reason_and_exit_code() {
    let good = || monitor("m", json!({}));
    let stopped = || {
        monitor(
            "m",
            json!({"desiredModelVersion": "bad", "desiredReplicas": 0}),
        )
    };
    let runs = |model| annotated(deployment("m", "v1"), "model-version", model);
    let scaled_down = || {
        patched(
            runs("bad"),
            json!({"spec": {"replicas": 0}, "status": null}),
        )
    };
    let rolling = json!({"status": {"observedGeneration": 1, "replicas": 2, "updatedReplicas": 1}});
    let terminating = patched(
        pod("m"),
        json!({"metadata": {"deletionTimestamp": "2027-01-01T00:00:00Z"}}),
    );
    let evicted = patched(pod("m"), json!({"status": {"phase": "Failed"}}));
    let table = [
        (
            good(),
            vec![runs("model-1"), pod("m")],
            0,
            "clear: its runtime states R-1",
        ),
        (
            good(),
            vec![runs("bad")],
            1,
            "running: its runtime states versions of CAPA-1",
        ),
        (
            monitor("m", json!({"desiredModelVersion": "bad"})),
            vec![runs("model-1")],
            1,
            "desired: its monitor asks for versions of CAPA-1",
        ),
        (
            stopped(),
            vec![scaled_down(), evicted],
            0,
            "stopped: it asks for no replicas, and has no pods",
        ),
        (
            stopped(),
            vec![runs("bad")],
            1,
            "running: its runtime states versions of CAPA-1",
        ),
        (
            stopped(),
            vec![scaled_down(), terminating.clone()],
            1,
            "running: its runtime states versions of CAPA-1",
        ),
        (
            good(),
            vec![],
            2,
            "unknown: Deployment default/m was not found",
        ),
        (
            good(),
            vec![runs("")],
            2,
            "unknown: its runtime does not state its model version",
        ),
        (
            good(),
            vec![patched(runs("model-1"), rolling)],
            2,
            "unknown: its rollout is unfinished",
        ),
        (
            good(),
            vec![runs("model-1"), terminating],
            2,
            "unknown: an old pod is still terminating",
        ),
        (
            good(),
            vec![annotated(runs("model-1"), "version-url", "http://m/")],
            2,
            "unknown: its version URL's answer is not known: only --live can tell that the controller runs",
        ),
    ];
    for (monitor, runtimes, code, state) in table {
        let ran =
            fleet_of(&[monitor], &runtimes).riskgate(&format!("exposure CAPA-1 {FILES} -o json"));
        assert_eq!(states(&ran), [format!("m {state}")]);
        ran.exits(code);
    }
}

#[test]
fn a_deployment_with_no_monitor_counts_while_it_has_pods() {
    let recalled = |name| annotated(deployment(name, "v1"), "model-version", "bad");
    let runtimes = [
        deployment("m", "v1"),
        recalled("forgotten"),
        patched(
            recalled("scaled-down"),
            json!({"spec": {"replicas": 0}, "status": null}),
        ),
        annotated(deployment("silent", "v1"), "version-url", "http://silent/"),
        deployment("harmless", "v1"),
    ];
    let ran = fleet_of(&[monitor("m", json!({}))], &runtimes)
        .riskgate(&format!("exposure {FILES} -o json"));
    assert_eq!(
        states(&ran.exits(1)),
        [
            "forgotten running: this Deployment has no monitor, and it states versions of CAPA-1",
            "silent unknown: this Deployment has no monitor, and its version URL's answer is not known: only the controller calls it",
            "m clear: its runtime states R-1",
        ]
    );
}

#[test]
fn a_question_that_cannot_be_answered_is_no_all_clear() {
    let folder = fleet_of(&[monitor("m", json!({}))], &[deployment("m", "v1")]);
    folder.write("again.json", monitor("m", json!({})).to_string());
    let table = [
        (
            format!("CAPA-2 {FILES}"),
            "no recall or release \"CAPA-2\"; did you mean CAPA-1?",
        ),
        (
            "CAPA-1 monitors.json --policy policy.yaml".into(),
            "nothing was observed",
        ),
        (
            "monitors.json --observed runtimes.json".into(),
            "the policy demo has no recall",
        ),
        (
            format!("CAPA-1 {FILES} --site nowhere"),
            "--site nowhere: no monitor that was read has it",
        ),
        (
            format!("CAPA-1 {FILES} missing.yaml"),
            "Cannot rule out exposure to CAPA-1: 1 clear, 1 error.",
        ),
        (
            format!("CAPA-1 {FILES} again.json"),
            "several monitors have this name",
        ),
        (format!("CAPA-1 {FILES} --wait 1m"), "--wait needs --live"),
    ];
    for (arguments, message) in table {
        folder
            .riskgate(&format!("exposure {arguments}"))
            .exits(2)
            .says(message);
    }
    folder
        .riskgate(&format!("exposure R-1 {FILES} -o csv"))
        .exits(1)
        .says("running,seoul-01,,default,m,its runtime states versions of R-1\r\n");
}

#[test]
fn an_export_with_an_empty_namespace_is_in_the_default_one() {
    let runtime = patched(
        deployment("m", "v1"),
        json!({"metadata": {"namespace": ""}}),
    );
    let folder = fleet_of(&[monitor("m", json!({}))], &[runtime]);
    let ran = folder.riskgate(&format!("exposure CAPA-1 {FILES} -o json"));
    assert_eq!(states(&ran), ["m clear: its runtime states R-1"]);
}
