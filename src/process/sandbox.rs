//! A private folder for one run of a program.

use std::fs;
use std::io;
use std::path::{Component, Path, PathBuf};

use tempfile::TempDir;

use super::interrupt::{Leftover, Registration, uninterrupted};

/// It is removed when it is dropped, or when this process is interrupted.
pub struct Sandbox {
    /// Where the program runs, with no symbolic link in the path.
    pub work: PathBuf,
    /// For the program's own temporary files, which may hold values too.
    pub temporary: PathBuf,
    _folder: TempDir,
    _registration: Registration,
}

impl Sandbox {
    pub fn new() -> io::Result<Self> {
        let (folder, registration) = uninterrupted(|| {
            let folder = tempfile::Builder::new().prefix("riskgate-").tempdir()?;
            fs::create_dir(folder.path().join("work"))?;
            fs::create_dir(folder.path().join("tmp"))?;
            let registration = Registration::new(Leftover::Folder(folder.path().to_owned()));
            io::Result::Ok((folder, registration))
        })?;
        let top = folder.path().canonicalize()?;
        Ok(Self {
            work: top.join("work"),
            temporary: top.join("tmp"),
            _folder: folder,
            _registration: registration,
        })
    }

    pub fn write(&self, path: &str, content: &[u8]) -> io::Result<()> {
        self.create(path, |path| fs::write(path, content))
    }

    /// Both paths are from the top of the sandbox.
    pub fn link(&self, path: &str, target: &str) -> io::Result<()> {
        let target = self.inside(target)?;
        self.create(path, |path| std::os::unix::fs::symlink(target, path))
    }

    /// A program's message, with the paths in it made relative to the sandbox.
    pub fn relativize(&self, message: &str) -> String {
        let work = self.work.display().to_string();
        message.replace(&format!("{work}/"), "").replace(&work, ".")
    }

    fn create(&self, path: &str, make: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<()> {
        let path = self.inside(path)?;
        uninterrupted(|| {
            if let Some(folder) = path.parent() {
                fs::create_dir_all(folder)?;
            }
            make(&path)
        })
    }

    fn inside(&self, path: &str) -> io::Result<PathBuf> {
        let is_plain = |part| matches!(part, Component::Normal(_));
        if Path::new(path).components().all(is_plain) {
            Ok(self.work.join(path))
        } else {
            Err(io::Error::other(format!(
                "{path} is not a plain relative path"
            )))
        }
    }
}
