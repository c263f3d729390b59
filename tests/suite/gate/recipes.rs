//! The example chart under Helm, and the recipes in `examples/delivery`.

use super::*;

/// Helm's arguments for the site `ward`, as [`monitor`] has it, with `values` set over those.
fn ward(values: &str) -> String {
    let versions = "versions.model=model-1,versions.image=v1,versions.policy=policy-1,versions.preprocessing=prep-1";
    let chart = project("examples/gitops/runtime");
    format!(
        "ward {chart} --set siteId=seoul-01,channel=staging,threshold=0.76,{versions} --set {values}"
    )
}

#[test]
#[ignore = "needs a control plane and Helm"]
fn what_helm_is_refused_does_not_roll_out() {
    let (cluster, _server) = guarded_cluster();
    let helm = |values| {
        cluster
            .tool("helm", &format!("upgrade --install {}", ward(values)))
            .run()
    };

    helm("versions.model=bad")
        .exits(1)
        .says("[runtime-recalled]");
    assert_eq!(cluster.get(DEPLOYMENTS)["items"], json!([]));

    helm("threshold=0.76").exits(0);
    cluster.await_reason("ward", "RuntimeUnhealthy");
    for (values, rule) in [
        ("threshold=0.9", "[runtime-step]"),
        ("versions.model=untested", "[runtime-unapproved]"),
    ] {
        helm(values).exits(1).says(rule);
        assert_eq!(stated(&cluster, "ward", "high-risk-threshold"), "0.76");
        assert_eq!(stated(&cluster, "ward", "model-version"), "model-1");
    }
    helm("threshold=0.78,versions.model=model-2").exits(0);
    assert_eq!(stated(&cluster, "ward", "high-risk-threshold"), "0.78");

    helm("threshold=0.78,versions.model=model-2,replicas=0")
        .exits(1)
        .says("[runtime-protected]");
    helm("threshold=0.78,versions.model=model-2,replicas=0,retire=Closed").exits(0);
    cluster.await_reason("ward", "ScaledToZero");
}

#[test]
#[ignore = "needs a control plane and Helm"]
fn the_helm_recipe_holds_back_a_whole_release_for_a_rule_on_monitors() {
    let (cluster, _server) = guarded_cluster();
    let script = project("examples/delivery/helm-deploy.sh");
    let deploy = |values| {
        cluster
            .tool(&script, &format!("default {}", ward(values)))
            .run()
    };
    deploy("threshold=0.76").exits(0);
    deploy("threshold=0.77").exits(0);

    let rule = "  rules: [{id: frozen, expression: 'object.spec.highRiskThreshold < 0.775', message: Not today}]\n";
    cluster.set_policy(&format!("{POLICY}{rule}"));
    deploy("threshold=0.78").exits(1).says("[custom/frozen]");
    assert_eq!(stated(&cluster, "ward", "high-risk-threshold"), "0.77");

    // Without the recipe, the Deployment goes ahead of its monitor.
    let plain = format!("upgrade {}", ward("threshold=0.78"));
    cluster
        .tool("helm", &plain)
        .run()
        .exits(1)
        .says("[custom/frozen]");
    assert_eq!(stated(&cluster, "ward", "high-risk-threshold"), "0.78");
}

#[test]
#[ignore = "needs a control plane and Flux"]
fn the_flux_recipes_fit_the_schemas_of_flux_itself() {
    let cluster = Cluster::start();
    let export =
        "install --export --components=source-controller,helm-controller,kustomize-controller";
    let flux = cluster.tool("flux", export).run().exits(0).stdout;
    cluster.kubectl("create -f -").feed(flux).exits(0);
    cluster.kubectl("create namespace seoul").run().exits(0);
    cluster.await_crds();
    for recipe in [
        "delivery/flux-policy",
        "delivery/flux-helmrelease",
        "health/flux-kustomization",
    ] {
        let mut create = cluster.kubectl("create --validate=strict -f");
        create
            .arg(project(&format!("examples/{recipe}.yaml")))
            .run()
            .exits(0);
    }

    // `fleet::health` tests what the Kustomization's expressions say.
    let checks = |object: &str| {
        let get = format!("get {object} -o jsonpath={{.spec.healthCheckExprs}}");
        cluster.kubectl(&get).run().exits(0).json()
    };
    assert_eq!(
        checks("helmrelease seoul -n seoul"),
        checks("kustomization seoul -n flux-system")
    );
}
