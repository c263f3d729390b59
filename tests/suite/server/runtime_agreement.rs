//! `check`, `diff` and `/validate/runtime` give one verdict on random edits.

use std::collections::BTreeSet;

use fastrand::Rng;

use crate::support::*;

const POLICY: &str = "
spec:
  channels: {staging: {threshold: {max: 0.9}, maxStep: {up: 0.02}, requireRelease: true, protect: true}}
  releases: [{name: R-1, modelVersion: model-1, imageTags: [v1], preprocessingVersions: [prep-1]}]
  recalls: [{name: RC-1, reason: It misses sepsis, imageTags: [v0]}, {name: RC-2, reason: It is biased, modelVersions: [model-0]}]
";
const SITES: u64 = 120;

/// The Deployment and the ConfigMap of the monitor `name`. The first of each list of values is the likeliest.
fn any_runtime(rng: &mut Rng, name: &str) -> [Value; 2] {
    let mut pick =
        |values: &[&'static str]| values[rng.usize(..values.len()) * usize::from(rng.bool())];
    let models = ["model-1", "model-0", "model-2"];
    let deployment = annotated(
        deployment(name, pick(&["v1", "v0", "v2"])),
        "model-version",
        pick(&models),
    );
    let replicas: u8 = pick(&["1", "0", "0"]).parse().unwrap();
    let data = json!({"highRiskThreshold": pick(&["0.81", "0.85", "0.99", "0,8"]), "modelVersion": pick(&models)});
    let config_map =
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data});
    [
        patched(
            deployment,
            json!({"spec": {"replicas": replicas}, "status": null}),
        ),
        annotated(config_map, "site-id", pick(&["seoul-01", ""])),
    ]
}

/// The rules that refuse an edit, and its warnings.
#[derive(Debug, Default, PartialEq)]
struct Answer {
    errors: BTreeSet<String>,
    warnings: Vec<String>,
}

impl Answer {
    fn of_the_webhook(response: &Response) -> Self {
        assert!([200, 403].contains(&response.status), "{}", response.body);
        let rule = regex::Regex::new(r": \[([a-z-]+)\] ").unwrap();
        let rules = rule
            .captures_iter(&response.body)
            .map(|found| found[1].to_owned());
        let warning = |header: &str| serde_json::from_str(&header["299 - ".len()..]).unwrap();
        Self {
            errors: rules.collect(),
            warnings: response
                .headers("warning")
                .into_iter()
                .map(warning)
                .collect(),
        }
    }

    /// A command's, on the site `name`. It has no result for a site of which there is nothing to say.
    fn among(results: &[&Value], name: &str) -> Self {
        let mut answer = Self::default();
        for result in results
            .iter()
            .flat_map(|list| list.as_array().unwrap())
            .filter(|result| result["name"] == name)
        {
            let errors = result["findings"]
                .as_array()
                .unwrap()
                .iter()
                .filter(|finding| finding["severity"] == "error");
            answer
                .errors
                .extend(errors.map(|error| error["rule"].as_str().unwrap().to_owned()));
            let warnings = result["warnings"]
                .as_array()
                .unwrap()
                .iter()
                .filter_map(Value::as_str);
            answer.warnings.extend(
                warnings
                    .filter(|warning| !warning.contains("predicted Ready=Unknown"))
                    .map(str::to_owned),
            );
        }
        answer
    }
}

#[test]
#[ignore = "needs a control plane and Helm"]
fn check_diff_and_the_route_agree_on_an_edit_to_a_deployment_or_a_config_map() {
    // All is stored before there is a webhook, so that the sites start from any state.
    let cluster = Cluster::with_crd();
    let repository = Folder::repository(&[
        ("policy.yaml", POLICY),
        ("app.json", &application_of_folder("sites")),
    ]);
    let mut edits = Vec::new();
    for seed in 0..SITES {
        let rng = &mut Rng::with_seed(seed);
        let name = format!("m{seed}");
        let store = |collection: &str, object: &Value| {
            cluster.create(collection, object);
            let file = format!("sites/{name}-{}.json", object["kind"].as_str().unwrap());
            repository.write(&file, object.to_string());
            file
        };
        if rng.u8(..5) > 0 {
            store(
                MONITORS,
                &annotated(monitor(&name, json!({})), "runtime-configmap-name", &name),
            );
        }
        let [deployment, config_map] = any_runtime(rng, &name);
        let files = [
            store(DEPLOYMENTS, &deployment),
            store(CONFIG_MAPS, &config_map),
        ];
        let which = rng.usize(..2);
        let new = (rng.u8(..6) > 0).then(|| any_runtime(rng, &name)[which].take());
        edits.push((
            name,
            [DEPLOYMENTS, CONFIG_MAPS][which],
            files[which].clone(),
            new,
        ));
    }
    repository.commit();
    cluster.store_policy(POLICY);
    let cluster = cluster.connected_to_chart(
        "--take-ownership --force-conflicts --set runtimeGuard.timeoutSeconds=30,controller=false",
    );
    let _server = cluster.start_replica("");

    let mut written = Vec::new();
    for (_, _, file, new) in &edits {
        match new {
            Some(object) => written.push(repository.write(file, object.to_string())),
            None => std::fs::remove_file(repository.path(file)).unwrap(),
        }
    }
    let report = |command: &str| {
        repository
            .riskgate(&format!("{command} --policy policy.yaml -o json"))
            .exits(1)
            .json()
    };
    let (check, diff) = (
        report("check sites --base main"),
        report("diff --base main"),
    );
    // It is given only the edited objects, so it has to find their monitors in the cluster.
    let kubeconfig = cluster.folder.path("kubeconfig");
    let live = report(&format!(
        "check {} --live --kubeconfig {}",
        written.join(" "),
        kubeconfig.display()
    ));

    let (mut rules, mut allowed, mut warned) = (BTreeSet::new(), 0, 0);
    for (name, collection, _, new) in &edits {
        let path = format!("{collection}/{name}?dryRun=All");
        let expected = Answer::of_the_webhook(&match new {
            Some(object) => cluster.request("PATCH", &path, object),
            None => cluster.request("DELETE", &path, &Value::Null),
        });
        let application = &diff["applications"][0];
        assert_eq!(
            Answer::among(&[&check["results"], &check["runtimes"]], name),
            expected,
            "check, {path}"
        );
        assert_eq!(
            Answer::among(&[&application["monitors"], &application["runtimes"]], name),
            expected,
            "diff, {path}"
        );
        if new.is_some() {
            assert_eq!(
                Answer::among(&[&live["runtimes"]], name),
                expected,
                "check --live, {path}"
            );
        }
        allowed += usize::from(expected.errors.is_empty());
        warned += usize::from(!expected.warnings.is_empty());
        rules.extend(expected.errors);
    }
    let all = [
        "runtime-protected",
        "runtime-range",
        "runtime-recalled",
        "runtime-step",
        "runtime-unapproved",
        "schema",
    ];
    assert_eq!(Vec::from_iter(rules), all);
    assert!(
        allowed > 30 && warned > 30,
        "{allowed} were allowed, and {warned} got a warning"
    );
}
