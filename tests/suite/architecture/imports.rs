//! Reads from the text of `src/` which module imports from which.

use std::collections::{BTreeMap, BTreeSet};

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use regex::Regex;

use crate::support::*;

/// A path from the top of the crate, such as `["gitops", "plan", "argo"]`.
pub type Path = Vec<String>;

/// The code of each module, without comments and tests.
pub struct Crate(pub BTreeMap<Path, String>);

/// One module's use of something that another defines.
pub struct Import {
    pub from: Path,
    pub to: Path,
}

impl Import {
    /// The two files or folders, side by side in one folder, that the import goes between.
    /// There are none between a module and its own sub-modules, which together are one unit.
    pub fn siblings(&self) -> Option<(&[String], &[String])> {
        let depth = self
            .from
            .iter()
            .zip(&self.to)
            .position(|(from, to)| from != to)?;
        Some((&self.from[..=depth], &self.to[..=depth]))
    }
}

impl Crate {
    pub fn read() -> Self {
        let mut files = project_files("src", ".rs");
        for (path, _) in &mut files {
            path.replace_range(.."src/".len(), "");
        }
        assert!(files.len() > 50, "found only {} source files", files.len());
        Self::of(files)
    }

    fn of(files: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>) -> Self {
        let mut modules = BTreeMap::new();
        for (file, text) in files {
            let name = file
                .as_ref()
                .trim_end_matches(".rs")
                .trim_end_matches("/mod");
            let path: Path = name.split('/').map(str::to_owned).collect();
            let is_test = path
                .iter()
                .any(|part| part.ends_with("tests") || part == "testing" || part == "fuzzing");
            if is_test || name == "lib" || name == "main" {
                continue;
            }
            let code = text
                .as_ref()
                .split("#[cfg(test)]\nmod tests {")
                .next()
                .unwrap();
            let lines = code
                .lines()
                .filter(|line| !line.trim_start().starts_with("//"));
            modules.insert(path, lines.collect::<Vec<_>>().join("\n"));
        }
        Self(modules)
    }

    pub fn imports(&self) -> Vec<Import> {
        let declaration = Regex::new(r"\buse ([\w:{},*\s]+);").unwrap();
        let inline_path = Regex::new(r"\b(?:crate|super)(?:::\w+)+").unwrap();

        // What each module's `use` lines bring in, by the name that it has there.
        let mut scopes: BTreeMap<&Path, Vec<(String, Path)>> = BTreeMap::new();
        for (module, code) in &self.0 {
            let scope = scopes.entry(module).or_default();
            for found in declaration.captures_iter(code) {
                for item in expand(&found[1]) {
                    let (path, alias) = item.split_once(" as ").unwrap_or((&item, ""));
                    let path = absolute(module, path);
                    let own_name = path.last().cloned().unwrap_or_default();
                    let name = if alias.is_empty() {
                        own_name
                    } else {
                        alias.to_owned()
                    };
                    scope.push((name, path));
                }
            }
        }

        let mut imports = Vec::new();
        for (module, code) in &self.0 {
            let body = declaration.replace_all(code, "");
            let inline = inline_path
                .find_iter(&body)
                .map(|path| absolute(module, path.as_str()));
            let declared = scopes[module].iter().map(|(_, path)| path.clone());
            for path in declared.chain(inline) {
                let to = self.defining_module(&path, &scopes);
                imports.push(Import {
                    from: module.clone(),
                    to,
                });
            }
        }
        imports
    }

    /// The module that defines the item at `path`, through any re-exports.
    fn defining_module(
        &self,
        path: &[String],
        scopes: &BTreeMap<&Path, Vec<(String, Path)>>,
    ) -> Path {
        let length = (1..=path.len())
            .take_while(|&length| self.0.contains_key(&path[..length]))
            .count();
        let (module, rest) = (path[..length].to_vec(), &path[length..]);
        let reexport = scopes.get(&module).and_then(|scope| {
            scope
                .iter()
                .find(|(name, target)| Some(name) == rest.first() && !path.starts_with(target))
        });
        match reexport {
            Some((_, target)) => self.defining_module(&[target, &rest[1..]].concat(), scopes),
            None => module,
        }
    }

    /// Each set of files or folders that import one another.
    pub fn circles(&self) -> Vec<String> {
        let mut graph = DiGraph::<String, ()>::new();
        let mut nodes = BTreeMap::new();
        for import in self.imports() {
            if let Some((from, to)) = import.siblings() {
                let [from, to] = [from, to].map(|path| {
                    let name = path.join("/");
                    *nodes
                        .entry(name.clone())
                        .or_insert_with(|| graph.add_node(name))
                });
                graph.update_edge(from, to, ());
            }
        }
        let groups = kosaraju_scc(&graph)
            .into_iter()
            .filter(|group| group.len() > 1);
        groups
            .map(|group| {
                let names: BTreeSet<_> = group.iter().map(|&node| graph[node].as_str()).collect();
                Vec::from_iter(names).join(", ")
            })
            .collect()
    }
}

/// `a::{b, c::{d, e}}` as `a::b`, `a::c::d` and `a::c::e`.
fn expand(tree: &str) -> Vec<String> {
    let Some((prefix, group)) = tree.trim().split_once('{') else {
        return vec![tree.trim().to_owned()];
    };
    let mut depth = 0;
    let is_top_level_comma = |c: char| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == ',' && depth == 0
    };
    let branches = group.strip_suffix('}').unwrap().split(is_top_level_comma);
    branches
        .filter(|branch| !branch.trim().is_empty())
        .flat_map(expand)
        .map(|branch| format!("{prefix}{branch}"))
        .collect()
}

/// `path` as written in `module`. Another crate's path comes out inside `module`, where it is no import.
fn absolute(module: &[String], path: &str) -> Path {
    let mut parts = module.to_vec();
    for part in path.split("::") {
        match part {
            "crate" => parts.clear(),
            "super" => drop(parts.pop()),
            "self" => {}
            _ => parts.push(part.to_owned()),
        }
    }
    parts
}

#[test]
fn a_circle_is_found_through_groups_reexports_and_inline_paths() {
    let circles = |last: &str| {
        Crate::of([
            (
                "m/mod.rs",
                "pub use a::A;\npub use c::{C as Renamed, inner::D};",
            ),
            ("m/a.rs", "use std::fmt;\nuse super::{b::{self, B}, Own};"),
            ("m/b.rs", "fn f(_: super::Renamed) {}"),
            ("m/c/mod.rs", "pub mod inner;"),
            ("m/c/inner.rs", last),
        ])
        .circles()
    };
    assert_eq!(circles("use crate::m::A;"), ["m/a, m/b, m/c"]);
    assert_eq!(circles("// use crate::m::A;\nuse super::C;"), [""; 0]);
}
