//! `check --live` and `/validate/runtime` give one verdict on random edits.

use fastrand::Rng;

use crate::support::*;

const POLICY: &str = "
spec:
  channels: {staging: {threshold: {max: 0.9}, requireRelease: true}}
  releases: [{name: R-1, modelVersion: model-1, imageTags: [v1], preprocessingVersions: [prep-1]}]
  recalls: [{name: RC-1, reason: It misses sepsis, imageTags: [v0]}, {name: RC-2, reason: It is biased, modelVersions: [model-0]}]
";
const SITES: u64 = 40;

/// The Deployment and the ConfigMap of the monitor `name`.
fn any_runtime(rng: &mut Rng, name: &str) -> [Value; 2] {
    let mut pick = |values: [&'static str; 3]| rng.choice(values).unwrap();
    let models = ["model-0", "model-1", "model-2"];
    let deployment = deployment(name, pick(["v0", "v1", "v2"]));
    let deployment = annotated(deployment, "model-version", pick(models));
    let data =
        json!({"highRiskThreshold": pick(["0.8", "0.85", "0.99"]), "modelVersion": pick(models)});
    [
        patched(deployment, json!({"status": null})),
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data}),
    ]
}

#[test]
#[ignore = "needs a control plane and Helm"]
fn check_and_the_route_agree_on_an_edit_to_a_deployment_or_a_config_map() {
    let cluster = Cluster::with_policy(
        POLICY,
        "--set runtimeGuard.enabled=true,runtimeGuard.timeoutSeconds=30",
    );
    let _server = cluster.start_replica("--rollout-settle 0");

    let mut inputs = Vec::new();
    let mut edits = Vec::new();
    for seed in 0..SITES {
        let rng = &mut Rng::with_seed(seed);
        let name = format!("m{seed}");
        let monitor = annotated(monitor(&name, json!({})), "runtime-configmap-name", &name);
        let [deployment, config_map] = any_runtime(rng, &name);
        cluster.create(DEPLOYMENTS, &deployment);
        cluster.create(CONFIG_MAPS, &config_map);
        cluster.create(MONITORS, &monitor);

        let [deployment, config_map] = any_runtime(rng, &name);
        let (collection, object) = if rng.bool() {
            (DEPLOYMENTS, deployment)
        } else {
            (CONFIG_MAPS, config_map)
        };
        inputs.push(format!("{monitor}\n{object}\n"));
        edits.push((format!("{collection}/{name}?dryRun=All"), object));
    }
    cluster
        .kubectl("label namespace default samd.tirosh.ai/guard=true")
        .run()
        .exits(0);
    let last = format!("delete deployment m{} --dry-run=server", SITES - 1);
    eventually("the guard knows every monitor", || {
        cluster
            .kubectl(&last)
            .run()
            .mentions("loses its Deployment")
    });

    // With nothing observed, `check` says of a monitor only what the edit to its runtime does.
    cluster.folder.write("edits.json", inputs.concat());
    cluster.folder.write("rules.yaml", POLICY);
    cluster.folder.write("nothing.yaml", "");
    let check = "check edits.json --live --kubeconfig kubeconfig --policy rules.yaml --observed nothing.yaml -o json";
    let report = cluster.folder.riskgate(check).exits(1).json();
    let results = report["results"].as_array().unwrap();
    assert_eq!(results.len(), edits.len());

    let mut warned = 0;
    for (result, (path, object)) in results.iter().zip(&edits) {
        let response = cluster.request("PATCH", path, object);
        assert_eq!(
            result["allowed"],
            response.status == 200,
            "{path}: {}",
            response.body
        );
        for finding in result["findings"].as_array().unwrap() {
            if finding["severity"] == "error" {
                let rule = finding["rule"].as_str().unwrap();
                assert!(response.body.contains(rule), "{path}: {}", response.body);
            }
        }
        let mut expected: Vec<_> = result["warnings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|warning| format!("299 - {warning}"))
            .collect();
        expected.retain(|warning| !warning.contains("predicted Ready=Unknown"));
        assert_eq!(response.headers("warning"), expected, "{path}");
        warned += usize::from(!expected.is_empty());
    }
    let denied = report["summary"]["denied"].as_u64().unwrap();
    assert!((5..SITES - 5).contains(&denied), "{denied} were denied");
    assert!(warned > 10, "only {warned} got a warning");
}
