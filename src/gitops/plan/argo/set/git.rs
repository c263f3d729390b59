//! The git generator, which yields parameters for each folder or file that its rules select.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use crate::git::Snapshot;
use crate::gitops::glob::{Dialect, Glob};
use crate::gitops::model::argo::{GitGenerator, PathRule};
use crate::gitops::plan::matching_files;
use crate::gitops::plan::planner::Planner;
use crate::gitops::stop::{Result, fail};
use crate::gitops::template::{Language, Parameters, normalize};

pub fn generate(
    git: &GitGenerator,
    language: &Language,
    planner: &mut Planner<'_>,
) -> Result<Vec<Parameters>> {
    let snapshot = planner.repository(&git.repo_url, &git.revision)?;
    let prefix = &git.path_param_prefix;
    let mut sets = Vec::new();
    if !git.directories.is_empty() {
        for folder in select_folders(&snapshot, &git.directories) {
            let mut parameters = Parameters::default();
            add_path(&mut parameters, prefix, folder, None, language);
            sets.push(parameters);
        }
    } else if !git.files.is_empty() {
        for path in select_files(&snapshot, &git.files)? {
            let (folder, file) = path.rsplit_once('/').unwrap_or((".", path));
            for mut parameters in
                read_parameters(planner.read_json(&snapshot, path)?, path, language)?
            {
                add_path(&mut parameters, prefix, folder, Some(file), language);
                sets.push(parameters);
            }
        }
    } else {
        fail!("its git generator has neither directories nor files");
    }
    for parameters in &mut sets {
        language.add_values(&git.values, parameters)?;
    }
    Ok(sets)
}

/// The folders that a rule includes and none excludes. Hidden ones never count.
fn select_folders<'a>(snapshot: &'a Snapshot, rules: &[PathRule]) -> BTreeSet<&'a str> {
    let mut folders = BTreeSet::new();
    for path in snapshot.paths_under("") {
        folders.extend(path.match_indices('/').map(|(end, _)| &path[..end]));
        if snapshot.is_submodule(path) {
            folders.insert(path);
        }
    }
    let (mut includes, mut excludes) = (Vec::new(), Vec::new());
    for rule in rules {
        let globs = if rule.exclude {
            &mut excludes
        } else {
            &mut includes
        };
        globs.push(Glob::new(&rule.path, Dialect::GoPath));
    }
    folders.retain(|folder| {
        !folder.split('/').any(|part| part.starts_with('.'))
            && includes.iter().any(|glob| glob.matches(folder))
            && !excludes.iter().any(|glob| glob.matches(folder))
    });
    folders
}

fn select_files<'a>(snapshot: &'a Snapshot, rules: &[PathRule]) -> Result<BTreeSet<&'a str>> {
    let (mut included, mut excluded) = (BTreeSet::new(), BTreeSet::new());
    for rule in rules {
        let paths = if rule.exclude {
            &mut excluded
        } else {
            &mut included
        };
        paths.extend(matching_files::list_files(snapshot, &rule.path)?);
    }
    Ok(&included - &excluded)
}

/// A file holds one set of parameters, or a list of them.
fn read_parameters(document: Value, path: &str, language: &Language) -> Result<Vec<Parameters>> {
    let entries = match document {
        Value::Array(entries) => entries,
        single => vec![single],
    };
    let mut sets = Vec::new();
    for entry in entries {
        let mut parameters = match entry {
            Value::Object(fields) => Parameters::from(fields),
            Value::Null => Parameters::default(),
            _ => fail!("{path} holds neither a mapping nor a list of mappings"),
        };
        if !language.is_go() {
            parameters.values = parameters
                .flattened()
                .into_iter()
                .map(|(key, text)| (key, text.into()))
                .collect();
        }
        sets.push(parameters);
    }
    Ok(sets)
}

/// Adds the `path` parameters, under `prefix` if there is one.
fn add_path(
    parameters: &mut Parameters,
    prefix: &str,
    folder: &str,
    file: Option<&str>,
    language: &Language,
) {
    let segments: Vec<_> = folder.split('/').collect();
    let mut names = Map::new();
    for (key, name) in [("basename", segments.last().copied()), ("filename", file)] {
        if let Some(name) = name {
            names.insert(key.to_owned(), name.into());
            names.insert(format!("{key}Normalized"), normalize(name).into());
        }
    }
    if language.is_go() {
        names.insert("path".to_owned(), folder.into());
        names.insert("segments".to_owned(), segments.into());
        match prefix {
            "" => parameters.set("path", names),
            _ => parameters.set(prefix, json!({"path": names})),
        }
        return;
    }
    let path = if prefix.is_empty() {
        "path".to_owned()
    } else {
        format!("{prefix}.path")
    };
    for (key, name) in names {
        parameters.set(format!("{path}.{key}"), name);
    }
    for (index, segment) in segments.into_iter().enumerate() {
        parameters.set(format!("{path}[{index}]"), segment);
    }
    parameters.set(path, folder);
}
