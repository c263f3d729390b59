//! Flux's Kustomizations, and their dependencies.

use super::*;

#[test]
fn flux_dependencies_must_exist_in_the_right_namespace_and_have_no_loop() {
    let [payment, order, infra] = ["payment-api", "order-api", "infra"]
        .map(|name| project_file(&format!("examples/tree/flux/{name}.yaml")));
    let tree = |files: &[&str], format: &str| {
        riskgate(&format!("tree - -o {format}")).feed(files.join("---\n"))
    };
    let alone = outline(tree(&[&payment, &order], "json"));
    assert_eq!(
        alone[2..],
        [
            "missing-root flux-system/order-api",
            "dangling-dependency flux-system/order-api",
            "missing-root flux-system/payment-api",
            "dangling-dependency flux-system/payment-api"
        ]
    );
    assert_eq!(
        outline(tree(&[&payment, &order, &infra], "json")),
        [
            "infra root",
            "order-api depends-on",
            "payment-api depends-on"
        ]
    );
    tree(&[&payment, &order, &infra], "mermaid")
        .exits(0)
        .says("  n0 -.->|depends-on| n1\n");

    let misspelt = payment.replace("- name: infra", "- name: infar");
    tree(&[&misspelt, &order, &infra], "text")
        .exits(1)
        .says("wrong[dangling-dependency]: flux-system/payment-api")
        .says("did you mean infra?");
    tree(
        &[
            &payment,
            &order,
            &infra.replace("namespace: flux-system", "namespace: platform"),
        ],
        "text",
    )
    .exits(1)
    .says("that name is in the namespace platform");
    let looped = outline(tree(
        &[
            &payment,
            &order,
            &format!("{infra}  dependsOn: [{{name: order-api}}]\n"),
        ],
        "json",
    ));
    assert_eq!(
        looped,
        [
            "infra unproven",
            "order-api unproven",
            "payment-api depends-on",
            "cycle flux-system/infra",
            "cycle flux-system/order-api"
        ]
    );
    let hostile = infra.replace("name: infra", r#"name: "\"] --> x[<img>\n::error::\e[2J""#);
    for format in ["text", "mermaid"] {
        tree(&[&hostile], format)
            .exits(1)
            .omits("\n::error")
            .omits("\x1b");
    }
    tree(&[&hostile], "mermaid").omits("-->").omits("<img>");
}

#[test]
#[ignore = "needs kustomize"]
fn a_namespace_that_only_the_build_supplies_is_used_and_an_unrendered_subtree_is_mentioned() {
    let folder = Folder::repository(&[
        ("root.yaml", &kustomization("cluster", json!({}))),
        (
            "cluster/kustomization.yaml",
            "namespace: delivery\nresources: [infra.yaml, api.yaml]",
        ),
        (
            "cluster/infra.yaml",
            &kustomization("infra", json!({"path": "m"})),
        ),
        (
            "cluster/api.yaml",
            &kustomization(
                "api",
                json!({"path": "m", "dependsOn": [{"name": "infra", "namespace": "delivery"}]}),
            ),
        ),
        ("m/c.yaml", &config_map("c", "v")),
    ]);
    assert_eq!(tree(&folder, "cluster"), ["api depends-on", "infra root"]);
    assert_eq!(
        tree(&folder, "cluster root.yaml --repo ."),
        ["cluster root", "api rendered", "infra rendered"]
    );
    folder.write(
        "lone.yaml",
        kustomization(
            "lone",
            json!({"path": "m", "dependsOn": [{"name": "gone"}]}),
        ),
    );
    folder
        .riskgate("tree --repo .")
        .exits(0)
        .says("flux-system/lone is stored in lone.yaml, but no root renders it");
    folder.edit(
        "cluster/kustomization.yaml",
        "resources: [infra.yaml, api.yaml]",
        "namePrefix: prod-\nresources: [infra.yaml]",
    );
    assert_eq!(
        tree(&folder, "cluster/infra.yaml --root root.yaml --repo ."),
        ["cluster root", "prod-infra rendered"]
    );
    folder.write(
        "cluster/kustomization.yaml",
        "namespace: delivery\nresources: [infra.yaml, api.yaml]",
    );
    folder.write(
        "cluster/infra.yaml",
        kustomization("vendor", json!({"sourceRef": {"kind": "OCIRepository"}})),
    );
    let failure = folder
        .riskgate("tree --repo .")
        .exits(1)
        .says("warning: delivery/vendor was not rendered");
    failure
        .says("unconfirmed[dangling-dependency]: delivery/api")
        .says("may come from what was not rendered: delivery/vendor");
}

#[test]
#[ignore = "needs kustomize"]
fn a_dependency_in_another_clusters_folder_does_not_count() {
    let apps = kustomization(
        "apps",
        json!({"path": "m", "dependsOn": [{"name": "infra"}]}),
    );
    let folder = Folder::repository(&[
        (
            "clusters/staging/infra.yaml",
            &kustomization("infra", json!({"path": "m"})),
        ),
        ("clusters/staging/apps.yaml", &apps),
        ("clusters/prod/apps.yaml", &apps),
        ("m/c.yaml", &config_map("c", "v")),
    ]);
    folder
        .riskgate("tree --repo .")
        .exits(1)
        .says("only another cluster has it");
    folder.write(
        "clusters/prod/infra.yaml",
        folder.read("clusters/staging/infra.yaml"),
    );
    folder
        .riskgate("tree --repo .")
        .exits(0)
        .says("2 roots and 2 members");
}

#[test]
fn a_broken_manifest_in_a_hidden_folder_is_an_error_and_an_editors_settings_are_not() {
    let folder = Folder::with(&[(".vscode/settings.json", "{ // a comment")]);
    for (path, text) in project_files("examples/tree/flux", ".yaml") {
        folder.write(path.rsplit('/').next().unwrap(), text);
    }
    folder.riskgate("tree .").exits(0);
    folder.write(
        ".argocd/app.yaml",
        "apiVersion: argoproj.io/v1alpha1\nkind: [",
    );
    folder.riskgate("tree .").exits(2).says(".argocd/app.yaml:");
}
