//! Ends the programs and removes the folders of a run that is interrupted.
//!
//! Each program has a process group of its own, so Ctrl-C does not reach it. And no destructor runs
//! after a signal, so copies of values files would stay on the disk.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use parking_lot::{Mutex, RwLock};
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::signal::unix::{SignalKind, signal};

/// Something that must not outlive this process.
#[derive(Clone, PartialEq)]
pub enum Leftover {
    ProcessGroup(Pid),
    Folder(PathBuf),
}

static LEFTOVERS: Mutex<Vec<Leftover>> = Mutex::new(Vec::new());
/// The clean-up takes this for writing and never gives it back, which halts every other thread.
static RUNNING: RwLock<()> = RwLock::new(());

/// Does `work` wholly before a clean-up, or never.
pub fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    let _running = RUNNING.read();
    work()
}

/// Keeps a leftover on the list until it is dropped.
pub struct Registration(Leftover);

impl Registration {
    /// To be called inside the same [`uninterrupted`] that makes the leftover.
    pub fn new(leftover: Leftover) -> Self {
        LEFTOVERS.lock().push(leftover.clone());
        Self(leftover)
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        // Halting here also keeps a killed program from being reported as a failed render.
        uninterrupted(|| LEFTOVERS.lock().retain(|leftover| *leftover != self.0));
    }
}

/// From now on, SIGINT, SIGTERM and SIGHUP clean up and then exit with the code that a shell would report.
pub fn clean_up_when_interrupted() -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_io()
        .build()?;
    let context = runtime.enter();
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hangup = signal(SignalKind::hangup())?;
    drop(context);
    std::thread::spawn(move || {
        let received = runtime.block_on(async {
            tokio::select! {
                _ = interrupt.recv() => Signal::INT,
                _ = terminate.recv() => Signal::TERM,
                _ = hangup.recv() => Signal::HUP,
            }
        });
        let _halted = RUNNING.write();
        clean_up(&LEFTOVERS.lock());
        std::process::exit(128 + received.as_raw());
    });
    Ok(())
}

fn clean_up(leftovers: &[Leftover]) {
    for leftover in leftovers {
        if let Leftover::ProcessGroup(group) = leftover {
            kill(*group);
        }
    }
    for leftover in leftovers {
        if let Leftover::Folder(folder) = leftover {
            // A program that has just been killed may finish writing one more file.
            for _ in 0..20 {
                if std::fs::remove_dir_all(folder).is_ok() || !folder.exists() {
                    break;
                }
                std::thread::sleep(Duration::from_millis(50));
            }
        }
    }
}

pub fn kill(group: Pid) {
    // It fails only if the group has already ended.
    let _ = kill_process_group(group, Signal::KILL);
}
