//! A table as a spreadsheet saves it: its rows, and the numbers and dates in its cells.

mod cell;
mod dates;
mod header;
mod records;

pub use cell::Cell;
pub use dates::Dates;
pub use header::Heading;

use encoding_rs::UTF_8;

use crate::manifest::FileError;
use header::Header;

/// A wrong column is wrong in every row, and these are enough to show that.
pub const MOST_ERRORS: usize = 20;

/// Passes on each row's line and its cells under `headings`. Returns the errors, with the causes that `each` returns.
pub fn read<const N: usize>(
    file: &str,
    bytes: &[u8],
    headings: [Heading; N],
    mut each: impl FnMut(usize, [Cell<'_>; N]) -> Vec<String>,
) -> Vec<FileError> {
    let (text, ..) = UTF_8.decode(bytes);
    let (header, mut records) = match Header::find(file, &text, headings) {
        Ok(found) => found,
        Err(error) => return vec![error],
    };
    let mut errors = Vec::new();
    while let Some((line, record)) = records.next_with_a_value() {
        let causes = match record.and_then(|record| header.cells(record)) {
            Ok(cells) => each(line, cells),
            Err(why) => vec![why],
        };
        for why in causes {
            if errors.len() == MOST_ERRORS {
                let why = "has more errors from here on, which are not shown";
                errors.push(FileError::on_line(file, line, why));
                return errors;
            }
            errors.push(FileError::on_line(file, line, why));
        }
    }
    errors
}
