//! Reads the server's logs, plain or gzip, a line at a time.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use encoding_rs::UTF_8;
use encoding_rs_io::DecodeReaderBytes;
use flate2::bufread::MultiGzDecoder;

use super::read::name;
use crate::fleet::Log;
use crate::manifest::FileError;
use crate::record::NotALine;
use crate::text::counted;
use crate::unseen::{Cause, Unseen};

/// No line of riskgate's is nearly this long.
const MAX_LINE_BYTES: u64 = 1 << 20;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// The lines of one file that are of the record, and gave nothing for one reason.
#[derive(Default)]
struct Lost {
    first_line: Option<usize>,
    count: usize,
}

/// All that can be read of the logs in `paths`. What cannot is added to `unseen`.
pub fn read_logs(paths: &[PathBuf], unseen: &mut Vec<Unseen>) -> Log {
    let mut log = Log::default();
    for path in paths {
        let (mut damaged, mut newer) = (Lost::default(), Lost::default());
        let outcome = for_each_line(path, |number, text| {
            let lost = match log.add_line(text) {
                Ok(()) | Err(NotALine::AnotherPrograms) => return,
                Err(NotALine::Damaged) => &mut damaged,
                Err(NotALine::Newer) => &mut newer,
            };
            lost.first_line.get_or_insert(number);
            lost.count += 1;
        });
        if let Err(error) = outcome {
            unseen.push(
                Cause::Unreadable.of(name(path), format_args!("cannot be read in full: {error}")),
            );
        }
        for (lost, why) in [
            (damaged, "of the record that cannot be read"),
            (newer, "that only a newer riskgate can read"),
        ] {
            if lost.count > 0 {
                let message = format!("has {} {why}", counted(lost.count, "line"));
                unseen.push(
                    FileError {
                        line: lost.first_line,
                        ..FileError::new(name(path), message)
                    }
                    .into(),
                );
            }
        }
    }
    log
}

fn for_each_line(path: &Path, mut each: impl FnMut(usize, &str)) -> io::Result<()> {
    let mut bytes: Box<dyn BufRead> = if path == Path::new("-") {
        Box::new(io::stdin().lock())
    } else {
        Box::new(BufReader::new(File::open(path)?))
    };
    if bytes.fill_buf()?.starts_with(&GZIP_MAGIC) {
        bytes = Box::new(BufReader::new(MultiGzDecoder::new(bytes)));
    }
    let mut reader = BufReader::new(DecodeReaderBytes::new(bytes));
    let (mut number, mut line) = (1, Vec::new());
    while reader
        .by_ref()
        .take(MAX_LINE_BYTES)
        .read_until(b'\n', &mut line)?
        > 0
    {
        each(number, &UTF_8.decode_without_bom_handling(&line).0);
        number += usize::from(line.ends_with(b"\n"));
        line.clear();
    }
    Ok(())
}
