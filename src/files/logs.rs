//! Reads exports and the server's logs, plain or gzip, a line at a time.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use encoding_rs::UTF_8;
use encoding_rs_io::DecodeReaderBytes;
use flate2::bufread::MultiGzDecoder;

use super::read::name;
use crate::fleet::{Past, Reader};
use crate::manifest::FileError;
use crate::record::{Found, LineFinder, MAX_LINE_BYTES, NotALine};
use crate::text::counted;
use crate::unseen::{Cause, Unseen};

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// The lines of one file that are of the record, and gave nothing for one reason.
#[derive(Default)]
struct Lost {
    first_line: Option<usize>,
    count: usize,
}

impl Lost {
    fn add(&mut self, line: usize) {
        self.first_line.get_or_insert(line);
        self.count += 1;
    }
}

/// All that can be read of the logs and exports in `paths`.
pub fn read_logs(paths: &[PathBuf]) -> Past {
    let mut reader = Reader::default();
    for path in paths {
        read_log(path, &mut reader);
    }
    reader.finish()
}

fn read_log(path: &Path, reader: &mut Reader) {
    reader.begin_a_file(name(path));
    let mut finder = LineFinder::default();
    let (mut damaged, mut newer) = (Lost::default(), Lost::default());
    let mut last_line = 0;
    let outcome = for_each_line(path, |number, text| {
        last_line = number;
        match finder.find(text) {
            Ok(Some(Found { line, text })) => return reader.add(line, &text, number),
            Ok(None) => return,
            Err(NotALine::AnotherPrograms) => {}
            Err(NotALine::Damaged) => damaged.add(number),
            Err(NotALine::Newer) => newer.add(number),
        }
        reader.skip_a_line();
    });
    if finder.has_an_unfinished_line() {
        damaged.add(last_line);
    }
    if let Err(unseen) = outcome {
        reader.report(unseen);
    }
    for (lost, why) in [
        (damaged, "of the record that cannot be read"),
        (newer, "that only a newer riskgate can read"),
    ] {
        if lost.count > 0 {
            let message = format!("has {} {why}", counted(lost.count, "line"));
            let error = FileError {
                line: lost.first_line,
                ..FileError::new(name(path), message)
            };
            reader.report(error.into());
        }
    }
}

/// Passes on each line's number and its text without the line end.
pub fn for_each_line(path: &Path, each: impl FnMut(usize, &str)) -> Result<(), Unseen> {
    read_lines(path, each).map_err(|error| {
        Cause::Unreadable.of(name(path), format_args!("cannot be read in full: {error}"))
    })
}

fn read_lines(path: &Path, mut each: impl FnMut(usize, &str)) -> io::Result<()> {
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
        .take(MAX_LINE_BYTES as u64 + 1)
        .read_until(b'\n', &mut line)?
        > 0
    {
        if line.len() > MAX_LINE_BYTES {
            let limit = MAX_LINE_BYTES >> 20;
            return Err(io::Error::other(format!(
                "line {number} is longer than {limit} MiB"
            )));
        }
        let text = UTF_8.decode_without_bom_handling(&line).0;
        each(number, text.trim_end_matches(['\r', '\n']));
        number += 1;
        line.clear();
    }
    Ok(())
}
