//! riskgate's renders beside those of a real Argo CD, of `flux build` and of `flux debug`.
//!
//! `RISKGATE_TEST_SEEDS=0..500` runs more random repositories than the sample that runs by default.

mod argo_cd;
mod flux_cli;
mod flux_values;
mod random;
mod tables;

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::*;
use argo_cd::ArgoCd;

/// Objects by kind and name, or the reason why there are none.
type Render = Result<BTreeMap<String, Value>, String>;

/// A repository, and one Application, ApplicationSet, Kustomization or HelmRelease that is kept outside it.
#[derive(Clone, Debug)]
struct Scenario {
    /// `REPO` stands for the repository's URL.
    definition: Value,
    /// A content that starts with `-> ` makes a link.
    files: BTreeMap<String, String>,
    /// A file that a change may edit, and its new content.
    edit: Option<(String, String)>,
}

/// How riskgate's render compares with the oracle's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Agreement {
    Equal,
    BothFail,
    NotRendered,
    /// After the edit the oracle deploys something else, and `diff --strict` shows it or fails.
    EditIsSeen,
}

trait Oracle: Sync {
    fn render(&self, definition: &Value, repository: &Folder) -> Render;

    /// What riskgate has to be told to see the same world.
    fn flags(&self) -> String;
}

impl Scenario {
    fn new(definition: Value, files: &[(&str, &str)]) -> Self {
        let files = files
            .iter()
            .map(|&(path, text)| (path.to_owned(), text.to_owned()))
            .collect();
        Self {
            definition,
            files,
            edit: None,
        }
    }

    /// Says how they differ, unless riskgate agrees with the oracle or says that it does not know.
    fn compare(&self, oracle: &dyn Oracle) -> Result<Vec<Agreement>, String> {
        let folder = Folder::new();
        folder.git("init --initial-branch=main");
        for (path, text) in &self.files {
            match text.strip_prefix("-> ") {
                Some(target) => folder.link(path, target),
                None => drop(folder.write(path, text)),
            }
        }
        folder.commit();
        let url = format!(
            "file://{}",
            folder.path("").display().to_string().trim_end_matches('/')
        );
        let definition: Value =
            serde_json::from_str(&self.definition.to_string().replace("REPO", &url)).unwrap();
        let expected = oracle.render(&definition, &folder);

        // With the definition new in the working tree, the diff adds every object.
        folder.write("root.yml", definition.to_string());
        let flags = format!(
            "-o json --strict --root root.yml --repo-url {url} {}",
            oracle.flags()
        );
        let report = folder.riskgate(&format!("diff --base HEAD {flags}")).json();
        let root = root_of(&report, &definition);
        let agreement = match (root["status"].as_str().unwrap(), &expected) {
            ("not-rendered", _) => Agreement::NotRendered,
            ("failed", Err(_)) => Agreement::BothFail,
            ("failed", Ok(_)) => return Err(format!("only riskgate fails: {}", root["reason"])),
            (_, Err(why)) => return Err(format!("only the oracle fails: {why}")),
            (_, Ok(expected)) => {
                let mut actual = added_objects(root);
                actual.remove(&identity(&definition));
                first_difference(&actual, expected).map_or(Ok(Agreement::Equal), Err)?
            }
        };

        let Some((path, text)) = &self.edit else {
            return Ok(vec![agreement]);
        };
        folder.commit();
        folder.write(path, text);
        folder.commit();
        if oracle.render(&definition, &folder).ok() == expected.ok() {
            return Ok(vec![agreement]);
        }
        let ran = folder.riskgate(&format!("diff --base HEAD~1 --head HEAD {flags}"));
        if ran.code == 0 && root_of(&ran.json(), &definition)["status"] != "changed" {
            return Err(format!(
                "the oracle deploys the edit to {path}, and diff --strict passes without showing it"
            ));
        }
        Ok(vec![agreement, Agreement::EditIsSeen])
    }
}

fn root_of<'a>(report: &'a Value, definition: &Value) -> &'a Value {
    let applications = report["applications"].as_array().unwrap();
    let is_the_root =
        |app: &&Value| app["parent"].is_null() && app["name"] == definition["metadata"]["name"];
    applications
        .iter()
        .find(is_the_root)
        .unwrap_or_else(|| panic!("no root in {report:#}"))
}

/// Reads back the objects of an application whose diff adds them all.
fn added_objects(application: &Value) -> BTreeMap<String, Value> {
    let parse = |diff: &str| {
        let yaml: String = diff
            .lines()
            .skip(1)
            .map(|line| format!("{}\n", &line[1..]))
            .collect();
        serde_saphyr::from_str(&yaml).unwrap_or_else(|error| panic!("{error} in {yaml}"))
    };
    by_identity(
        each(&application["resources"], "diff")
            .into_iter()
            .map(parse),
    )
}

fn identity(object: &Value) -> String {
    format!("{} {}", object["kind"], object["metadata"]["name"])
}

/// Of two with one name the last counts, as when they are applied.
fn by_identity(objects: impl IntoIterator<Item = Value>) -> BTreeMap<String, Value> {
    objects
        .into_iter()
        .map(|object| (identity(&object), comparable(object)))
        .collect()
}

/// Without what Argo CD and Flux add to track an object, and without the empty fields that Go adds or omits.
fn comparable(mut object: Value) -> Value {
    for (field, key) in [
        ("annotations", "argocd.argoproj.io/tracking-id"),
        ("labels", "kustomize.toolkit.fluxcd.io/name"),
        ("labels", "kustomize.toolkit.fluxcd.io/namespace"),
    ] {
        if let Some(Value::Object(entries)) = object.pointer_mut(&format!("/metadata/{field}")) {
            entries.remove(key);
        }
    }
    without_empty_fields(object)
}

fn without_empty_fields(value: Value) -> Value {
    let Value::Object(fields) = value else {
        return value;
    };
    let pruned = fields
        .into_iter()
        .map(|(key, field)| (key, without_empty_fields(field)));
    pruned.filter(|(_, field)| *field != json!({})).collect()
}

fn first_difference(
    actual: &BTreeMap<String, Value>,
    expected: &BTreeMap<String, Value>,
) -> Option<String> {
    let key = actual
        .keys()
        .chain(expected.keys())
        .find(|key| actual.get(*key) != expected.get(*key))?;
    let [actual, expected] = [actual, expected].map(|objects| json!(objects.get(key)));
    Some(format!(
        "{key} differs\n  riskgate: {actual}\n  oracle:   {expected}"
    ))
}

/// Fails with every scenario that differs. Returns how often each kind of agreement occurred.
#[track_caller]
fn agreements(
    oracle: &dyn Oracle,
    scenarios: Vec<(String, Scenario)>,
) -> BTreeMap<Agreement, Vec<String>> {
    let results: Vec<_> = scenarios
        .par_iter()
        .map(|(_, scenario)| scenario.compare(oracle))
        .collect();
    let (mut names, mut faults) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
    for ((name, scenario), result) in scenarios.into_iter().zip(results) {
        match result {
            Ok(found) => {
                for agreement in found {
                    names.entry(agreement).or_default().push(name.clone());
                }
            }
            Err(fault) => faults.push(format!(
                "{name}: {fault}\n  spec: {}\n  files: {:?}",
                scenario.definition["spec"], scenario.files
            )),
        }
    }
    println!(
        "{:?}",
        BTreeMap::from_iter(
            names
                .iter()
                .map(|(agreement, names)| (agreement, names.len()))
        )
    );
    assert!(
        faults.is_empty(),
        "{} differ:\n{}",
        faults.len(),
        faults.join("\n\n")
    );
    names
}

/// No row of a table may go unrendered.
#[track_caller]
fn check_table(oracle: &dyn Oracle, rows: Vec<(String, Scenario)>) {
    assert_eq!(agreements(oracle, rows).get(&Agreement::NotRendered), None);
}

#[track_caller]
fn check_random(oracle: &dyn Oracle, generate: fn(u64) -> Scenario) {
    let seeds = std::env::var("RISKGATE_TEST_SEEDS").unwrap_or("0..12".to_owned());
    let (first, end) = seeds
        .split_once("..")
        .expect("RISKGATE_TEST_SEEDS is FIRST..END");
    let seeds = first.parse::<u64>().unwrap()..end.parse().unwrap();
    let found = agreements(
        oracle,
        seeds
            .clone()
            .map(|seed| (format!("seed {seed}"), generate(seed)))
            .collect(),
    );
    // Or the comparison would pass by rendering nothing.
    assert!(
        found[&Agreement::Equal].len() * 3 >= seeds.count(),
        "too few are equal: {found:?}"
    );
    assert!(
        found.contains_key(&Agreement::EditIsSeen),
        "no edit changed anything: {found:?}"
    );
}

#[test]
#[ignore = "needs Argo CD, Redis, an API server, Helm and kustomize"]
fn renders_equal_argo_cds_and_no_deployed_edit_passes_unseen() {
    let argo_cd = ArgoCd::start();
    check_table(&argo_cd, tables::argo_cd());
    check_random(&argo_cd, random::argo_cd);
}

#[test]
#[ignore = "needs flux and kustomize"]
fn renders_equal_fluxs_and_no_deployed_edit_passes_unseen() {
    check_table(&flux_cli::FluxCli, tables::flux());
    check_random(&flux_cli::FluxCli, random::flux);
}

#[test]
#[ignore = "needs flux, an API server, Helm and kustomize"]
fn a_helm_releases_values_equal_fluxs_and_no_deployed_edit_passes_unseen() {
    check_random(&flux_values::FluxValues::start(), random::helm_release);
}
