//! Old monitors from the git revision that `--base` names.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use rayon::prelude::*;

use super::base_policy::BaseBranch;
use super::exclusions::user_leaves_out;
use super::read::{InputFile, is_manifest, read, read_bytes};
use crate::check::{DefinedIn, IfMissing, ManifestFile, OldMonitor, OldMonitors};
use crate::git::{Repository, Snapshot, checkout_root};
use crate::manifest::Source;
use crate::monitor::{CONFIG_MAP, DEPLOYMENT, KIND};
use crate::policy::POLICY_KIND;
use crate::unseen::{Cause, Unseen};

/// The commit that a change started from.
pub struct Base {
    pub repository: Repository,
    pub commit: String,
    pub snapshot: Snapshot,
}

impl Base {
    /// The merge base with `revision`, in the repository of the first path, or else of the working folder.
    pub fn open(revision: &str, paths: &[PathBuf]) -> Result<Self> {
        let folder = paths
            .iter()
            .flat_map(|path| path.ancestors())
            .find(|folder| folder.is_dir())
            .unwrap_or(Path::new("."));
        let repository =
            Repository::containing(folder).or_else(|_| Repository::containing(Path::new(".")))?;
        let commit = repository.merge_base(revision, "HEAD")?;
        let snapshot = Snapshot::of_commit(&repository, &commit)?;
        Ok(Self {
            repository,
            commit,
            snapshot,
        })
    }

    /// `revision` is the one that this was opened with.
    pub fn branch<'a>(&'a self, revision: &'a str) -> BaseBranch<'a> {
        BaseBranch {
            repository: &self.repository,
            revision,
            merge_base: &self.commit,
            at_merge_base: &self.snapshot,
        }
    }

    /// For each file, the path by which it is matched with its old version: its real path in the repository, so that
    /// a link is matched as its target is. `None` for standard input, and for a file outside the repository.
    pub fn pairing_paths(&self, inputs: &[InputFile]) -> Vec<Option<String>> {
        let pairing_path = |input: &InputFile| {
            if input.is_stdin() {
                return None;
            }
            self.repository.relative(&input.path.canonicalize().ok()?)
        };
        inputs.par_iter().map(pairing_path).collect()
    }

    /// The monitors anywhere in the repository, since a file may have moved in from outside what is checked.
    ///
    /// A monitor with no old version is judged as a create, which no rule about a change can refuse. So wherever the
    /// old version of a checked monitor cannot be known, that is `unseen`.
    pub fn old_monitors(
        &self,
        current: &[ManifestFile],
        paths: &[PathBuf],
        namespace: &str,
        unseen: &mut Vec<Unseen>,
    ) -> OldMonitors {
        let mut checked_paths = HashSet::new();
        for file in current {
            checked_paths.extend(file.defined_in.path.as_deref());
            if file.monitors().next().is_some() {
                unseen.extend(self.refuse_other_repository(&file.defined_in.name));
            }
        }

        let has_runtime_parts = current
            .iter()
            .any(|file| file.runtime_parts().next().is_some());
        let mut old_files = Vec::new();
        // Today's version of each old file that is not being checked. A monitor that is still there has not moved.
        let mut unchecked_files = Vec::new();
        for path in self.snapshot.files() {
            let is_checked = checked_paths.contains(path);
            if !is_checked && !is_manifest(path) {
                continue;
            }
            let is_gone = || !self.repository.root.join(path).exists();
            let may_have_changed = || is_checked || is_gone();
            // The other half of a runtime may be in any file.
            let Some(mut old_file) =
                self.old_version(path, namespace, || has_runtime_parts || may_have_changed())
            else {
                continue;
            };
            if old_file.policies().next().is_some() && !may_have_changed() {
                old_file.forget_policies();
            }
            // A monitor that was in it may have been edited, removed, or moved to a file that is checked.
            if let Some(error) = old_file.errors.first()
                && (is_checked || self.may_have_lost_a_monitor(path))
            {
                let why = format!(
                    "its old version is unknown, since at the base {error}; give --base a commit at which it could be read"
                );
                unseen.push(Cause::NoOldVersion.of(path, why));
            }
            if !is_checked && old_file.monitors().next().is_some() {
                unchecked_files.extend(self.working_version(path, namespace));
            }
            old_files.push(old_file);
        }

        let mut old_monitors = OldMonitors::new(old_files);
        for file in current.iter().chain(&unchecked_files) {
            old_monitors.mark_still_defined(&file.defined_in, file.monitors());
        }
        let view = View::new(current, paths);
        for old in &mut old_monitors.runtime_parts {
            let defined_in = &old.part.defined_in;
            let file = self.repository.root.join(&defined_in.name);
            let is_checked = checked_paths.contains(defined_in.name.as_str());
            old.if_missing = if !is_checked && file.exists() {
                IfMissing::Stays
            } else if view.covers(&file, defined_in) && (is_checked || !user_leaves_out(&file)) {
                IfMissing::Deleted
            } else {
                IfMissing::NotGiven
            };
        }
        old_monitors
    }

    /// The monitors that were under the checked `paths`, and are no longer among the `current` files.
    pub fn removed<'a>(
        &self,
        old_monitors: &'a OldMonitors,
        current: &[ManifestFile],
        paths: &[PathBuf],
    ) -> Vec<&'a OldMonitor> {
        let view = View::new(current, paths);
        let mut removed = old_monitors.removed(current);
        removed.retain(|old| {
            let file = self.repository.root.join(&old.defined_in.name);
            // A link's monitors are matched by the link's target, which is judged in its own right.
            let is_a_link = self.snapshot.is_link(&old.defined_in.name) && file.exists();
            view.covers(&file, &old.defined_in) && !is_a_link
        });
        removed
    }

    fn may_have_lost_a_monitor(&self, path: &str) -> bool {
        let file = self.repository.root.join(path);
        let mentions_one = |bytes: Vec<u8>| {
            Source::decode_lossily(path, &bytes).is_ok_and(|source| source.text().contains(KIND))
        };
        // Too large to read is nothing new.
        let is_as_before = || self.snapshot.read(path).is_err() && file.exists();
        !read_bytes(&file).is_ok_and(mentions_one) && !is_as_before() && !user_leaves_out(&file)
    }

    /// A submodule's files, or those of a second checkout, have no version in this repository's commit.
    fn refuse_other_repository(&self, file: &str) -> Option<Unseen> {
        let root = checkout_root(Path::new(file))?;
        (root != self.repository.root).then(|| {
            Cause::NoOldVersion.of(
                file,
                "is in another git repository than --base, so its old version is unknown; \
                 check that repository in a run of its own",
            )
        })
    }

    /// What kubectl made of a file at the base. `None` if it holds nothing that is needed.
    fn old_version(
        &self,
        path: &str,
        namespace: &str,
        wants_others: impl Fn() -> bool,
    ) -> Option<ManifestFile> {
        // kubectl applies a file with a comment in a legacy encoding, though `check` asks for UTF-8.
        let source = match self.snapshot.lossy_source(path) {
            Ok(source) => source,
            Err(error) => return Some(ManifestFile::unreadable(error)),
        };
        let may_hold = |kind| source.text().contains(kind);
        let may_hold_a_monitor = may_hold(KIND);
        let needs_others = [DEPLOYMENT, CONFIG_MAP, POLICY_KIND]
            .into_iter()
            .any(may_hold)
            && wants_others();
        if !may_hold_a_monitor && !needs_others {
            return None;
        }
        let file = ManifestFile::as_applied(source, namespace);
        // Without its old version a Deployment is judged as new, which denies more, never less.
        (may_hold_a_monitor || file.errors.is_empty()).then_some(file)
    }

    /// `None` if the file is gone or unreadable. Its monitors then count as moved, and so can still be matched.
    fn working_version(&self, path: &str, namespace: &str) -> Option<ManifestFile> {
        let source = read(&self.repository.root.join(path)).ok()?;
        Some(ManifestFile::as_applied(source, namespace).paired_as(Some(path.to_owned())))
    }
}

/// The files of which a run can tell what they hold now.
struct View<'a> {
    checked: Vec<PathBuf>,
    /// A file that cannot be read is an error, and says nothing of what it still holds.
    unreadable: HashSet<&'a Option<String>>,
}

impl<'a> View<'a> {
    fn new(current: &'a [ManifestFile], paths: &[PathBuf]) -> Self {
        let unreadable = current.iter().filter(|file| !file.errors.is_empty());
        Self {
            checked: paths
                .iter()
                .filter_map(|path| path.canonicalize().ok())
                .collect(),
            unreadable: unreadable.map(|file| &file.defined_in.path).collect(),
        }
    }

    fn covers(&self, file: &Path, defined_in: &DefinedIn) -> bool {
        self.checked.iter().any(|path| file.starts_with(path))
            && !self.unreadable.contains(&defined_in.path)
    }
}
