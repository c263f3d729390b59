//! `audit`, `check --live` and the kubectl plugin.

use rayon::prelude::*;

use crate::support::*;

#[test]
#[ignore = "needs a control plane"]
fn audit_reads_a_large_cluster_in_pages() {
    let cluster = Cluster::with_crd();
    cluster
        .tool(BINARY, "audit")
        .run()
        .exits(2)
        .says("namespace default of the current context: found no RiskMonitor");
    let with_url =
        json!({"metadata": {"annotations": {"samd.tirosh.ai/readiness-url": "http://m-0/"}}});
    cluster.run_workload(&patched(deployment("m-0", "v0"), with_url));
    let threshold = |number: usize| {
        if number.is_multiple_of(100) {
            0.99
        } else {
            0.8
        }
    };
    (0..1200).into_par_iter().for_each(|number| {
        let spec = json!({"highRiskThreshold": threshold(number)});
        cluster.create(MONITORS, &monitor(&format!("m-{number}"), spec));
    });

    let audit = cluster
        .tool(BINARY, "audit -A -o json -v")
        .run()
        .exits(1)
        .omits(cluster.folder.read("token").trim());
    assert_eq!(
        audit.json()["summary"],
        json!({"checked": 1200, "denied": 12, "skipped": 0})
    );
    assert_eq!(
        audit.stderr.matches("/riskmonitors?limit=200").count(),
        6,
        "{}",
        audit.stderr
    );
    let table = cluster
        .tool(BINARY, "audit")
        .run()
        .exits(1)
        .says("error: default/m-100: [threshold-range]")
        .says("drift: default/m-0: desiredImageTag: running v0, desired v1\n")
        .says("note: default/m-0: the Deployment is available; its readiness URL was skipped")
        .stdout;
    let row: Vec<_> = table.lines().nth(1).unwrap().split_whitespace().collect();
    assert_eq!(
        row,
        [
            "default",
            "m-0",
            "threshold-range",
            "False",
            "RuntimeDrift",
            "desiredImageTag"
        ]
    );
    cluster.folder.write("loose.yaml", policy("loose", 1.0));
    cluster
        .tool(BINARY, "audit --policy loose.yaml -o junit")
        .run()
        .exits(0)
        .says(r#"tests="1200""#);
}

/// Its only monitor is in the namespace `ward`.
fn cluster_with_a_ward() -> Cluster {
    let cluster = Cluster::with_crd();
    cluster.kubectl("create namespace ward").run().exits(0);
    cluster.apply("-n ward", &monitor("m", json!({}))).exits(0);
    cluster
}

#[test]
#[ignore = "needs a control plane"]
fn audit_looks_where_the_flags_say_and_as_whom() {
    let cluster = cluster_with_a_ward();
    let folder = &cluster.folder;
    cluster
        .kubectl("create role reader -n ward --verb=list --resource=riskmonitors")
        .run()
        .exits(0);
    cluster
        .kubectl("create rolebinding reader -n ward --role=reader --group=auditors")
        .run()
        .exits(0);

    // The first file has the current context, and the second the cluster and user that it names.
    folder.write(
        "first",
        "current-context: ward\ncontexts: [{name: ward, context: {cluster: local, user: admin, namespace: ward}}]",
    );
    let merged = |arguments: &str| {
        cluster
            .tool(BINARY, arguments)
            .env("KUBECONFIG", "missing:first:kubeconfig")
            .run()
    };
    merged("audit").exits(0).says("Checked 1 RiskMonitor");
    merged("audit --context local")
        .exits(2)
        .says("namespace default of context local: found no RiskMonitor");
    merged("audit --context local -n ward").exits(0);
    merged("audit --context nowhere").exits(2).says("nowhere");
    merged("audit --kubeconfig missing")
        .exits(2)
        .says("cannot read the kubeconfig missing");
    merged("audit --as lee")
        .exits(2)
        .says("User \"lee\" cannot list");
    // A runtime that may not be read gets no all-clear.
    merged("audit --as lee --as-group auditors -o json")
        .exits(2)
        .says("Deployment ward/m cannot be read: the API server answered 403");
    riskgate("audit").run().exits(2).says("no cluster");
}

#[test]
#[ignore = "needs a control plane"]
fn no_log_or_error_shows_the_token() {
    let cluster = cluster_with_a_ward();
    let folder = &cluster.folder;
    let token = folder.read("token");
    cluster
        .tool(BINARY, "audit -A -v=9")
        .env("RUST_LOG", "trace")
        .run()
        .exits(0)
        .says("GET 127.0.0.1")
        .omits(token.trim());

    // The mistake is on the token's own line.
    let unclosed = folder.read("kubeconfig").replace("\"}}]\n", "\"]\n");
    folder.write("broken", unclosed);
    folder
        .riskgate("audit --kubeconfig broken")
        .exits(2)
        .says("cannot read the kubeconfig broken")
        .omits(token.trim());
}

#[test]
fn a_server_that_never_answers_is_given_up_on() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let kubeconfig = kubeconfig_for(&format!("https://{}", silent.local_addr().unwrap()));
    Folder::with(&[("config", &kubeconfig)])
        .riskgate("audit --kubeconfig config --request-timeout 300ms")
        .exits(2)
        .says("did not answer within 300ms");
}

#[test]
#[ignore = "needs a control plane"]
fn kubectl_runs_it_as_a_plugin() {
    let cluster = cluster_with_a_ward();
    let folder = &cluster.folder;
    folder.link("kubectl-riskgate", BINARY);
    let path = folder.first_on_path();
    cluster
        .kubectl("riskgate audit -n ward")
        .env("PATH", &path)
        .env("RISKGATE_POLICY", DEMO_POLICY)
        .run()
        .exits(0)
        .says("Checked 1 RiskMonitor");
    cluster
        .kubectl("riskgate audit --help")
        .env("PATH", &path)
        .run()
        .exits(0)
        .says("Usage: kubectl riskgate audit");
}

#[test]
#[ignore = "needs a control plane"]
fn check_takes_the_old_object_the_runtime_and_the_policy_from_the_cluster() {
    let cluster = Cluster::with_crd();
    cluster.create(MONITORS, &monitor("m", json!({})));
    cluster.run_workload(&deployment("m", "v0"));
    cluster.store_policy(&policy("p", 0.85));
    let check = |flags: &str| {
        cluster
            .tool(BINARY, &format!("check - {flags}"))
            .feed(with_threshold("0.95"))
    };
    check("--live")
        .exits(1)
        .says("error[threshold-step]")
        .says("running v0, desired v1 (rollout-runtime), already drifting");
    check("--live --policy cluster:hospital-at-home")
        .exits(1)
        .says("above the maximum 0.85")
        .says("against policy hospital-at-home");
    check("--live --policy cluster:q")
        .exits(2)
        .says("cannot read the ThresholdPolicy q");
    check("--policy cluster:hospital-at-home")
        .exits(2)
        .says("commands with --live read a policy from a cluster");
    check("--live -n kube-public")
        .exits(0)
        .says("Deployment kube-public/m was not found");
}
