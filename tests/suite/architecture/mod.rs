//! The imports in `src/` keep to the tables in `CONTRIBUTING.md`, and never go round in a circle.

mod imports;

use std::collections::BTreeSet;

use regex::Regex;

use crate::support::*;
use imports::{Crate, Path};

/// A row of a table in `CONTRIBUTING.md`.
struct Layer {
    path: Path,
    may_do_io: bool,
}

/// From the top layer to the bottom.
fn layers() -> Vec<Layer> {
    let row = Regex::new(r"(?m)^\| `([\w/]+)(?:/|\.rs)` \|.*\| (yes|no) \|$").unwrap();
    row.captures_iter(&project_file("CONTRIBUTING.md"))
        .map(|found| Layer {
            path: found[1].split('/').map(str::to_owned).collect(),
            may_do_io: &found[2] == "yes",
        })
        .collect()
}

#[test]
fn every_module_is_in_the_tables() {
    let listed: BTreeSet<_> = layers().into_iter().map(|layer| layer.path).collect();
    let folders: BTreeSet<_> = listed.iter().map(|path| &path[..path.len() - 1]).collect();
    let modules = Crate::read().0.into_keys();
    let present: BTreeSet<_> = modules
        .filter(|path| folders.contains(&path[..path.len() - 1]))
        .collect();
    let unlisted: Vec<_> = present.difference(&listed).collect();
    assert!(unlisted.is_empty(), "CONTRIBUTING.md lacks: {unlisted:?}");
}

#[test]
fn a_module_imports_only_from_the_layers_below_it() {
    let layers = layers();
    let row = |path: &[String]| layers.iter().position(|layer| layer.path == path);
    let mut upward = BTreeSet::new();
    for import in Crate::read().imports() {
        if let Some((from, to)) = import.siblings()
            && let (Some(from), Some(to)) = (row(from), row(to))
            && to < from
        {
            upward.insert(format!(
                "{} imports {}",
                import.from.join("/"),
                import.to.join("/")
            ));
        }
    }
    assert!(upward.is_empty(), "these import from above: {upward:#?}");
}

#[test]
fn no_files_or_folders_import_one_another_in_a_circle() {
    assert_eq!(Crate::read().circles(), [""; 0]);
}

#[test]
fn a_module_without_io_uses_no_client_runtime_file_or_clock() {
    let io = Regex::new(r"\b(kube|tokio|hyper|fs|process|env)::|::now\(|\bSystemTime\b").unwrap();
    let source = Crate::read();
    for layer in layers().iter().filter(|layer| !layer.may_do_io) {
        for (module, code) in &source.0 {
            if module.starts_with(&layer.path) {
                // This part of kube has only types.
                let code = code.replace("kube::core::", "");
                let found = io.find(&code).map(|found| found.as_str());
                assert_eq!(found, None, "{} does I/O", module.join("/"));
            }
        }
    }
}
