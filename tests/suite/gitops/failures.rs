//! What cannot be rendered is named with its cause, and never reads as no change.

use super::*;

fn two_charts() -> Folder {
    let app = |name: &str| {
        application(
            name,
            json!({"path": name, "helm": {"valueFiles": ["site.yaml"]}}),
        )
    };
    Folder::repository(&[
        ("a.yaml", &app("a")),
        ("b.yaml", &app("b")),
        ("a/Chart.yaml", CHART),
        ("a/site.yaml", "key: old"),
        ("a/templates/c.yaml", ECHO),
        ("b/Chart.yaml", CHART),
        ("b/site.yaml", "key: old"),
        ("b/templates/c.yaml", ECHO),
    ])
}

#[test]
#[ignore = "needs Helm"]
fn a_failing_application_is_named_and_hides_no_other() {
    let folder = two_charts();
    let fails = |cause: &str| {
        folder.write("b/site.yaml", "key: new");
        let diff = diff(&folder, "", 1);
        diff.has_reason("a", "failed", cause);
        assert_eq!(
            (diff.affected(), diff.lines("a")),
            (vec!["a failed".into(), "b changed".into()], vec![])
        );
        folder
            .riskgate("diff --base main -o markdown")
            .exits(1)
            .says("**Failed: argocd/a**")
            .says(cause)
            .omits("No changes");
        folder.git("restore .");
    };
    folder.write("a/templates/c.yaml", "{{ fail \"no site given\" }}");
    fails("no site given");
    folder.write("a/site.yaml", "key: [");
    fails("a/site.yaml");
    std::fs::remove_file(folder.path("a/site.yaml")).unwrap();
    fails("the values file a/site.yaml does not exist");
    folder.write("a.yaml", "apiVersion: argoproj.io/v1alpha1\nkind: [");
    fails("a.yaml:2:7: invalid YAML");

    folder.write("a/templates/c.yaml", "{{ fail \"broken\" }}");
    folder.commit();
    folder.write("a/templates/c.yaml", ECHO);
    let repaired = diff(&folder, "", 0);
    assert_eq!(repaired.affected(), ["a changed"]);
    let warning = repaired.app("a")["warnings"][0].to_string();
    assert!(warning.contains("did not render at the base"), "{warning}");
}

#[test]
fn a_missing_or_hanging_tool_and_an_unknown_revision_are_named() {
    let folder = two_charts();
    folder.write("a/site.yaml", "key: new");
    folder
        .riskgate("diff --base main --helm no-such-helm")
        .exits(2)
        .says("cannot run no-such-helm")
        .omits("No changes");
    // The shell takes Helm's first argument for the name of a script, which it finds on PATH.
    let tools = Folder::with(&[("template", "sleep 600")]);
    let path = tools.first_on_path();
    folder
        .command(
            BINARY,
            "diff --base main --helm bash --render-timeout 200ms",
        )
        .env("PATH", path)
        .run()
        .exits(1)
        .says("did not finish within 200ms");
    folder
        .riskgate("diff --base mian")
        .exits(2)
        .says("does not know the revision mian");
    folder
        .riskgate("diff --base main --head nowhere")
        .exits(2)
        .says("does not know the revision nowhere");
    folder
        .riskgate("diff --base main --root gone.yaml")
        .exits(2)
        .says("--root gone.yaml does not exist");
}

#[test]
fn a_set_past_a_limit_is_stopped() {
    let list = |count: usize| json!({"list": {"elements": vec![json!({"a": "b"}); count]}});
    let matrix = json!({"matrix": {"generators": [list(150), list(150)]}});
    let deep = "{{ $x := list }}{{ range 90000 }}{{ $x = list $x }}{{ end }}";
    for (generator, name, code, limit) in [
        (
            list(1),
            r#"{{ range 90000 }}{{ repeat 10000 "xxxxxxxxxx" }}{{ end }}"#,
            1,
            "cost more than the limit of 20000000",
        ),
        (list(1), deep, 1, "more deeply than the limit of 100"),
        (list(1), r#"{{ printf "%9999s" "a" }}"#, 2, "printf"),
        (matrix, "a", 1, "20000"),
    ] {
        let folder = Folder::repository(&[("m/c.yaml", &config_map("c", "v"))]);
        let template = template(name, json!({"path": "m"}));
        let spec = json!({"goTemplate": true, "generators": [generator], "template": template});
        folder.write("set.yaml", application_set(spec));
        folder.riskgate("diff --base main").exits(code).says(limit);
    }
}

#[test]
fn what_needs_a_cluster_a_plugin_or_the_network_is_not_rendered() {
    let set = |name: &str, generator: Value| {
        application_set(
            json!({"goTemplate": true, "generators": [generator], "template": template("{{ sha1sum .a }}", json!({}))}),
        )
        .replace("\"set\"", name)
    };
    let definitions = [
        application("plugin", json!({"path": "m", "plugin": {}})),
        application("jsonnet", json!({"path": "m"})),
        application("base", json!({"path": "overlay"})),
        application(
            "url",
            json!({"path": "m", "helm": {"valueFiles": ["https://values.invalid/a.yaml"]}}),
        ),
        application(
            "elsewhere",
            json!({"repoURL": "https://git.example/vendor/cd", "path": "m"}),
        ),
        set("\"clusters\"", json!({"clusters": {}})),
        set("\"function\"", json!({"list": {"elements": [{"a": "b"}]}})),
    ];
    let folder = Folder::repository(&[
        ("apps.yaml", &definitions.concat()),
        ("m/main.jsonnet", "{}"),
        (
            "overlay/kustomization.yaml",
            "Resources: ['https://bases.invalid/b']",
        ),
    ]);
    folder.write("m/main.jsonnet", "[]");
    let diff = diff(&folder, "", 2);
    for (name, cause) in [
        ("plugin", "plugin"),
        ("jsonnet", "Jsonnet"),
        ("base", "--fetch"),
        ("url", "--fetch"),
        ("elsewhere", "--repo-url"),
        ("clusters", "clusters generator"),
        ("function", "sha1sum"),
    ] {
        diff.has_reason(name, "not-rendered", cause);
    }
    let comment = folder
        .riskgate("diff --base main -o markdown --strict=false")
        .exits(0)
        .says("7 not rendered")
        .omits("No changes");
    comment
        .says("Not rendered, though its inputs changed: argocd/plugin")
        .omits("argocd/elsewhere");
    let strictly = || folder.riskgate("diff --base main --strict");
    strictly().exits(2).says("--strict: part of this change");
    folder.commit();
    strictly().exits(2).says("Nothing was rendered");
    folder.write("plain.yaml", application("plain", json!({"path": "plain"})));
    folder.write("plain/c.yaml", config_map("c", "v"));
    strictly().exits(0);
}

#[test]
fn no_path_or_link_leads_out_of_the_repository() {
    let outside = Folder::new();
    let private = outside.write("private.yaml", config_map("private", "planted"));
    let folder = Folder::repository(&[
        ("chart/Chart.yaml", CHART),
        ("linked/a.txt", ""),
        ("common/c.yaml", &config_map("shared", "v")),
        ("inside/a.txt", ""),
    ]);
    folder.link("linked/c.yaml", &private);
    folder.link("inside/c.yaml", "../common/c.yaml");
    folder.link("inside/loop", ".");
    let up = format!("{}{private}", "../".repeat(12));
    folder.write(
        "climbing/kustomization.yaml",
        format!("resources: ['{up}']"),
    );
    folder.write(
        "absolute/kustomization.yaml",
        format!("configMapGenerator: [{{name: g, files: ['k={private}']}}]"),
    );
    let definitions = [
        application("path", json!({"path": "../"})),
        application(
            "values",
            json!({"path": "chart", "helm": {"valueFiles": [up], "ignoreMissingValueFiles": true}}),
        ),
        application("link", json!({"path": "linked"})),
        kustomization("climbing", json!({})),
        kustomization("absolute", json!({})),
        application(
            "parameter",
            json!({"path": "chart", "helm": {"fileParameters": [{"name": format!("a={private},b"), "path": "Chart.yaml"}]}}),
        ),
        application(
            "inside",
            json!({"path": "inside", "directory": {"recurse": true}}),
        ),
    ];
    folder.write("apps.yaml", definitions.concat());
    let diff = diff(&folder, "", 1);
    for name in ["path", "values", "link", "climbing", "absolute"] {
        diff.has_reason(name, "failed", "leads out of the repository");
    }
    diff.has_reason("parameter", "failed", "has = or , in its name");
    diff.has_line("inside", "+name: shared");
    assert!(!diff.0.to_string().contains("planted"));
}

#[test]
fn the_children_of_a_failed_parent_are_not_called_removed() {
    let folder = Folder::repository(&[
        (
            "root.yaml",
            &application_set(
                json!({"generators": [{"list": {"elements": [{"n": "a"}, {"n": "b"}]}}], "template": template("{{n}}", json!({"path": "m"}))}),
            ),
        ),
        ("m/c.yaml", &config_map("c", "v")),
    ]);
    folder.edit("root.yaml", "\"b\"", "\"a\"");
    let diff = diff(&folder, "", 2);
    diff.has_reason("set", "failed", "two applications named a");
    diff.has_reason("b", "not-rendered", "argocd/set, which did not render");
}

#[test]
fn a_change_to_any_input_of_an_unrendered_application_is_noticed() {
    let dependencies = "dependencies: [{name: far, repository: 'https://charts.invalid'}, {name: chart, repository: 'file://../library'}]";
    let set = json!({"generators": [{"clusters": {}}], "template": template("{{name}}", json!({"path": "sites/{{name}}"}))});
    let applications =
        ["remote", "inflating", "umbrella"].map(|name| application(name, json!({"path": name})));
    let folder = Folder::repository(&[
        (
            "apps.yaml",
            &(applications.concat() + &application_set(set)),
        ),
        (
            "remote/kustomization.yaml",
            "resources: ['https://bases.invalid/b', ../base]",
        ),
        (
            "inflating/kustomization.yaml",
            "{helmCharts: [{name: far}], resources: [../base]}",
        ),
        ("base/kustomization.yaml", "resources: []"),
        ("umbrella/Chart.yaml", &format!("{CHART}{dependencies}")),
        ("library/Chart.yaml", CHART),
    ]);
    let touched = || {
        diff(&folder, "", 2).0["applications"]
            .as_array()
            .unwrap()
            .iter()
            .map(|app| app["inputsChanged"] == true)
            .collect::<Vec<_>>()
    };
    assert_eq!(touched(), [false; 4]);
    folder.write("base/kustomization.yaml", "namePrefix: a-");
    folder.write("library/values.yaml", "a: b");
    folder.write("sites/seoul/m.yaml", MONITOR);
    assert_eq!(touched(), [true; 4]);

    folder.write(
        "umbrella/Chart.yaml",
        format!("{CHART}dependencies: [{{name: chart, version: 0.9.0, repository: 'file://../library'}}]"),
    );
    diff(&folder, "--strict=false", 1).has_reason(
        "umbrella",
        "failed",
        "needs version 0.9.0 of its dependency chart",
    );
}
