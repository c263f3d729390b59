//! The records of a CSV text, each with the line on which an editor shows it.

use std::io::{Read, Take};

use csv::{Reader, ReaderBuilder, StringRecord};

const MAX_ROW_BYTES: usize = 1 << 20;

pub(super) struct Records<'a> {
    text: &'a str,
    /// Its limit is set anew for each record, so that no record can fill the memory.
    reader: Reader<Take<&'a [u8]>>,
    record: StringRecord,
    /// Where the latest record starts. The reader's own count of lines misses empty ones, and is one short after CRLF.
    start: usize,
    line: usize,
    /// After a record that cannot be read, nobody can tell where the next begins.
    is_lost: bool,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a str, separator: u8) -> Self {
        let reader = ReaderBuilder::new()
            .delimiter(separator)
            .has_headers(false)
            .flexible(true)
            .from_reader(text.as_bytes().take(0));
        Self {
            text,
            reader,
            record: StringRecord::new(),
            start: 0,
            line: 1,
            is_lost: false,
        }
    }

    /// The next record that is not blank, or why it cannot be read, after its line.
    pub fn next_with_a_value(&mut self) -> Option<(usize, Result<&StringRecord, String>)> {
        while !self.is_lost {
            match self.advance() {
                Ok(false) => return None,
                Ok(true) if self.record.as_slice().trim().is_empty() => {}
                Ok(true) => return Some((self.line, Ok(&self.record))),
                Err(why) => {
                    self.is_lost = true;
                    return Some((self.line, Err(why)));
                }
            }
        }
        None
    }

    /// The text after the latest record.
    pub fn rest(&self) -> &'a str {
        &self.text[self.offset()..]
    }

    /// Returns whether there was another record.
    fn advance(&mut self) -> Result<bool, String> {
        let from = self.offset();
        self.reader.get_mut().set_limit(MAX_ROW_BYTES as u64 + 1);
        let outcome = self.reader.read_record(&mut self.record);
        let taken = &self.text.as_bytes()[from..self.offset()];

        let empty_lines = taken.iter().take_while(|byte| b"\r\n".contains(byte));
        let start = from + empty_lines.count();
        self.line += line_ends(&self.text.as_bytes()[self.start..start]);
        self.start = start;

        // Such a quote makes one cell of all the rows below it.
        let row = taken.trim_ascii();
        if line_ends(row) > 0 && memchr::memchr_iter(b'"', row).count() % 2 == 1 {
            return Err("a quote in this row is not closed".to_owned());
        }
        if taken.len() > MAX_ROW_BYTES {
            let limit = MAX_ROW_BYTES >> 20;
            return Err(format!("this row is longer than the limit of {limit} MiB"));
        }
        outcome.map_err(|error| error.to_string())
    }

    fn offset(&self) -> usize {
        self.reader.position().byte() as usize
    }
}

/// LF, CRLF and CR each count once.
fn line_ends(text: &[u8]) -> usize {
    let ends = memchr::memchr2_iter(b'\r', b'\n', text);
    ends.filter(|&at| !text[at..].starts_with(b"\r\n")).count()
}
