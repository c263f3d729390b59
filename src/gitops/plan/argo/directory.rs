//! A source that is a folder of plain manifests.

use super::source::OpenSource;
use crate::git::Files;
use crate::gitops::glob::{Dialect, Glob};
use crate::gitops::model::argo::Directory;
use crate::gitops::plan::planner::Planner;
use crate::gitops::render::{Job, decode};
use crate::gitops::stop::{Result, not_rendered};

const SKIP_MARKER: &str = "+argocd:skip-file-rendering";

pub fn plan(open: &OpenSource<'_>, options: &Directory, planner: &mut Planner<'_>) -> Result<Job> {
    open.refuse_linked_folder()?;
    let [include, exclude] = [&options.include, &options.exclude]
        .map(|pattern| (!pattern.is_empty()).then(|| Glob::new(pattern, Dialect::Gobwas)));
    let snapshot = &open.snapshot;

    let mut files = Files::new();
    for path in snapshot.paths_under(&open.folder) {
        let relative = path[open.folder.len()..].trim_start_matches('/');
        let extension = relative
            .rsplit_once('.')
            .map_or("", |(_, extension)| extension);
        let is_wanted = matches!(extension, "yaml" | "yml" | "json" | "jsonnet")
            && (options.recurse || !relative.contains('/'))
            && include.as_ref().is_none_or(|glob| glob.matches(relative))
            && exclude.as_ref().is_none_or(|glob| !glob.matches(relative));
        if options.recurse && snapshot.is_submodule(path) {
            not_rendered!("{path} is a git submodule, which is not read");
        }
        // A link to a file is followed. One to a folder, or to nothing, is passed over.
        if !is_wanted || !snapshot.is_file(&snapshot.resolve(path)?) {
            continue;
        }
        let file = planner.read(snapshot, path)?;
        if decode(&file)?.text().contains(SKIP_MARKER) {
            continue;
        }
        if extension == "jsonnet" {
            not_rendered!("{path} is Jsonnet");
        }
        files.insert(path.to_owned(), file);
    }
    Ok(Job::Manifests(files))
}
