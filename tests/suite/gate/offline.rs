//! `audit`, `check` and `diff` hold a runtime to the same rules.

use super::*;

const COMMANDS: [&str; 2] = [
    "check . --base main --policy policy.yaml --allow-empty",
    "diff --base main --policy policy.yaml",
];

fn pretty(object: &Value) -> String {
    format!("{object:#}")
}

/// The monitor and the Deployment each have an application.
fn repository(monitor: Option<Value>, deployment: &Value) -> Folder {
    let folder = Folder::with(&[
        ("policy.yaml", POLICY),
        ("runtime.json", &application_of_folder("runtime")),
        ("runtime/deployment.json", &pretty(deployment)),
    ]);
    if let Some(monitor) = monitor {
        folder.write("monitors.json", application_of_folder("monitors"));
        folder.write("monitors/kustomization.yaml", "resources: [m.json]");
        folder.write("monitors/m.json", pretty(&monitor));
    }
    folder.init();
    folder.commit();
    folder
}

#[test]
#[ignore = "needs a control plane"]
fn audit_fails_a_settled_runtime_that_no_monitor_could_ask_for() {
    let cluster = Cluster::with_crd();
    let points = "{outcome: x, rows: [{threshold: 0.8, sensitivity: 0.62}, {threshold: 0.9, sensitivity: 0.41}]}";
    let policy = format!(
        "spec:
  channels: {{staging: {{requireRelease: true, minSensitivity: 0.5}}}}
  releases: [{{name: R-1, modelVersion: model-1, operatingPoints: {points}}}]"
    );
    cluster.folder.write("policy.yaml", policy);
    cluster.create(MONITORS, &monitor("m", json!({})));
    cluster.run_workload(&confirming_deployment("m", "v1"));
    let audit_with = |key, value| {
        cluster.patch(
            &format!("{DEPLOYMENTS}/m"),
            annotated(json!({}), key, value),
        );
        cluster.tool(BINARY, "audit -A --policy policy.yaml").run()
    };
    audit_with("high-risk-threshold", "0.9")
        .exits(1)
        .says("[runtime-range]")
        .says("41%");
    audit_with("high-risk-threshold", "0.8").exits(0);
    audit_with("model-version", "untested")
        .exits(1)
        .says("[runtime-unapproved]");
}

#[test]
#[ignore = "needs kustomize"]
fn a_monitor_in_another_application_holds_its_deployment_to_the_policy() {
    let unmarked = patched(
        deployment("m", "v1"),
        json!({"metadata": {"annotations": null}}),
    );
    let folder = repository(Some(monitor("m", json!({}))), &unmarked);
    let only_the_runtime = "check runtime --base main --policy policy.yaml --allow-empty";
    let commands = || COMMANDS.into_iter().chain([only_the_runtime]);
    let write = |model, threshold| {
        let edited = annotated(
            annotated(unmarked.clone(), "model-version", model),
            "high-risk-threshold",
            threshold,
        );
        folder.write("runtime/deployment.json", pretty(&edited));
    };

    write("model-1", "0.81");
    for command in commands() {
        folder
            .riskgate(command)
            .exits(0)
            .says("drift highRiskThreshold: running 0.81, desired 0.8");
    }
    write("bad", "0.99");
    for command in commands() {
        folder
            .riskgate(command)
            .exits(1)
            .says("runtime-recalled")
            .says("runtime-range");
    }
    // Only the monitor knows where the step starts.
    write("model-1", "0.85");
    for command in commands() {
        folder.riskgate(command).exits(1).says("runtime-step");
    }
    folder.write("runtime/notes.txt", "");
    folder.git("rm --force runtime/deployment.json");
    for command in commands() {
        folder.riskgate(command).exits(1).says("runtime-protected");
    }
}

#[test]
fn a_marked_deployment_with_no_monitor_is_judged_alone() {
    let folder = repository(None, &confirming_deployment("m", "v1"));
    let file = "runtime/deployment.json";
    folder.edit(file, "0.8", "0.81");
    for command in COMMANDS {
        folder.riskgate(command).exits(0).says("1 runtime object");
    }
    folder.edit(file, "model-1", "bad");
    for command in COMMANDS {
        folder
            .riskgate(command)
            .exits(1)
            .says("Deployment default/m")
            .says("runtime-recalled")
            .says(file);
    }
    let [check, diff] =
        COMMANDS.map(|command| folder.riskgate(&format!("{command} -o json")).json());
    for runtimes in [&check["runtimes"], &diff["applications"][0]["runtimes"]] {
        assert_eq!(each(runtimes, "kind"), ["Deployment"]);
        assert_eq!(each(&runtimes[0]["findings"], "rule"), ["runtime-recalled"]);
    }
}

#[test]
fn the_monitor_may_be_in_an_application_that_cannot_be_rendered() {
    let folder = repository(None, &confirming_deployment("m", "v1"));
    let elsewhere = json!({"repoURL": "https://git.example/other.git", "path": "monitors"});
    folder.write("elsewhere.json", application("elsewhere", elsewhere));
    folder.commit();
    folder.edit("runtime/deployment.json", "0.8", "0.81");
    let diff = COMMANDS[1];
    folder
        .riskgate(diff)
        .exits(2)
        .says("the monitor of a changed Deployment or ConfigMap may be in what was not rendered");
    folder
        .riskgate(&format!("{diff} --unjudged elsewhere"))
        .exits(0);
}

#[test]
fn a_site_on_a_recalled_version_may_move_and_stop_but_is_not_copied() {
    let recalled = annotated(deployment("m", "v1"), "model-version", "bad");
    let on_it = monitor("m", json!({"desiredModelVersion": "bad"}));
    let folder = Folder::repository(&[
        ("policy.yaml", POLICY),
        ("app.json", &application_of_folder("site")),
        ("site/m.json", &pretty(&on_it)),
        ("site/deployment.json", &pretty(&recalled)),
    ]);
    folder.git("mv site ward");
    folder.git("mv ward/deployment.json ward/api.json");
    folder.write("app.json", application_of_folder("ward"));
    for command in COMMANDS {
        folder
            .riskgate(command)
            .exits(0)
            .omits("loses its Deployment");
    }
    folder.edit("ward/api.json", "\"replicas\": 1", "\"replicas\": 0");
    for command in COMMANDS {
        folder.riskgate(command).exits(0);
    }
    folder.write(
        "ward/copy.json",
        pretty(&patched(recalled, json!({"metadata": {"name": "copy"}}))),
    );
    for command in COMMANDS {
        folder
            .riskgate(command)
            .exits(1)
            .says("runtime-recalled")
            .says("ward/copy.json");
    }
}

/// With an application that deploys these objects from the folder `site`.
fn site(objects: &[Value]) -> Folder {
    let folder = Folder::with(&[
        ("policy.yaml", POLICY),
        ("app.json", &application_of_folder("site")),
    ]);
    for object in objects {
        folder.write(
            &format!("site/{}.json", object["kind"].as_str().unwrap()),
            pretty(object),
        );
    }
    folder.init();
    folder.commit();
    folder
}

#[test]
fn the_next_config_map_takes_its_step_from_the_stored_monitor() {
    let (first, next) = ("config-5f7gk2m9tb", "config-6h8gk2m9tb");
    let folder = site(&[monitor_of_config_map(first), loaded(first, "0.8")]);
    folder.edit("site/RiskMonitor.json", first, next);
    folder.write("site/ConfigMap.json", pretty(&loaded(next, "0.82")));
    for command in COMMANDS {
        folder.riskgate(command).exits(0);
    }
    folder.edit("site/ConfigMap.json", "0.82", "0.9");
    for command in COMMANDS {
        folder.riskgate(command).exits(1).says("runtime-step");
    }
}

#[test]
fn a_deployment_that_stops_reading_its_config_map_does_not_pass() {
    let container = json!({"name": "api", "image": "risk:v1", "envFrom": [{"configMapRef": {"name": "settings"}}]});
    let template = json!({"spec": {"template": {"spec": {"containers": [container]}}}});
    let reader = patched(deployment("m", "v1"), template);
    let folder = site(&[
        monitor_of_config_map("settings"),
        loaded("settings", "0.8"),
        reader,
    ]);
    folder.edit("site/Deployment.json", "settings", "hotfix");
    for command in COMMANDS {
        let ran = folder.riskgate(command).exits(2);
        ran.says("no longer reads modelVersion")
            .says("from the ConfigMap settings");
    }
    folder.edit("site/RiskMonitor.json", "settings", "hotfix");
    folder.write("site/hotfix.json", pretty(&loaded("hotfix", "0.8")));
    for command in COMMANDS {
        folder.riskgate(command).exits(0);
    }
}

#[test]
fn an_application_that_goes_to_another_cluster_creates_its_objects_there() {
    let recalled = annotated(deployment("m", "v1"), "model-version", "bad");
    let folder = site(&[
        monitor("m", json!({"desiredModelVersion": "bad"})),
        recalled,
    ]);
    let elsewhere = json!({"destination": {"name": "busan"}});
    folder.write(
        "app.json",
        with_spec(&application_of_folder("site"), elsewhere),
    );
    folder
        .riskgate(COMMANDS[1])
        .exits(1)
        .says("[release-recalled]")
        .says("[runtime-recalled]");
}

#[test]
fn of_two_monitors_with_one_name_a_deployment_belongs_to_that_of_its_site() {
    let folder = Folder::with(&[("policy.yaml", POLICY)]);
    for (site, threshold) in [("seoul", 0.88), ("busan", 0.8)] {
        let runtime = annotated(
            deployment("m", "v1"),
            "high-risk-threshold",
            &threshold.to_string(),
        );
        let objects = [
            monitor("m", json!({"siteId": site, "highRiskThreshold": threshold})),
            annotated(runtime, "site-id", site),
        ];
        for (kind, object) in ["monitors", "runtimes"].into_iter().zip(objects) {
            folder.write(&format!("{kind}/{site}/m.json"), pretty(&object));
            let application = application(
                &format!("{kind}-{site}"),
                json!({"path": format!("{kind}/{site}")}),
            );
            folder.write(&format!("{kind}-{site}.json"), application);
        }
    }
    folder.init();
    folder.commit();
    folder.edit("runtimes/seoul/m.json", "0.88", "0.89");
    for command in COMMANDS {
        folder.riskgate(command).exits(0);
    }
    folder.edit("runtimes/busan/m.json", "0.8", "0.89");
    for command in COMMANDS {
        folder
            .riskgate(command)
            .exits(1)
            .says("runtime-step")
            .says("1 denied");
    }
}

#[test]
fn check_says_when_a_kustomization_would_change_its_verdict() {
    let folder = site(&[monitor_of_config_map("config"), deployment("m", "v1")]);
    let check_with = |kustomization: &str| {
        folder.write("overlay/kustomization.yaml", kustomization);
        folder.riskgate(COMMANDS[0])
    };
    check_with("replicas: [{name: m, count: 3}, {name: other, count: 0}]").exits(0);
    check_with("replicas: [{name: m, count: 0}]")
        .exits(2)
        .says("stops or starts a monitor's runtime");
    check_with("configMapGenerator: [{name: config, literals: [modelVersion=bad]}]")
        .exits(2)
        .says("generates the ConfigMap");
    check_with("configMapGenerator: [{name: other, literals: [modelVersion=bad]}]").exits(0);

    // A patch comes and goes without creating or deleting anything.
    let limits = json!({"name": "api", "resources": {"limits": {"memory": "1Gi"}}});
    let patch = json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "m"}, "spec": {"template": {"spec": {"containers": [limits]}}}});
    folder.write("overlay/memory.json", pretty(&patch));
    check_with("patches: [{path: memory.json}]").exits(0);
    folder.commit();
    folder.git("rm overlay/memory.json");
    check_with("resources: []")
        .exits(0)
        .omits("loses its Deployment");
}
