//! Which writes the API server sends to the webhook, and which of them fail while that is down.

use super::*;

/// Each annotation that marks an object, with a value that the policy allows, and its key in a ConfigMap.
const MARKS: [(&str, &str, Option<&str>); 9] = [
    ("model-version", "model-2", Some("modelVersion")),
    ("policy-version", "policy-2", Some("policyVersion")),
    (
        "preprocessing-version",
        "prep-2",
        Some("preprocessingVersion"),
    ),
    ("high-risk-threshold", "0.81", Some("highRiskThreshold")),
    ("rollout-channel", "staging", Some("rolloutChannel")),
    ("site-id", "seoul-01", Some("siteId")),
    ("readiness-url", "http://m/ready", None),
    ("version-url", "http://m/version", None),
    ("keys", "modelVersion=MODEL", None),
];

fn unmarked(name: &str) -> Value {
    patched(
        deployment(name, "v1"),
        json!({"metadata": {"annotations": null}}),
    )
}

fn config_map(name: &str, data: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data})
}

fn pod(spec: Value) -> Value {
    json!({"spec": {"template": {"spec": spec}}})
}

/// A method, a path and a body.
type Write = (&'static str, String, Value);

fn patch(collection: &str, name: &str, body: Value) -> Write {
    ("PATCH", format!("{collection}/{name}"), body)
}

fn api(fields: Value) -> Value {
    let container = patched(json!({"name": "api", "image": "risk:v1"}), fields);
    pod(json!({"containers": [container]}))
}

fn env(entries: &[(&str, &str)]) -> Value {
    let entry = |(name, value): &(&str, &str)| json!({"name": name, "value": value});
    json!({"env": Value::from_iter(entries.iter().map(entry))})
}

fn importing(fields: Value) -> Value {
    patched(
        json!({"envFrom": [{"configMapRef": {"name": "named"}}]}),
        fields,
    )
}

fn create_the_objects(cluster: &Cluster) {
    let model = ("MODEL", "model-1");
    let with_keys = |object| annotated(object, "keys", "modelVersion = MODEL");
    let named = patched(deployment("named", "v1"), api(env(&[model])));
    cluster.create(DEPLOYMENTS, &with_keys(named));
    let importer = patched(deployment("importer", "v1"), api(importing(json!({}))));
    cluster.create(DEPLOYMENTS, &importer);
    let data = json!({"MODEL": "model-1"});
    cluster.create(CONFIG_MAPS, &with_keys(config_map("named", data)));
    let stopped = patched(
        deployment("stopped", "v1"),
        json!({"spec": {"replicas": 0}}),
    );
    for object in [deployment("marked", "v1"), stopped, unmarked("other")] {
        cluster.create(DEPLOYMENTS, &object);
    }
    let marked = annotated(config_map("marked", Value::Null), "site-id", "busan-02");
    for object in [
        marked,
        config_map("other", json!({"modelVersion": "7"})),
        config_map("unrelated", json!({"a": "1"})),
    ] {
        cluster.create(CONFIG_MAPS, &object);
    }
}

fn clinical_writes() -> Vec<Write> {
    let unmark = json!({"metadata": {"annotations": null}});
    let mut writes = vec![
        ("POST", DEPLOYMENTS.to_owned(), deployment("new", "v1")),
        (
            "POST",
            CONFIG_MAPS.to_owned(),
            annotated(config_map("new", Value::Null), "site-id", "seoul-01"),
        ),
        patch(DEPLOYMENTS, "marked", unmark.clone()),
        patch(CONFIG_MAPS, "marked", unmark),
        patch(
            DEPLOYMENTS,
            "marked",
            pod(json!({"containers": [{"name": "api", "image": "risk:v2"}]})),
        ),
        patch(
            DEPLOYMENTS,
            "marked",
            pod(json!({"initContainers": [{"name": "fetch", "image": "risk:v2"}]})),
        ),
        patch(DEPLOYMENTS, "stopped", json!({"spec": {"replicas": 1}})),
        patch(CONFIG_MAPS, "named", json!({"data": {"MODEL": "model-2"}})),
        patch(DEPLOYMENTS, "named", api(env(&[("MODEL", "model-2")]))),
        patch(
            DEPLOYMENTS,
            "importer",
            api(importing(env(&[("modelVersion", "model-2")]))),
        ),
    ];
    for (annotation, value, key) in MARKS {
        let mark = annotated(json!({}), annotation, value);
        if annotation == "keys" {
            // An object cannot name a key that it lacks.
            writes.push(patch(DEPLOYMENTS, "importer/status", mark.clone()));
            writes.push(patch(
                CONFIG_MAPS,
                "unrelated",
                patched(mark, json!({"data": {"MODEL": "model-2"}})),
            ));
            continue;
        }
        for name in ["marked", "marked/status", "other"] {
            writes.push(patch(DEPLOYMENTS, name, mark.clone()));
        }
        writes.push(patch(CONFIG_MAPS, "unrelated", mark));
        writes.extend(key.map(|key| patch(CONFIG_MAPS, "marked", json!({"data": {key: value}}))));
    }
    writes
}

fn other_writes() -> Vec<Write> {
    let restart = json!({"spec": {"template": {"metadata": {"annotations": {"kubectl.kubernetes.io/restartedAt": "now"}}}}});
    let common = annotated(
        annotated(json!({}), "change-ref", "CR-1"),
        "retire",
        "Closed",
    );
    let mut writes = vec![
        (
            "POST",
            DEPLOYMENTS.to_owned(),
            patched(unmarked("new"), common.clone()),
        ),
        (
            "POST",
            CONFIG_MAPS.to_owned(),
            config_map("new", json!({"siteId": "shop"})),
        ),
        patch(
            DEPLOYMENTS,
            "other",
            pod(json!({"containers": [{"name": "web", "image": "web:2"}]})),
        ),
        patch(
            DEPLOYMENTS,
            "other",
            annotated(json!({}), "model-version", " "),
        ),
        patch(CONFIG_MAPS, "other", json!({"data": {"modelVersion": "8"}})),
        patch(
            CONFIG_MAPS,
            "marked",
            json!({"data": {"logLevel": "debug"}}),
        ),
        patch(
            DEPLOYMENTS,
            "marked/scale",
            json!({"spec": {"replicas": 0}}),
        ),
        patch(CONFIG_MAPS, "named", json!({"data": {"LOG": "debug"}})),
        patch(DEPLOYMENTS, "marked", api(env(&[("MODEL", "model-2")]))),
        patch(
            DEPLOYMENTS,
            "named",
            api(env(&[("MODEL", "model-1"), ("LOG", "debug")])),
        ),
        ("DELETE", format!("{DEPLOYMENTS}/marked"), Value::Null),
        ("DELETE", format!("{CONFIG_MAPS}/marked"), Value::Null),
    ];
    let relabel = json!({"metadata": {"labels": {"team": "cardiology"}}});
    for body in [
        restart,
        common,
        relabel,
        json!({"spec": {"replicas": 0}}),
        json!({"spec": {"replicas": 5}}),
    ] {
        writes.push(patch(DEPLOYMENTS, "marked", body));
    }
    writes
}

fn unsent_writes() -> Vec<Write> {
    let status = json!({"status": {"replicas": 3}});
    let in_namespace = |name| DEPLOYMENTS.replace("default", name);
    vec![
        (
            "POST",
            CONFIG_MAPS.to_owned(),
            config_map("new", Value::Null),
        ),
        patch(CONFIG_MAPS, "unrelated", json!({"data": {"a": "2"}})),
        ("DELETE", format!("{CONFIG_MAPS}/unrelated"), Value::Null),
        patch(DEPLOYMENTS, "marked/status", status.clone()),
        patch(DEPLOYMENTS, "other/status", status),
        ("POST", in_namespace("kube-system"), deployment("new", "v1")),
        ("POST", in_namespace("riskgate"), deployment("new", "v1")),
    ]
}

fn dry_run(cluster: &Cluster, (method, path, body): &Write) -> Response {
    cluster.request(method, &format!("{path}?dryRun=All"), body)
}

fn calls(server: &Server) -> f64 {
    let metrics = server.admin("/metrics").body;
    let lines = metrics
        .lines()
        .filter(|line| line.starts_with("riskgate_runtime_admission_requests_total{"));
    lines
        .map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap())
        .sum()
}

#[test]
#[ignore = "needs a control plane and Helm"]
fn each_write_is_sent_at_most_once_and_only_a_clinical_one_needs_an_answer() {
    let (cluster, server) = guarded_cluster();
    create_the_objects(&cluster);
    for (writes, expected) in [
        (clinical_writes(), 1.0),
        (other_writes(), 1.0),
        (unsent_writes(), 0.0),
    ] {
        for write in &writes {
            let before = calls(&server);
            let response = dry_run(&cluster, write);
            assert!(response.status < 300, "{write:?}: {}", response.body);
            assert_eq!(calls(&server) - before, expected, "{write:?}");
        }
    }

    drop(server);
    assert_only_clinical_writes_fail(&cluster, "failed calling webhook");
}

/// The server tells the same writes apart as the chart's expressions do.
#[test]
#[ignore = "needs a control plane and Helm"]
fn with_no_policy_in_force_only_a_clinical_write_is_refused() {
    let cluster = Cluster::start();
    create_the_objects(&cluster);
    let cluster = cluster.connected_to_chart("--set runtimeGuard.timeoutSeconds=30");
    let server = Server::start(&mut cluster.container(cluster.port, ""));
    cluster.service.point_at(server.port);
    let refusal = "no policy is in force";
    eventually("the webhook is called", || {
        dry_run(&cluster, &clinical_writes()[0])
            .body
            .contains(refusal)
    });
    assert_only_clinical_writes_fail(&cluster, refusal);
}

fn assert_only_clinical_writes_fail(cluster: &Cluster, reason: &str) {
    for write in clinical_writes() {
        let response = dry_run(cluster, &write);
        assert!(
            response.status >= 400 && response.body.contains(reason),
            "{write:?}: {}",
            response.body
        );
    }
    for write in other_writes().into_iter().chain(unsent_writes()) {
        let response = dry_run(cluster, &write);
        assert!(response.status < 300, "{write:?}: {}", response.body);
    }
}
