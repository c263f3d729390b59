//! A file's decoded text, and positions in it.

use std::fmt;
use std::io::{self, Read};
use std::sync::OnceLock;

use encoding_rs::UTF_8;
use line_index::{LineCol, LineIndex, TextSize, WideEncoding};
use serde::Serialize;

use super::{FieldPath, MAX_FILE_BYTES, Node};
use crate::text::escape;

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

    pub fn on_line(file: impl Into<String>, line: usize, message: impl fmt::Display) -> Self {
        Self {
            line: Some(line),
            ..Self::new(file, message)
        }
    }

    pub fn too_large(file: impl Into<String>, limit: usize) -> Self {
        Self::new(
            file,
            format!("larger than the limit of {} MiB", limit >> 20),
        )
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
    lines: OnceLock<Box<LineIndex>>,
}

impl Source {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            text: text.into(),
            lines: OnceLock::new(),
        }
    }

    /// Decodes UTF-8, or UTF-16 that has a byte-order mark. Anything else is an error.
    pub fn decode(name: impl Into<String>, bytes: &[u8]) -> Result<Self, FileError> {
        let (source, problem) = Self::decode_as_far_as_possible(name.into(), bytes)?;
        problem.map_or(Ok(source), Err)
    }

    /// Replaces what does not decode, as kubectl, git and Argo CD do.
    pub fn decode_lossily(name: impl Into<String>, bytes: &[u8]) -> Result<Self, FileError> {
        Ok(Self::decode_as_far_as_possible(name.into(), bytes)?.0)
    }

    fn decode_as_far_as_possible(
        name: String,
        bytes: &[u8],
    ) -> Result<(Self, Option<FileError>), FileError> {
        if bytes.len() > MAX_FILE_BYTES {
            return Err(FileError::too_large(name, MAX_FILE_BYTES));
        }
        let (text, encoding, is_malformed) = UTF_8.decode(bytes);
        let source = Self::new(name, text);
        let problem = if is_malformed {
            let at = source.text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
            Some(source.error_at(
                at,
                format_args!(
                    "this is not {}, and kubectl would corrupt it; save the file as UTF-8",
                    encoding.name()
                ),
            ))
        } else {
            let message = "this holds a NUL, as UTF-16 without a byte-order mark does; save the file as UTF-8";
            source
                .text
                .find('\0')
                .map(|at| source.error_at(at, message))
        };
        Ok((source, problem))
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn position(&self, offset: usize) -> Position {
        let in_bytes = self.line_and_byte(offset);
        let wide = self.lines().to_wide(WideEncoding::Utf32, in_bytes);
        Position {
            line: in_bytes.line as usize + 1,
            column: wide.map_or(in_bytes.col, |wide| wide.col) as usize + 1,
        }
    }

    pub fn line_number(&self, offset: usize) -> usize {
        // A file's first document needs no index of its lines, and most files have only one.
        match self.text.get(..offset) {
            Some(before) if offset < 256 && !before.contains('\r') => {
                before.matches('\n').count() + 1
            }
            _ => self.line_and_byte(offset).line as usize + 1,
        }
    }

    /// The line around `offset`, as the text before it and the first few kilobytes from it on.
    pub fn line_around(&self, offset: usize) -> (&str, &str) {
        let line_start = offset - self.line_and_byte(offset).col as usize;
        let before = self.text.get(line_start..offset).unwrap_or_default();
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

    fn line_and_byte(&self, offset: usize) -> LineCol {
        // No text comes near 4 GiB.
        let offset = TextSize::new(self.text.floor_char_boundary(offset) as u32);
        self.lines().line_col(offset)
    }

    fn lines(&self) -> &LineIndex {
        // To YAML a carriage return by itself ends a line too. Neither replacement moves an offset.
        self.lines.get_or_init(|| {
            Box::new(LineIndex::new(
                &self.text.replace("\r\n", " \n").replace('\r', "\n"),
            ))
        })
    }
}

/// Reads no more than one byte past `limit`, so that an endless file is refused too.
pub fn read_limited(reader: impl Read, limit: usize) -> io::Result<Vec<u8>> {
    // Most manifests come in one read. Thousands are kept at once, so none keeps the spare room.
    let mut bytes = Vec::with_capacity(4096);
    reader.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    bytes.shrink_to_fit();
    Ok(bytes)
}
