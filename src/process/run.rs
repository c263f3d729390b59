//! Runs another program, with no shell and with limits on its time and output.

use std::io::{self, Read};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use rustix::process::Pid;

use super::interrupt::{Leftover, Registration, kill, uninterrupted};
use crate::manifest::{MAX_FILE_BYTES, read_limited};

#[derive(Debug, thiserror::Error)]
pub enum ProcessError {
    #[error("cannot run {program}: {cause}; install it, or give its path")]
    Missing { program: String, cause: io::Error },
    #[error("{program} did not finish within {limit:?}")]
    TimedOut { program: String, limit: Duration },
    #[error("{program} wrote more than the limit of {} MiB", MAX_FILE_BYTES >> 20)]
    TooMuchOutput { program: String },
    #[error("{program} failed: {stderr}")]
    Failed { program: String, stderr: String },
}

/// What a program that succeeded wrote.
pub struct Output {
    pub stdout: Vec<u8>,
    pub stderr: String,
}

pub fn run(command: &mut Command, limit: Duration) -> Result<Output, ProcessError> {
    let path = Path::new(command.get_program()).to_owned();
    let program = path.file_name().unwrap_or_default().display().to_string();
    // It gets a process group of its own, so that whatever it starts ends with it.
    command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .process_group(0);
    let spawned = uninterrupted(|| {
        let child = command.spawn()?;
        let registration = Registration::new(Leftover::ProcessGroup(Pid::from_child(&child)));
        Ok((child, registration))
    });
    let (mut child, _registration) = spawned.map_err(|cause| ProcessError::Missing {
        program: path.display().to_string(),
        cause,
    })?;
    tracing::debug!(program, "running");
    let group = Pid::from_child(&child);

    let (stdout, stderr) = (child.stdout.take(), child.stderr.take());
    let (running, finished) = mpsc::channel::<()>();
    let (stdout, stderr, status, timed_out) = std::thread::scope(|scope| {
        let watchdog = scope.spawn(move || {
            let is_late = finished.recv_timeout(limit) == Err(RecvTimeoutError::Timeout);
            if is_late {
                kill(group);
            }
            is_late
        });
        let stderr = scope.spawn(move || read_within_limit(stderr?, group));
        let stdout = stdout.and_then(|pipe| read_within_limit(pipe, group));
        let stderr = stderr.join().unwrap_or(None);
        let status = child.wait();
        drop(running);
        (stdout, stderr, status, watchdog.join().unwrap_or(true))
    });

    let (Some(stdout), Some(stderr)) = (stdout, stderr) else {
        return Err(ProcessError::TooMuchOutput { program });
    };
    if timed_out {
        return Err(ProcessError::TimedOut { program, limit });
    }
    let stderr = String::from_utf8_lossy(&stderr).trim().to_owned();
    match status {
        Ok(status) if status.success() => Ok(Output { stdout, stderr }),
        Ok(status) if stderr.is_empty() => Err(ProcessError::Failed {
            program,
            stderr: status.to_string(),
        }),
        _ => Err(ProcessError::Failed { program, stderr }),
    }
}

/// All that comes through `pipe`. If that is too much, it ends the writer and returns `None`.
fn read_within_limit(pipe: impl Read, writer: Pid) -> Option<Vec<u8>> {
    match read_limited(pipe, MAX_FILE_BYTES) {
        Ok(bytes) if bytes.len() <= MAX_FILE_BYTES => Some(bytes),
        _ => {
            kill(writer);
            None
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn failure(script: &str, limit: u64) -> String {
        run(
            Command::new("sh").args(["-c", script]),
            Duration::from_millis(limit),
        )
        .err()
        .unwrap()
        .to_string()
    }

    #[test]
    fn each_way_of_failing_is_named() {
        assert_eq!(failure("echo why >&2; exit 3", 60_000), "sh failed: why");
        assert_eq!(
            failure("sleep 600 & sleep 600", 100),
            "sh did not finish within 100ms"
        );
        assert_eq!(
            failure("yes", 60_000),
            "sh wrote more than the limit of 64 MiB"
        );
    }
}
