//! The working tree that a file is in, found without running git.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::repository::Repository;
use crate::text::escape;

pub struct WorkingTree {
    /// With no link in it.
    pub root: PathBuf,
    /// The tracked files and the folders above them, asked of git when first needed. `None` if git could not say.
    tracked: OnceCell<Option<HashSet<PathBuf>>>,
}

impl WorkingTree {
    /// The checkout whose top is `folder`, if there is one.
    pub fn at(folder: &Path) -> Option<Self> {
        folder.join(".git").exists().then(|| Self {
            root: folder.to_owned(),
            tracked: OnceCell::new(),
        })
    }

    /// The innermost checkout around `path`, which must be absolute and have no link in it.
    pub fn around(path: &Path) -> Option<Self> {
        path.ancestors().find_map(Self::at)
    }

    /// Whether git tracks `path` or anything below it. If git cannot say, every path counts as tracked.
    pub fn may_track(&self, path: &Path) -> bool {
        let tracked = self.tracked.get_or_init(|| match self.list_tracked() {
            Ok(tracked) => Some(tracked),
            Err(error) => {
                tracing::warn!(
                    "cannot tell which files git tracks, so those that .gitignore lists are read too: {}", escape(&error.to_string())
                );
                None
            }
        });
        match tracked {
            // git's names are read as UTF-8, so any other cannot be looked up.
            Some(tracked) => tracked.contains(path) || path.to_str().is_none(),
            None => true,
        }
    }

    fn list_tracked(&self) -> Result<HashSet<PathBuf>> {
        let repository = Repository {
            root: self.root.clone(),
        };
        let mut tracked = HashSet::new();
        for name in repository.tracked_files()? {
            for path in Path::new(&name).ancestors() {
                let is_new = tracked.insert(self.root.join(path));
                if !is_new {
                    break;
                }
            }
        }
        Ok(tracked)
    }
}

/// The top of the innermost checkout that holds `file`.
pub fn checkout_root(file: &Path) -> Option<PathBuf> {
    Some(WorkingTree::around(&file.canonicalize().ok()?)?.root)
}

/// The path of an existing file from the top of its checkout, which is what GitHub knows it by.
pub fn path_in_checkout(file: &str) -> Option<String> {
    let real = Path::new(file).canonicalize().ok()?;
    // For a file in a submodule, the repository that the job runs in is still the one that gets the report.
    let root = match checkout_root(Path::new(".")) {
        Some(root) if real.starts_with(&root) => root,
        _ => checkout_root(&real)?,
    };
    match real.strip_prefix(root).ok()?.to_str()? {
        "" => Some(".".to_owned()),
        relative => Some(relative.to_owned()),
    }
}
