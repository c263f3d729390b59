//! A day, as spreadsheets write it.

use std::collections::{BTreeSet, HashMap};

use jiff::civil::Date;

use super::cell::Cell;

/// Wherever points divide a date that ends in its year, the day comes first. Slashes and hyphens come in both orders.
const FORMATS: [&str; 15] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%Y. %m. %d",
    "%d.%m.%Y",
    "%d. %m. %Y",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d-%m-%Y",
    "%m-%d-%Y",
    "%d %b %Y",
    "%d %B %Y",
    "%d-%b-%Y",
    "%b %d, %Y",
    "%B %d, %Y",
];

/// What a spreadsheet or a database may put after a day.
const ENDINGS: [&str; 6] = [
    " 00:00:00",
    " 00:00",
    " 0:00",
    "T00:00:00",
    "T00:00:00Z",
    ".",
];

/// Reads each spelling once, since a file repeats every date for every site.
#[derive(Default)]
pub struct Dates(HashMap<String, Date>);

impl Dates {
    pub fn read(&mut self, cell: Cell<'_>) -> Result<Date, String> {
        let text = cell.text()?;
        if let Some(date) = self.0.get(text) {
            return Ok(*date);
        }
        let date = match Vec::from_iter(readings(text))[..] {
            [date] => date,
            [] => return Err(cell.error("is no date; expected one such as 2027-01-14")),
            [first, .., last] => {
                let cause = format!("may be {first} or {last}; write the year first");
                return Err(cell.error(cause));
            }
        };
        self.0.insert(text.to_owned(), date);
        Ok(date)
    }
}

fn readings(text: &str) -> BTreeSet<Date> {
    let day = ENDINGS.iter().find_map(|ending| text.strip_suffix(ending));
    let parse = |format| Date::strptime(format, day.unwrap_or(text)).ok();
    // Two digits would pass for a year of the first century.
    let dates = FORMATS.into_iter().filter_map(parse);
    dates.filter(|date| date.year() >= 1900).collect()
}
