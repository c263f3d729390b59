//! `check` against the real kubectl and API server, file by file.

use rayon::prelude::*;

use crate::support::*;

/// Files on which both must agree.
fn common_files() -> Vec<Vec<u8>> {
    let table: Value = serde_json::from_str(&project_file("tests/data/yaml-scalars.json")).unwrap();
    let scalars = each(&table["scalars"], "typed");
    let in_fields = scalars.iter().flat_map(|scalar| {
        [
            MONITOR.replace("model-1", scalar),
            with_threshold(scalar),
            format!("{MONITOR}  desiredReplicas: {scalar}\n"),
        ]
    });

    let (json, other) = (
        monitor("m", json!({})).to_string(),
        monitor("other", json!({})).to_string(),
    );
    let untyped = patched(
        monitor("m", json!({})),
        json!({"apiVersion": null, "kind": null}),
    );
    let metadata = |more: &str| MONITOR.replace("  name: m\n", &format!("  name: m\n  {more}\n"));
    let shapes = [
        MONITOR
            .replace("model-1", "&a same")
            .replace("prep-1", "*a"),
        format!("holder: &a x\n{MONITOR}"),
        MONITOR.replace(
            "spec:\n",
            "spec:\n  <<: [{desiredReplicas: 1, siteId: x}, {desiredReplicas: -1}]\n",
        ),
        MONITOR.replace("spec:\n", "spec:\n  \"<<\": {desiredReplicas: 1}\n"),
        MONITOR.replace("spec:\n", "spec:\n  !!merge <<: {desiredReplicas: 1}\n"),
        MONITOR.replace("spec:\n", "spec:\n  !!merge \"<<\": {desiredReplicas: 1}\n"),
        MONITOR.replace("spec:\n", "spec:\n  !!str <<: {desiredReplicas: 1}\n"),
        MONITOR.replace("  siteId", "\tsiteId"),
        MONITOR.replace("siteId: ", "siteId:\t"),
        json.replace(',', ",\n\t"),
        format!("\u{feff}{MONITOR}"),
        MONITOR.replace('\n', "\r\n"),
        format!("---\n# comment\n---\nnull\n--- # c\n{MONITOR}---#c\n"),
        MONITOR.replace("spec:\n", &format!("spec:\n{}", "# old\n".repeat(2000))),
        "# nothing\n".into(),
        format!("{MONITOR}---\n{{}}\n"),
        format!("{MONITOR}---\ntext\n"),
        format!("[{json}]"),
        format!("{{apiVersion: v1, kind: List, items: [{json}, {other}]}}"),
        format!(
            "{{apiVersion: samd.tirosh.ai/v1alpha1, kind: RiskMonitorList, items: [{untyped}]}}"
        ),
        format!(
            "{{apiVersion: v1, kind: List, items: [{{apiVersion: v1, kind: List, items: [{json}]}}]}}"
        ),
        format!("{json}{other}"),
        format!("{other}\n---\n{MONITOR}"),
        json.replace("}}", "},}"),
        format!("--- {json}\n"),
        format!("----\n{MONITOR}"),
        format!("%YAML 1.1\n---\n{MONITOR}"),
        format!("{MONITOR}...\n"),
        format!("{MONITOR}---\na: [\n"),
        MONITOR.replace("name: m", "name: 123"),
        MONITOR.replace("name: m", "name: Upper"),
        MONITOR.replace("name: m", "generateName: m-"),
        MONITOR.replace("name: m", &format!("name: {}", "a".repeat(254))),
        MONITOR.replace("siteId", "siteID"),
        MONITOR.replace("RiskMonitor", "Riskmonitor"),
        MONITOR.replace("v1alpha1", "v1"),
        MONITOR.replace("model-1", "\"a\\u3000b\""),
        MONITOR.replace("model-1", &"한".repeat(253)),
        MONITOR.replace("model-1", &"한".repeat(254)),
        MONITOR.replace("model-1", "\"a\\n\""),
        MONITOR[..MONITOR.find("  siteId").unwrap()].into(),
        format!("{MONITOR}status: {{}}\n"),
        format!("{MONITOR}status: {{colour: red}}\n"),
        metadata("labels: {a: 1}"),
        metadata("labels: {on: x, 1.10: z}"),
        metadata("labels: {a b: c}"),
        metadata("labels: {Example.com/a: c}"),
        metadata("labels: {a: -c}"),
        metadata("annotations: {a: true}"),
        metadata("annotations: {Example.com/a: any text}"),
        metadata("annotations: {a/b/c: d}"),
        metadata("finalizers: [not valid]"),
        metadata("colour: red"),
        metadata("creationTimestamp: null"),
        metadata("namespace: Default"),
    ];
    let wide = |text: &str, unit: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(unit).collect();
    let marked = format!("\u{feff}{MONITOR}");
    let encodings = [
        wide(&marked, u16::to_le_bytes),
        wide(&marked, u16::to_be_bytes),
        wide(MONITOR, u16::to_le_bytes),
    ];
    in_fields
        .chain(shapes)
        .map(String::into_bytes)
        .chain(encodings)
        .collect()
}

/// Files that kubectl takes while losing part of them, with what `check` says instead.
fn stricter_files() -> Vec<(Vec<u8>, &'static str)> {
    let (json, other) = (
        monitor("m", json!({})).to_string(),
        monitor("other", json!({})).to_string(),
    );
    let (before, after) = MONITOR.split_once("model-1").unwrap();
    vec![
        (
            format!("{MONITOR}  highRiskThreshold: 0.9\n").into(),
            "duplicate key",
        ),
        (
            json.replace("\"siteId\"", "\"siteId\":\"a\",\"siteId\"")
                .into(),
            "duplicate key",
        ),
        (
            format!("{MONITOR}  <<: {{highRiskThreshold: 0.9}}\n").into(),
            "silently override",
        ),
        (format!("{MONITOR}...\n{other}\n").into(), "silently ignore"),
        (
            format!("# comment\n{json}\n{other}\n").into(),
            "silently ignore",
        ),
        (
            format!("{MONITOR}items: [{other}]\n").into(),
            "silently drop",
        ),
        (format!("{MONITOR}---\n{MONITOR}").into(), "defined twice"),
        (
            [before.as_bytes(), b"\xc7\xd1", after.as_bytes()].concat(),
            "not UTF-8",
        ),
    ]
}

#[test]
#[ignore = "needs a control plane"]
fn check_passes_a_file_only_if_kubectl_and_the_api_server_would() {
    let cluster = Cluster::with_crd();
    cluster
        .folder
        .write("any.yaml", "spec: {channels: {staging: {}}}");
    let both = |index: usize, content: &[u8]| {
        let file = cluster.folder.write(&format!("{index}.yaml"), content);
        (
            cluster
                .kubectl("apply --dry-run=server -f")
                .arg(&file)
                .run(),
            cluster
                .folder
                .riskgate(&format!("check --policy any.yaml {file}")),
        )
    };
    eventually("kubectl knows the kind", || {
        both(0, MONITOR.as_bytes()).0.code == 0
    });

    let files = common_files();
    let outcomes: Vec<_> = files
        .par_iter()
        .enumerate()
        .map(|(index, content)| (String::from_utf8_lossy(content), both(index, content)))
        .collect();
    let disagreements: Vec<_> = outcomes
        .iter()
        .filter(|(_, (kubectl, check))| (kubectl.code == 0) != (check.code == 0))
        .collect();
    assert!(disagreements.is_empty(), "{disagreements:#?}");
    let accepted = outcomes
        .iter()
        .filter(|(_, (kubectl, _))| kubectl.code == 0)
        .count();
    assert!(
        accepted > 50 && files.len() - accepted > 100,
        "{accepted} of {} were accepted",
        files.len()
    );

    for (content, cause) in stricter_files() {
        let (kubectl, check) = both(0, &content);
        kubectl.exits(0);
        check.exits(2).says(cause);
    }
}
