//! When Flux installs a HelmRelease, upgrades it, or keeps the chart that it has.

use super::helm_release::{local_chart, release, repository};
use super::*;

/// A release of a chart with a monitor, under the default `reconcileStrategy`.
fn ward(spec: Value) -> Folder {
    let chart = local_chart(json!({"reconcileStrategy": null}));
    repository(&[
        (
            "apps/release.yaml",
            &release(patched(json!({"chart": chart}), spec)),
        ),
        ("chart/templates/m.yaml", &with_threshold("{{ .Values.t }}")),
        ("chart/templates/note.yaml", &config_map("note", "first")),
        ("chart/values.yaml", "t: 0.8"),
    ])
}

fn warnings(diff: &Diff) -> String {
    diff.app("risk")["warnings"].to_string()
}

fn causes(diff: &Diff) -> Vec<&str> {
    each(&diff.0["errors"], "cause")
}

#[test]
#[ignore = "needs Helm and kustomize"]
fn an_edit_to_a_chart_waits_for_its_next_version() {
    let folder = ward(json!({}));
    folder.edit("chart/templates/note.yaml", "first", "second");
    assert!(warnings(&diff(&folder, "", 0)).contains("Flux will not deploy the edit to its chart"));

    folder.edit("chart/values.yaml", "0.8", "0.82");
    assert_eq!(causes(&diff(&folder, "", 2)), ["not-deployed"]);

    folder.edit("chart/Chart.yaml", "1.0.0", "1.0.1");
    assert_eq!(warnings(&diff(&folder, "", 0)), "[]");
}

#[test]
#[ignore = "needs Helm and kustomize"]
fn a_later_version_is_judged_with_every_edit_that_it_releases() {
    let folder = ward(json!({}));
    folder.edit("chart/values.yaml", "0.8", "0.99");
    folder.commit();
    // Neither of these gives Flux a reason to package the chart.
    folder.git("mv apps/release.yaml apps/ward.yaml");
    folder.commit();
    folder.edit(
        "apps/ward.yaml",
        r#""chart": {"#,
        r#""values": {"chart": "a"}, "chart": {"#,
    );
    folder.commit();

    folder.edit("chart/Chart.yaml", "1.0.0", "1.0.1");
    let released = diff(&folder, "", 1);
    released.has_line("risk", "-highRiskThreshold: 0.8");
    let findings = &released.app("risk")["monitors"][0]["findings"];
    assert!(each(findings, "rule").contains(&"threshold-range"));
    assert!(warnings(&released).contains("has been edited since Flux packaged it at commit"));

    let shallow = Folder::new();
    let source = folder.path("");
    shallow.git(&format!("clone --depth 1 file://{} .", source.display()));
    shallow.edit("chart/Chart.yaml", "1.0.0", "1.0.1");
    shallow
        .riskgate("diff --base main")
        .says("git cannot tell when Flux last packaged its chart: this clone is shallow");
}

#[test]
#[ignore = "needs Helm and kustomize"]
fn a_releases_own_values_are_deployed_at_once() {
    let folder = ward(json!({"values": {"t": 0.81}}));
    folder.edit("apps/release.yaml", "0.81", "0.82");
    let edited = diff(&folder, "", 0);
    edited.has_line("risk", "+highRiskThreshold: 0.82");
    assert_eq!(warnings(&edited), "[]");
}

#[test]
#[ignore = "needs Helm and kustomize"]
fn new_values_meet_the_chart_that_flux_has_and_not_the_one_in_git() {
    let folder = ward(json!({"values": {"t": 0.82}}));
    folder.edit("chart/values.yaml", "0.8", "0.82");
    assert_eq!(diff(&folder, "", 0).affected(), [""; 0]);
    folder.commit();
    // In git the override now repeats the default. Flux would go back to 0.8.
    folder.edit("apps/release.yaml", r#""t": 0.82"#, "");
    assert_eq!(causes(&diff(&folder, "", 2)), ["not-deployed"]);
}

#[test]
#[ignore = "needs Helm and kustomize"]
fn drafts_from_before_a_release_or_its_values_file_are_in_no_package() {
    let folder = ward(json!({}));
    let first = folder.read("apps/release.yaml");
    folder.git("rm apps/release.yaml");
    folder.commit();
    folder.edit("chart/values.yaml", "0.8", "0.85");
    folder.commit();
    folder.write("apps/release.yaml", &first);
    folder.commit();
    let bump = |from, to| {
        folder.edit("chart/Chart.yaml", from, to);
        assert_eq!(diff(&folder, "", 0).affected(), [""; 0]);
        folder.commit();
    };
    bump("1.0.0", "1.0.1");

    let with_a_file = json!({"chart": {"spec": {"valuesFiles": ["site.yaml"]}}});
    folder.write("apps/release.yaml", with_spec(&first, with_a_file));
    folder.write("site.yaml", "t: 0.86");
    folder.commit();
    bump("1.0.1", "1.0.2");
}

#[test]
#[ignore = "needs Helm and kustomize"]
fn a_random_field_is_not_held_back() {
    let folder = ward(json!({}));
    let random = "  name: m\n  annotations: {roll: a{{ randAlphaNum 9 }} }";
    folder.edit("chart/templates/m.yaml", "  name: m", random);
    folder.edit("chart/Chart.yaml", "1.0.0", "1.0.1");
    folder.commit();
    folder.write("chart/README.md", "About the chart");
    assert_eq!(warnings(&diff(&folder, "", 0)), "[]");
}

#[test]
#[ignore = "needs Helm and kustomize"]
fn a_monitor_that_its_first_upgrade_would_change_does_not_pass() {
    let threshold = with_threshold("{{ .Release.IsUpgrade | ternary 0.99 0.8 }}");
    let folder = repository(&[
        ("apps/c.yaml", &config_map("c", "v")),
        ("chart/templates/m.yaml", &threshold),
    ]);
    folder.write(
        "apps/release.yaml",
        release(json!({"chart": local_chart(json!({}))})),
    );
    folder
        .riskgate("diff --base main")
        .exits(2)
        .says("its first upgrade will change a monitor");
}

#[test]
#[ignore = "needs Helm and kustomize"]
fn a_release_goes_to_another_cluster_with_its_parent() {
    let folder = ward(json!({"values": {"t": 0.99}}));
    let other = json!({"kubeConfig": {"secretRef": {"name": "other"}}});
    folder.write("sync.yaml", kustomization("apps", other));
    let moved = diff(&folder, "", 1);
    let findings = &moved.app("risk")["monitors"][0]["findings"];
    assert_eq!(each(findings, "rule"), ["threshold-range"]);
}

#[test]
#[ignore = "needs Helm and kustomize"]
fn a_helm_chart_is_held_back_too() {
    let chart = json!({
        "apiVersion": "source.toolkit.fluxcd.io/v1", "kind": "HelmChart", "metadata": {"name": "chart", "namespace": "flux-system"},
        "spec": {"chart": "./chart", "sourceRef": {"kind": "GitRepository", "name": "flux-system"}},
    });
    let reference = json!({"kind": "HelmChart", "name": "chart", "namespace": "flux-system"});
    let folder = ward(json!({"chart": null, "chartRef": reference}));
    folder.write("apps/chart.yaml", chart.to_string());
    folder.commit();
    folder.edit("chart/values.yaml", "0.8", "0.82");
    assert_eq!(causes(&diff(&folder, "", 2)), ["not-deployed"]);
}

#[test]
#[ignore = "needs Helm and kustomize"]
fn another_release_or_cluster_creates_the_monitor_anew() {
    let anew = "Flux uninstalls it and installs it anew";
    for (edit, warning) in [
        (json!({"releaseName": "other"}), anew),
        (json!({"storageNamespace": "other"}), anew),
        (
            json!({"kubeConfig": {"secretRef": {"name": "other"}}}),
            "it goes to another cluster",
        ),
    ] {
        // An update that leaves this threshold alone would be admitted.
        let folder = ward(json!({"values": {"t": 0.99}}));
        let edited = with_spec(&folder.read("apps/release.yaml"), edit);
        folder.write("apps/release.yaml", &edited);
        let moved = diff(&folder, "", 1);
        assert!(warnings(&moved).contains(warning), "{edited}");
        let findings = &moved.app("risk")["monitors"][0]["findings"];
        assert_eq!(each(findings, "rule"), ["threshold-range"], "{edited}");
    }
}

#[test]
#[ignore = "needs Helm and kustomize"]
fn a_new_release_is_installed_and_an_edited_one_is_upgraded() {
    let stage = config_map("stage", "{{ .Values.n }}-upgrade-{{ .Release.IsUpgrade }}");
    let folder = repository(&[
        ("apps/c.yaml", &config_map("c", "v")),
        ("chart/templates/stage.yaml", &stage),
    ]);
    let spec = json!({"chart": local_chart(json!({})), "values": {"n": "first"}});
    folder.write("apps/release.yaml", release(spec));
    diff(&folder, "", 0).has_line("risk", "+key: first-upgrade-false");
    folder.commit();
    folder.edit("apps/release.yaml", "first", "second");
    diff(&folder, "", 0).has_line("risk", "+key: second-upgrade-true");
}

#[test]
#[ignore = "needs Helm and kustomize"]
fn a_suspended_release_is_mentioned() {
    let folder = ward(json!({"suspend": true, "values": {"t": 0.81}}));
    folder.edit("apps/release.yaml", "0.81", "0.82");
    assert!(warnings(&diff(&folder, "", 0)).contains("it has suspend: true"));
}
