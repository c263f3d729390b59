//! A repository's files at one revision.
//!
//! Paths and symbolic links are resolved here and never by the operating system, so none can lead out.

use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind;
use std::os::unix::ffi::OsStringExt;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use anyhow::{Result, anyhow, bail, ensure};
use globset::GlobBuilder;
use parking_lot::Mutex;

use super::files::{Content, File};
use super::repository::{Blobs, Repository};

use crate::manifest::{FileError, MAX_FILE_BYTES, Source, read_limited};
use crate::text::shown;

/// Links followed in one path, as on Linux.
const MAX_LINKS: usize = 40;
/// Files under one folder. Links to folders can multiply them without end.
const MAX_FILES: usize = 200_000;

/// Files by their path. A file's content is loaded when it is first read.
pub struct Snapshot {
    entries: BTreeMap<String, Arc<TrackedFile>>,
}

struct TrackedFile {
    kind: FileKind,
    /// Its path in the repository or the archive that it comes from.
    origin: String,
    storage: Storage,
    loaded: OnceLock<Result<Content, String>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum FileKind {
    File,
    Link,
    Submodule,
}

enum Storage {
    Commit {
        blobs: Arc<Mutex<Blobs>>,
        object: String,
    },
    WorkingTree {
        root: Arc<Path>,
    },
    Memory(Content),
}

impl TrackedFile {
    /// For a link, that is its target.
    fn content(&self) -> Result<Content> {
        let loaded = self
            .loaded
            .get_or_init(|| self.load().map_err(|error| error.to_string()));
        loaded
            .clone()
            .map_err(|why| anyhow!("{}: {why}", shown(&self.origin)))
    }

    fn load(&self) -> Result<Content> {
        let bytes = match &self.storage {
            Storage::Memory(content) => return Ok(content.clone()),
            Storage::Commit { blobs, object } => blobs.lock().read(object)?,
            Storage::WorkingTree { root } if self.kind == FileKind::Link => root
                .join(&self.origin)
                .read_link()?
                .into_os_string()
                .into_vec(),
            Storage::WorkingTree { root } => std::fs::File::open(root.join(&self.origin))
                .and_then(|file| read_limited(file, MAX_FILE_BYTES))
                .map_err(|error| anyhow!("cannot be read: {error}"))?,
        };
        Ok(bytes.into())
    }
}

/// Where a path leads.
struct Resolved {
    /// Without links, `.` or `..`. Nothing need be there.
    path: String,
    /// The links that were followed on the way.
    links: Vec<String>,
}

impl Snapshot {
    pub fn of_commit(repository: &Repository, commit: &str) -> Result<Self> {
        let blobs = Arc::new(Mutex::new(repository.blobs()?));
        let mut snapshot = Self::empty();
        for entry in repository.tree(commit)? {
            let kind = match entry.mode.as_str() {
                "120000" => FileKind::Link,
                "160000" => FileKind::Submodule,
                _ => FileKind::File,
            };
            let storage = Storage::Commit {
                blobs: blobs.clone(),
                object: entry.object,
            };
            snapshot.add(entry.path, kind, storage);
        }
        Ok(snapshot)
    }

    /// With edits and new files, and without what git ignores.
    pub fn of_working_tree(repository: &Repository) -> Result<Self> {
        let root: Arc<Path> = repository.root.as_path().into();
        let mut snapshot = Self::empty();
        for path in repository.working_files()? {
            let kind = match root.join(&path).symlink_metadata() {
                Ok(on_disk) if on_disk.is_symlink() => FileKind::Link,
                Ok(on_disk) if on_disk.is_file() => FileKind::File,
                Ok(on_disk) if on_disk.is_dir() => FileKind::Submodule,
                // git commits no socket or device.
                Ok(_) => continue,
                Err(_) if path.contains(char::REPLACEMENT_CHARACTER) => {
                    bail!(
                        "the name of {} is not UTF-8; rename it, or commit it and give --head",
                        shown(&path)
                    )
                }
                Err(error)
                    if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
                {
                    continue;
                }
                Err(error) => bail!("cannot read {}: {error}", shown(&path)),
            };
            let storage = Storage::WorkingTree { root: root.clone() };
            snapshot.add(path.trim_end_matches('/').to_owned(), kind, storage);
        }
        Ok(snapshot)
    }

    pub fn of_files(files: impl IntoIterator<Item = (String, Content)>) -> Self {
        let mut snapshot = Self::empty();
        for (path, content) in files {
            snapshot.add(path, FileKind::File, Storage::Memory(content));
        }
        snapshot
    }

    pub fn empty() -> Self {
        Self {
            entries: BTreeMap::new(),
        }
    }

    fn add(&mut self, path: String, kind: FileKind, storage: Storage) {
        let entry = TrackedFile {
            kind,
            origin: path.clone(),
            storage,
            loaded: OnceLock::new(),
        };
        self.entries.insert(path, Arc::new(entry));
    }

    /// Every regular file, in order.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.entries
            .iter()
            .filter(|(_, entry)| entry.kind == FileKind::File)
            .map(|(path, _)| path.as_str())
    }

    /// The same entries as `folder` has, with paths that start there.
    pub fn subfolder(&self, folder: &str) -> Self {
        let entries = self.below(folder).map(|(path, entry)| {
            (
                path[folder.len()..].trim_start_matches('/').to_owned(),
                entry.clone(),
            )
        });
        Self {
            entries: entries.collect(),
        }
    }

    /// Lays the file or the folder `from` of `other` over this snapshot, as `to`.
    pub fn graft(&mut self, to: &str, other: &Self, from: &str) -> Result<()> {
        if let Some(file) = other.entries.get(from) {
            self.entries.insert(to.to_owned(), file.clone());
        }
        for (path, entry) in other.subfolder(from).entries {
            self.entries.insert(join(to, &path)?, entry);
        }
        Ok(())
    }

    pub fn retain(&mut self, keep: impl Fn(&str) -> bool) {
        self.entries.retain(|path, _| keep(path));
    }

    /// The files, links and submodules under `folder`, in order. No link is followed.
    pub fn paths_under<'a>(&'a self, folder: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        self.below(folder).map(|(path, _)| path)
    }

    /// The names of the files and folders directly in `folder`, in order.
    pub fn names_in(&self, folder: &str) -> Result<BTreeSet<&str>> {
        let folder = self.resolve(folder)?;
        let name = |path| str::split(path, '/').nth(folder.split_terminator('/').count());
        Ok(self.paths_under(&folder).filter_map(name).collect())
    }

    pub fn is_link(&self, path: &str) -> bool {
        self.kind_of(path) == Some(FileKind::Link)
    }

    pub fn is_submodule(&self, path: &str) -> bool {
        self.kind_of(path) == Some(FileKind::Submodule)
    }

    fn kind_of(&self, path: &str) -> Option<FileKind> {
        Some(self.entries.get(&join("", path).ok()?)?.kind)
    }

    pub fn is_file(&self, path: &str) -> bool {
        self.resolve(path)
            .is_ok_and(|path| self.entries.contains_key(&path))
    }

    pub fn is_folder(&self, path: &str) -> bool {
        self.resolve(path)
            .is_ok_and(|path| self.below(&path).next().is_some())
    }

    pub fn read(&self, path: &str) -> Result<Content> {
        self.entry(path)?.content()
    }

    pub fn file(&self, path: &str) -> Result<File> {
        let entry = self.entry(path)?;
        Ok(File {
            origin: entry.origin.clone(),
            content: entry.content()?,
        })
    }

    pub fn source(&self, path: &str) -> Result<Source, FileError> {
        Source::decode(path, &self.bytes(path)?)
    }

    pub fn lossy_source(&self, path: &str) -> Result<Source, FileError> {
        Source::decode_lossily(path, &self.bytes(path)?)
    }

    fn bytes(&self, path: &str) -> Result<Content, FileError> {
        self.read(path).map_err(|error| FileError::new(path, error))
    }

    fn entry(&self, path: &str) -> Result<&TrackedFile> {
        match self.entries.get(&self.resolve(path)?) {
            Some(entry) => Ok(entry),
            None => bail!("{} does not exist", shown(path)),
        }
    }

    /// The files in `folder` and below it, in order, each named as if no link were a link.
    pub fn files_under(&self, folder: &str) -> Result<BTreeSet<String>> {
        /// A folder that is still to be listed.
        struct Pending {
            name: String,
            real_path: String,
            /// The real folders on the way to it. A link back to one of them is not followed.
            visited: Vec<String>,
        }
        let mut found = BTreeSet::new();
        let mut pending = vec![Pending {
            name: folder.to_owned(),
            real_path: self.resolve(folder)?,
            visited: Vec::new(),
        }];
        while let Some(mut current) = pending.pop() {
            current.visited.push(current.real_path.clone());
            for (path, entry) in self.below(&current.real_path) {
                let name = join(&current.name, &path[current.real_path.len()..])?;
                match entry.kind {
                    FileKind::File => {
                        found.insert(name);
                    }
                    FileKind::Submodule => {}
                    FileKind::Link => {
                        let target = self.resolve(path)?;
                        if self.entries.contains_key(&target) {
                            found.insert(name);
                        } else if !current.visited.contains(&target) {
                            let visited = current.visited.clone();
                            pending.push(Pending {
                                name,
                                real_path: target,
                                visited,
                            });
                        }
                    }
                }
                ensure!(
                    found.len() + pending.len() <= MAX_FILES,
                    "{} holds more than the limit of {MAX_FILES} files",
                    shown(folder)
                );
            }
        }
        Ok(found)
    }

    /// The files that fit a glob, in which `*` stops at `/`.
    pub fn matching(&self, pattern: &str) -> Result<Vec<String>> {
        let glob = GlobBuilder::new(pattern)
            .literal_separator(true)
            .build()?
            .compile_matcher();
        let literal_start = pattern.split(['*', '?', '[', '{']).next().unwrap_or("");
        let mut files = Vec::from_iter(self.files_under(parent(literal_start))?);
        files.retain(|path| glob.is_match(path));
        Ok(files)
    }

    /// The files and links of this snapshot that it takes to read `path` in `other`, which may share some with it.
    pub fn paths_behind(&self, other: &Self, path: &str) -> Vec<String> {
        let Ok(Resolved { path, links }) = other.follow(path) else {
            return Vec::new();
        };
        let is_own = |entry: &&Arc<TrackedFile>| {
            self.entries
                .get(&entry.origin)
                .is_some_and(|own| Arc::ptr_eq(own, entry))
        };
        links
            .iter()
            .chain([&path])
            .filter_map(|path| other.entries.get(path))
            .filter(is_own)
            .map(|entry| entry.origin.clone())
            .collect()
    }

    /// Whether `path` is a file or a link with the same content in both. One that cannot be read is not.
    pub fn agrees_with(&self, other: &Self, path: &str) -> bool {
        match (self.entries.get(path), other.entries.get(path)) {
            (None, None) => true,
            (Some(own), Some(theirs))
                if own.kind == theirs.kind && own.kind != FileKind::Submodule =>
            {
                matches!((own.content(), theirs.content()), (Ok(own), Ok(theirs)) if own == theirs)
            }
            _ => false,
        }
    }

    /// The path without links, `.` or `..`.
    pub fn resolve(&self, path: &str) -> Result<String> {
        Ok(self.follow(path)?.path)
    }

    /// The links that are followed on the way to `path`.
    pub fn links_to(&self, path: &str) -> Result<Vec<String>> {
        Ok(self.follow(path)?.links)
    }

    fn follow(&self, path: &str) -> Result<Resolved> {
        let mut resolved = Resolved {
            path: String::new(),
            links: Vec::new(),
        };
        let mut pending: Vec<_> = path.rsplit('/').map(str::to_owned).collect();
        while let Some(part) = pending.pop() {
            let next = join(&resolved.path, &part).map_err(|_| leads_out(path))?;
            match self.entries.get(&next) {
                Some(entry) if entry.kind == FileKind::Link => {
                    let target = String::from_utf8_lossy(&entry.content()?).into_owned();
                    resolved.links.push(next);
                    ensure!(!target.starts_with('/'), leads_out(path));
                    ensure!(
                        resolved.links.len() <= MAX_LINKS,
                        "{} is a loop of symbolic links",
                        shown(path)
                    );
                    pending.extend(target.rsplit('/').map(str::to_owned));
                }
                Some(entry) if entry.kind == FileKind::Submodule => {
                    bail!("{} is in a git submodule, which is not read", shown(path))
                }
                _ => resolved.path = next,
            }
        }
        Ok(resolved)
    }

    /// Each entry under `folder`, with its whole path.
    fn below<'a>(
        &'a self,
        folder: &str,
    ) -> impl Iterator<Item = (&'a str, &'a Arc<TrackedFile>)> + use<'a> {
        let prefix = if folder.is_empty() {
            String::new()
        } else {
            format!("{folder}/")
        };
        self.entries
            .range(prefix.clone()..)
            .take_while(move |(path, _)| path.starts_with(&prefix))
            .map(|(path, entry)| (path.as_str(), entry))
    }
}

/// `path` as seen from `folder`, without `.` or `..`. The top of the repository is the empty path.
pub fn join(folder: &str, path: &str) -> Result<String> {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => {
                parts.pop().ok_or_else(|| leads_out(path))?;
            }
            _ => parts.push(part),
        }
    }
    Ok(parts.join("/"))
}

/// The folder that `path` is in.
pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

fn leads_out(path: &str) -> anyhow::Error {
    anyhow!("{} leads out of the repository", shown(path))
}
