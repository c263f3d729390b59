//! The flags that tell `diff` what a repository does not say itself.

use super::*;

#[test]
#[ignore = "needs kustomize"]
fn a_source_may_be_a_folder_of_this_repository_under_another_name() {
    let from_registry =
        json!({"path": "./apps", "sourceRef": {"kind": "OCIRepository", "name": "cluster"}});
    let folder = Folder::repository(&[
        ("sync.yaml", &kustomization("apps", from_registry)),
        ("pushed/apps/m.yaml", &with_threshold("0.8")),
    ]);
    folder.write("pushed/apps/m.yaml", with_threshold("0.99"));
    diff(&folder, "--strict", 2).has_reason("apps", "not-rendered", "give --source cluster=DIR");
    let diff = diff(&folder, "--strict --source flux-system/cluster=pushed", 1);
    assert_eq!(
        diff.app("apps")["monitors"][0]["file"],
        "pushed/apps/m.yaml"
    );
    assert_eq!(diff.0["unread"], json!([]));
}

#[test]
fn a_source_may_be_another_checkout_at_the_revision_that_is_asked_for() {
    let vendor = Folder::repository(&[("m/c.yaml", &config_map("c", "one"))]);
    vendor.git("tag v1");
    vendor.edit("m/c.yaml", "one", "two");
    vendor.commit();
    vendor.git("tag v2");
    let source =
        json!({"repoURL": "https://git.example/vendor/cd", "path": "m", "targetRevision": "v1"});
    let folder = Folder::repository(&[("app.yaml", &application("app", source))]);
    let flags = format!(
        "--strict --source git@git.example:vendor/cd.git={}",
        vendor.path("").display()
    );
    folder.edit("app.yaml", "\"v1\"", "\"v2\"");
    diff(&folder, &flags, 0).has_line("app", "+key: two");
    folder.edit("app.yaml", "\"v2\"", "\"v3\"");
    diff(&folder, &flags, 2).has_reason("app", "not-rendered", "pinned to v3");
    folder
        .riskgate("diff --base main --source a=absent")
        .exits(2)
        .says("--source: absent is not a folder");
}

fn cluster_secret(name: &str) -> String {
    let labels = json!({"argocd.argoproj.io/secret-type": "cluster", "env": "prod"});
    let data = json!({"name": name, "server": format!("https://{name}.example")});
    json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name, "labels": labels}, "stringData": data}).to_string()
}

#[test]
fn clusters_come_from_a_file_and_from_what_the_repository_renders() {
    let generator = json!({"clusters": {"selector": {"matchLabels": {"env": "prod"}}}});
    let set = application_set(
        json!({"generators": [generator], "template": template("site-{{name}}", json!({"path": "m"}))}),
    );
    let folder = Folder::repository(&[
        ("set.yaml", &set),
        ("m/c.yaml", &config_map("c", "v")),
        ("known.yaml", &cluster_secret("seoul")),
    ]);
    diff(&folder, "", 2).has_reason("set", "not-rendered", "give --clusters");

    folder.write(
        "known.yaml",
        cluster_secret("seoul") + &cluster_secret("busan"),
    );
    assert_eq!(
        diff(&folder, "--strict --clusters known.yaml", 0).affected(),
        ["set changed", "site-busan added"]
    );
    folder
        .riskgate("diff --base main --clusters m/c.yaml")
        .exits(2)
        .says("the ConfigMap c is no Secret with the label");

    folder.write(
        "kindless.yaml",
        cluster_secret("seoul").replace("\"kind\"", "\"kidn\""),
    );
    folder
        .riskgate("diff --base main --clusters kindless.yaml")
        .exits(2)
        .says("kindless.yaml:1:1: this document has no kind");

    folder.write(
        "registry.yaml",
        application("registry", json!({"path": "registry"})),
    );
    folder.write("registry/a.yaml", cluster_secret("seoul"));
    folder.commit();
    folder.write("registry/b.yaml", cluster_secret("daegu"));
    assert_eq!(
        diff(&folder, "--strict", 0).affected(),
        ["registry changed", "set changed", "site-daegu added"]
    );
}

#[test]
#[ignore = "needs kustomize"]
fn a_plugin_is_rendered_only_if_it_is_said_to_be_kustomize() {
    let folder = Folder::repository(&[
        (
            "app.yaml",
            &application("app", json!({"path": "k", "plugin": {"name": "wrapper"}})),
        ),
        ("k/kustomization.yaml", "resources: [c.yaml]"),
        ("k/c.yaml", &config_map("c", "old")),
    ]);
    folder.edit("k/c.yaml", "old", "new");
    diff(&folder, "--plugin other=kustomize", 2).has_reason(
        "app",
        "not-rendered",
        "give --plugin wrapper=kustomize",
    );
    assert_eq!(
        diff(&folder, "--plugin wrapper=kustomize", 0).lines("app"),
        ["-key: old", "+key: new"]
    );
    folder
        .riskgate("diff --base main --plugin wrapper=sh")
        .exits(2)
        .says("expected NAME=kustomize");
}

#[test]
fn a_lifted_load_restrictor_still_ends_at_the_repository() {
    let outside = Folder::new();
    let private = outside.write("private.yaml", config_map("private", "planted"));
    let plugin = json!({"apiVersion": "builtin", "kind": "ConfigMapGenerator", "metadata": {"name": "g"}, "Files": [private]});
    for kustomization in [
        json!({"resources": [private]}),
        json!({"generators": [plugin.to_string()]}),
        json!({"helmCharts": [{"name": "c", "valuesFile": private}]}),
        json!({"helmCharts": [{"name": "c"}], "helmGlobals": {"chartHome": outside.path("")}}),
    ] {
        let folder = Folder::repository(&[("k/kustomization.yaml", &kustomization.to_string())]);
        folder.write("app.yaml", application("app", json!({"path": "k"})));
        let mut command = folder.command(BINARY, "diff --base main");
        let ran = command
            .arg("--kustomize-options=--enable-helm --load-restrictor LoadRestrictionsNone")
            .run();
        ran.exits(1)
            .says("leads out of the repository")
            .omits("planted");
    }
}

#[test]
#[ignore = "needs Helm and kustomize"]
fn a_root_may_be_an_overlay_or_a_chart() {
    let patch = json!({"target": {"kind": "Application"}, "patch": "- {op: replace, path: /spec/source/path, value: m}"});
    let folder = Folder::repository(&[
        (
            "base/app.yaml",
            &application("app", json!({"path": "placeholder"})),
        ),
        ("base/kustomization.yaml", "resources: [app.yaml]"),
        (
            "prod/kustomization.yaml",
            &json!({"resources": ["../base"], "patches": [patch]}).to_string(),
        ),
        ("chart/Chart.yaml", CHART),
        (
            "chart/templates/app.yaml",
            &application("app", json!({"path": "m"})),
        ),
        ("m/c.yaml", &config_map("c", "old")),
    ]);
    folder.edit("m/c.yaml", "old", "new");
    diff(&folder, "--strict", 2).has_reason(
        "app",
        "not-rendered",
        "a base that the overlay prod patches",
    );
    for root in ["prod", "chart"] {
        let diff = diff(&folder, &format!("--strict --root {root}"), 0);
        assert_eq!(diff.affected(), ["app changed"], "{root}");
        assert_eq!(diff.app("app")["parent"], format!("./{root}"));
    }
    folder
        .riskgate("diff --base main --root m")
        .exits(2)
        .says("is neither a kustomization, a chart nor");
}

#[test]
#[ignore = "needs kustomize"]
fn a_root_may_be_a_plain_folder_of_flux_kustomizations() {
    let folder = Folder::repository(&[
        ("clusters/prod/a.yaml", &kustomization("a", json!({}))),
        ("clusters/prod/more/b.yaml", &kustomization("b", json!({}))),
        ("clusters/test/c.yaml", &kustomization("c", json!({}))),
    ]);
    for name in ["a", "b", "c"] {
        folder.write(&format!("{name}/c.yaml"), config_map(name, "old"));
    }
    folder.commit();
    for name in ["a", "b", "c"] {
        folder.edit(&format!("{name}/c.yaml"), "old", "new");
    }
    let diff = diff(&folder, "--root clusters/prod", 0);
    assert_eq!(diff.affected(), ["a changed", "b changed"]);
    assert_eq!(diff.app("b")["parent"], "./clusters/prod");
}

#[test]
#[ignore = "needs kustomize"]
fn a_folder_that_bootstraps_flux_is_built_by_its_own_kustomization() {
    let sync = kustomization(
        "cluster",
        json!({"postBuild": {"substitute": {"THRESHOLD": "0.8"}}}),
    );
    let folder = Folder::repository(&[
        ("cluster/kustomization.yaml", "resources: [sync.yaml]"),
        ("cluster/sync.yaml", &sync),
    ]);
    folder.write(
        "cluster/kustomization.yaml",
        "resources: [sync.yaml, m.yaml]",
    );
    folder.write("cluster/m.yaml", with_threshold("${THRESHOLD}"));
    folder
        .riskgate("diff --base main --strict --root cluster")
        .exits(0)
        .says("1 RiskMonitor changed, 0 denied");
}

/// A cluster whose variables are rendered by a sibling of the Kustomization that uses them.
fn flux_cluster(folder: &Folder, name: &str, threshold: &str) {
    let post_build = json!({"substituteFrom": [{"kind": "ConfigMap", "name": "variables"}]});
    folder.write(
        &format!("{name}/sync.yaml"),
        kustomization("cluster", json!({"path": name})),
    );
    folder.write(
        &format!("{name}/apps.yaml"),
        kustomization("apps", json!({"postBuild": post_build})),
    );
    folder.write(
        &format!("{name}/config.yaml"),
        kustomization("config", json!({"path": format!("config/{name}")})),
    );
    folder.write(
        &format!("config/{name}/c.yaml"),
        config_map("variables", &format!("'{threshold}'")),
    );
}

#[test]
#[ignore = "needs kustomize"]
fn variables_come_from_the_config_maps_of_the_same_cluster() {
    let folder = Folder::repository(&[("apps/m.yaml", &with_threshold("${key}"))]);
    flux_cluster(&folder, "prod", "0.8");
    flux_cluster(&folder, "staging", "0.7");
    folder.commit();
    folder.edit("config/prod/c.yaml", "0.8", "0.99");
    // A variable that the repository defines is not the flag's to change.
    folder
        .riskgate("diff --base main --strict --var key=0.8")
        .exits(1)
        .says("- m: threshold 0.8 to 0.99")
        .says("1 RiskMonitor changed, 1 denied");
}

#[test]
#[ignore = "needs kustomize"]
fn a_variable_that_only_the_cluster_has_is_a_blind_spot_until_it_is_given() {
    let post_build = json!({"substituteFrom": [{"kind": "Secret", "name": "variables"}]});
    let folder = Folder::repository(&[
        (
            "sync.yaml",
            &kustomization("apps", json!({"postBuild": post_build})),
        ),
        ("apps/c.yaml", &config_map("c", "v")),
    ]);
    folder.write("apps/m.yaml", with_threshold("${THRESHOLD:=0.8}"));
    folder
        .riskgate("diff --base main --strict")
        .exits(2)
        .says("give its value with --var");
    folder
        .riskgate("diff --base main --strict --var THRESHOLD=0.8")
        .exits(0);
    folder
        .riskgate("diff --base main --strict --var THRESHOLD=0.99")
        .exits(1)
        .says("[threshold-range]");
}
