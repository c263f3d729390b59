//! The health checks for Argo CD and Flux, on statuses that riskgate itself works out.

use super::*;

struct Situation {
    name: &'static str,
    monitor: Value,
    argo: &'static str,
    flux: &'static str,
}

fn situations() -> Vec<Situation> {
    let running = || deployment("m", "v1");
    let rolling = || {
        let status = json!({"observedGeneration": 1, "replicas": 2, "updatedReplicas": 1});
        patched(running(), json!({"status": status}))
    };
    let paused = || patched(rolling(), json!({"spec": {"paused": true}}));
    let scaled_down = patched(running(), json!({"spec": {"replicas": 0}, "status": null}));
    let new_model = || json!({"desiredModelVersion": "model-2"});
    let recalled = || annotated(running(), "model-version", "bad");
    let stopping = patched(recalled(), json!({"spec": {"replicas": 0}}));
    let table = [
        (
            "recalled",
            json!({"desiredModelVersion": "bad"}),
            recalled(),
            "Degraded",
            "failed",
        ),
        (
            "recalled and drifting",
            json!({}),
            recalled(),
            "Degraded",
            "failed",
        ),
        (
            "recalled and stopping",
            json!({"desiredReplicas": 0}),
            stopping,
            "Progressing",
            "",
        ),
        ("in sync", json!({}), running(), "Healthy", "current"),
        (
            "stopped",
            json!({"desiredReplicas": 0}),
            scaled_down,
            "Healthy",
            "current",
        ),
        ("drifting", new_model(), running(), "Progressing", ""),
        ("rolling out", json!({}), rolling(), "Progressing", ""),
        (
            "unobserved",
            json!({}),
            deployment("other", "v1"),
            "Progressing",
            "",
        ),
        ("stalled", json!({}), paused(), "Degraded", "failed"),
        (
            "stalled and drifting",
            new_model(),
            paused(),
            "Degraded",
            "failed",
        ),
    ];
    let with_status = |(name, spec, runtime, argo, flux)| {
        let mut monitor = patched(monitor("m", spec), json!({"metadata": {"generation": 1}}));
        let folder = fleet_of(std::slice::from_ref(&monitor), &[runtime]);
        monitor["status"] = folder
            .riskgate("check monitors.json --observed runtimes.json --policy policy.yaml -o json")
            .json()["results"][0]["prediction"]
            .take();
        Situation {
            name,
            monitor,
            argo,
            flux,
        }
    };
    table.into_iter().map(with_status).collect()
}

#[test]
#[ignore = "needs Argo CD"]
fn argo_cd_takes_a_deliberate_stop_for_healthy() {
    let health = |monitor: &Value| {
        let folder = Folder::with(&[("monitor.json", &monitor.to_string())]);
        let ran = folder
            .command(
                "argocd",
                "admin settings resource-overrides health monitor.json --argocd-cm-path",
            )
            .arg(project("examples/health/argocd-cm.yaml"))
            .run()
            .exits(0);
        let status = ran
            .stdout
            .lines()
            .find_map(|line| line.strip_prefix("STATUS: "));
        status.unwrap_or(&ran.stdout).to_owned()
    };
    let situations = situations();
    for situation in &situations {
        assert_eq!(
            health(&situation.monitor),
            situation.argo,
            "{}",
            situation.name
        );
    }
    let edited = patched(
        situations[0].monitor.clone(),
        json!({"metadata": {"generation": 2}}),
    );
    assert_eq!(health(&edited), "Progressing", "a status of an older spec");
    assert_eq!(health(&monitor("m", json!({}))), "Progressing", "no status");
}

/// The API server has the same CEL as Flux. A policy of its own warns with the name of each expression that holds.
#[test]
#[ignore = "needs a control plane"]
fn flux_takes_a_deliberate_stop_for_current() {
    let cluster = Cluster::with_crd();
    let kustomization = cluster
        .kubectl("label --local -o json a=b -f")
        .arg(project("examples/health/flux-kustomization.yaml"))
        .run()
        .json();
    let validations = ["failed", "current"].map(|name| {
        let expression = kustomization["spec"]["healthCheckExprs"][0][name].as_str().unwrap();
        json!({"expression": format!("![object.status].all(status, {expression})"), "message": name})
    });
    let rule = json!({"apiGroups": ["*"], "apiVersions": ["*"], "operations": ["UPDATE"], "resources": ["riskmonitors/status"]});
    cluster.warn_by_admission_policy("flux", rule, json!(validations));
    cluster.create(MONITORS, &monitor("m", json!({})));

    let holding = |situation: &Situation| {
        let patch = json!({"status": situation.monitor["status"]});
        let response = cluster.request("PATCH", &format!("{MONITORS}/m/status?dryRun=All"), &patch);
        response.json();
        let warnings = response.headers("warning").into_iter();
        let names =
            warnings.map(|warning| warning.rsplit("': ").next().unwrap().trim_end_matches('"'));
        Vec::from_iter(names).join(", ")
    };
    let situations = situations();
    eventually("the policy is in force", || {
        !holding(&situations[0]).is_empty()
    });
    for situation in &situations {
        assert_eq!(holding(situation), situation.flux, "{}", situation.name);
    }
}
