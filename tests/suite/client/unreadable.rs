//! What a command could not read from a cluster is named, and never passes for "no drift".

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::support::*;

const THROTTLED: &str = "429 Too Many Requests\r\nRetry-After: 0";

/// Runs `check --live` on a monitor that drifts. The first `refusals` requests for its Deployment get `refusal`.
/// Also returns how many requests there were for it.
fn check_refused(refusal: &'static str, refusals: usize, flags: &str) -> (Ran, usize) {
    let requests = Arc::new(AtomicUsize::new(0));
    let counted = requests.clone();
    let port = mock(move |request, _| {
        if request.contains("/riskmonitors/") {
            ("200 OK", monitor("m", json!({})).to_string())
        } else if counted.fetch_add(1, Ordering::SeqCst) < refusals {
            (refusal, json!({"message": "busy"}).to_string())
        } else {
            ("200 OK", deployment("m", "v0").to_string())
        }
    });
    let ran = check_live(&format!("http://127.0.0.1:{port}"), flags);
    (ran, requests.load(Ordering::SeqCst))
}

fn check_live(server: &str, flags: &str) -> Ran {
    Folder::with(&[("config", &kubeconfig_for(server)), ("m.yaml", MONITOR)])
        .riskgate(&format!("check m.yaml --live --kubeconfig config {flags}"))
}

#[test]
fn a_throttled_request_is_sent_again() {
    let (ran, requests) = check_refused(THROTTLED, 2, "--fail-on drift");
    ran.exits(1).says("running v0, desired v1");
    // The last one lists pods.
    assert_eq!(requests, 4);
}

#[test]
fn a_request_that_stays_refused_is_an_error_if_drift_would_fail() {
    let table = [
        (
            "500 Internal Server Error",
            1,
            "answered 500 Internal Server Error: busy",
        ),
        (THROTTLED, 11, "answered 429 Too Many Requests: busy"),
    ];
    for (refusal, expected_requests, cause) in table {
        let (ran, requests) = check_refused(refusal, usize::MAX, "--fail-on drift");
        ran.exits(2).says(&format!(
            "error: m.yaml:1: cannot tell whether default/m drifts: Deployment default/m cannot be read: the API server {cause}"
        ));
        assert_eq!(requests, expected_requests, "{refusal}");
        check_refused(refusal, usize::MAX, "")
            .0
            .exits(0)
            .says(cause);
        check_refused(refusal, usize::MAX, "--fail-on warning")
            .0
            .exits(2)
            .says("runs what the policy allows");
    }
    let (ran, requests) = check_refused(
        "429 Too Many Requests\r\nRetry-After: 3600",
        usize::MAX,
        "--fail-on drift --request-timeout 2",
    );
    ran.exits(2).says("did not answer within 2s");
    assert_eq!(requests, 1);
}

#[test]
fn a_servers_url_may_have_a_path_as_with_rancher() {
    let port = mock(|request, _| ("418 Teapot", request.to_owned()));
    check_live(&format!("http://127.0.0.1:{port}/k8s/c-1"), "")
        .exits(2)
        .says(&format!("GET /k8s/c-1{MONITORS}/m"));
}

#[test]
fn an_answer_that_is_not_about_the_monitor_does_not_make_it_a_create() {
    let table = [
        (
            "404 Not Found",
            "<h1>No route</h1>",
            "answered 404 Not Found",
        ),
        ("200 OK", "null", "answer is unreadable"),
        ("200 OK", "{}", "answer is unreadable"),
    ];
    for (status, body, message) in table {
        let port = mock(move |_, _| (status, body.to_owned()));
        check_live(&format!("http://127.0.0.1:{port}"), "")
            .exits(2)
            .says("cannot read the stored RiskMonitors")
            .says(message);
    }
}

#[test]
fn what_was_not_compared_is_named() {
    let folder = Folder::with(&[("m.yaml", MONITOR)]);
    let check = |runtime: Value| {
        folder.write("runtime.json", runtime.to_string());
        folder.riskgate("check m.yaml --fail-on drift --observed runtime.json")
    };
    check(annotated(deployment("m", "v1"), "version-url", "http://m/"))
        .exits(2)
        .says("drifts: its version URL's answer is not known");
    check(deployment("misspelt", "v1"))
        .exits(2)
        .says("drifts: Deployment default/m was not found");
    check(annotated(deployment("m", "v1"), "model-version", ""))
        .exits(2)
        .says("drifts: the runtime reports nothing for desiredModelVersion");
}

#[test]
fn of_two_different_exports_of_one_deployment_neither_wins() {
    let folder = Folder::with(&[
        ("m.yaml", MONITOR),
        ("drifting.json", &deployment("m", "v0").to_string()),
        (
            "in-sync.json",
            &confirming_deployment("m", "v1").to_string(),
        ),
        ("copy.json", &confirming_deployment("m", "v1").to_string()),
    ]);
    let check = |first: &str| {
        folder.riskgate(&format!(
            "check m.yaml --fail-on drift --observed {first} --observed in-sync.json"
        ))
    };
    check("copy.json").exits(0);
    check("drifting.json")
        .exits(2)
        .says("Deployment default/m is unreadable: it is given more than once");
}

#[test]
#[ignore = "needs a control plane"]
fn audit_names_each_deployment_that_it_may_not_read() {
    let cluster = Cluster::with_crd();
    for name in ["hidden", "open"] {
        cluster.create(MONITORS, &monitor(name, json!({})));
        cluster.run_workload(&deployment(name, "v1"));
    }
    for arguments in [
        "create role monitors --verb=list --resource=riskmonitors.samd.tirosh.ai",
        "create role one --verb=get --resource=deployments --resource-name=open",
        "create rolebinding monitors --role=monitors --user=lee",
        "create rolebinding one --role=one --user=lee",
    ] {
        cluster.kubectl(arguments).run().exits(0);
    }
    eventually("the role is in force", || {
        cluster.kubectl("get deployment open --as lee").run().code == 0
    });
    let audit = |flags: &str| {
        cluster
            .tool(BINARY, &format!("audit --as lee {flags}"))
            .run()
    };

    insta::assert_snapshot!(audit("").exits(2).stdout);
    audit("--fail-on drift").exits(2).says(
        "default/hidden: cannot tell whether it drifts: Deployment default/hidden cannot be read",
    );

    let sarif = audit("-o sarif").json();
    assert_eq!(
        sarif["runs"][0]["results"][0]["locations"],
        json!([{"physicalLocation": {
            "artifactLocation": {"uri": "cluster/default/hidden"},
            "region": {"startLine": 1},
        }}])
    );
}

/// Audits a drifting monitor in each of 101 namespaces, while a list of all Deployments gets `answer`.
/// Also returns how many requests there were.
fn audit_many_namespaces(answer: &'static str) -> (Ran, usize) {
    let in_namespace = |object: Value, namespace: &str| {
        patched(object, json!({"metadata": {"namespace": namespace}}))
    };
    let in_each = move |object: Value| {
        let items = (0..101).map(|number| in_namespace(object.clone(), &format!("n{number}")));
        json!({"metadata": {}, "items": Value::from_iter(items)}).to_string()
    };
    let requests = Arc::new(AtomicUsize::new(0));
    let counted = requests.clone();
    let port = mock(move |request, _| {
        counted.fetch_add(1, Ordering::SeqCst);
        if request.contains("/riskmonitors?") {
            ("200 OK", in_each(monitor("m", json!({}))))
        } else if request.contains("/pods?") {
            ("200 OK", json!({"metadata": {}, "items": []}).to_string())
        } else if let Some((_, path)) = request.split_once("/namespaces/") {
            let (namespace, _) = path.split_once('/').unwrap();
            (
                "200 OK",
                in_namespace(deployment("m", "v0"), namespace).to_string(),
            )
        } else {
            (answer, in_each(deployment("m", "v0")))
        }
    });
    let folder = Folder::with(&[(
        "config",
        &kubeconfig_for(&format!("http://127.0.0.1:{port}")),
    )]);
    let ran = folder.riskgate("audit -A --kubeconfig config --fail-on drift -o json");
    (ran, requests.load(Ordering::SeqCst))
}

#[test]
fn many_namespaces_are_read_in_one_list_or_else_each_by_itself() {
    let drifts = |ran: Ran| ran.stdout.matches("running v0, desired v1 (").count();
    let (listed, requests) = audit_many_namespaces("200 OK");
    assert_eq!((drifts(listed.exits(1)), requests), (101, 4));
    let (forbidden, requests) = audit_many_namespaces("403 Forbidden");
    assert_eq!((drifts(forbidden.exits(1)), requests), (101, 105));
    let (failed, _) = audit_many_namespaces("400 Bad Request");
    failed
        .exits(2)
        .says("Deployment n100/m cannot be read: the API server answered 400");
}
