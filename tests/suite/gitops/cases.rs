//! Small repositories on which `diff --strict` was once wrong, each in a file of `tests/data/gitops/`.

use std::collections::BTreeMap;

use rayon::prelude::*;
use regex::Regex;
use serde::Deserialize;

use super::*;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    about: String,
    #[serde(default)]
    flags: Vec<String>,
    expect: Expectation,
    #[serde(default)]
    base: BTreeMap<String, Entry>,
    /// The files that change. `null` removes one.
    head: BTreeMap<String, Entry>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Entry {
    File(String),
    Link { link: String },
    Removed,
}

/// The exit code, a pattern that the output has, and one that it lacks.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Expectation {
    exit: i32,
    says: String,
    never: Option<String>,
}

impl Case {
    fn fault(&self) -> Option<String> {
        let folder = Folder::new();
        folder.git("init --initial-branch=main");
        folder.git("remote add origin https://git.example/cd.git");
        for files in [&self.base, &self.head] {
            for (path, entry) in files {
                match entry {
                    Entry::File(text) => drop(folder.write(path, text)),
                    Entry::Link { link } => folder.link(path, link),
                    Entry::Removed => std::fs::remove_file(folder.path(path)).unwrap(),
                }
            }
            folder.commit();
        }
        let mut command =
            folder.command(BINARY, "diff --base HEAD~1 --head HEAD --strict --policy");
        let ran = command
            .arg(project("tests/data/gitops/policy/policy.yaml"))
            .args(&self.flags)
            .run();
        let output = ran.stdout + &ran.stderr;
        let has = |pattern: &str| {
            Regex::new(&format!("(?m){pattern}"))
                .unwrap()
                .is_match(&output)
        };
        let problem = match &self.expect {
            Expectation { exit, .. } if ran.code != *exit => {
                format!("exits {}, not {exit}", ran.code)
            }
            Expectation { says, .. } if !has(says) => format!("does not say {says}"),
            Expectation {
                never: Some(never), ..
            } if has(never) => format!("says {never}"),
            _ => return None,
        };
        Some(format!("{problem}. {}\n{output}", self.about))
    }
}

#[test]
#[ignore = "needs Helm and kustomize"]
fn each_case_ends_as_it_does_in_argo_cd_or_flux() {
    let entries = std::fs::read_dir(project("tests/data/gitops")).unwrap();
    let paths: Vec<_> = entries
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_file())
        .collect();
    assert!(paths.len() >= 51, "found only {} cases", paths.len());
    let faults: Vec<_> = paths
        .par_iter()
        .filter_map(|path| {
            let case: Case =
                serde_saphyr::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
            Some(format!("{} {}", path.display(), case.fault()?))
        })
        .collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
