//! Which paths the ignore files leave out of a search.
//!
//! `.riskgateignore` can leave out anything. git's own files can leave out only what git does not track, since
//! whatever is committed may be deployed.

use std::path::Path;
use std::rc::Rc;

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::read::{name, read_bytes};
use crate::check::SkipReason;
use crate::git::WorkingTree;
use crate::manifest::{FileError, Source};

/// Has the syntax of `.gitignore`.
const OWN_FILE: &str = ".riskgateignore";
/// A later one outranks an earlier one.
const GIT_FILES: [&str; 3] = [".git/info/exclude", ".gitignore", ".ignore"];

/// The rules in force in one folder.
#[derive(Clone, Default)]
pub struct Exclusions {
    checkout: Option<Rc<WorkingTree>>,
    /// The patterns of this folder and of those above it, outermost first.
    own_patterns: Vec<Rc<Gitignore>>,
    git_patterns: Vec<Rc<Gitignore>>,
    /// git ignores this whole folder, and it is searched only for its tracked files.
    only_tracked: bool,
}

impl Exclusions {
    /// The rules that the folders above `folder` hand down to it. `folder` is absolute and has no link in it.
    pub fn above(folder: &Path, errors: &mut Vec<FileError>) -> Self {
        let checkout = WorkingTree::around(folder);
        let mut parents: Vec<_> = folder.ancestors().skip(1).collect();
        parents.reverse();
        let mut exclusions = Self::default();
        for parent in parents {
            match &checkout {
                // Like git, this reads nothing above the top of a checkout.
                Some(checkout) if !parent.starts_with(&checkout.root) => {}
                Some(_) => exclusions = exclusions.enter(parent, errors),
                // With no checkout, a .gitignore further up belongs to something else.
                None => exclusions.add_own_patterns(parent, errors),
            }
        }
        exclusions
    }

    /// Adds the ignore files of `folder`. The top of a checkout, such as a submodule, starts git's rules afresh.
    pub fn enter(mut self, folder: &Path, errors: &mut Vec<FileError>) -> Self {
        if let Some(checkout) = WorkingTree::at(folder) {
            self.checkout = Some(Rc::new(checkout));
            self.git_patterns.clear();
            self.only_tracked = false;
        }
        self.add_own_patterns(folder, errors);
        for file in GIT_FILES {
            self.git_patterns
                .extend(read_patterns(folder, file, errors));
        }
        self
    }

    fn add_own_patterns(&mut self, folder: &Path, errors: &mut Vec<FileError>) {
        self.own_patterns
            .extend(read_patterns(folder, OWN_FILE, errors));
    }

    pub fn checkout_root(&self) -> Option<&Path> {
        self.checkout.as_ref().map(|checkout| &*checkout.root)
    }

    /// Whether `.riskgateignore` lists `path`, an entry of this folder.
    pub fn user_leaves_out(&self, path: &Path, is_folder: bool) -> bool {
        innermost_match(&self.own_patterns, path, is_folder).is_ignore()
    }

    /// Why `path`, an entry of this folder, is left out, if it is.
    pub fn reason_to_skip(&self, path: &Path, is_folder: bool) -> Option<SkipReason> {
        if self.user_leaves_out(path, is_folder) {
            return Some(SkipReason::Riskgateignore);
        }
        if !self.git_ignores(path, is_folder) {
            return None;
        }
        match &self.checkout {
            Some(checkout) if checkout.may_track(path) => None,
            _ => Some(SkipReason::Gitignore),
        }
    }

    /// The rules that this folder hands down to one of its subfolders.
    pub fn for_subfolder(&self, path: &Path) -> Self {
        Self {
            only_tracked: self.git_ignores(path, true),
            ..self.clone()
        }
    }

    /// A `!` pattern in `.riskgateignore` brings back what git ignores.
    fn git_ignores(&self, path: &Path, is_folder: bool) -> bool {
        if innermost_match(&self.own_patterns, path, is_folder).is_whitelist() {
            return false;
        }
        self.only_tracked || innermost_match(&self.git_patterns, path, is_folder).is_ignore()
    }
}

/// Whether a `.riskgateignore` lists `file` or a folder above it. It is absolute, and need not exist.
pub fn user_leaves_out(file: &Path) -> bool {
    file.ancestors()
        .any(|path| Exclusions::above(path, &mut Vec::new()).user_leaves_out(path, path != file))
}

/// What the innermost file with a matching pattern says.
fn innermost_match(files: &[Rc<Gitignore>], path: &Path, is_folder: bool) -> Match<()> {
    for patterns in files.iter().rev() {
        let found = patterns.matched(path, is_folder);
        if !found.is_none() {
            return found.map(|_| ());
        }
    }
    Match::None
}

/// The patterns of one ignore file, if it exists. One that cannot be used is an error, and leaves nothing out.
fn read_patterns(folder: &Path, file: &str, errors: &mut Vec<FileError>) -> Option<Rc<Gitignore>> {
    let path = folder.join(file);
    // People also make folders named `.ignore`.
    if !path.exists() || path.is_dir() {
        return None;
    }
    match parse_patterns(folder, &path) {
        Ok(patterns) => Some(Rc::new(patterns)),
        Err(error) => {
            errors.push(FileError {
                file: from_working_folder(&path),
                ..error
            });
            None
        }
    }
}

fn parse_patterns(folder: &Path, path: &Path) -> Result<Gitignore, FileError> {
    let error = |message: &dyn std::fmt::Display| FileError::new(name(path), message);
    // Opening a pipe would wait for ever.
    if !path.is_file() {
        return Err(error(
            &"an ignore file must be a regular file, not a pipe or a device",
        ));
    }
    // git takes any bytes, such as a comment in a legacy encoding.
    let source = Source::decode_lossily(name(path), &read_bytes(path)?)?;

    let mut builder = GitignoreBuilder::new(folder);
    for (index, line) in source.text().lines().enumerate() {
        // To git, a malformed pattern just matches nothing.
        if let Err(problem) = builder.add_line(None, line)
            && path.ends_with(OWN_FILE)
        {
            return Err(FileError {
                line: Some(index + 1),
                ..error(&problem)
            });
        }
    }
    builder.build().map_err(|problem| error(&problem))
}

fn from_working_folder(path: &Path) -> String {
    let working_folder = std::env::current_dir().unwrap_or_default();
    name(path.strip_prefix(working_folder).unwrap_or(path))
}
