//! `tree --live`

use rayon::prelude::*;

use super::*;

#[test]
#[ignore = "needs a control plane"]
fn live_objects_are_listed_in_pages() {
    let cluster = Cluster::with_crd();
    cluster
        .tool(BINARY, "tree --live")
        .run()
        .exits(2)
        .says("found no Argo CD Application");
    cluster
        .apply("", &stand_in_crd("argoproj.io", "v1alpha1", "Application"))
        .exits(0);
    cluster
        .apply(
            "",
            &stand_in_crd("kustomize.toolkit.fluxcd.io", "v1", "Kustomization"),
        )
        .exits(0);
    cluster.await_crds();
    let create = |path: &str, definition: String, patch: Value| {
        cluster.create(
            path,
            &patched(
                patched(
                    serde_json::from_str(&definition).unwrap(),
                    json!({"metadata": {"namespace": "default"}}),
                ),
                patch,
            ),
        )
    };
    let (applications, kustomizations) = (
        "/apis/argoproj.io/v1alpha1/namespaces/default/applications",
        "/apis/kustomize.toolkit.fluxcd.io/v1/namespaces/default/kustomizations",
    );
    let tracked = |parent: &str, own: &str| json!({"metadata": {"annotations": {"argocd.argoproj.io/tracking-id": format!("{parent}:{own}")}}});
    (0..450).into_par_iter().for_each(|n| {
        create(
            applications,
            application(&format!("a{n}"), json!({})),
            tracked("root", &format!("argoproj.io/Application:default/a{n}")),
        );
    });
    cluster.create(
        MONITORS,
        &patched(
            monitor("m", json!({})),
            tracked("a7", "samd.tirosh.ai/RiskMonitor:default/m"),
        ),
    );
    cluster
        .tool(BINARY, "tree --live")
        .run()
        .exits(1)
        .says("claims the parent Application root")
        .says("450 problems");

    create(applications, application("root", json!({})), json!({}));
    create(
        kustomizations,
        kustomization("sync", json!({})),
        json!({"status": {"inventory": {"entries": [{"id": "default_infra_kustomize.toolkit.fluxcd.io_Kustomization"}]}}}),
    );
    create(kustomizations, kustomization("infra", json!({})), json!({}));
    let ran = cluster
        .tool(BINARY, "tree --live --strict -v")
        .run()
        .exits(0)
        .says("Passed: 2 roots and 451 members.")
        .says("default/infra (inventory)");
    assert_eq!(
        ran.says("default/a7 (claim)\n│   └── RiskMonitor default/m")
            .stderr
            .matches("/applications?limit=200")
            .count(),
        3
    );
}
