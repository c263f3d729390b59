//! Argo CD's app of apps.

use super::*;

fn app_of_apps(directory: Value) -> Folder {
    let child = |name| application(name, json!({"path": "m"}));
    let root = with_spec(
        &application("root", json!({"path": "apps", "directory": directory})),
        json!({"destination": {"namespace": "argocd"}}),
    );
    Folder::repository(&[
        ("root.yaml", &root),
        ("apps/a.yaml", &child("a")),
        ("apps/team/b.yaml", &child("b")),
        ("stray/c.yaml", &child("c")),
        ("m/m.yaml", MONITOR),
    ])
}

#[test]
fn argo_children_fail_alone_are_assumed_with_their_root_and_proven_with_the_repository() {
    let folder = app_of_apps(json!({"recurse": true}));
    assert_eq!(
        tree(&folder, "apps"),
        [
            "a unproven",
            "b unproven",
            "missing-root argocd/a",
            "missing-root argocd/b"
        ]
    );
    folder
        .riskgate("tree apps")
        .says("unconfirmed[missing-root]: argocd/a: its membership cannot be confirmed")
        .says("add the root to the input");
    assert_eq!(
        tree(&folder, "apps root.yaml"),
        ["a recurse", "b recurse", "root root"]
    );
    folder
        .riskgate("tree apps root.yaml")
        .exits(0)
        .says("Passed as assumed");
    folder
        .riskgate("tree apps root.yaml --strict")
        .exits(1)
        .says("under --strict");

    assert_eq!(
        tree(&folder, "apps root.yaml --repo . --strict"),
        ["root root", "a rendered", "b rendered"]
    );
    assert_eq!(
        tree(&folder, "apps root.yaml stray --repo ."),
        [
            "root root",
            "c unproven",
            "a rendered",
            "b rendered",
            "missing-root argocd/c"
        ]
    );
    for flags in ["", "--root root.yaml"] {
        folder
            .riskgate(&format!("tree --repo . {flags}"))
            .exits(0)
            .says("warning: Application argocd/c is stored in stray/c.yaml, but no root renders it")
            .says("└── RiskMonitor ward/m");
    }
    let claim = json!({"metadata": {"annotations": {"argocd.argoproj.io/tracking-id": "root:argoproj.io/Application:argocd/d"}}});
    let lookalike = patched(
        serde_json::from_str(&application("d", json!({"path": "m"}))).unwrap(),
        claim,
    )
    .to_string();
    folder
        .command(BINARY, "tree root.yaml -")
        .feed(&lookalike)
        .exits(0)
        .says("argocd/d (claim)");
    folder.command(BINARY, "tree --repo . -").feed(&lookalike).exits(1).says(
        "wrong[missing-root]: argocd/d: it is said to belong to argocd/root, whose rendered output does not hold it",
    );
    folder
        .riskgate("tree m")
        .exits(2)
        .says("found no Argo CD Application");
    folder
        .riskgate("tree apps root.yaml gone")
        .exits(2)
        .says("gone: cannot be read")
        .omits("Passed");
}

#[test]
fn only_what_the_root_really_renders_is_its_member() {
    for directory in [json!({}), json!({"recurse": true, "exclude": "team/*"})] {
        assert_eq!(
            tree(&app_of_apps(directory), "apps root.yaml --repo ."),
            [
                "b unproven",
                "root root",
                "a rendered",
                "missing-root argocd/b"
            ]
        );
    }
    assert!(
        tree(&app_of_apps(json!({})), "apps root.yaml").contains(&"missing-root argocd/a".into())
    );

    let folder = app_of_apps(json!({"recurse": true}));
    folder.git("mv root.yaml apps");
    folder.write("apps/set.yaml", application_set(json!({"generators": [{"list": {"elements": [{"n": "x"}]}}], "template": template("{{n}}", json!({"path": "m"}))})));
    assert_eq!(
        tree(&folder, "apps --repo ."),
        [
            "root root",
            "a rendered",
            "b rendered",
            "set rendered",
            "x rendered"
        ]
    );

    folder.git("mv apps/root.yaml m");
    folder
        .riskgate("tree --repo .")
        .exits(1)
        .says("wrong[cycle]: argocd/root");
}
