//! What the server answers, logs, counts and stores.

use regex::Regex;

use super::commands::assert_sarif_as_released;
use super::*;

/// A monitor that `full-policy.yaml` admits, with `spec` laid over it.
fn busan_monitor(name: &str, change_ref: &str, spec: Value) -> Value {
    let spec = patched(json!({"siteId": "busan-02"}), spec);
    annotated(prod_monitor(name, spec), "change-ref", change_ref)
}

/// Each series as its name and the names of its labels.
fn series(metrics: &str) -> Vec<String> {
    let label = Regex::new(r#"[{,](\w+)=""#).unwrap();
    let mut names = Vec::new();
    for line in metrics.lines().filter(|line| !line.starts_with('#')) {
        let name = line.split(['{', ' ']).next().unwrap();
        names.push(name.to_owned());
        names.extend(
            label
                .captures_iter(line)
                .map(|found| format!("{name} by {}", &found[1])),
        );
    }
    names
}

/// The same JSON with every transition at one time.
fn timeless(value: &Value) -> Value {
    let time = Regex::new(r#""lastTransitionTime":"[^"]+""#).unwrap();
    let fixed = format!(r#""lastTransitionTime":"{NOW}""#);
    serde_json::from_str(&time.replace_all(&value.to_string(), fixed)).unwrap()
}

/// Undoes the break that `CHANGELOG.md` lists: a refusal is a 403, and its findings are a list under a heading.
fn refusal_as_released(status: &Value) -> Value {
    assert_eq!(status["code"], 403);
    assert_eq!(status["reason"], "Forbidden");
    let findings = status["message"].as_str().unwrap().split("\n* ").skip(1);
    let message = Vec::from_iter(findings).join("\n");
    patched(
        status.clone(),
        json!({"code": 422, "reason": "Invalid", "message": message}),
    )
}

#[test]
fn admission_replies_and_decision_lines() {
    let volumes = Volumes::new();
    // The exception must not expire while this test lives.
    let policy = std::fs::read_to_string(input("full-policy.yaml")).unwrap();
    volumes
        .folder
        .write("policy.yaml", policy.replace("2030-01-15", "2999-01-15"));
    let server = Server::start(&mut volumes.serve("--policy policy.yaml"));
    let mut connection = volumes.connect(&server);

    let old = busan_monitor("m", "CR-1", json!({}));
    let update = |spec| {
        let new = busan_monitor("m", "CR-2", spec);
        json!({"operation": "UPDATE", "oldObject": old, "object": new})
    };
    let requests = json!({
        "admitted": {},
        "dry run": {"dryRun": true},
        "excepted": update(json!({"highRiskThreshold": 0.85, "desiredPolicyVersion": "policy-0.3.1"})),
        "denied": update(json!({"siteId": "seoul-01", "highRiskThreshold": 0.95})),
        "malformed": {"object": {"spec": {"colour": "red"}}},
        "no old object": {"operation": "UPDATE"},
        "status": {"subResource": "status"},
        "another kind": {"kind": {"group": "", "kind": "Pod"}},
    });
    let mut replies = json!({});
    for (name, request) in requests.as_object().unwrap() {
        let review = patched(
            serde_json::from_str(&review(&old)).unwrap(),
            json!({"request": request}),
        );
        replies[name] = validate(&mut connection, &review.to_string())
            .unwrap()
            .json();
    }
    for reply in replies.as_object_mut().unwrap().values_mut() {
        if let Some(status) = reply["response"].get_mut("status") {
            *status = refusal_as_released(status);
        }
    }
    assert_only_gains_fields("0.2.0/admission", &replies);

    let mut lines = until("each judged request is logged", || {
        Some(server.logged("decision")).filter(|lines| lines.len() == 6)
    });
    for line in &mut lines {
        line["timestamp"] = line["timestamp"].is_string().into();
    }
    assert_json_as_released("decision-lines", &json!(lines));
}

#[test]
#[ignore = "needs a control plane"]
fn statuses_metrics_and_audits() {
    let policy = input("full-policy.yaml");
    let cluster = Cluster::with_policy(&std::fs::read_to_string(&policy).unwrap(), "");
    let server = cluster.start_replica("");
    cluster
        .kubectl("apply -f")
        .arg(input("runtime.yaml"))
        .run()
        .exits(0);
    let available = json!({"status": {"replicas": 2, "readyReplicas": 2, "availableReplicas": 2}});
    cluster.patch(&format!("{DEPLOYMENTS}/seoul/status"), available);

    // Ready once, then drifting and out of range on a channel that only warns: every field of a status is then set.
    cluster.create(
        MONITORS,
        &busan_monitor(
            "seoul",
            "CR-1",
            json!({"siteId": "demo-site", "rolloutChannel": "dev", "sourceRevision": "ready-once"}),
        ),
    );
    cluster.await_reason("seoul", "InSync");
    let edit = json!({"desiredModelVersion": "risk-24h-2.0.0", "sourceRevision": "next"});
    let edit = annotated(json!({"spec": edit}), "change-ref", "CR-2");
    cluster.patch(&format!("{MONITORS}/seoul"), edit);
    let status = cluster.await_reason("seoul", "RuntimeDrift");
    let spec = cluster.get(&format!("{MONITORS}/seoul"))["spec"].take();
    assert_only_gains_fields(
        "0.1.0/stored-monitor",
        &json!({"spec": spec, "status": timeless(&without_the_gained_finding(status))}),
    );

    let refused = validate(
        &mut tls(server.port, "riskgate.riskgate.svc", &cluster.ca_bundle()).unwrap(),
        "{",
    );
    assert_eq!(refused.unwrap().status, 400);
    assert_only_gains_items("0.2.0/metrics", series(&server.admin("/metrics").body));

    let audit = |format: &str| {
        let arguments = format!("audit --policy {policy} --now {NOW} -o {format}");
        cluster.tool(BINARY, &arguments).run().exits(0)
    };
    assert_json_as_released(
        "audit",
        &timeless(&without_the_gained_finding(audit("json").json())),
    );
    assert_sarif_as_released(
        "0.2.0/audit-sarif",
        without_the_gained_finding(audit("sarif").json()),
    );
}

/// The released versions did not hold a runtime to the channels of its release.
fn without_the_gained_finding(output: Value) -> Value {
    let is_gained = |item: &Value| {
        let texts = [item, &item["rule"], &item["ruleId"]].map(Value::as_str);
        texts
            .into_iter()
            .flatten()
            .any(|text| text.contains("runtime-unapproved"))
    };
    match output {
        Value::Array(items) => items
            .into_iter()
            .filter(|item| !is_gained(item))
            .map(without_the_gained_finding)
            .collect(),
        Value::Object(fields) => fields
            .into_iter()
            .map(|(key, value)| (key, without_the_gained_finding(value)))
            .collect(),
        other => other,
    }
}
