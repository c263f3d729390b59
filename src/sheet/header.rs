//! The row of headings, and how the rows below it are written.

use std::collections::BTreeSet;

use csv::StringRecord;

use super::cell::{Cell, MARKS};
use super::records::Records;
use crate::manifest::FileError;
use crate::text::{counted, listed, nearest, quoted};

/// The most rows of a title.
const MOST_ROWS_ABOVE: usize = 50;
const ROWS_THAT_SHOW_THE_MARK: usize = 1000;
const LINE_ENDS: [char; 2] = ['\r', '\n'];

#[derive(Clone, Copy)]
pub struct Heading {
    name: &'static str,
    is_required: bool,
}

impl Heading {
    pub const fn required(name: &'static str) -> Self {
        Self {
            name,
            is_required: true,
        }
    }

    /// In a file that lacks it, each of its cells is empty.
    pub const fn optional(name: &'static str) -> Self {
        Self {
            name,
            is_required: false,
        }
    }
}

pub(super) struct Header<const N: usize> {
    headings: [Heading; N],
    columns: [Option<usize>; N],
    width: usize,
    separator: u8,
    decimal_mark: Option<char>,
}

impl<const N: usize> Header<N> {
    /// The first row that has all the required `headings`, and the records below it.
    pub fn find<'a>(
        file: &str,
        text: &'a str,
        headings: [Heading; N],
    ) -> Result<(Self, Records<'a>), FileError> {
        let required = headings.iter().filter(|heading| heading.is_required);
        let required = Vec::from_iter(required.map(|heading| heading.name));
        let expected = listed(&required);
        let why = format!("has no header with the columns {expected}; expected CSV in UTF-8");
        let (mut error, mut fewest_missing) = (FileError::new(file, why), required.len());
        for separator in *b",;\t" {
            let mut records = Records::new(text, separator);
            for _ in 0..=MOST_ROWS_ABOVE {
                let (line, record) = match records.next_with_a_value() {
                    Some((line, Ok(record))) => (line, record),
                    Some((line, Err(why))) if fewest_missing == required.len() => {
                        error = FileError::on_line(file, line, why);
                        break;
                    }
                    _ => break,
                };
                let mut missing = required.clone();
                missing.retain(|heading| columns_of(heading, record).is_empty());
                if missing.is_empty() {
                    let header = Self::new(headings, record, separator);
                    let mut header = header.map_err(|why| FileError::on_line(file, line, why))?;
                    header.decimal_mark = header.mark_of(records.rest());
                    return Ok((header, records));
                }
                if missing.len() < fewest_missing {
                    fewest_missing = missing.len();
                    let why = format!("the header lacks {}; expected {expected}", listed(missing));
                    error = FileError::on_line(file, line, why);
                }
            }
        }
        Err(error)
    }

    /// `record` has each of the required `headings`.
    fn new(headings: [Heading; N], record: &StringRecord, separator: u8) -> Result<Self, String> {
        let mut columns = [None; N];
        for (column, Heading { name, .. }) in columns.iter_mut().zip(headings) {
            *column = match columns_of(name, record)[..] {
                [] => None,
                [only] => Some(only),
                _ => return Err(format!("the header repeats {name}")),
            };
        }
        let others = (0..record.len()).filter(|at| !columns.contains(&Some(*at)));
        let others = Vec::from_iter(others.map(|at| &record[at]));
        for (_, Heading { name, .. }) in columns.iter().zip(headings).filter(|(at, _)| at.is_none())
        {
            if let Some(similar) = others.iter().find(|cell| may_mean(cell, name)) {
                return Err(format!(
                    "the header has {}, and no {name}; rename that column or remove it",
                    quoted(similar.trim())
                ));
            }
        }
        Ok(Self {
            headings,
            columns,
            width: record.len(),
            separator,
            decimal_mark: None,
        })
    }

    /// The decimal mark that the first of the `rows` show, as `29.5` does. Between commas it is otherwise a point.
    fn mark_of(&self, rows: &str) -> Option<char> {
        let mut rows = Records::new(rows, self.separator);
        let mut marks = BTreeSet::new();
        for _ in 0..ROWS_THAT_SHOW_THE_MARK {
            let Some((_, Ok(record))) = rows.next_with_a_value() else {
                break;
            };
            let cells = self.cells(record).into_iter().flatten();
            let numbers = cells.filter(|cell| cell.number().is_ok() || cell.share().is_ok());
            marks.extend(numbers.flat_map(|cell| cell.text.chars().find(|c| MARKS.contains(c))));
        }
        let only_mark = marks.pop_first().filter(|_| marks.is_empty());
        only_mark.or((self.separator == b',').then_some('.'))
    }

    pub fn cells<'r>(&self, record: &'r StringRecord) -> Result<[Cell<'r>; N], String> {
        // A bare separator inside a cell pushes the later cells along. That shows only in the last column that is read.
        let ends_in_a_read_column = self.columns.contains(&Some(self.width - 1));
        let mut beyond = record.iter().skip(self.width);
        if beyond.any(|cell| !ends_in_a_read_column || !cell.trim().is_empty()) {
            return Err(format!(
                "this row has {}, and the header {}; a cell with a separator in it needs quotes",
                counted(record.len(), "cell"),
                self.width
            ));
        }
        // Two stray quotes make one cell of the rows between them.
        let is_a_row = |line: &str| line.split(char::from(self.separator)).count() >= self.width;
        let holds_a_row =
            |cell: &str| cell.contains(LINE_ENDS) && cell.split(LINE_ENDS).any(is_a_row);
        if record.iter().any(holds_a_row) {
            return Err("a quote in this row is closed only in a later row".to_owned());
        }
        Ok(std::array::from_fn(|index| Cell {
            heading: self.headings[index].name,
            text: (self.columns[index].and_then(|at| record.get(at)))
                .unwrap_or_default()
                .trim(),
            decimal_mark: self.decimal_mark,
        }))
    }
}

/// As `Sensitivity (%)` and `alerts` may. To pass over such a column would lose its figures without a word.
fn may_mean(cell: &str, heading: &str) -> bool {
    let letters = String::from_iter(cell.chars().filter(|c| c.is_alphanumeric())).to_lowercase();
    letters.contains(&heading.to_lowercase()) || nearest(&letters, [heading]).is_some()
}

/// Whatever their case and spacing.
fn columns_of(heading: &str, record: &StringRecord) -> Vec<usize> {
    let is_it = |cell: &str| {
        let letters = cell
            .chars()
            .filter(|c| !c.is_whitespace() && !"_-".contains(*c));
        let wanted = heading.chars().map(|c| c.to_ascii_lowercase());
        letters.map(|c| c.to_ascii_lowercase()).eq(wanted)
    };
    (0..record.len()).filter(|&at| is_it(&record[at])).collect()
}
