//! Rows of cells, aligned for a terminal or as CSV.

use unicode_width::UnicodeWidthStr;

use crate::text::escape;

pub(super) struct Grid {
    header: Vec<&'static str>,
    rows: Vec<Vec<String>>,
}

impl Grid {
    pub fn new(header: &[&'static str]) -> Self {
        Self {
            header: header.to_vec(),
            rows: Vec::new(),
        }
    }

    /// An empty cell is one with no value.
    pub fn push(&mut self, cells: &[&str]) {
        let cells = cells.iter().map(|cell| escape(cell).into_owned());
        self.rows.push(cells.collect());
    }

    /// Aligned as kubectl aligns its tables. A column with no value at all is left out.
    pub fn aligned(&self) -> String {
        let mut lines = vec![String::new(); self.rows.len() + 1];
        for (column, title) in self.header.iter().enumerate() {
            if self.rows.iter().all(|row| row[column].is_empty()) {
                continue;
            }
            let mut cells = vec![*title];
            cells.extend(self.rows.iter().map(|row| match row[column].as_str() {
                "" => "-",
                cell => cell,
            }));
            let width = cells.iter().map(|cell| cell.width()).max().unwrap_or(0);
            for (line, cell) in lines.iter_mut().zip(cells) {
                *line += &padded(cell, width + 3);
            }
        }
        lines.retain(|line| !line.is_empty());
        lines
            .iter()
            .map(|line| format!("{}\n", line.trim_end()))
            .collect()
    }

    /// With the byte-order mark that Excel needs to read UTF-8.
    pub fn csv(&self) -> String {
        let mut writer = csv::WriterBuilder::new()
            .terminator(csv::Terminator::CRLF)
            .from_writer(Vec::from("\u{feff}"));
        let in_memory = "writing to memory cannot fail";
        writer.write_record(&self.header).expect(in_memory);
        for row in &self.rows {
            let cells = row.iter().map(|cell| no_formula(cell));
            writer.write_record(cells).expect(in_memory);
        }
        String::from_utf8_lossy(&writer.into_inner().expect(in_memory)).into_owned()
    }
}

/// A spreadsheet runs a cell that starts with one of these signs, unless an apostrophe comes first.
fn no_formula(cell: &str) -> String {
    const SIGNS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];
    let mut safe = String::with_capacity(cell.len());
    // Where the list separator is a semicolon, Excel starts a new cell at each one.
    for part in cell.split_inclusive(';') {
        if part.trim_start_matches([' ', '"']).starts_with(SIGNS) {
            safe.push('\'');
        }
        safe += part;
    }
    safe
}

/// `text` and as many spaces as fill `width` columns of a terminal, in which a Korean letter takes two.
pub(super) fn padded(text: &str, width: usize) -> String {
    format!("{text}{}", " ".repeat(width.saturating_sub(text.width())))
}
