//! Files that are skipped, though they mention a monitor.

use super::*;

#[test]
fn a_kustomize_patch_of_a_monitor_is_not_passed_over() {
    let folder = folder(&[("site/m.json", at_threshold(0.8))]);
    let check = |more: &str| {
        folder.write(
            "site/kustomization.yaml",
            format!("resources: [m.json]\n{more}"),
        );
        judge(&folder, "check site")
    };
    check("# the RiskMonitor\npatches: [{target: {kind: Service}, path: port.yaml}]").exits(0);
    check(r#"patches: [{target: {kind: RiskMonitor}, patch: "[{op: replace, path: /spec/highRiskThreshold, value: 0.99}]"}]"#)
        .exits(2)
        .says("site/kustomization.yaml:2:1: this patches a RiskMonitor");
    check(r#"patches: [{target: {kind: Deployment}, patch: "[{op: replace, path: /metadata/annotations/samd.tirosh.ai~1model-version, value: bad}]"}]"#)
        .exits(2)
        .says("site/kustomization.yaml:2:1: this patches a RiskMonitor or its runtime");

    let [usual, bare] =
        ["site/kustomization.yaml", "site/Kustomization"].map(|name| folder.path(name));
    std::fs::rename(usual, bare).unwrap();
    judge(&folder, "check site")
        .exits(2)
        .says("site/Kustomization:2:1: this patches");
}

#[test]
fn a_charts_templates_count_only_if_they_mention_a_monitor() {
    let folder = folder(&[("site/m.json", at_threshold(0.8))]);
    folder.write("site/chart/Chart.yaml", "name: c");
    folder.write(
        "site/chart/templates/s.yaml",
        "kind: Service\nmetadata: {name: {{ .Release.Name }}}",
    );
    judge(&folder, "check site").exits(0);
    folder.write(
        "site/chart/templates/m.yaml",
        MONITOR.replace("name: m", "name: {{ .Release.Name }}"),
    );
    judge(&folder, "check site")
        .exits(2)
        .says("site/chart/templates/m.yaml: mentions a RiskMonitor, and was not read");
    folder.write(".riskgateignore", "site/chart/templates/m.yaml");
    judge(&folder, "check site").exits(0);
}

#[test]
fn a_monitor_that_git_ignores_is_no_all_clear() {
    let folder = folder(&[
        ("sites/a.json", at_threshold(0.8)),
        ("runtime.json", runtime("m")),
    ]);
    folder.init();
    folder.commit();
    let exposure = || judge(&folder, "exposure CAPA-1 sites --observed runtime.json");
    exposure().exits(0);
    folder.write("sites/b.json", recalled_monitor("busan").to_string());
    exposure().exits(1).says("busan");
    folder.write("sites/.gitignore", "b.json");
    exposure()
        .exits(2)
        .says("sites/b.json: mentions a RiskMonitor, and was not read");
    folder.write("sites/.riskgateignore", "b.json");
    exposure().exits(0);
}

#[test]
fn a_monitor_inside_another_document_is_not_passed_over() {
    let table = [
        (json!({"extraObjects": [at_threshold(0.99)]}), 2),
        (
            json!([{"op": "replace", "path": "/spec/highRiskThreshold", "value": 0.99}]),
            2,
        ),
        (
            json!({"kind": "Application", "spec": {"source": {"kustomize": {"patches": [{"target": {"kind": "RiskMonitor"}}]}}}}),
            2,
        ),
        (json!({"extraObjects": [at_threshold(0.99).to_string()]}), 2),
        (
            json!({"data": {"m.yaml": MONITOR.replace("name: m", "name: {{ .Release.Name }}")}}),
            2,
        ),
        (
            json!({"data": {"notes": "Each RiskMonitor has a highRiskThreshold."}}),
            0,
        ),
        (json!({"base": at_threshold(0.99), "cases": []}), 0),
        (
            json!({"kind": "Kustomization", "spec": {"healthCheckExprs": [{"kind": "RiskMonitor"}]}}),
            0,
        ),
        (json!({"highRiskThreshold": 0.99}), 0),
    ];
    for (document, code) in table {
        let folder = folder(&[
            ("site/m.json", at_threshold(0.8)),
            ("site/other.json", document),
        ]);
        let ran = judge(&folder, "check site").exits(code);
        let gives_the_reason = [
            "holds a RiskMonitor",
            "patches a RiskMonitor or its runtime",
        ]
        .iter()
        .any(|what| ran.mentions(&format!("this {what}, and is not rendered here")));
        assert_eq!(gives_the_reason, code == 2);
    }
}

#[test]
fn an_override_of_a_runtimes_image_is_not_passed_over() {
    let folder = folder(&[
        ("site/m.json", at_threshold(0.8)),
        ("site/runtime.json", runtime("m")),
    ]);
    for (document, field) in [
        ("images: [{name: IMAGE, newTag: bad}]", "images[0]"),
        (
            "kind: Kustomization\nspec: {images: [{name: IMAGE, newTag: bad}]}",
            "spec.images[0]",
        ),
        (
            "kind: Application\nspec: {source: {kustomize: {images: ['IMAGE=other:bad']}}}",
            "spec.source.kustomize.images[0]",
        ),
    ] {
        folder.write("site/overlay.yaml", document.replace("IMAGE", "postgres"));
        judge(&folder, "check site").exits(0);
        folder.write("site/overlay.yaml", document.replace("IMAGE", "risk"));
        judge(&folder, "check site")
            .exits(2)
            .says("site/overlay.yaml:")
            .says(&format!("{field}: sets the image of a monitor's runtime"));
    }
}
