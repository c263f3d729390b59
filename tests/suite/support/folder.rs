//! A scratch folder, which may be a git repository.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use super::{BINARY, Ran, Run, URL, command};

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self::new();
        for (name, text) in files {
            folder.write(name, text);
        }
        folder
    }

    /// A repository whose `main` holds `files`.
    pub fn repository(files: &[(&str, &str)]) -> Self {
        let folder = Self::with(files);
        folder.init();
        folder.commit();
        folder
    }

    /// Makes it a repository with no commit yet, whose branch is `main` and whose remote is [`URL`].
    pub fn init(&self) {
        self.git("init --initial-branch=main");
        self.git(&format!("remote add origin {URL}"));
    }

    /// Copies a file or a folder into the folder `below`.
    pub fn copy_in(&self, source: &str, below: &str) {
        command("cp", "-R")
            .arg(source)
            .arg(self.path(below))
            .run()
            .exits(0);
    }

    /// A `PATH` on which this folder comes first.
    pub fn first_on_path(&self) -> String {
        format!(
            "{}:{}",
            self.path("").display(),
            std::env::var("PATH").unwrap()
        )
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Returns the file's whole path.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path.display().to_string()
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    #[track_caller]
    pub fn edit(&self, name: &str, from: &str, to: &str) {
        let text = self.read(name);
        assert!(text.contains(from), "{from:?} is not in {name}");
        self.write(name, text.replace(from, to));
    }

    pub fn link(&self, name: &str, target: &str) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(target, path).unwrap();
    }

    /// Replaces the files of `volume` as the kubelet does: all at once, by swapping a symbolic link.
    pub fn project_volume(&self, volume: &str, files: &[(&str, &str)]) {
        fs::create_dir_all(self.path(volume)).unwrap();
        let (data, next) = (
            self.path(&format!("{volume}/..data")),
            self.path(&format!("{volume}/..next")),
        );
        let (old, new) = (
            data.read_link(),
            tempfile::tempdir_in(self.path(volume)).unwrap().keep(),
        );
        for (name, text) in files {
            fs::write(new.join(name), text).unwrap();
            let _ = std::os::unix::fs::symlink(format!("..data/{name}"), data.with_file_name(name));
        }
        std::os::unix::fs::symlink(new, &next).unwrap();
        fs::rename(next, data).unwrap();
        if let Ok(old) = old {
            fs::remove_dir_all(old).unwrap();
        }
    }

    pub fn command(&self, program: &str, arguments: &str) -> Command {
        let mut command = command(program, arguments);
        command.current_dir(self.0.path());
        command
    }

    pub fn riskgate(&self, arguments: &str) -> Ran {
        self.command(BINARY, arguments).run()
    }

    #[track_caller]
    pub fn git(&self, arguments: &str) -> String {
        self.command(
            "git",
            &format!("-c user.name=test -c user.email=test@example.com {arguments}"),
        )
        .run()
        .exits(0)
        .stdout
    }

    pub fn commit(&self) {
        self.git("add --all");
        self.git("commit --allow-empty --message=edit");
    }
}
