//! The server's way to stderr: a bounded queue, and a thread that writes it out.
//!
//! A write to stderr blocks when nobody reads it. Only that thread ever waits, so admission, probes
//! and SIGTERM go on. What does not fit in the queue is lost, counted, and marked in the log.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use parking_lot::{Condvar, Mutex};
use tracing::Level;

use crate::record::{Entry, Line};

/// About 5,000 decisions.
const CAPACITY_BYTES: usize = 4 << 20;
/// Lines are written together up to this size. Waking the thread for each would cost more than judging.
const BATCH_BYTES: usize = 32 << 10;
/// After a write, the next lines gather for this long. A line on its own does not wait.
const GATHER: Duration = Duration::from_millis(2);
/// At exit, a reader that takes no line for this long counts as gone.
const DRAIN_STALL: Duration = Duration::from_secs(2);
/// With the shutdown delay and the last requests, this stays within a pod's 30 s of grace.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(10);

static STDERR: LazyLock<Arc<LogQueue>> =
    LazyLock::new(|| LogQueue::start(io::stderr(), CAPACITY_BYTES));

/// The queue in front of this process's stderr.
pub fn stderr_queue() -> Arc<LogQueue> {
    STDERR.clone()
}

/// Logs a verdict, unless `RUST_LOG` turns that off.
pub fn decision(entry: Entry) {
    if tracing::enabled!(Level::INFO) {
        STDERR.push(line(Level::INFO, entry).as_bytes());
    }
}

/// Logs one line of the record as it was stored, whatever `RUST_LOG` says.
pub fn stored_entry(line: &str) {
    STDERR.push(format!("{line}\n").as_bytes());
}

pub struct LogQueue {
    capacity: usize,
    state: Mutex<State>,
    /// Wakes the writer thread.
    has_work: Condvar,
    /// Wakes [`Self::drain`].
    has_written: Condvar,
}

#[derive(Default)]
struct State {
    entries: VecDeque<Queued>,
    is_writing: bool,
    /// Of the entries, and of the one that is being written.
    bytes: usize,
    lost_lines: u64,
}

enum Queued {
    Lines(Vec<u8>),
    /// This many lines were lost here.
    Gap(u64),
}

impl LogQueue {
    fn start(sink: impl Write + Send + 'static, capacity: usize) -> Arc<Self> {
        let queue = Arc::new(Self {
            capacity,
            state: Mutex::default(),
            has_work: Condvar::new(),
            has_written: Condvar::new(),
        });
        let writer = queue.clone();
        std::thread::spawn(move || writer.write_out(sink));
        queue
    }

    /// How many lines never reached stderr.
    pub fn lost_lines(&self) -> u64 {
        self.state.lock().lost_lines
    }

    /// Waits until everything is written. Returns false if it gave up on the reader.
    pub fn drain(&self) -> bool {
        let deadline = Instant::now() + DRAIN_TIMEOUT;
        let mut state = self.state.lock();
        while state.is_writing || !state.entries.is_empty() {
            let patience = deadline.min(Instant::now() + DRAIN_STALL);
            if self
                .has_written
                .wait_until(&mut state, patience)
                .timed_out()
            {
                return false;
            }
        }
        true
    }

    fn push(&self, line: &[u8]) {
        let mut state = self.state.lock();
        if state.bytes + line.len() <= self.capacity {
            state.bytes += line.len();
            match state.entries.back_mut() {
                Some(Queued::Lines(batch)) if batch.len() + line.len() <= BATCH_BYTES => {
                    batch.extend_from_slice(line);
                }
                _ => state.entries.push_back(Queued::Lines(line.to_vec())),
            }
        } else {
            state.lost_lines += 1;
            match state.entries.back_mut() {
                Some(Queued::Gap(lines)) => *lines += 1,
                _ => state.entries.push_back(Queued::Gap(1)),
            }
        }
        drop(state);
        self.has_work.notify_one();
    }

    /// The writer thread.
    fn write_out(&self, mut sink: impl Write) -> ! {
        // Lines that the sink refused, as a full disk does, and that no marker has told of yet.
        let mut unmarked = 0;
        loop {
            let entry = self.wait_for_entry();
            if let Queued::Gap(lines) = entry {
                unmarked += lines;
            }
            if unmarked > 0 && sink.write_all(gap_marker(unmarked).as_bytes()).is_ok() {
                unmarked = 0;
            }
            let batch = match &entry {
                Queued::Lines(batch) => batch.as_slice(),
                Queued::Gap(_) => &[],
            };
            // If only some of a batch was taken, there is no telling which, so all of it counts.
            let refused = match sink.write_all(batch) {
                Ok(()) => 0,
                Err(_) => batch.split_inclusive(|byte| *byte == b'\n').count() as u64,
            };
            unmarked += refused;

            let mut state = self.state.lock();
            state.is_writing = false;
            state.bytes -= batch.len();
            state.lost_lines += refused;
            let has_a_whole_batch = state.entries.len() > 1;
            drop(state);
            self.has_written.notify_all();
            if !has_a_whole_batch {
                std::thread::sleep(GATHER);
            }
        }
    }

    fn wait_for_entry(&self) -> Queued {
        let mut state = self.state.lock();
        loop {
            if let Some(entry) = state.entries.pop_front() {
                state.is_writing = true;
                return entry;
            }
            self.has_work.wait(&mut state);
        }
    }
}

/// `tracing` hands over each line in one write.
impl Write for &LogQueue {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        self.push(line);
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn gap_marker(lost_lines: u64) -> String {
    line(Level::WARN, Entry::LinesLost { lost_lines })
}

fn line(level: Level, entry: Entry) -> String {
    Line::new(Timestamp::now(), level.as_str(), entry).to_json() + "\n"
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    /// Keeps the lines that it is given, but refuses any that says "refused". Holding its lock stalls it.
    #[derive(Clone, Default)]
    struct Sink(Arc<Mutex<Vec<String>>>);

    impl Write for Sink {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            let text = match serde_json::from_slice::<Value>(bytes) {
                Ok(marker) => format!("{} lost", marker["lost_lines"]),
                Err(_) => String::from_utf8_lossy(bytes).into_owned(),
            };
            if text.contains("refused") {
                return Err(io::ErrorKind::StorageFull.into());
            }
            self.0.lock().extend(text.lines().map(String::from));
            Ok(bytes.len())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    #[test]
    fn lines_that_do_not_fit_are_counted_and_marked_where_they_were() {
        let sink = Sink::default();
        let queue = LogQueue::start(sink.clone(), 8);
        let stalled = sink.0.lock();
        for line in ["one\n", "two\n", "three\n", "four\n"] {
            queue.push(line.as_bytes());
        }
        assert_eq!(queue.lost_lines(), 2);
        drop(stalled);
        assert!(queue.drain());
        queue.push(b"five\n");
        assert!(queue.drain());
        assert_eq!(*sink.0.lock(), ["one", "two", "2 lost", "five"]);
    }

    #[test]
    fn a_line_that_the_sink_refuses_is_counted_and_marked_too() {
        let sink = Sink::default();
        let queue = LogQueue::start(sink.clone(), 100);
        for batch in ["one\n", "refused\nwith it\n", "two\n"] {
            queue.push(batch.as_bytes());
            assert!(queue.drain());
        }
        assert_eq!(queue.lost_lines(), 2);
        assert_eq!(*sink.0.lock(), ["one", "2 lost", "two"]);
    }
}
