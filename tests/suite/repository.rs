//! What the docs promise about this repository.

use std::path::PathBuf;

use regex::Regex;

use crate::support::*;

/// The anchor that GitHub gives each heading of a Markdown text.
fn anchors(text: &str) -> Vec<String> {
    let heading = Regex::new(r"(?m)^#+ (.+)").unwrap();
    let punctuation = Regex::new(r"[^\w -]").unwrap();
    let mut anchors = Vec::new();
    for found in heading.captures_iter(text) {
        let words = punctuation.replace_all(&found[1], "");
        anchors.push(words.to_lowercase().replace(' ', "-"));
    }
    anchors
}

#[test]
fn every_link_has_its_target() {
    let link = Regex::new(r"\]\(([^)#:]*)(?:#([^)]+))?\)").unwrap();
    let mut broken = Vec::new();
    for (path, text) in project_files("", ".md") {
        for found in link.captures_iter(&text) {
            let mut target = PathBuf::from(project(&path));
            if !found[1].is_empty() {
                target = target.with_file_name("").join(&found[1]);
            }
            let is_there = match found.get(2) {
                None => target.exists(),
                Some(anchor) => std::fs::read_to_string(target)
                    .is_ok_and(|page| anchors(&page).contains(&anchor.as_str().to_owned())),
            };
            if !is_there {
                broken.push(format!("{path}: {}", &found[0]));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}

/// A `console` block is run from the top of the repository. It must print exactly what it shows.
#[test]
#[ignore = "needs Helm and kustomize"]
fn the_output_in_the_docs_is_real() {
    let block = Regex::new(r"(?s)```console\n\$ riskgate ([^\n]+)\n(.*?)```").unwrap();
    let mut count = 0;
    for (path, text) in project_files("", ".md") {
        for (_, [arguments, shown]) in block.captures_iter(&text).map(|found| found.extract()) {
            let ran = riskgate(arguments).run_with_no_policy();
            assert!(
                ran.stdout == shown,
                "{path}: riskgate {arguments} prints\n{}{}",
                ran.stdout,
                ran.stderr
            );
            count += 1;
        }
    }
    assert!(count >= 5);
}

#[test]
fn no_check_is_left_to_a_debug_assertion() {
    for (path, text) in project_files("src", ".rs") {
        assert!(
            !text.contains("debug_assert"),
            "{path} has a debug assertion, which .ci/run would not run"
        );
    }
}
