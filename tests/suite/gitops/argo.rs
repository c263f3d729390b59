//! Argo CD's rules for each kind of source and generator.

use super::*;

/// The diff that adds `definition` to a repository with `files`, so that its whole output shows.
fn added(definition: &str, files: &[(&str, &str)], flags: &str) -> Diff {
    let folder = Folder::repository(files);
    folder.write("definition.yaml", definition);
    diff(&folder, flags, 0)
}

#[test]
#[ignore = "needs Helm"]
fn helm_values_stack_in_argo_cds_order() {
    let helm = json!({
        "valueFiles": ["$values/shared/z.yaml", "globbed/*.yaml", "globbed/a.yaml", "/shared/$ARGOCD_APP_NAME.yaml", "absent.yaml"], "ignoreMissingValueFiles": true,
        "values": "inline: replaced\nlost: true", "valuesObject": {"inline": "object", "parameter": "inline"},
        "parameters": [{"name": "parameter", "value": "a,b $ARGOCD_APP_NAMESPACE $$"}, {"name": "text", "value": "1", "forceString": true}, {"name": "text", "value": "2"}],
        "fileParameters": [{"name": "file", "path": "$values/shared/note.txt"}],
    });
    let sources = json!([{"repoURL": URL, "path": "chart", "helm": helm}, {"repoURL": "git@git.example:Hospital/cd", "ref": "values"}]);
    let definition = with_spec(
        &application("app", json!({})),
        json!({"source": null, "sources": sources}),
    );
    let facts = "{apiVersion: v1, kind: Facts, metadata: {name: f}, is: '{{ .Release.Name }} {{ .Release.Namespace }} {{ .Capabilities.KubeVersion }} {{ .Capabilities.APIVersions.Has \"a/v1\" }}'}";
    let files = [
        (
            "chart/Chart.yaml",
            &*format!(
                "{CHART}dependencies: [{{name: library, version: 1.0.0, repository: 'file://../library'}}]"
            ),
        ),
        (
            "chart/.argocd-source-app.yaml",
            "helm: {releaseName: renamed}\npath: elsewhere",
        ),
        ("chart/templates/c.yaml", ECHO),
        ("chart/templates/facts.yaml", facts),
        (
            "chart/crds/crd.yaml",
            "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets}}",
        ),
        ("chart/globbed/a.yaml", "order: explicit"),
        ("chart/globbed/b.yaml", "order: glob\nglob: b"),
        ("library/Chart.yaml", &CHART.replace("chart", "library")),
        ("library/values.yaml", "fromLibrary: default"),
        ("shared/z.yaml", "order: first\nlent: z"),
        ("shared/app.yaml", "rooted: app"),
        ("shared/note.txt", "noted"),
    ];
    let diff = added(
        &definition,
        &files,
        "--kube-version 1.31.0 --api-versions a/v1",
    );
    let values = diff.app("app")["values"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|value| value["verified"] == true);
    let values: Vec<_> = values
        .map(|value| {
            format!(
                "{}={} {} {}",
                value["path"], value["value"], value["layer"], value["file"]
            )
            .replace('"', "")
        })
        .collect();
    let expected = [
        "file=noted parameter definition.yaml",
        "glob=b file chart/globbed/b.yaml",
        "inline=object inline definition.yaml",
        "lent=z file shared/z.yaml",
        "library.fromLibrary=default chart library/values.yaml",
        "order=explicit file chart/globbed/a.yaml",
        "parameter=a,b ward $ parameter definition.yaml",
        "rooted=app file shared/app.yaml",
        "text=1 parameter definition.yaml",
    ];
    assert_eq!(values, expected);
    diff.has_line("app", "+is: renamed ward v1.31.0 true");
    diff.has_line("app", "+kind: CustomResourceDefinition");
}

#[test]
#[ignore = "needs kustomize"]
fn kustomize_gets_argo_cds_overrides_and_a_change_to_its_base_shows() {
    let patch = json!({"target": {"kind": "Deployment"}, "patch": "- {op: add, path: /spec/paused, value: true}"});
    let overrides = json!({
        "namePrefix": "p-", "namespace": "moved", "images": ["risk=other:v9"], "replicas": [{"name": "m", "count": "7"}], "patches": [patch],
        "commonLabels": {"app-name": "$ARGOCD_APP_NAME"}, "commonAnnotations": {"note": "$ARGOCD_APP_NAME"}, "components": ["../component"],
    });
    let folder = Folder::repository(&[
        (
            "overlay/kustomization.yaml",
            "resources: [../base]\npatches: [{path: patch.yaml}]\nconfigMapGenerator: [{name: g, files: [k=g.txt]}]",
        ),
        (
            "overlay/patch.yaml",
            "apiVersion: samd.tirosh.ai/v1alpha1\nkind: RiskMonitor\nmetadata: {name: m}\nspec:\n  highRiskThreshold: 0.85\n",
        ),
        ("overlay/g.txt", "generated"),
        ("overlay/Chart.yaml", CHART),
        ("base/kustomization.yaml", "resources: [d.json, m.yaml]"),
        ("base/d.json", &deployment("m", "v1").to_string()),
        ("base/m.yaml", MONITOR),
        ("base/unlisted.yaml", "a: 1"),
        (
            "component/kustomization.yaml",
            "{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, nameSuffix: -s}",
        ),
    ]);
    folder.write(
        "app.yaml",
        application("app", json!({"path": "overlay", "kustomize": overrides})),
    );
    let first = diff(&folder, "", 0);
    for line in [
        "name: p-m-s",
        "namespace: moved",
        "- image: other:v9",
        "replicas: 7",
        "paused: true",
        "app-name: app",
        "note: $ARGOCD_APP_NAME",
        "k: generated",
    ] {
        first.has_line("app", &format!("+{line}"));
    }
    folder.commit();
    folder.write("base/unlisted.yaml", "a: 2");
    assert_eq!(diff(&folder, "", 0).app("app")["inputsChanged"], false);
    folder.edit("base/m.yaml", "model-1", "model-2");
    folder.edit("overlay/patch.yaml", "0.85", "0.96");
    let second = diff(&folder, "", 1);
    second.has_line("app", "+desiredModelVersion: model-2");
    let finding = &second.app("app")["monitors"][0]["findings"][0];
    assert_eq!(
        (&finding["file"], &finding["line"]),
        (&json!("overlay/patch.yaml"), &json!(5))
    );
}

#[test]
fn a_directory_takes_what_its_globs_allow() {
    let skipped = format!(
        "# +argocd:skip-file-rendering\n{}",
        config_map("skipped", "v")
    );
    let files = [
        ("m/a.yaml", &*config_map("a", "v")),
        ("m/deep/b.yml", &config_map("b", "v")),
        ("m/deep/c.yaml", &config_map("c", "v")),
        ("m/s.yaml", &skipped),
        ("m/notes.yaml", "{{ text"),
    ];
    let names = |directory: Value| {
        let diff = added(
            &application("app", json!({"path": "m", "directory": directory})),
            &files,
            "",
        );
        each(&diff.app("app")["resources"], "name")[1..].join(" ")
    };
    assert_eq!(names(json!({"recurse": false})), "a");
    assert_eq!(names(json!({"recurse": true})), "a b c");
    assert_eq!(
        names(json!({"recurse": true, "include": "*.yaml", "exclude": "{a,z}.yaml"})),
        "c"
    );
    assert_eq!(names(json!({"recurse": true, "include": "[broken"})), "");
}

#[test]
fn generators_yield_applications_in_both_template_modes() {
    let files = [
        ("sites/Seoul_1/config.json", r#"{"tier": {"name": "gold"}}"#),
        (
            "sites/busan/nested/config.json",
            r#"[{"tier": {"name": "x"}}, {"tier": {"name": "z"}}]"#,
        ),
        ("sites/.hidden/a.txt", ""),
        ("sites/retired/a.txt", ""),
    ];
    let names = |go: bool, generator: Value, name: &str| {
        let set = application_set(
            json!({"goTemplate": go, "generators": [generator], "template": template(name, json!({"path": "sites"}))}),
        );
        added(&set, &files, "")
            .affected()
            .join(" ")
            .replace(" added", "")
            .replace(" set", "")
    };
    let folders = json!({"git": {"repoURL": URL, "directories": [{"path": "sites/retired", "exclude": true}, {"path": "sites/*"}]}});
    assert_eq!(
        names(
            false,
            folders.clone(),
            "a-{{path[0]}}-{{path.basenameNormalized}}"
        ),
        "a-sites-busan a-sites-seoul-1"
    );
    let configs = json!({"git": {"repoURL": URL, "files": [{"path": "sites/*.json"}], "values": {"v": "{{path.filename}}"}}});
    assert_eq!(
        names(false, configs, "a-{{tier.name}}-{{values.v}}"),
        "a-gold-config.json a-x-config.json a-z-config.json"
    );
    let own_files = json!({"git": {"repoURL": URL, "files": [{"path": "{{.path.path}}/*.json"}], "pathParamPrefix": "inner"}, "selector": {"matchExpressions": [{"key": "tier.name", "operator": "NotIn", "values": ["z"]}]}});
    assert_eq!(
        names(
            true,
            json!({"matrix": {"generators": [folders, own_files]}}),
            "a-{{.path.basename | lower}}-{{.tier.name}}-{{len .inner.path.segments}}"
        ),
        "a-busan-x-3 a-seoul_1-gold-2"
    );
}

#[test]
fn a_selector_that_needs_values_and_has_none_fails() {
    for operator in ["In", "NotIn"] {
        let selector =
            json!({"matchExpressions": [{"key": "site", "operator": operator, "values": []}]});
        let generator = json!({"list": {"elements": [{"site": "a"}]}, "selector": selector});
        let set = application_set(
            json!({"generators": [generator], "template": template("{{site}}", json!({"path": "m"}))}),
        );
        let folder = Folder::repository(&[("m/c.yaml", &config_map("c", "one"))]);
        folder.write("set.yaml", set);
        folder
            .riskgate("diff --base main")
            .exits(1)
            .says(&format!("Expected values for {operator} operator"));
    }
}

#[test]
fn a_pinned_application_does_not_follow_the_change() {
    let at = |name: &str, revision: &str| {
        application(name, json!({"path": "m", "targetRevision": revision}))
    };
    let folder = Folder::repository(&[("m/c.yaml", &config_map("c", "one"))]);
    folder.git("tag v1");
    folder.edit("m/c.yaml", "one", "two");
    folder.write(
        "apps.yaml",
        [
            at("tagged", "v1"),
            at("absent", "v9"),
            at("following", "refs/heads/main"),
            at("named", "release"),
        ]
        .concat(),
    );
    folder.commit();
    folder.edit("m/c.yaml", "two", "three");
    let diff = diff(&folder, "--branch release", 0);
    assert_eq!(
        diff.affected(),
        ["absent not-rendered", "following changed", "named changed"]
    );
    diff.has_reason("tagged", "unchanged", "pinned to v1");
    diff.has_reason("absent", "not-rendered", "pinned to v9");
    folder
        .riskgate("diff --base main")
        .says("argocd/absent at v9, and not rendered")
        .says("argocd/tagged at v1\n");
    folder.edit("apps.yaml", "\"v1\"", "\"HEAD\"");
    self::diff(&folder, "", 0).has_line("tagged", "-key: one");
}

#[test]
#[ignore = "needs Helm"]
fn a_remote_chart_is_rendered_only_with_fetch() {
    let remote = Folder::with(&[
        ("chart/Chart.yaml", CHART),
        ("chart/values.yaml", "a: default\nb: default"),
        ("chart/templates/c.yaml", ECHO),
    ]);
    remote.command("helm", "package chart").run().exits(0);
    remote.command("helm", "repo index .").run().exits(0);
    let top = remote.path("");
    let port = mock_bytes(move |request, _| {
        let name = request.strip_prefix("GET /").unwrap();
        ("200 OK", std::fs::read(top.join(name)).unwrap())
    });
    let url = format!("http://127.0.0.1:{port}");
    let sources = json!([{"repoURL": url, "chart": "chart", "targetRevision": "1.0.0", "helm": {"valueFiles": ["$own/values.yaml"]}}, {"repoURL": URL, "ref": "own"}]);
    let folder = Folder::repository(&[
        (
            "apps.yaml",
            &(with_spec(
                &application("remote", json!({})),
                json!({"sources": sources}),
            ) + &application("wrapper", json!({"path": "wrapper"}))),
        ),
        ("values.yaml", "a: one"),
        (
            "wrapper/Chart.yaml",
            &format!(
                "{}dependencies: [{{name: chart, version: 1.0.0, repository: '{url}'}}]",
                CHART.replace("chart", "wrapper")
            ),
        ),
        ("wrapper/values.yaml", "chart: {a: one}"),
    ]);
    for file in ["values.yaml", "wrapper/values.yaml"] {
        folder.edit(file, "one", "two");
    }
    let offline = diff(&folder, "", 2);
    let fetched = Diff(
        folder
            .command(BINARY, "diff --base main -o json --fetch")
            .env("HOME", remote.path(""))
            .run()
            .exits(0)
            .json(),
    );
    for name in ["remote", "wrapper"] {
        offline.has_reason(name, "not-rendered", "give --fetch");
        assert_eq!(
            (&offline.app(name)["inputsChanged"], fetched.lines(name)),
            (&json!(true), vec!["-a: one".into(), "+a: two".into()])
        );
    }
    assert_eq!(
        fetched.app("wrapper")["values"][1]["file"],
        "wrapper/charts/chart.tgz/values.yaml"
    );
}

#[test]
fn a_monitor_keeps_its_old_self_only_within_one_cluster() {
    let on = |name: &str, cluster: Value| {
        with_spec(
            &application(name, json!({"path": "m"})),
            json!({"destination": cluster}),
        )
    };
    let folder = Folder::repository(&[
        ("app.yaml", &on("old", json!({"name": "in-cluster"}))),
        ("m/m.yaml", MONITOR),
    ]);
    folder.edit("m/m.yaml", "siteId: ", "siteId: other-");
    folder.write(
        "app.yaml",
        on("new", json!({"server": "https://kubernetes.default.svc"})),
    );
    folder
        .riskgate("diff --base main")
        .exits(1)
        .says("[site-immutable]");
    folder.write(
        "app.yaml",
        on("new", json!({"server": "https://busan.example"})),
    );
    folder
        .riskgate("diff --base main")
        .exits(0)
        .says("- m: removed\n- m: added\n")
        .says("2 RiskMonitors changed, 0 denied");

    // Neither a moved root nor a chart's template passes for what it is not.
    folder.write("moved.yaml", folder.read("app.yaml"));
    folder
        .riskgate("diff --base main --root moved.yaml")
        .exits(2)
        .says("--root moved.yaml: is not at the base");
    folder.write(
        "moved.yaml",
        application("template", json!({"path": "m/{{ .Values.site }}"})),
    );
    assert_eq!(
        diff(&folder, "", 2).affected(),
        ["new added", "old removed"]
    );
}
