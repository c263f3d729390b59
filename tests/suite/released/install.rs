//! The chart's values.

use regex::Regex;

use super::*;

fn render(values: &str) -> Ran {
    command(
        "helm",
        "template riskgate deploy/chart --namespace riskgate --set policy.resource=p,policy.existingConfigMap=null",
    )
    .args(values.split_whitespace())
    .run()
}

#[test]
#[ignore = "needs Helm"]
fn the_released_defaults_are_still_the_defaults_but_for_those_in_the_changelog() {
    let changed = "--set webhook.deleteFailurePolicy=Fail,runtimeGuard.enabled=true";
    let released = render(&format!(
        "--values {} {changed}",
        input("chart-defaults.yaml")
    ))
    .exits(0);
    assert_eq!(released.stdout, render("").exits(0).stdout);
}

#[test]
#[ignore = "needs Helm"]
fn every_released_value_still_takes_effect() {
    let markers = input("chart-markers.yaml");
    let mut rendered = render(&format!("--values {markers}")).exits(0);
    for marker in Regex::new("marker-[a-z-]+")
        .unwrap()
        .find_iter(&std::fs::read_to_string(markers).unwrap())
        // `policy.existingConfigMap` is refused now.
        .filter(|marker| marker.as_str() != "marker-config-map")
    {
        rendered = rendered.says(marker.as_str());
    }

    for (value, shown) in [
        ("image.pullPolicy=Never", "imagePullPolicy: Never"),
        ("replicas=7", "replicas: 7"),
        ("service.port=444", "port: 444"),
        ("webhook.timeoutSeconds=7", "timeoutSeconds: 7"),
        ("resources.limits.memory=7Gi", "memory: 7Gi"),
        (
            "certificates.mode=secret,certificates.secretName=own,certificates.caBundle=pem",
            "caBundle: cGVt",
        ),
    ] {
        render(&format!("--set {value}")).exits(0).says(shown);
    }
    for (value, hidden) in [
        ("controller=false", "--controller"),
        ("controller=false,live=false", "--live"),
        ("crd.install=false", "CustomResourceDefinition"),
    ] {
        render("").exits(0).says(hidden);
        render(&format!("--set {value}")).exits(0).omits(hidden);
    }
}
