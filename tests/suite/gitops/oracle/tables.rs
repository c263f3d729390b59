//! Scenarios that were chosen, each for one rule. The oracle supplies the expected result.

use super::argo_cd::unique_name;
use super::*;

/// Prints the values and the release.
pub const VALUES_TEMPLATE: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Chart.Name }}\ndata:\n  \
    values: {{ toJson .Values | quote }}\n  release: {{ .Release.Name }} {{ .Release.Namespace }}\n";

pub fn argo_application(source: Value) -> Value {
    let source = patched(json!({"repoURL": "REPO", "targetRevision": "HEAD"}), source);
    let destination = json!({"server": "https://kubernetes.default.svc", "namespace": "ward"});
    json!({
        "apiVersion": "argoproj.io/v1alpha1", "kind": "Application",
        "metadata": {"name": unique_name(), "namespace": "argocd"},
        "spec": {"project": "default", "source": source, "destination": destination},
    })
}

/// An ApplicationSet whose applications have `name`, and `text` in an annotation.
pub fn argo_set(is_go: bool, generator: Value, name: &str, text: &str) -> Value {
    let spec = argo_application(
        json!({"repoURL": "https://git.example/other", "targetRevision": "v1", "path": "p"}),
    )["spec"]
        .take();
    let template = json!({"metadata": {"name": name, "annotations": {"text": text}}, "spec": spec});
    json!({
        "apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet",
        "metadata": {"name": "set", "namespace": "argocd"},
        "spec": {"goTemplate": is_go, "generators": [generator], "template": template},
    })
}

pub fn flux_kustomization(spec: Value) -> Value {
    let spec = patched(json!({"path": "k", "interval": "1m", "prune": true}), spec);
    let definition = serde_json::from_str(&kustomization("root", spec)).unwrap();
    patched(
        definition,
        json!({"metadata": {"namespace": "flux-system"}}),
    )
}

pub fn chart(name: &str, version: &str, dependencies: Value) -> String {
    json!({"apiVersion": "v2", "name": name, "version": version, "dependencies": dependencies})
        .to_string()
}

const GO_EXPRESSIONS: &[&str] = &[
    ".big",
    ".small",
    ".n",
    ".f",
    ".none",
    ".absent",
    ".list",
    ".map",
    "eq .n 3.0",
    "print .big .n .s",
    r#"printf "%v-%s" .big .s"#,
    r#"printf "%.2f %03d" .big 7"#,
    "toString .big",
    "quote .big .none .s",
    "squote .s",
    "cat .s .n",
    "toJson .map",
    "toRawJson .map",
    "toYaml .list",
    "title .s",
    "upper .s",
    "nospace .s",
    "normalize .s",
    "slugify .s",
    "trunc -3 .s",
    "substr 1 4 .s",
    "repeat 2 .s",
    r#"trimAll "/" .path"#,
    r#"(split "/" .path)._1"#,
    r#"splitList "/" .path | rest | join "+""#,
    "base .path",
    "dir .path",
    "ext .path",
    r#"regexReplaceAll "([a-z]+)/" .path "${1}-""#,
    r#"regexReplaceAllLiteral "/" .path "$1""#,
    r#"regexFind "[a-z]+" .s"#,
    r#"regexMatch "^s" .path"#,
    "b64enc .s | b64dec",
    "sha256sum .s",
    r#"dict "a" 1 "b" .n | toJson"#,
    r#"get .map "absent""#,
    r#"index .map "absent""#,
    r#"dig "map" "k" "d" ."#,
    "keys .map | sortAlpha",
    r#"pick .map "k""#,
    r#"omit .map "k""#,
    "append .list 1 | uniq | reverse",
    "concat .list .list | compact | initial",
    r#"has "a" .list"#,
    "has 2 .list",
    r#"default "d" .none"#,
    "coalesce .none .n",
    "empty .list",
    "add .n 1 | mul 2",
    r#"sub (int "7") .f"#,
    "div 7 2",
    "mod 7 2",
    "max .n 9",
    r#"atoi "12""#,
    r#"float64 "1.50""#,
    r#"(fromYaml "a: 1234567").a"#,
    r#"fromYamlArray "[1, b]""#,
    r#"(fromJson "{\"a\": 2}").a"#,
    "len .list",
    "nindent 2 .s",
];

pub fn argo_cd() -> Vec<(String, Scenario)> {
    let mut rows = Vec::new();
    let mut add = |name: &str, definition: Value, files: &[(&str, &str)]| {
        let files = [files, &[("README.md", "")]].concat();
        rows.push((name.to_owned(), Scenario::new(definition, &files)));
    };
    let list = |elements: Value| json!({"list": {"elements": elements}});
    let data = list(json!([{
        "s": "Seoul ward_1", "path": "sites/seoul/a.yaml", "n": 3, "f": 1.5, "big": 1234567, "small": 0.00001, "none": null,
        "list": ["a", 2, "", "a"], "map": {"k": "<v>", "big": 20000000},
    }]));
    let all_expressions: String = GO_EXPRESSIONS
        .iter()
        .map(|expression| format!("{{{{ {expression} }}}}|"))
        .collect();
    add(
        "functions and printing",
        argo_set(true, data.clone(), "a", &all_expressions),
        &[],
    );
    add(
        "a float is no integer",
        argo_set(true, data, "a", "{{ gt .n 2 }}"),
        &[],
    );
    add(
        "a flat list takes only strings",
        argo_set(false, list(json!([{"n": 1}])), "a", "{{n}}"),
        &[],
    );
    let labelled = json!({"clusters": {"selector": {"matchExpressions": [{"key": "env", "operator": "Exists"}]}, "values": {"v": "{{ .name }}"}}});
    let label = r#"<{{ index .metadata.labels "tier" }}> {{ .values.v }} {{ .server }}"#;
    add(
        "a missing label is empty",
        argo_set(true, labelled.clone(), "{{ .nameNormalized }}", label),
        &[],
    );
    let dig = r#"{{ dig "metadata" "labels" "tier" "none" . }}"#;
    add(
        "dig cannot enter labels",
        argo_set(true, labelled, "{{ .nameNormalized }}", dig),
        &[],
    );
    add(
        "the local cluster",
        argo_set(
            false,
            json!({"clusters": {}}),
            "{{nameNormalized}}",
            "{{metadata.labels.env}} {{server}}",
        ),
        &[],
    );

    let directory = || argo_application(json!({"path": "d"}));
    let object = config_map("c", "v");
    add(
        "a JSON file with no kind",
        directory(),
        &[("d/a.json", r#"{"a": 1}"#)],
    );
    add(
        "two objects in a JSON file",
        directory(),
        &[("d/a.json", &deployment("a", "v1").to_string().repeat(2))],
    );
    add(
        "YAML that is no manifest",
        directory(),
        &[("d/a.yaml", "a: 1\n---\nkind: A"), ("d/c.yaml", &object)],
    );
    add(
        "a broken document after a manifest",
        directory(),
        &[("d/a.yaml", "kind: A\n---\na: [")],
    );
    add(
        "an absolute path",
        argo_application(json!({"path": "/d"})),
        &[("d/c.yaml", &object)],
    );

    let depends_on = |name: &str, version: &str| json!([{"name": name, "version": version, "repository": format!("file://../{name}")}]);
    let (top, inner) = (
        chart("top", "1.0.0", depends_on("sub", "^1")),
        chart("sub", "1.2.0", depends_on("leaf", "1.0.0")),
    );
    let umbrella = [
        ("top/Chart.yaml", &*top),
        ("sub/Chart.yaml", &inner),
        ("sub/templates/v.yaml", VALUES_TEMPLATE),
        ("leaf/Chart.yaml", &chart("leaf", "1.0.0", json!([]))),
        ("leaf/templates/v.yaml", VALUES_TEMPLATE),
    ];
    let top_chart = || argo_application(json!({"path": "top"}));
    add("a dependency's own are not built", top_chart(), &umbrella);
    let out_of_range = chart("top", "1.0.0", depends_on("sub", "~1.1"));
    add(
        "a dependency out of range",
        top_chart(),
        &[&umbrella[..], &[("top/Chart.yaml", &*out_of_range)]].concat(),
    );
    let scratch = Folder::with(&umbrella);
    scratch
        .command("helm", "dependency update --skip-refresh top")
        .run()
        .exits(0);
    let lock = scratch.read("top/Chart.lock");
    add(
        "a lock in step",
        top_chart(),
        &[&umbrella[..], &[("top/Chart.lock", &*lock)]].concat(),
    );
    let widened = chart("top", "1.0.0", depends_on("sub", "*"));
    add(
        "a lock out of step",
        top_chart(),
        &[
            &umbrella[..],
            &[("top/Chart.lock", &*lock), ("top/Chart.yaml", &*widened)],
        ]
        .concat(),
    );

    let kindless = [(
        "leaf/templates/k.yaml",
        "apiVersion: v1\nmetadata: {name: k}",
    )];
    add(
        "a template with no kind",
        argo_application(json!({"path": "leaf"})),
        &[&umbrella[..], &kindless].concat(),
    );
    let choices =
        argo_application(json!({"path": "leaf", "helm": {"valueFiles": ["/v/{z,a}*.yaml"]}}));
    let values = [("v/a.yaml", "last: a"), ("v/z.yaml", "last: z")];
    add(
        "choices in a glob are sorted",
        choices,
        &[&umbrella[..], &values].concat(),
    );

    let overrides = r#"{Helm: {releasename: r, parameters: [{Name: a, value: "9", forcestring: true}]}, Path: sub}"#;
    add(
        "fields of an override file in another case",
        argo_application(json!({"path": "leaf"})),
        &[&umbrella[..], &[("leaf/.argocd-source.yaml", overrides)]].concat(),
    );
    let mut patching = argo_set(true, list(json!([{"a": "b"}])), "a", "t");
    patching["spec"]["templatePatch"] = "spec: {source: {Helm: {releasename: r}}}".into();
    add("fields of a templatePatch in another case", patching, &[]);
    let nested = json!({"merge": {"mergekeys": ["a"], "Generators": [{"List": {"Elements": [{"a": "b"}]}}, list(json!([{"a": "b", "c": "d"}]))]}});
    let matrix = json!({"matrix": {"generators": [nested, list(json!([{"e": "f"}]))]}});
    add(
        "fields of a nested generator in another case",
        argo_set(true, matrix, "{{ .a }}", "{{ .c }}{{ .e }}"),
        &[],
    );

    let inflating = "helmCharts: [{name: leaf, releaseName: r, namespace: ns, valuesFile: v.yaml, valuesInline: {b: 2}}]";
    let leaf = chart("leaf", "1.0.0", json!([]));
    let files = [
        ("k/kustomization.yaml", inflating),
        ("k/v.yaml", "a: 1"),
        ("k/charts/leaf/Chart.yaml", &leaf),
        ("k/charts/leaf/templates/v.yaml", VALUES_TEMPLATE),
    ];
    add("helmCharts", argo_application(json!({"path": "k"})), &files);
    let generator = "{apiVersion: builtin, kind: HelmChartInflationGenerator, metadata: {name: g}, name: leaf, releaseName: r, valuesFile: v.yaml}";
    let as_a_plugin = [
        ("k/kustomization.yaml", "generators: [g.yaml]"),
        ("k/g.yaml", generator),
    ];
    add(
        "a chart's generator",
        argo_application(json!({"path": "k"})),
        &[&files[..], &as_a_plugin].concat(),
    );
    let files = [
        ("k/kustomization.yaml", "resources: [c.yaml]"),
        ("k/c.yaml", "-> ../c.yaml"),
        ("c.yaml", &object),
    ];
    add(
        "a link out of the kustomization",
        argo_application(json!({"path": "k"})),
        &files,
    );
    rows
}

const SUBSTITUTIONS: &[&str] = &[
    "${a}",
    "$a",
    "$${a}",
    "$$",
    "${u}",
    "${u:=d}",
    "${u=d}",
    "${u:-${a}-x}",
    "${a:+d}",
    "${u:?d}",
    "${#a}",
    "${a:1}",
    "${a:1:2}",
    "${a:9}",
    "${a:x}",
    "${a^}",
    "${a^^}",
    "${b,}",
    "${b,,}",
    "${a/b/X}",
    "${a//b/X}",
    "${a/b/}",
    "${a/#a/X}",
    "${a/%c/X}",
    r"${p//\//-}",
    "${a#a}",
    "${a#*b}",
    "${a##*b}",
    "${a%b*}",
    "${a%%b*}",
    "${p##*/}",
    "${p%/*}",
    "${a#[a-c]}",
    "${a#?}",
    "${a%[a-c]}",
];

pub fn flux() -> Vec<(String, Scenario)> {
    let substituting = flux_kustomization(
        json!({"postBuild": {"substitute": {"a": "abbc", "b": "XY", "p": "x/y/z"}}}),
    );
    let with_text = |text: &str| {
        Scenario::new(
            substituting.clone(),
            &[("k/c.yaml", &config_map("c", &json!(text).to_string()))],
        )
    };
    let mut rows = vec![("operators".to_owned(), with_text(&SUBSTITUTIONS.join("|")))];
    for broken in ["${a", "${}", "${a-x}", "${a.b}", "${a/b}", "${a#}"] {
        rows.push((broken.to_owned(), with_text(broken)));
    }
    let object = config_map("c", "v");
    let plain = |files: &[(&str, &str)]| Scenario::new(flux_kustomization(json!({})), files);
    rows.extend([
        (
            "an empty kustomization".to_owned(),
            plain(&[("k/kustomization.yaml", "resources: []")]),
        ),
        ("no manifest".to_owned(), plain(&[("k/notes.txt", "")])),
        (
            "YAML that is no manifest".to_owned(),
            plain(&[("k/values.yaml", "a: 1")]),
        ),
        (
            "only bases".to_owned(),
            plain(&[
                ("k/kustomization.yaml", "bases: [b]"),
                ("k/b/kustomization.yaml", "resources: [c.yaml]"),
                ("k/b/c.yaml", &object),
            ]),
        ),
    ]);
    rows
}
