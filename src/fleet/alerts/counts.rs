//! Each site's daily totals, from spreadsheets.

use std::collections::{BTreeMap, HashSet};

use jiff::civil::Date;

use super::window::Window;
use crate::manifest::FileError;
use crate::sheet::{self, Cell, Dates, Heading, MOST_ERRORS};

const HEADINGS: [Heading; 4] = [
    Heading::required("site"),
    Heading::required("day"),
    Heading::required("alerts"),
    Heading::required("patientDays"),
];

/// No site has more alerts or patient-days in a day. A greater number is from another column.
const MOST_IN_A_DAY: f64 = 1e6;

/// One row.
#[derive(Clone, Copy)]
pub(super) struct Count {
    pub day: Date,
    pub alerts: u32,
    pub patient_days: f64,
    /// The index of its file. Both fit, and millions of rows are kept at once.
    file: u32,
    line: u32,
}

/// By site, with one count for a day, in order.
pub struct Counts(BTreeMap<String, Vec<Count>>);

impl Counts {
    pub(super) fn of(&self, site: &str, window: Window) -> &[Count] {
        let counts = self.0.get(site).map_or(&[][..], Vec::as_slice);
        let counts = &counts[..counts.partition_point(|count| count.day <= window.last)];
        &counts[counts.partition_point(|count| count.day < window.first)..]
    }
}

pub struct CountsReader {
    counts: Counts,
    files: Vec<String>,
    dates: Dates,
    /// Each is reported once.
    unknown_sites: HashSet<String>,
    errors: Vec<FileError>,
}

impl CountsReader {
    /// A row of any other site is an error.
    pub fn for_sites<'a>(sites: impl IntoIterator<Item = &'a str>) -> Self {
        let sites = sites.into_iter().map(|site| (site.to_owned(), Vec::new()));
        Self {
            counts: Counts(sites.collect()),
            files: Vec::new(),
            dates: Dates::default(),
            unknown_sites: HashSet::new(),
            errors: Vec::new(),
        }
    }

    pub fn add(&mut self, file: String, bytes: Result<Vec<u8>, FileError>) {
        let errors = match bytes {
            Ok(bytes) => sheet::read(&file, &bytes, HEADINGS, |line, cells| {
                self.add_row(line, cells)
            }),
            Err(error) => vec![error],
        };
        self.errors.extend(errors);
        self.files.push(file);
    }

    /// Returns each of its mistakes.
    fn add_row(&mut self, line: usize, cells: [Cell<'_>; 4]) -> Vec<String> {
        let [site, day, alerts, patient_days] = cells;
        // An id has no capitals, and a spreadsheet may add one.
        let counts = site.text().and_then(|text| {
            let id = text.to_ascii_lowercase();
            match self.counts.0.get_mut(&id) {
                None if self.unknown_sites.insert(id) => {
                    Err(site.error("is in neither the policy nor the record"))
                }
                counts => Ok(counts),
            }
        });
        match (
            counts,
            self.dates.read(day),
            whole_amount(alerts),
            amount(patient_days),
        ) {
            (Ok(Some(counts)), Ok(day), Ok(alerts), Ok(patient_days)) => {
                counts.push(Count {
                    day,
                    alerts,
                    patient_days,
                    file: self.files.len() as u32,
                    line: line as u32,
                });
                Vec::new()
            }
            (site, day, alerts, patient_days) => {
                let mistakes = [site.err(), day.err(), alerts.err(), patient_days.err()];
                mistakes.into_iter().flatten().collect()
            }
        }
    }

    /// With any error there are no counts, since the rows that are left could give a wrong answer.
    pub fn finish(mut self) -> Result<Counts, Vec<FileError>> {
        let mut conflicts = Vec::new();
        for (site, counts) in &mut self.counts.0 {
            counts.sort_by_key(|count| count.day);
            // Exports that overlap have the same row twice.
            counts.dedup_by(|later, first| {
                let differs =
                    (later.alerts, later.patient_days) != (first.alerts, first.patient_days);
                if later.day == first.day && differs && conflicts.len() < MOST_ERRORS {
                    conflicts.push(conflict(site, first, later, &self.files));
                }
                later.day == first.day
            });
        }
        self.errors.extend(conflicts);
        if self.errors.is_empty() {
            Ok(self.counts)
        } else {
            Err(self.errors)
        }
    }
}

fn conflict(site: &str, first: &Count, later: &Count, files: &[String]) -> FileError {
    let why = format!(
        "{site} has other counts for {} at {}:{}; expected one row for a day",
        first.day, files[first.file as usize], first.line
    );
    FileError::on_line(&files[later.file as usize], later.line as usize, why)
}

fn amount(cell: Cell<'_>) -> Result<f64, String> {
    match cell.number()? {
        number if number < 0.0 => Err(cell.error("is negative")),
        number if number > MOST_IN_A_DAY => {
            Err(cell.error(format_args!("is above the limit of {MOST_IN_A_DAY}")))
        }
        number => Ok(number),
    }
}

fn whole_amount(cell: Cell<'_>) -> Result<u32, String> {
    match amount(cell)? {
        number if number.fract() == 0.0 => Ok(number as u32),
        _ => Err(cell.error("is not a whole number")),
    }
}
