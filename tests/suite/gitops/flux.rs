//! Flux's rules.

use super::*;

fn git_repository(name: &str, url: &str) -> String {
    json!({"apiVersion": "source.toolkit.fluxcd.io/v1", "kind": "GitRepository", "metadata": {"name": name}, "spec": {"url": url, "ref": {"branch": "main"}}}).to_string()
}

#[test]
#[ignore = "needs kustomize"]
fn a_kustomization_takes_its_namespace_from_the_build_and_its_source_from_its_repository() {
    let from = |name: &str, source: &str| {
        kustomization(name, json!({"path": "apps", "sourceRef": {"name": source}}))
    };
    let folder = Folder::repository(&[
        (
            "cluster/kustomization.yaml",
            "namespace: delivery\nresources: [root.yaml, own.yaml, other.yaml, own-source.yaml, other-source.yaml]",
        ),
        (
            "cluster/root.yaml",
            &kustomization("cluster", json!({})).replace(
                "{\"name\":\"cluster\"}",
                "{\"name\":\"cluster\",\"namespace\":\"delivery\"}",
            ),
        ),
        ("cluster/own.yaml", &from("own", "own")),
        ("cluster/other.yaml", &from("other", "other")),
        (
            "cluster/own-source.yaml",
            &git_repository("own", "ssh://git@git.example/hospital/cd"),
        ),
        (
            "cluster/other-source.yaml",
            &git_repository("other", "https://user:hunter22@git.example/vendor/cd"),
        ),
        ("apps/c.yaml", &config_map("c", "old")),
    ]);
    folder.edit("apps/c.yaml", "old", "new");
    let diff = diff(&folder, "", 0);
    assert_eq!(
        (diff.affected(), each(&diff.0["applications"], "namespace")),
        (
            vec!["other not-rendered".into(), "own changed".into()],
            vec!["delivery"; 3]
        )
    );
    diff.has_reason(
        "other",
        "not-rendered",
        "another repository, https://git.example/vendor/cd",
    );
    assert_eq!(diff.app("other")["inputsChanged"], false);
}

#[test]
#[ignore = "needs kustomize"]
fn a_folder_is_scanned_and_patches_and_variables_apply() {
    let patch = json!({"target": {"name": "top"}, "patch": "- {op: add, path: /data/patched, value: yes-it-is}"});
    let spec = json!({"targetNamespace": "ward", "patches": [patch], "components": ["../component"], "commonMetadata": {"annotations": {"team": "risk"}}, "postBuild": {"substitute": {"THRESHOLD": "0.8"}, "substituteFrom": [{"name": "vars"}]}});
    let release =
        "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: vendor}}";
    let folder = Folder::repository(&[
        ("apps/top.yaml", &config_map("top", "${FROM_THE_CLUSTER}")),
        ("apps/deep/m.yml", &with_threshold("${THRESHOLD}")),
        ("apps/release.yaml", release),
        (
            "apps/ignored.json",
            &deployment("ignored", "v1").to_string(),
        ),
        ("apps/.sops.yaml", "creation_rules: []"),
        (
            "apps/base/kustomization.yaml",
            "resources: [../../common/listed.yaml]",
        ),
        ("apps/base/unlisted.yaml", &config_map("unlisted", "v")),
        ("common/listed.yaml", &config_map("listed", "v")),
        (
            "component/kustomization.yaml",
            "{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, commonAnnotations: {by: component}}",
        ),
    ]);
    folder.write("sync.yaml", kustomization("apps", spec));
    let first = diff(&folder, "", 2);
    assert_eq!(
        each(&first.app("apps")["resources"], "name"),
        ["listed", "top", "vendor", "apps", "m"]
    );
    for line in [
        "namespace: ward",
        "patched: yes-it-is",
        "by: component",
        "team: risk",
        "highRiskThreshold: 0.8",
    ] {
        first.has_line("apps", &format!("+{line}"));
    }
    assert_eq!(
        first.app("apps")["warnings"],
        json!(["these variables stay unresolved: FROM_THE_CLUSTER; give --var to set them"])
    );
    first.has_reason("vendor", "not-rendered", "it names no chart");
    folder
        .riskgate("tree --repo . --root sync.yaml")
        .exits(0)
        .says("HelmRelease vendor installs is not rendered");
    folder.commit();
    folder.edit("sync.yaml", "0.8", "0.95");
    assert_eq!(
        each(
            &diff(&folder, "", 1).app("apps")["monitors"][0]["findings"],
            "rule"
        ),
        ["threshold-step"]
    );

    folder.edit("apps/deep/m.yml", "${THRESHOLD}", "${FROM_THE_CLUSTER}");
    folder
        .riskgate("diff --base main")
        .exits(2)
        .says("spec.highRiskThreshold: holds a variable from substituteFrom");
}

#[test]
#[ignore = "needs kustomize"]
fn an_application_that_is_hooked_into_a_tree_has_its_monitors_judged() {
    let folder = Folder::repository(&[
        (
            "cluster/kustomization.yaml",
            "resources:\n- sync.yaml\n# - risk.yaml",
        ),
        ("cluster/sync.yaml", &kustomization("cluster", json!({}))),
        ("cluster/risk.yaml", &kustomization("risk", json!({}))),
        ("risk/m.yaml", &with_threshold("0.99")),
    ]);
    let broken_rules = || {
        each(
            &diff(&folder, "", 1).app("risk")["monitors"][0]["findings"],
            "rule",
        )
        .join(" ")
    };
    folder.edit("cluster/kustomization.yaml", "# - ", "- ");
    assert_eq!(broken_rules(), "threshold-range");
    // It may also have been running all along.
    folder.edit("risk/m.yaml", "0.99", "0.9");
    folder.edit("risk/m.yaml", "siteId: ", "siteId: other-");
    assert_eq!(broken_rules(), "site-immutable");
    folder.commit();
    folder.edit("cluster/kustomization.yaml", "- risk.yaml", "");
    folder
        .riskgate("diff --base main")
        .exits(0)
        .says("all that it deploys may be pruned");
}

#[test]
#[ignore = "needs kustomize"]
fn a_root_that_patches_itself_is_built_as_patched() {
    let folder = Folder::repository(&[
        (
            "cluster/kustomization.yaml",
            "resources: [sync.yaml, m.yaml]",
        ),
        ("cluster/sync.yaml", &kustomization("cluster", json!({}))),
        ("cluster/m.yaml", &with_threshold("0.8")),
    ]);
    let replace = |kind: &str, path: &str, value: Value| json!([{"target": {"kind": kind}, "patch": json!([{"op": "add", "path": path, "value": value}]).to_string()}]);
    let patches = replace(
        "Kustomization",
        "/spec/patches",
        replace("RiskMonitor", "/spec/highRiskThreshold", json!(0.99)),
    );
    folder.write(
        "cluster/kustomization.yaml",
        json!({"resources": ["sync.yaml", "m.yaml"], "patches": patches}).to_string(),
    );
    folder
        .riskgate("diff --base main")
        .exits(1)
        .says("[threshold-range]");
}

#[test]
#[ignore = "needs Helm"]
fn a_change_that_only_a_helm_release_or_a_variable_leads_to_is_reported() {
    let chart = json!({"spec": {"chart": "./chart", "sourceRef": {"kind": "GitRepository", "name": "flux-system"}}});
    let release = json!({"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease", "metadata": {"name": "risk"}, "spec": {"chart": chart}});
    let folder = Folder::repository(&[
        (
            "sync.yaml",
            &kustomization("apps", json!({"path": "./apps/${CLUSTER}"})),
        ),
        ("release.yaml", &release.to_string()),
        ("chart/Chart.yaml", CHART),
        ("chart/templates/c.yaml", ECHO),
        ("chart/values.yaml", "threshold: 0.8"),
        ("apps/prod/c.yaml", &config_map("c", "old")),
    ]);
    folder.edit("chart/values.yaml", "0.8", "0.99");
    folder.edit("apps/prod/c.yaml", "old", "new");
    let report = folder
        .riskgate("diff --base main")
        .exits(2)
        .says("though its inputs changed: flux-system/apps");
    report
        .says("holds a variable")
        .says("=== flux-system/risk: changed")
        .says("+  threshold: 0.99");
}

/// The names of the objects that a Kustomization of the whole of `source` renders, where `sources` are stored.
fn deployed(files: &[&str], sources: &str, source: Value) -> Vec<String> {
    let folder = Folder::repository(&[("sources.json", sources)]);
    for path in files {
        match path.split_once('=') {
            Some((path, rules)) => folder.write(path, rules),
            None => folder.write(path, config_map(&path.replace('/', "-"), "v")),
        };
    }
    folder.commit();
    folder.write(
        "sync.json",
        kustomization("all", json!({"path": "./", "sourceRef": source})),
    );
    let diff = diff(&folder, "", 0);
    let names = each(&diff.app("all")["resources"], "name").into_iter();
    names
        .filter(|name| *name != "all")
        .map(str::to_owned)
        .collect()
}

#[test]
#[ignore = "needs kustomize"]
fn a_source_has_only_what_its_ignore_rules_checkout_and_includes_leave() {
    let own = json!({"name": "own"});
    let with = |spec: Value| with_spec(&git_repository("own", URL), spec);
    let files = [
        "a/one.yaml",
        "a/b/two.yaml",
        "c/three.yaml",
        ".github/ci.yml",
    ];
    assert_eq!(
        deployed(&files, &with(json!({})), own.clone()),
        ["a-b-two.yaml", "a-one.yaml", "c-three.yaml"]
    );
    assert_eq!(
        deployed(&files, &with(json!({"ignore": "/*\n!/a/b"})), own.clone()),
        ["a-b-two.yaml"]
    );
    assert_eq!(
        deployed(&files, &with(json!({"sparseCheckout": ["c"]})), own.clone()),
        ["c-three.yaml"]
    );
    // A rule of the source's own switches off the default ones.
    let nested = [
        "a/one.yaml",
        "one.yaml",
        "a/.sourceignore=one.yaml",
        ".github/ci.yml",
    ];
    assert_eq!(
        deployed(&nested, &with(json!({})), own.clone()),
        [".github-ci.yml", "one.yaml"]
    );
    let include = json!([{"repository": {"name": "other"}, "fromPath": "c", "toPath": "kept"}]);
    let including =
        with(json!({"ignore": "/*\n!/kept", "include": include})) + &git_repository("other", URL);
    assert_eq!(deployed(&files, &including, own), ["c-three.yaml"]);
}

#[test]
#[ignore = "needs kustomize"]
fn an_artifact_generator_copies_as_cp_does() {
    let copy = json!([
    {"from": "@repo/a/", "to": "@artifact/x/"},
    {"from": "@repo/b/**", "to": "@artifact/x/a/"},
    {"from": "@repo/c/file.yaml", "to": "@artifact/renamed.yaml"},
    ]);
    let spec = json!({"sources": [{"alias": "repo", "kind": "GitRepository", "name": "flux-system"}], "artifacts": [{"name": "made", "copy": copy}]});
    let generator = json!({"apiVersion": "source.extensions.fluxcd.io/v1beta1", "kind": "ArtifactGenerator", "metadata": {"name": "g"}, "spec": spec});
    let files = [
        "a/same.yaml",
        "a/own.yaml",
        "b/same.yaml",
        "c/file.yaml",
        "c/other.yaml",
    ];
    assert_eq!(
        deployed(
            &files,
            &generator.to_string(),
            json!({"kind": "ExternalArtifact", "name": "made"})
        ),
        ["a-own.yaml", "b-same.yaml", "c-file.yaml"]
    );
}
