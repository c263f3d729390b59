//! `riskgate values` against what Helm 3 and Helm 4 really compute.

use rayon::prelude::*;

use super::*;

/// The case's `--set` arguments as Argo CD parameters. `None` for `--set-json`, which Argo CD never passes.
fn parameters(arguments: &[Value]) -> Option<Vec<Value>> {
    let mut parameters = Vec::new();
    for [flag, assignments] in arguments.as_chunks().0 {
        let assignments = assignments.as_str().filter(|_| flag != "--set-json")?;
        let pieces = if assignments.contains(['{', '\\']) {
            vec![assignments]
        } else {
            assignments.split(',').collect()
        };
        parameters.extend(
            pieces
                .iter()
                .map(|piece| piece.split_once('=').unwrap())
                .map(|(name, value)| json!({"name": name, "value": value, "forceString": flag == "--set-string"})),
        );
    }
    Some(parameters)
}

fn repository(case: &Value, parameters: Vec<Value>) -> Folder {
    let text = |key: &str| case[key].as_str().unwrap_or_default();
    let files = case["files"].as_array().unwrap();
    let names: Vec<_> = (0..files.len())
        .map(|index| format!("/f{index}.yaml"))
        .collect();
    let app = application(
        "app",
        json!({"path": "chart", "helm": {"valueFiles": names, "parameters": parameters}}),
    );
    let folder = Folder::repository(&[
        ("app.yaml", &app),
        ("chart/Chart.yaml", CHART),
        ("chart/values.yaml", text("defaults")),
    ]);
    for (name, content) in names.iter().zip(files) {
        folder.write(&name[1..], content.as_str().unwrap());
    }
    if case["subchartDefaults"].is_string() {
        folder.write(
            "chart/Chart.yaml",
            format!(
                "{CHART}dependencies:\n- name: sub\n  version: 1.0.0\n{}",
                text("dependencyFields")
            ),
        );
        folder.write("chart/charts/sub/Chart.yaml", CHART.replace("chart", "sub"));
        folder.write("chart/charts/sub/values.yaml", text("subchartDefaults"));
    }
    folder
}

/// The values that the text format shows, read back by Helm's own parser.
fn read_back(folder: &Folder, helm: &str, text: &str) -> Value {
    folder.write("echo/Chart.yaml", CHART);
    folder.write(
        "echo/templates/c.yaml",
        "# {{ toJson .Values }}\nkind: None",
    );
    let output = folder
        .command(helm, "template echo --values -")
        .feed(text)
        .exits(0)
        .stdout;
    serde_json::from_str(
        output
            .lines()
            .find_map(|line| line.strip_prefix("# {").map(|_| &line[2..]))
            .unwrap(),
    )
    .unwrap()
}

/// An origin is right if its line has the key, and if without that file's say the value would be another or come from elsewhere.
fn assert_origins_hold(folder: &Folder, helm: &str, leaves: &[Value], context: &str) {
    let files: std::collections::BTreeSet<_> = leaves
        .iter()
        .filter(|leaf| leaf["verified"] == true && leaf["layer"] != "parameter")
        .map(|leaf| leaf["file"].as_str().unwrap())
        .collect();
    for file in files {
        let original = folder.read(file);
        for leaf in leaves
            .iter()
            .filter(|leaf| leaf["verified"] == true && leaf["file"] == file)
        {
            let (line, word) = (
                leaf["line"].as_u64().unwrap() as usize,
                leaf["value"].to_string().replace('"', ""),
            );
            let mut lines: Vec<_> = original.lines().map(str::to_owned).collect();
            let pattern =
                regex::Regex::new(&format!(r": {}($|[,}}])", regex::escape(&word))).unwrap();
            assert!(lines[line - 1].contains(':'), "{context}: {leaf}");
            // Only a value that is spelt as it prints can be swapped in the text.
            if pattern.is_match(&lines[line - 1])
                && word.chars().all(char::is_alphanumeric)
                && !["null", "false"].contains(&&*word)
            {
                lines[line - 1] = pattern
                    .replace_all(&lines[line - 1], ": swapped$1")
                    .into_owned();
                folder.write(file, lines.join("\n"));
                let after = folder
                    .riskgate(&format!("values app -o json --helm {helm}"))
                    .exits(0)
                    .json();
                assert!(
                    after["values"]
                        .as_array()
                        .unwrap()
                        .iter()
                        .any(|new| new["path"] == leaf["path"] && new["value"] == "swapped"),
                    "{context}: {leaf}"
                );
                folder.write(file, &original);
                break;
            }
        }
    }
}

#[test]
#[ignore = "needs Helm 3 and Helm 4"]
fn the_values_are_helms_own_and_no_origin_is_wrong() {
    let table: Value = serde_json::from_str(&project_file("tests/data/helm-values.json")).unwrap();
    let helms = [
        (
            "helm3",
            std::env::var("RISKGATE_TEST_HELM3").expect("scripts/test.sh sets it"),
        ),
        ("helm4", "helm".to_owned()),
    ];
    let cases: Vec<_> = table["cases"]
        .as_array()
        .unwrap()
        .iter()
        .filter_map(|case| Some((case, parameters(case["args"].as_array().unwrap())?)))
        .collect();
    let check = |(case, parameters): (&Value, Vec<Value>)| {
        let (folder, mut counts) = (repository(case, parameters), [0, 0]);
        for (column, helm) in &helms {
            let (expected, context) = (
                case[column].as_str().unwrap().trim_end_matches(" [warn]"),
                format!("{} under {column}", case["name"]),
            );
            let text = folder.riskgate(&format!("values app --helm {helm}"));
            if let Some(error) = expected.strip_prefix("ERR Error: ") {
                text.exits(1).says(&error[..error.len().min(40)]);
                continue;
            }
            assert_eq!(
                read_back(&folder, helm, &text.exits(0).stdout),
                serde_json::from_str::<Value>(expected).unwrap(),
                "{context}"
            );
            let leaves = folder
                .riskgate(&format!("values app -o json --helm {helm}"))
                .json()["values"]
                .as_array()
                .unwrap()
                .clone();
            assert_origins_hold(&folder, helm, &leaves, &context);
            for leaf in &leaves {
                let is_untaggable = leaf["value"].is_null() || leaf["value"] == json!({});
                assert!(
                    leaf["verified"] == true || is_untaggable,
                    "{context}: {leaf}"
                );
                counts[usize::from(leaf["verified"] == true)] += 1;
            }
        }
        counts
    };
    let [unverified, verified] = cases
        .clone()
        .into_par_iter()
        .map(check)
        .reduce(|| [0, 0], |a, b| [a[0] + b[0], a[1] + b[1]]);
    println!(
        "{} cases: {verified} origins verified, {unverified} not",
        cases.len()
    );
    assert_eq!(cases.len() + 2, table["cases"].as_array().unwrap().len());
}

#[test]
#[ignore = "needs Helm"]
fn equal_values_are_told_apart_and_a_file_does_not_override_itself() {
    let app = format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: app}}\nspec:\n  source:\n    repoURL: {URL}\n    path: chart\n    helm:\n      \
         valueFiles: [values.yaml, a.yaml, b.yaml]\n      values: |\n        # a comment\n        inline: 1\n      parameters:\n        - {{name: set, value: '1', forceString: true}}\n        - {{name: set, value: '2'}}\n"
    );
    let folder = Folder::repository(&[
        ("app.yaml", &app),
        ("chart/Chart.yaml", CHART),
        ("chart/values.yaml", "own: 1\nsame: 1"),
        ("chart/a.yaml", "same: 1\nset: 1"),
        ("chart/b.yaml", "\nsame: 1"),
    ]);
    let leaves = folder.riskgate("values argocd/app -o json").exits(0).json()["values"].take();
    let summary = |leaf: &Value| {
        format!(
            "{} {}:{} over {} of {}",
            leaf["path"],
            leaf["file"],
            leaf["line"],
            leaf["overrides"]["file"],
            leaf["history"].as_array().unwrap().len()
        )
        .replace('"', "")
    };
    let expected = [
        "inline app.yaml:12 over null of 1",
        "own chart/values.yaml:1 over null of 1",
        "same chart/b.yaml:2 over chart/a.yaml of 3",
        "set app.yaml:14 over app.yaml of 3",
    ];
    assert_eq!(
        leaves
            .as_array()
            .unwrap()
            .iter()
            .map(summary)
            .collect::<Vec<_>>(),
        expected
    );
    folder
        .riskgate("values apq")
        .exits(2)
        .says("did you mean app?");
}
