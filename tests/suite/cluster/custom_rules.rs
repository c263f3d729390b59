//! Custom rules against a real API server: its own CEL, and the monitors that it stores.

use fastrand::Rng;

use crate::support::*;

/// In a ValidatingAdmissionPolicy, riskgate's own variables are bound by a loop over one item.
fn with_riskgates_variables(expression: &str) -> String {
    let annotation = |name| format!("object.metadata.annotations['{name}']");
    let variables = [
        ("now", format!("timestamp({})", annotation("now"))),
        ("change", "{'clinical': true}".to_owned()),
        ("recalled", "false".to_owned()),
        ("oldRecalled", "false".to_owned()),
        (
            "user",
            format!(
                "{{'name': dyn({}), 'groups': dyn([{}])}}",
                annotation("user"),
                annotation("group")
            ),
        ),
    ];
    variables
        .iter()
        .fold(expression.to_owned(), |body, (name, value)| {
            format!("[{value}].all({name}, {body})")
        })
}

/// Where the crate and Go are most likely to differ.
const EDGE_CASES: [&str; 12] = [
    r"object.metadata.annotations['text'].matches(r'^\w+\s\w+$')",
    r"object.metadata.annotations['text'].matches(r'\b[^\d\W]\b|(?i)^A')",
    "size(object.metadata.annotations['text'].trim().upperAscii()) == 3",
    "object.metadata.annotations['text'].substring(1, 3).contains(' ')",
    "object.metadata.annotations['text'].split('').join('-').replace('', '.').size() > 9",
    "int(object.metadata.annotations['text']) > 0",
    "string(object.spec.highRiskThreshold * 10000000.0) == '8e+06'",
    "string(object.spec.highRiskThreshold / 100000.0) == '8.5e-06'",
    "object.spec.desiredReplicas % 2 == 1",
    "object.metadata.annotations.filter(key, key.startsWith('n')).size() == 1",
    "string(now - duration('1.5h')).endsWith('T16:30:00Z')",
    "now.getDayOfYear('America/New_York') == 17 || now.getHours('-03:30') == 14",
];

fn any_monitor(rng: &mut Rng, name: &str) -> Value {
    let mut pick = |options: Value| rng.choice(options.as_array().unwrap()).unwrap().clone();
    let spec = json!({
        "rolloutChannel": "prod",
        "desiredReplicas": pick(json!([null, 0, 1, 2])),
        "desiredImageTag": pick(json!(["v1", format!("sha256:{}", "a".repeat(64))])),
        "highRiskThreshold": pick(json!([0.8, 0.85])),
    });
    let metadata = json!({
        "labels": pick(json!([null, {"owner": ""}, {"owner": "a"}, {"team": "a"}])),
        "annotations": {
            "now": pick(json!(["2030-01-16T01:00:00Z", "2030-01-18T18:00:00Z", "2029-12-23T15:00:00Z"])),
            "user": pick(json!(["a", "system:serviceaccount:argocd:argocd-application-controller"])),
            "group": pick(json!(["a", "on-call"])),
            "text": pick(json!(["a b", "서울 병원", "a\u{a0}b", " 한b ", "12", "٣", ""])),
        },
    });
    patched(monitor(name, spec), json!({"metadata": metadata}))
}

fn broken_by_the_api_server(cluster: &Cluster, monitor: &Value) -> Vec<String> {
    let warnings = cluster.dry_run(monitor).unwrap();
    let policy = regex::Regex::new(r"ValidatingAdmissionPolicy '([a-z0-9-]+)'").unwrap();
    let mut ids: Vec<_> = policy
        .captures_iter(&warnings)
        .map(|found| format!("custom/{}", &found[1]))
        .collect();
    ids.sort();
    ids
}

fn install_as_admission_policy(cluster: &Cluster, id: &str, expression: &str) {
    let rule = json!({"apiGroups": ["samd.tirosh.ai"], "apiVersions": ["*"], "resources": ["*"], "operations": ["CREATE"]});
    cluster.warn_by_admission_policy(
        id,
        rule,
        json!([{"expression": expression, "message": "m"}]),
    );
}

#[test]
#[ignore = "needs a control plane"]
fn the_cookbook_and_the_edge_cases_get_the_api_servers_answers() {
    let mut policy: Value =
        serde_saphyr::from_str(&project_file("examples/cookbook/policy.yaml")).unwrap();
    let rules = policy["spec"]["rules"].as_array_mut().unwrap();
    for (index, expression) in EDGE_CASES.iter().chain(&["false"]).enumerate() {
        rules
            .push(json!({"id": format!("edge-{index}"), "expression": expression, "message": "m"}));
    }
    let cluster = Cluster::with_crd();
    for rule in rules.iter() {
        let expression = with_riskgates_variables(rule["expression"].as_str().unwrap());
        install_as_admission_policy(&cluster, rule["id"].as_str().unwrap(), &expression);
    }
    cluster.folder.write("policy.json", policy.to_string());
    let rng = &mut Rng::with_seed(13);
    let last = format!("custom/edge-{}", EDGE_CASES.len());
    let probe = any_monitor(rng, "probe");
    eventually("the last policy is in force", || {
        broken_by_the_api_server(&cluster, &probe).contains(&last)
    });

    for _ in 0..30 {
        let monitor = any_monitor(rng, "m");
        let given = |name: &str| monitor["metadata"]["annotations"][name].as_str().unwrap();
        let flags = format!(
            "--now {} --writer {} --writer-group {}",
            given("now"),
            given("user"),
            given("group")
        );
        let report = cluster
            .tool(
                BINARY,
                &format!("check - --policy policy.json -o json {flags}"),
            )
            .feed(monitor.to_string())
            .json();
        let mut broken = each(&report["results"][0]["findings"], "rule");
        broken.sort_unstable();
        assert_eq!(
            broken,
            broken_by_the_api_server(&cluster, &monitor),
            "{monitor}"
        );
    }
}

/// A rule that every monitor breaks, with all that the rule can see of it as its message.
fn echoing_policy() -> String {
    let entries = |map: &str| {
        format!("object.metadata.{map}.map(key, key + '=' + object.metadata.{map}[key]).join(',')")
    };
    let echo = [
        "object.metadata.namespace".to_owned(),
        "object.metadata.name".to_owned(),
        entries("labels"),
        entries("annotations"),
        "object.spec.map(key, key + '=' + string(object.spec[key])).join(',')".to_owned(),
    ];
    let rule = json!({
        "id": "echo",
        "expression": "false",
        "message": "the echo failed",
        "messageExpression": echo.join(" + '|' + "),
    });
    let exception = json!({"rules": ["custom/echo"], "site": "seoul-01", "reason": "r", "approvedBy": "a", "expires": "2999-01-01"});
    json!({"spec": {"channels": {"staging": {}}, "rules": [rule], "exceptions": [exception]}})
        .to_string()
}

fn any_entries(rng: &mut Rng, values: &[&str]) -> Value {
    let keys = [
        "a",
        "team",
        "example.com/b",
        "samd.tirosh.ai/change-ref",
        "app.kubernetes.io/name",
    ];
    let count = rng.usize(..4);
    Value::from_iter(
        rng.choose_multiple(keys, count)
            .into_iter()
            .map(|key| (key, *rng.choice(values).unwrap())),
    )
}

#[test]
#[ignore = "needs a control plane"]
fn check_the_webhook_the_cache_and_audit_hand_the_rules_the_same_monitor() {
    let cluster = Cluster::with_policy(&echoing_policy(), "");
    cluster.folder.write("policy.json", echoing_policy());
    let _server = cluster.start_replica("");

    let rng = &mut Rng::with_seed(10);
    let mut manifests = Vec::new();
    for index in 10..40 {
        let spec = json!({"highRiskThreshold": rng.choice([0.8, 1.0]), "desiredReplicas": rng.choice([None, Some(2)])});
        let metadata = json!({"labels": any_entries(rng, &["", "x", "1.10"]), "annotations": any_entries(rng, &["", "on", "한 글", "a\nb"])});
        manifests.push(patched(
            monitor(&format!("m{index}"), spec),
            json!({"metadata": metadata}),
        ));
    }
    let list = json!({"apiVersion": "v1", "kind": "List", "items": manifests});
    // kubectl adds an annotation of its own, and the API server its metadata.
    cluster.apply("", &list).exits(0);

    let riskgate =
        |command: &str| cluster.tool(BINARY, &format!("{command} --policy policy.json -o json"));
    let checked = riskgate("check -").feed(list.to_string()).json();
    let audited = riskgate("audit").run().json();
    for (index, manifest) in manifests.iter().enumerate() {
        let name = manifest["metadata"]["name"].as_str().unwrap();
        let seen = checked["results"][index]["findings"][0]["message"]
            .as_str()
            .unwrap();
        let (echo, _) = seen.split_once(" (exception").unwrap();
        assert!(echo.starts_with(&format!("default|{name}|")), "{seen}");
        assert_eq!(
            echo.matches('=').count(),
            ["/metadata/labels", "/metadata/annotations", "/spec"]
                .map(|map| manifest.pointer(map).unwrap().as_object().unwrap().len())
                .iter()
                .sum::<usize>()
        );

        assert_eq!(
            audited["results"][index]["findings"][0]["message"], seen,
            "audit"
        );
        let stored = until("the controller has judged it", || {
            cluster.status(name)["policyFindings"][0]["message"]
                .as_str()
                .map(String::from)
        });
        assert_eq!(stored, format!("spec: {seen}"), "the cache");

        // A warning would be cut short, so this write is one that no exception covers.
        let path = format!("{MONITORS}/{name}?dryRun=All");
        let refusal: Value = serde_json::from_str(
            &cluster
                .request("PATCH", &path, &json!({"spec": {"siteId": "other"}}))
                .body,
        )
        .unwrap();
        let expected = format!(
            "[custom/echo] {}",
            echo.replace("siteId=seoul-01", "siteId=other")
        );
        assert_eq!(
            refusal["details"]["causes"][1]["message"], expected,
            "the webhook"
        );
    }
}
