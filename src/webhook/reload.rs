//! Follows files by polling their content. A watcher would lose them at a Secret's symlink swap.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use super::{Metrics, Reloadable};
use crate::files;
use crate::manifest::FileError;

/// A change is used once two polls in a row agree on it, which passes over half-written files.
const POLL: Duration = Duration::from_millis(500);

type Contents = Result<Vec<Vec<u8>>, FileError>;

/// Files that are loaded together, and what to do with their content.
pub struct Followed<F> {
    what: Reloadable,
    paths: Vec<PathBuf>,
    load: F,
    previous: Contents,
    tried: bool,
}

impl<F: Fn(&[Vec<u8>]) -> Result<()> + Send + 'static> Followed<F> {
    /// Loads the files for the first time. Only now is a failure fatal.
    pub fn load(what: Reloadable, paths: Vec<PathBuf>, load: F) -> Result<Self> {
        let contents = read(&paths)?;
        load(&contents)?;
        Ok(Self { what, paths, load, previous: Ok(contents), tried: true })
    }

    /// Polls on a thread of its own, so that a hung volume stalls no request.
    pub fn spawn(mut self, metrics: Arc<Metrics>) {
        std::thread::spawn(move || {
            loop {
                std::thread::sleep(POLL);
                if let Some(outcome) = self.poll() {
                    metrics.note_reload(self.what, outcome.as_ref().err());
                }
            }
        });
    }

    fn poll(&mut self) -> Option<Result<()>> {
        let contents = read(&self.paths);
        if contents != self.previous {
            (self.previous, self.tried) = (contents, false);
            return None;
        }
        let untried = !std::mem::replace(&mut self.tried, true);
        untried.then(|| (self.load)(&contents?))
    }
}

fn read(paths: &[PathBuf]) -> Contents {
    paths.iter().map(|path| files::read_bytes(path)).collect()
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    #[test]
    fn content_is_loaded_once_and_only_after_it_has_settled() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        let write = |text| std::fs::write(&path, text).unwrap();
        let (sender, loaded) = mpsc::channel();
        write("first");
        let mut followed =
            Followed::load(Reloadable::Policy, vec![path.clone()], move |it| Ok(sender.send(it[0].clone())?)).unwrap();
        for text in ["first", "sec", "second", "second", "second"] {
            write(text);
            followed.poll();
        }
        assert_eq!(loaded.try_iter().collect::<Vec<_>>(), [&b"first"[..], b"second"]);
        std::fs::remove_file(&path).unwrap();
        assert!(followed.poll().is_none());
        assert!(followed.poll().unwrap().unwrap_err().to_string().contains("No such file"));
    }
}
