//! A file's decoded text, and positions in it.

use std::fmt;
use std::io::{self, Read};
use std::sync::OnceLock;

use serde::Serialize;

use super::{FieldPath, MAX_FILE_BYTES, Node};
use crate::text::escape;

/// A column is counted from the start of a block of this many bytes, as a line may be megabytes.
const BLOCK_BYTES: usize = 512;

/// A line and a column in code points, both counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

/// Something wrong with a file, and where.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct FileError {
    pub file: String,
    pub line: Option<usize>,
    pub column: Option<usize>,
    pub message: String,
}

impl FileError {
    /// An error about the file as a whole.
    pub fn new(file: impl Into<String>, message: impl fmt::Display) -> Self {
        Self {
            file: file.into(),
            line: None,
            column: None,
            message: message.to_string(),
        }
    }
}

impl fmt::Display for FileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", escape(&self.file))?;
        for number in [self.line, self.column].into_iter().flatten() {
            write!(f, ":{number}")?;
        }
        write!(f, ": {}", escape(&self.message))
    }
}

impl std::error::Error for FileError {}

/// The text of one file.
#[derive(Debug)]
pub struct Source {
    name: String,
    text: String,
    line_starts: OnceLock<Vec<usize>>,
    /// The code points before each block of the text.
    block_starts: OnceLock<Vec<usize>>,
}

impl Source {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            text: text.into(),
            line_starts: OnceLock::new(),
            block_starts: OnceLock::new(),
        }
    }

    /// Decodes UTF-8, or UTF-16 that has a byte-order mark.
    pub fn decode(name: impl Into<String>, bytes: Vec<u8>) -> Result<Self, FileError> {
        if bytes.len() > MAX_FILE_BYTES {
            return Err(FileError::new(
                name,
                format!("larger than the limit of {} MiB", MAX_FILE_BYTES >> 20),
            ));
        }
        let (mut text, problem) = match bytes.as_slice() {
            [0xff, 0xfe, rest @ ..] => decode_utf16(rest, u16::from_le_bytes),
            [0xfe, 0xff, rest @ ..] => decode_utf16(rest, u16::from_be_bytes),
            [0, 1..=0x7f, ..] | [1..=0x7f, 0, ..] => (
                String::new(),
                Some("this looks like UTF-16 without a byte-order mark; save it as UTF-8"),
            ),
            _ => decode_utf8(bytes),
        };
        if text.starts_with('\u{feff}') {
            text.remove(0);
        }
        let source = Self::new(name, text);
        match problem {
            None => Ok(source),
            Some(problem) => Err(source.error_at(source.text.len(), problem)),
        }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn position(&self, offset: usize) -> Position {
        let (line, start) = self.line_start(offset);
        let before = match self.text.get(start..offset) {
            Some(before) if before.len() <= BLOCK_BYTES => before.chars().count(),
            Some(_) => self.code_points_before(offset) - self.code_points_before(start),
            None => 0,
        };
        Position {
            line,
            column: before + 1,
        }
    }

    pub fn line_number(&self, offset: usize) -> usize {
        self.line_start(offset).0
    }

    /// The line around `offset`, as the text before it and the first few kilobytes from it on.
    pub fn line_around(&self, offset: usize) -> (&str, &str) {
        let before = self
            .text
            .get(self.line_start(offset).1..offset)
            .unwrap_or_default();
        let rest = self.text.get(offset..).unwrap_or_default();
        (
            before,
            rest[..rest.floor_char_boundary(4096)]
                .split(['\n', '\r'])
                .next()
                .unwrap_or_default(),
        )
    }

    pub fn error_at(&self, offset: usize, message: impl fmt::Display) -> FileError {
        let Position { line, column } = self.position(offset);
        FileError {
            line: Some(line),
            column: Some(column),
            ..FileError::new(&self.name, message)
        }
    }

    /// An error about one field of `document`.
    pub fn field_error(
        &self,
        document: &Node,
        field: &FieldPath,
        message: impl fmt::Display,
    ) -> FileError {
        self.error_at(
            document.locate(field).start(),
            format_args!("{field}: {message}"),
        )
    }

    fn code_points_before(&self, offset: usize) -> usize {
        let bytes = self.text.as_bytes();
        let block_starts = self.block_starts.get_or_init(|| {
            let mut starts = vec![0];
            let mut total = 0;
            for block in bytes.chunks(BLOCK_BYTES) {
                total += code_points(block);
                starts.push(total);
            }
            starts
        });
        let block = offset / BLOCK_BYTES;
        block_starts[block] + code_points(&bytes[block * BLOCK_BYTES..offset])
    }

    fn line_start(&self, offset: usize) -> (usize, usize) {
        let starts = self.line_starts.get_or_init(|| {
            let bytes = self.text.as_bytes();
            let ends = memchr::memchr2_iter(b'\n', b'\r', bytes)
                .filter(|&at| !bytes[at..].starts_with(b"\r\n"));
            [0].into_iter().chain(ends.map(|at| at + 1)).collect()
        });
        let line = starts.partition_point(|&start| start <= offset);
        (line, starts[line - 1])
    }
}

/// How many code points begin in these bytes of UTF-8.
fn code_points(bytes: &[u8]) -> usize {
    let is_continuation = |byte: u8| byte & 0b1100_0000 == 0b1000_0000;
    bytes.iter().filter(|byte| !is_continuation(**byte)).count()
}

/// The text as far as it is valid, and what stopped it.
type Decoded = (String, Option<&'static str>);

fn decode_utf8(bytes: Vec<u8>) -> Decoded {
    match String::from_utf8(bytes) {
        Ok(text) => (text, None),
        Err(error) => {
            let valid =
                String::from_utf8_lossy(&error.as_bytes()[..error.utf8_error().valid_up_to()]);
            (
                valid.into_owned(),
                Some("this is not UTF-8, and kubectl would corrupt it; save the file as UTF-8"),
            )
        }
    }
}

fn decode_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Decoded {
    let (pairs, odd) = bytes.as_chunks();
    let text: String = char::decode_utf16(pairs.iter().copied().map(unit))
        .map_while(Result::ok)
        .collect();
    let whole = odd.is_empty() && text.encode_utf16().count() == pairs.len();
    (
        text,
        (!whole).then_some("this is not valid UTF-16; save the file as UTF-8"),
    )
}

/// Reads no more than one byte past [`MAX_FILE_BYTES`], so that an endless file is refused too.
pub fn read_limited(reader: impl Read) -> io::Result<Vec<u8>> {
    // Most manifests come in one read. Thousands are kept at once, so none keeps the spare room.
    let mut bytes = Vec::with_capacity(4096);
    reader
        .take(MAX_FILE_BYTES as u64 + 1)
        .read_to_end(&mut bytes)?;
    bytes.shrink_to_fit();
    Ok(bytes)
}
