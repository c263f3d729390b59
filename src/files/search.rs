//! Searches folders for manifests. Whatever may hold one is found, or else listed as skipped or as unseen.

use std::collections::{HashSet, VecDeque};
use std::fs::{self, DirEntry};
use std::io;
use std::path::{Path, PathBuf};

use super::exclusions::Exclusions;
use super::read::{InputFile, is_manifest, name, read_bytes};
use crate::check::{SkipReason, SkippedPath};
use crate::manifest::{FileError, MAX_FILE_BYTES, Source};
use crate::monitor::KIND;
use crate::text::escape;
use crate::unseen::{Cause, Unseen};

#[derive(Default)]
pub struct Found {
    /// Each once, in the order of the paths that were given, and sorted within each of those.
    pub files: Vec<InputFile>,
    pub skipped: Vec<SkippedPath>,
    pub unseen: Vec<Unseen>,
}

/// The files that `paths` name, and the manifests in the folders that they name.
///
/// A file that is skipped is unseen if it has the word `sought`, unless `.riskgateignore` lists it.
pub fn search(paths: &[PathBuf], sought: &str) -> Found {
    let mut search = Search {
        sought,
        named_paths: paths
            .iter()
            .filter_map(|path| path.canonicalize().ok())
            .collect(),
        ..Search::default()
    };
    for path in paths {
        if path.is_dir() {
            search.search_named_folder(path);
        } else {
            search.found.files.push(InputFile {
                path: path.clone(),
                below: None,
            });
        }
    }

    let mut found = search.found;
    if paths.len() > 1 {
        let mut seen = HashSet::new();
        found.files.retain(|file| {
            seen.insert(std::path::absolute(&file.path).unwrap_or_else(|_| file.path.clone()))
        });
    }
    found.skipped.sort_by(|a, b| a.path.cmp(&b.path));
    found.skipped.dedup();
    for skipped in &found.skipped {
        tracing::debug!("{}", escape(&skipped.to_string()));
    }
    found
        .unseen
        .extend(search.errors.into_iter().map(Unseen::from));
    found.unseen.sort_by(|a, b| a.error.file.cmp(&b.error.file));
    found.unseen.dedup();
    found
}

#[derive(Default)]
struct Search<'a> {
    sought: &'a str,
    found: Found,
    errors: Vec<FileError>,
    /// The real paths of what the user named.
    named_paths: HashSet<PathBuf>,
    /// The real paths of the folders searched so far, so that links neither loop nor repeat.
    visited: HashSet<PathBuf>,
    /// Links to folders. They are followed last, so that a file is known by its own path if it has one.
    links: VecDeque<Place>,
}

/// A file or folder, with three forms of its path.
struct Place {
    /// As the user would reach it, for reports.
    path: PathBuf,
    /// From the folder that the user named.
    below: PathBuf,
    /// Absolute, with no link among its folders, for matching patterns.
    real: PathBuf,
}

impl Place {
    fn child(&self, entry: &DirEntry) -> Self {
        let name = entry.file_name();
        Self {
            path: self.path.join(&name),
            below: self.below.join(&name),
            real: self.real.join(&name),
        }
    }
}

impl Search<'_> {
    fn search_named_folder(&mut self, path: &Path) {
        let real = match path.canonicalize() {
            Ok(real) => real,
            Err(error) => return self.cannot_search(path, &error),
        };
        let first = self.found.files.len();
        self.visited.clear();
        self.search_from_top(&Place {
            path: path.to_owned(),
            below: PathBuf::new(),
            real,
        });
        while let Some(link) = self.links.pop_front() {
            self.search_from_top(&link);
        }
        self.found.files[first..].sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
    }

    /// Searches a folder that was named or linked to, even if an ignore file lists the folder itself.
    fn search_from_top(&mut self, folder: &Place) {
        let exclusions = Exclusions::above(&folder.real, &mut self.errors);
        self.search_folder(folder, exclusions);
    }

    fn search_folder(&mut self, folder: &Place, exclusions: Exclusions) {
        if !self.visited.insert(folder.real.clone()) {
            return;
        }
        let exclusions = exclusions.enter(&folder.real, &mut self.errors);
        for (child, kind) in self.children(folder) {
            if !matches!(kind, PlaceKind::Other | PlaceKind::Template) {
                self.visit(child, kind, &exclusions);
            }
        }
    }

    /// Sorted, so that of two links to one folder the same one is always followed.
    fn children(&mut self, folder: &Place) -> Vec<(Place, PlaceKind)> {
        let listing = fs::read_dir(&folder.real).and_then(Iterator::collect::<io::Result<Vec<_>>>);
        let mut entries = listing
            .inspect_err(|error| self.cannot_search(&folder.path, error))
            .unwrap_or_default();
        entries.sort_by_cached_key(DirEntry::file_name);
        let mut children = Vec::with_capacity(entries.len());
        for entry in entries {
            let child = folder.child(&entry);
            match PlaceKind::of(&entry) {
                Ok(kind) => children.push((child, kind)),
                Err(error) => self.cannot_search(&child.path, &error),
            }
        }
        children
    }

    fn visit(&mut self, entry: Place, kind: PlaceKind, exclusions: &Exclusions) {
        let is_folder = matches!(kind, PlaceKind::Folder | PlaceKind::LinkToFolder);
        if let Some(reason) = exclusions.reason_to_skip(&entry.real, is_folder) {
            return self.skip(&entry, kind, reason, exclusions);
        }
        match kind {
            PlaceKind::Manifest => self.found.files.push(InputFile {
                path: entry.path,
                below: Some(entry.below),
            }),
            PlaceKind::Folder if is_chart_templates(&entry.real) => {
                self.skip(&entry, kind, SkipReason::ChartTemplates, exclusions);
            }
            PlaceKind::Folder => self.search_folder(&entry, exclusions.for_subfolder(&entry.real)),
            PlaceKind::LinkToFolder => self.follow_later(entry, exclusions),
            PlaceKind::BrokenLink => self.skip(&entry, kind, SkipReason::BrokenLink, exclusions),
            PlaceKind::PipeOrDevice => self.skip(&entry, kind, SkipReason::NotAFile, exclusions),
            PlaceKind::Other | PlaceKind::Template => {}
        }
    }

    /// A link must not turn a search of one repository into a search of the whole machine.
    fn follow_later(&mut self, link: Place, exclusions: &Exclusions) {
        let target = match link.real.canonicalize() {
            Ok(target) => target,
            Err(error) => return self.cannot_search(&link.path, &error),
        };
        if self.visited.contains(&target) || self.named_paths.contains(&target) {
            return;
        }
        let problem = match exclusions.checkout_root() {
            Some(root) if !target.starts_with(root) => "a folder outside the repository",
            None if link.real.starts_with(&target) => "a folder above the one that is searched",
            _ => {
                return self.links.push_back(Place {
                    real: target,
                    ..link
                });
            }
        };
        self.errors.push(FileError::new(
            name(&link.path),
            format_args!(
                "is a link to {problem}; name it on the command line too, or list it in .riskgateignore"
            ),
        ));
    }

    fn skip(
        &mut self,
        entry: &Place,
        kind: PlaceKind,
        reason: SkipReason,
        exclusions: &Exclusions,
    ) {
        if !self.named_paths.contains(&entry.real) {
            self.found.skipped.push(SkippedPath {
                path: name(&entry.path),
                reason,
            });
            self.look_into_skipped(entry, kind, reason, exclusions);
        }
    }

    /// Finds the files that were skipped for `reason`, and may matter.
    fn look_into_skipped(
        &mut self,
        entry: &Place,
        kind: PlaceKind,
        reason: SkipReason,
        exclusions: &Exclusions,
    ) {
        let is_folder = matches!(kind, PlaceKind::Folder);
        // What the user also named is read in its own turn.
        if self.named_paths.contains(&entry.real)
            || exclusions.user_leaves_out(
                &entry.real,
                is_folder || matches!(kind, PlaceKind::LinkToFolder),
            )
        {
            return;
        }
        if is_folder {
            let exclusions = exclusions.clone().enter(&entry.real, &mut self.errors);
            for (child, kind) in self.children(entry) {
                self.look_into_skipped(&child, kind, reason, &exclusions);
            }
        } else if matches!(kind, PlaceKind::Manifest | PlaceKind::Template)
            && self.may_mention(&entry.real)
        {
            let sought = if self.sought == KIND {
                "a RiskMonitor"
            } else {
                self.sought
            };
            let why = format!(
                "mentions {sought}, and was not read: {reason}; if it is not deployed, list it in .riskgateignore"
            );
            self.found
                .unseen
                .push(Cause::Skipped.of(name(&entry.path), why));
        }
    }

    fn may_mention(&self, file: &Path) -> bool {
        let Ok(mut bytes) = read_bytes(file) else {
            return file.exists();
        };
        bytes.truncate(MAX_FILE_BYTES);
        Source::decode_lossily("", &bytes).is_ok_and(|source| source.text().contains(self.sought))
    }

    fn cannot_search(&mut self, path: &Path, error: &io::Error) {
        self.errors.push(FileError::new(
            name(path),
            format_args!("cannot be searched: {error}"),
        ));
    }
}

#[derive(Clone, Copy)]
enum PlaceKind {
    /// Named like one. If it is a link that leads nowhere, reading it reports that.
    Manifest,
    /// A file of a chart's named templates.
    Template,
    Folder,
    LinkToFolder,
    /// It may have been meant to lead to a folder of manifests.
    BrokenLink,
    /// Named like a manifest, but reading it might never end.
    PipeOrDevice,
    /// Nothing that could hold a manifest.
    Other,
}

impl PlaceKind {
    fn of(entry: &DirEntry) -> io::Result<Self> {
        let name = entry.file_name();
        if name == ".git" {
            return Ok(Self::Other);
        }
        let named_like_a_manifest = is_manifest(&name.to_string_lossy());
        let mut file_type = entry.file_type()?;
        if file_type.is_symlink() {
            match fs::metadata(entry.path()) {
                Ok(target) if target.is_dir() => return Ok(Self::LinkToFolder),
                Ok(target) => file_type = target.file_type(),
                Err(_) if named_like_a_manifest => return Ok(Self::Manifest),
                Err(_) => return Ok(Self::BrokenLink),
            }
        }
        Ok(if file_type.is_dir() {
            Self::Folder
        } else if file_type.is_file() && name.as_encoded_bytes().ends_with(b".tpl") {
            Self::Template
        } else if !named_like_a_manifest {
            Self::Other
        } else if file_type.is_file() {
            Self::Manifest
        } else {
            Self::PipeOrDevice
        })
    }
}

fn is_chart_templates(folder: &Path) -> bool {
    folder.ends_with("templates") && folder.with_file_name("Chart.yaml").exists()
}
