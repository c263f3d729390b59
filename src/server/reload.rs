//! Reloads files by polling their content. A watcher would lose them when the kubelet swaps the
//! symbolic link of a mounted Secret or ConfigMap.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;

use super::reload_metrics::{ReloadMetrics, Reloadable};
use super::supervisor::Supervisor;
use crate::cluster::Refused;
use crate::files;
use crate::manifest::FileError;

/// A change is used once two polls in a row agree on it, which passes over half-written files.
const POLL_INTERVAL: Duration = Duration::from_millis(500);

/// The bytes of each file, in the order of their paths.
type Contents = Result<Vec<Vec<u8>>, FileError>;

/// Files that are loaded together, and the function that puts their content in force.
pub(super) struct Reloader<F> {
    what: Reloadable,
    paths: Vec<PathBuf>,
    load: F,
    last_read: Contents,
    state: State,
}

/// What became of the content that was last read.
#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    /// It has been read only once, so it may be half-written.
    Untried,
    Refused,
    /// It is refused, and may not be later: a certificate or an approval can become valid by waiting.
    Early,
    Loaded,
}

impl<F: Fn(&[Vec<u8>]) -> Result<()> + Send + 'static> Reloader<F> {
    /// It loads nothing until it polls.
    pub fn new(what: Reloadable, paths: Vec<PathBuf>, load: F) -> Self {
        Self {
            what,
            last_read: read(&paths),
            paths,
            load,
            state: State::Untried,
        }
    }

    /// Loads the files for the first time. Only now is a failure fatal.
    pub fn load(what: Reloadable, paths: Vec<PathBuf>, load: F) -> Result<Self> {
        let mut reloader = Self::new(what, paths, load);
        (reloader.load)(&reloader.last_read.clone()?)?;
        reloader.state = State::Loaded;
        Ok(reloader)
    }

    /// Polls on a thread of its own, so that a hung volume stalls no request.
    pub fn spawn(mut self, metrics: &ReloadMetrics, supervisor: &mut Supervisor) {
        let metrics = metrics.clone();
        metrics.record(self.what, &Ok(()));
        supervisor.spawn_blocking("file reloader", move || {
            loop {
                std::thread::sleep(POLL_INTERVAL);
                if let Some(outcome) = self.poll() {
                    metrics.record(self.what, &outcome);
                } else if self.state == State::Loaded {
                    metrics.record(self.what, &Ok(()));
                }
            }
        });
    }

    /// The outcome of loading, unless nothing was tried or the outcome is the same as last time.
    fn poll(&mut self) -> Option<Result<()>> {
        let contents = read(&self.paths);
        if contents != self.last_read {
            self.last_read = contents;
            self.state = State::Untried;
            return None;
        }
        let should_try = match self.state {
            State::Untried | State::Early => true,
            State::Refused | State::Loaded => false,
        };
        if !should_try {
            return None;
        }
        let outcome = match contents {
            Ok(contents) => (self.load)(&contents),
            Err(error) => Err(error.into()),
        };
        let before = self.state;
        self.state = match &outcome {
            Ok(()) => State::Loaded,
            Err(error) if self.what == Reloadable::Certificate || error.is::<Refused>() => {
                State::Early
            }
            Err(_) => State::Refused,
        };
        (self.state != before).then_some(outcome)
    }
}

fn read(paths: &[PathBuf]) -> Contents {
    paths.iter().map(|path| files::read_bytes(path)).collect()
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use anyhow::ensure;
    use parking_lot::Mutex;
    use tempfile::NamedTempFile;

    use super::*;

    #[test]
    fn content_is_loaded_once_and_only_after_two_polls_agree() {
        let file = NamedTempFile::new().unwrap();
        std::fs::write(&file, "first").unwrap();
        let (sender, loaded) = mpsc::channel();
        let load =
            move |contents: &[Vec<u8>]| Ok(sender.send(String::from_utf8(contents.concat())?)?);
        let mut reloader =
            Reloader::load(Reloadable::Policy, vec![file.path().into()], load).unwrap();
        for text in ["first", "sec", "second", "second", "second"] {
            std::fs::write(&file, text).unwrap();
            reloader.poll();
        }
        assert_eq!(loaded.try_iter().collect::<Vec<_>>(), ["first", "second"]);
    }

    #[test]
    fn a_file_that_disappears_is_reported() {
        let file = NamedTempFile::new().unwrap();
        let mut reloader =
            Reloader::load(Reloadable::Policy, vec![file.path().into()], |_| Ok(())).unwrap();
        file.close().unwrap();
        assert!(reloader.poll().is_none(), "it may only be being replaced");
        let error = reloader.poll().unwrap().unwrap_err().to_string();
        assert!(error.contains("No such file"), "{error}");
    }

    #[test]
    fn a_broken_policy_is_parsed_once() {
        let file = NamedTempFile::new().unwrap();
        let (sender, parsed) = mpsc::channel();
        let load = move |contents: &[Vec<u8>]| {
            let text = String::from_utf8(contents.concat())?;
            sender.send(text.clone())?;
            ensure!(text != "broken", "it is broken");
            Ok(())
        };
        let mut reloader =
            Reloader::load(Reloadable::Policy, vec![file.path().into()], load).unwrap();
        for text in ["broken", "broken", "broken", "broken", "mended", "mended"] {
            std::fs::write(&file, text).unwrap();
            reloader.poll();
        }
        assert_eq!(
            parsed.try_iter().collect::<Vec<_>>(),
            ["", "broken", "mended"]
        );
    }

    #[test]
    fn a_refused_certificate_is_reported_once_and_tried_until_it_loads() {
        let file = NamedTempFile::new().unwrap();
        let is_valid = Mutex::new([true, false, false, true].into_iter());
        let load = move |_: &[Vec<u8>]| {
            ensure!(is_valid.lock().next().unwrap(), "not valid yet");
            Ok(())
        };
        let mut reloader =
            Reloader::load(Reloadable::Certificate, vec![file.path().into()], load).unwrap();
        std::fs::write(&file, "next").unwrap();
        let polls = [(); 5].map(|()| reloader.poll().map(|outcome| outcome.is_ok()));
        assert_eq!(polls, [None, Some(false), None, Some(true), None]);
    }
}
