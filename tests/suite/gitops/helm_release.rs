//! HelmReleases, with charts from this repository, from a Helm repository and from an OCI registry.

use super::chart_server::ChartServer;
use super::*;

pub(super) fn release(spec: Value) -> String {
    let metadata = json!({"name": "risk", "namespace": "ward"});
    format!(
        "{:#}",
        json!({"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease", "metadata": metadata, "spec": spec})
    )
}

pub(super) fn local_chart(fields: Value) -> Value {
    let source =
        json!({"kind": "GitRepository", "name": "flux-system", "namespace": "flux-system"});
    let spec = json!({"chart": "./chart", "reconcileStrategy": "Revision", "sourceRef": source});
    json!({"spec": patched(spec, fields)})
}

fn source(kind: &str, spec: Value) -> String {
    json!({"apiVersion": "source.toolkit.fluxcd.io/v1", "kind": kind, "metadata": {"name": "charts", "namespace": "ward"}, "spec": spec}).to_string()
}

/// A Kustomization of the folder `apps`, a chart that prints its values, and `files`.
pub(super) fn repository(files: &[(&str, &str)]) -> Folder {
    let sync = kustomization("apps", json!({}));
    let common = [
        ("sync.yaml", &*sync),
        ("chart/Chart.yaml", CHART),
        ("chart/templates/c.yaml", ECHO),
    ];
    Folder::repository(&[&common, files].concat())
}

#[test]
#[ignore = "needs Helm and kustomize"]
fn values_stack_in_fluxs_order_and_each_has_its_origin() {
    let spec = json!({
        "chart": local_chart(json!({"valuesFiles": ["sites/base.yaml", "./sites/seoul.yaml"]})),
        "valuesFrom": [{"kind": "ConfigMap", "name": "generated"}, {"kind": "ConfigMap", "name": "plain", "valuesKey": "key", "targetPath": "target"}],
        "values": {"inline": "release"},
    });
    let folder = repository(&[
        (
            "apps/kustomization.yaml",
            "namespace: ward\nresources: [release.yaml, plain.yaml]\nconfigMapGenerator: [{name: generated, files: [values.yaml], options: {disableNameSuffixHash: true}}]",
        ),
        ("apps/release.yaml", &release(spec)),
        ("apps/plain.yaml", &config_map("plain", "targeted")),
        ("apps/values.yaml", "from: generated\ninline: generated"),
        ("chart/values.yaml", "replaced: chart"),
        ("sites/base.yaml", "file: base\nfrom: base"),
        ("sites/seoul.yaml", "file: seoul"),
    ]);
    insta::assert_snapshot!(folder.riskgate("values risk").exits(0).stdout, @r"
    file: seoul       # sites/seoul.yaml (overrides base from sites/base.yaml)
    from: generated   # apps/values.yaml (overrides base from sites/base.yaml)
    inline: release   # apps/release.yaml, inline values of ward/risk (overrides generated from apps/values.yaml)
    target: targeted  # a parameter of ward/risk
    ");
    folder.edit("apps/values.yaml", "from: generated", "from: edited");
    let diff = diff(&folder, "--strict", 0);
    assert_eq!(diff.app("risk")["kind"], "HelmRelease");
    assert_eq!(diff.lines("risk"), ["-from: generated", "+from: edited"]);
    folder
        .riskgate("tree --repo . --root sync.yaml")
        .exits(0)
        .says("Passed: 1 root and 0 members");
}

#[test]
#[ignore = "needs Helm and kustomize"]
fn a_post_renderer_and_the_release_name_reach_the_monitor() {
    let patch = json!({"target": {"kind": "RiskMonitor"}, "patch": "- {op: replace, path: /spec/highRiskThreshold, value: 0.99}"});
    let spec = json!({
        "chart": local_chart(json!({})), "targetNamespace": "seoul", "commonMetadata": {"labels": {"team": "risk"}},
        "postRenderers": [{"kustomize": {"patches": [patch]}}],
    });
    let hook =
        "{apiVersion: v1, kind: Pod, metadata: {name: smoke, annotations: {helm.sh/hook: test}}}";
    let folder = repository(&[
        ("apps/c.yaml", &config_map("c", "v")),
        ("chart/templates/m.yaml", MONITOR),
        ("chart/templates/test.yaml", hook),
    ]);
    folder.write("apps/release.yaml", release(spec));
    let diff = diff(&folder, "", 1);
    let app = diff.app("risk");
    assert_eq!(each(&app["resources"], "name"), ["seoul-risk", "m"]);
    assert_eq!(app["monitors"][0]["namespace"], "seoul");
    assert_eq!(
        each(&app["monitors"][0]["findings"], "rule"),
        ["threshold-range"]
    );
    diff.has_line("risk", "+team: risk");
}

#[test]
#[ignore = "needs Helm and kustomize"]
fn values_from_a_secret_are_masked_and_a_secret_that_only_the_cluster_has_is_not_rendered() {
    let spec =
        json!({"chart": local_chart(json!({})), "valuesFrom": [{"kind": "Secret", "name": "s"}]});
    let folder = repository(&[("apps/c.yaml", &config_map("c", "v"))]);
    folder.write("apps/release.yaml", release(spec));
    diff(&folder, "--strict", 2).has_reason(
        "risk",
        "not-rendered",
        "Secret ward/s, which this repository does not render",
    );
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s", "namespace": "ward"}, "stringData": {"values.yaml": "{innocent: planted-1}"}});
    folder.write("apps/secret.yaml", secret.to_string());
    folder
        .riskgate("diff --base main --strict")
        .exits(0)
        .says("+  innocent: \"<masked")
        .omits("planted");
    folder
        .riskgate("values risk")
        .exits(0)
        .says("innocent")
        .omits("planted");
}

#[test]
#[ignore = "needs Helm and kustomize"]
fn the_schema_of_a_packed_chart_loads_no_other_without_fetch() {
    let spec = json!({"chart": local_chart(json!({"chart": "./chart-1.0.0.tgz"}))});
    let folder = repository(&[("apps/release.yaml", &release(spec))]);
    let other = folder.write("other.json", r#"{"required": ["absent"]}"#);
    let schema = json!({"$ref": format!("file://{other}")});
    folder.write("chart/values.schema.json", schema.to_string());
    folder.command("helm", "package chart").run().exits(0);
    folder
        .riskgate("values risk")
        .exits(0)
        .says("values.schema.json refers to other schemas, so it was not applied")
        .omits("absent");
}

#[test]
#[ignore = "needs Helm and kustomize"]
fn a_remote_chart_is_downloaded_only_with_fetch_and_only_once() {
    let server = ChartServer::start();
    let address = &server.address;
    let by_name = release(
        json!({"chart": {"spec": {"chart": "chart", "version": "1.0.0", "sourceRef": {"kind": "HelmRepository", "name": "charts"}}}}),
    );
    let by_reference = release(json!({"chartRef": {"kind": "OCIRepository", "name": "charts"}}));
    let registry = source(
        "OCIRepository",
        json!({"url": format!("oci://{address}/charts/chart"), "insecure": true, "ref": {"tag": "1.0.0"}}),
    );
    let to_digest = format!("\"digest\":\"{}\"", server.digest);
    let upgrades = [
        (
            &by_name,
            source(
                "HelmRepository",
                json!({"url": format!("http://{address}")}),
            ),
            ("apps/release.yaml", "1.0.0", "2.0.0"),
        ),
        (
            &by_name,
            source(
                "HelmRepository",
                json!({"url": format!("oci://{address}/charts"), "type": "oci", "insecure": true}),
            ),
            ("apps/release.yaml", "1.0.0", "2.0.0"),
        ),
        (
            &by_reference,
            registry,
            ("sources/charts.yaml", "\"tag\":\"1.0.0\"", &to_digest),
        ),
    ];
    for (release, source, (file, from, to)) in upgrades {
        let folder = repository(&[
            ("apps/release.yaml", release),
            ("apps/sources.yaml", &kustomization("sources", json!({}))),
            ("sources/charts.yaml", &source),
        ]);
        folder.edit(file, from, to);
        let home = Folder::new();
        let fetch = || {
            let mut command = folder.command(BINARY, "diff --base main -o json --strict --fetch");
            Diff(
                command
                    .env("HOME", home.path(""))
                    .env("XDG_CACHE_HOME", home.path("cache"))
                    .run()
                    .exits(0)
                    .json(),
            )
            .lines("risk")
        };

        let before = server.requests();
        diff(&folder, "--strict", 2).has_reason("risk", "not-rendered", "give --fetch");
        assert_eq!(server.requests(), before, "without --fetch: {source}");
        assert_eq!(fetch(), ["-key: v1.0.0", "+key: v2.0.0"], "{source}");
        let after_download = server.requests();
        assert_eq!(
            fetch(),
            ["-key: v1.0.0", "+key: v2.0.0"],
            "from the cache: {source}"
        );
        assert_eq!(
            server.requests(),
            after_download,
            "from the cache: {source}"
        );

        for cached in ignore::Walk::new(home.path("cache/riskgate"))
            .map(Result::unwrap)
            .filter(|entry| entry.path().is_file())
        {
            std::fs::write(cached.path(), "damaged").unwrap();
        }
        assert_eq!(
            fetch(),
            ["-key: v1.0.0", "+key: v2.0.0"],
            "with a damaged cache: {source}"
        );
    }
}
