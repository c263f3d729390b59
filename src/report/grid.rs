//! Rows of cells, aligned for a terminal or as CSV.

use std::borrow::Cow;

use unicode_width::UnicodeWidthStr;

use crate::text::escape;

/// A wider cell juts out of its column, so that one value cannot make every row as long.
const MAX_COLUMN_WIDTH: usize = 300;

pub(super) struct Grid {
    header: Vec<&'static str>,
    /// Each cell, escaped, and then a tab. One text takes a fraction of the memory that a text for each cell would.
    cells: String,
    /// Of each column's widest cell. `None` while it has no value.
    widths: Vec<Option<usize>>,
}

impl Grid {
    pub fn new(header: &[&'static str]) -> Self {
        Self {
            header: header.to_vec(),
            cells: String::new(),
            widths: vec![None; header.len()],
        }
    }

    /// An empty cell is one with no value.
    pub fn push(&mut self, cells: &[&str]) {
        for (cell, width) in cells.iter().zip(&mut self.widths) {
            let cell = escape(cell);
            if !cell.is_empty() {
                *width = (*width).max(Some(cell.width().min(MAX_COLUMN_WIDTH)));
            }
            self.cells.extend([&cell, "\t"]);
        }
    }

    /// Aligned as kubectl aligns its tables. A column with no value at all is left out.
    pub fn aligned(&self) -> String {
        let Some(last) = self.widths.iter().rposition(Option::is_some) else {
            return String::new();
        };
        let cells = self
            .header
            .iter()
            .copied()
            .chain(self.cells.split_terminator('\t'));
        let mut text = String::new();
        for (cell, column) in cells.zip((0..self.header.len()).cycle()) {
            let cell = if cell.is_empty() { "-" } else { cell };
            match self.widths[column] {
                Some(_) if column == last => text.extend([cell.trim_end(), "\n"]),
                Some(width) => {
                    text += &(padded(cell, width.max(self.header[column].width())) + "   ")
                }
                None => {}
            }
        }
        text
    }
}

pub(super) struct Csv(csv::Writer<Vec<u8>>);

impl Csv {
    /// With the byte-order mark that Excel needs to read UTF-8.
    pub fn new(header: &[&str]) -> Self {
        let writer = csv::WriterBuilder::new()
            .terminator(csv::Terminator::CRLF)
            .from_writer(Vec::from("\u{feff}"));
        let mut table = Self(writer);
        table.push(header);
        table
    }

    pub fn push(&mut self, cells: &[impl AsRef<str>]) {
        for cell in cells {
            let cell = escape(cell.as_ref());
            self.0
                .write_field(no_formula(&cell).as_bytes())
                .expect(IN_MEMORY);
        }
        self.0.write_record(None::<&str>).expect(IN_MEMORY);
    }

    pub fn finish(self) -> String {
        String::from_utf8(self.0.into_inner().expect(IN_MEMORY)).expect("only text was written")
    }
}

const IN_MEMORY: &str = "writing to memory cannot fail";

/// A spreadsheet runs a cell that starts with one of these signs, unless an apostrophe comes first.
fn no_formula(cell: &str) -> Cow<'_, str> {
    if cell.starts_with(|c: char| c.is_ascii_alphanumeric()) && !cell.contains(';') {
        return cell.into();
    }
    const SIGNS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];
    let mut safe = String::with_capacity(cell.len());
    // Where the list separator is a semicolon, Excel starts a new cell at each one.
    for part in cell.split_inclusive(';') {
        if part.trim_start_matches([' ', '"']).starts_with(SIGNS) {
            safe.push('\'');
        }
        safe += part;
    }
    safe.into()
}

/// `text` and as many spaces as fill `width` columns of a terminal, in which a Korean letter takes two.
pub(super) fn padded(text: &str, width: usize) -> String {
    format!("{text}{}", " ".repeat(width.saturating_sub(text.width())))
}
