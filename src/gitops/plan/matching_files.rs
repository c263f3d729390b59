//! The files of a snapshot that a pattern selects, as git or as Argo CD would list them.

use crate::git::{Snapshot, join, parent};
use crate::gitops::glob::{Dialect, Glob};
use crate::gitops::stop::{Result, fail, not_rendered};

/// The paths that `git ls-files -- PATHSPEC` lists.
pub fn list_files<'a>(snapshot: &'a Snapshot, pathspec: &str) -> Result<Vec<&'a str>> {
    if pathspec.starts_with(':') || pathspec.contains("[:") {
        not_rendered!(
            "the path {pathspec} uses a form of git pathspec that riskgate does not have"
        );
    }
    if pathspec.is_empty() || pathspec.starts_with('/') {
        fail!("git does not accept the path \"{pathspec}\"");
    }
    let pattern = join("", pathspec)?;
    let must_be_a_folder = pathspec.ends_with('/');
    let (glob, as_folder) = (
        Glob::new(&pattern, Dialect::Pathspec),
        format!("{pattern}/"),
    );
    let is_listed = |path: &&str| {
        let matches_whole = *path == pattern || glob.matches(path);
        pattern.is_empty() || path.starts_with(&as_folder) || (matches_whole && !must_be_a_folder)
    };
    Ok(snapshot.paths_under("").filter(is_listed).collect())
}

/// The files and folders that a doublestar pattern matches, in its order: under `**`, a folder comes before those in it.
pub fn expand(snapshot: &Snapshot, pattern: &str) -> Result<Vec<String>> {
    let segments: Vec<_> = pattern.split('/').collect();
    let mut matches = vec![String::new()];
    for (index, &segment) in segments.iter().enumerate() {
        if segment.matches('{').count() != segment.matches('}').count() {
            not_rendered!(
                "the glob {pattern} has a / between braces, whose order riskgate cannot tell"
            );
        }
        let glob = Glob::new(segment, Dialect::Doublestar);
        if !glob.is_valid() {
            fail!("the glob {pattern} is not valid");
        }
        let is_last = index + 1 == segments.len();
        let mut next = Vec::new();
        for folder in matches.iter().filter(|path| snapshot.is_folder(path)) {
            if segment == "**" {
                if is_last {
                    fail!("the glob {pattern} also matches the folder {folder}");
                }
                next.extend(folder_and_subfolders(snapshot, folder)?);
                continue;
            }
            for name in snapshot.names_in(folder)? {
                if glob.matches(name) {
                    next.push(join(folder, name)?);
                }
            }
        }
        matches = next;
    }
    // With braces, doublestar merges the matches of each choice in a way that upsets the order of folders.
    if pattern.contains('{')
        && matches
            .windows(2)
            .any(|pair| parent(&pair[0]) != parent(&pair[1]))
    {
        not_rendered!(
            "the glob {pattern} has braces and matches in several folders, so its order is in doubt; give a glob for each choice"
        );
    }
    Ok(matches)
}

fn folder_and_subfolders(snapshot: &Snapshot, top: &str) -> Result<Vec<String>> {
    let files = snapshot.files_under(top)?;
    let mut folders = vec![top];
    for path in &files {
        let ends = path
            .match_indices('/')
            .map(|(end, _)| end)
            .filter(|&end| end > top.len());
        folders.extend(ends.map(|end| &path[..end]));
    }
    folders.sort_by(|first, second| first.split('/').cmp(second.split('/')));
    folders.dedup();
    Ok(folders.into_iter().map(str::to_owned).collect())
}
