//! What each model's validation measured, from a spreadsheet.

use std::collections::BTreeMap;

use crate::manifest::FileError;
use crate::sheet::{self, Cell, Heading};
use crate::text::{listed, quoted, visible};

const FIGURES: [&str; 3] = ["sensitivity", "ppv", "alertsPer100PatientDays"];
const HEADINGS: [Heading; 6] = [
    Heading::required("modelVersion"),
    Heading::required("outcome"),
    Heading::required("threshold"),
    Heading::optional(FIGURES[0]),
    Heading::optional(FIGURES[1]),
    Heading::optional(FIGURES[2]),
];
/// More than a score with four decimals has thresholds.
const MOST_ROWS_OF_A_MODEL: usize = 20_000;

pub struct Validation {
    source: Option<String>,
    tables: BTreeMap<String, Table>,
}

pub(super) struct Table {
    pub outcome: String,
    /// By threshold.
    pub rows: Vec<Row>,
}

pub(super) struct Row {
    pub threshold: f64,
    /// In the order of [`FIGURES`].
    figures: [Option<f64>; 3],
    line: usize,
}

impl Row {
    pub fn figures(&self) -> impl Iterator<Item = (&'static str, f64)> {
        let all = FIGURES.into_iter().zip(self.figures);
        all.filter_map(|(heading, figure)| Some((heading, figure?)))
    }
}

impl Validation {
    /// `source` is what the policy is to cite. `models` are those that run, whose spelling a row's model takes.
    pub fn read(
        file: &str,
        bytes: &[u8],
        source: Option<String>,
        models: &[&str],
    ) -> Result<Self, Vec<FileError>> {
        let mut validation = Self {
            source,
            tables: BTreeMap::new(),
        };
        let mut errors = sheet::read(file, bytes, HEADINGS, |line, cells| {
            validation
                .add_row(line, cells, models)
                .err()
                .unwrap_or_default()
        });
        for (model, table) in &mut validation.tables {
            let mistake = table.sort(model).err();
            errors.extend(mistake.map(|(line, why)| FileError::on_line(file, line, why)));
        }
        if errors.is_empty()
            && models
                .iter()
                .all(|model| validation.table_of(model).is_none())
        {
            let why = format!(
                "has no row for a model that runs; the sites run {}",
                listed(models)
            );
            errors.push(FileError::new(file, why));
        }
        if errors.is_empty() {
            Ok(validation)
        } else {
            Err(errors)
        }
    }

    /// Returns each of its mistakes.
    fn add_row(
        &mut self,
        line: usize,
        cells: [Cell<'_>; 6],
        models: &[&str],
    ) -> Result<(), Vec<String>> {
        let [model, outcome, threshold, sensitivity, ppv, alerts] = cells;
        let figures = [
            sensitivity.unless_empty().map(Cell::share),
            ppv.unless_empty().map(Cell::share),
            alerts.unless_empty().map(rate),
        ];
        let mut mistakes =
            Vec::from_iter(figures.iter().flatten().filter_map(|it| it.clone().err()));
        if figures.iter().all(Option::is_none) {
            mistakes.push(format!("this row has none of {}", listed(FIGURES)));
        }
        let (model, outcome, threshold) = match (words(model), words(outcome), threshold.share()) {
            (Ok(model), Ok(outcome), Ok(threshold)) if mistakes.is_empty() => {
                (model, outcome, threshold)
            }
            (model, outcome, threshold) => {
                let first = [model.err(), outcome.err(), threshold.err()];
                return Err(first.into_iter().flatten().chain(mistakes).collect());
            }
        };
        let model = spelt_as_in(models, &visible(&model)).to_owned();
        let table = self.tables.entry(model.clone()).or_insert_with(|| Table {
            outcome: outcome.clone(),
            rows: Vec::new(),
        });
        if table.outcome.to_lowercase() != outcome.to_lowercase() {
            return Err(vec![format!(
                "{} has the outcome {} on line {}, and {} here; a release has a table of one outcome",
                quoted(&model),
                quoted(&table.outcome),
                table.rows[0].line,
                quoted(&outcome)
            )]);
        }
        if table.rows.len() == MOST_ROWS_OF_A_MODEL {
            let why = format!(
                "{} has more rows than the limit of {MOST_ROWS_OF_A_MODEL}",
                quoted(&model)
            );
            return Err(vec![why]);
        }
        table.rows.push(Row {
            threshold,
            figures: figures.map(|figure| figure?.ok()),
            line,
        });
        Ok(())
    }

    pub(super) fn table_of(&self, model: &str) -> Option<&Table> {
        self.tables.get(model)
    }

    pub(super) fn source(&self) -> Option<&str> {
        self.source.as_deref()
    }

    pub fn models(&self) -> impl Iterator<Item = &str> {
        self.tables.keys().map(String::as_str)
    }

    /// The headings under which any row has a figure.
    pub fn measures(&self) -> Vec<&'static str> {
        let rows = || self.tables.values().flat_map(|table| &table.rows);
        let is_given = |heading: &&str| {
            rows()
                .flat_map(Row::figures)
                .any(|(its, _)| its == *heading)
        };
        FIGURES.into_iter().filter(is_given).collect()
    }
}

impl Table {
    /// Also drops a row that is there twice. An error has the line of a row that contradicts another.
    fn sort(&mut self, model: &str) -> Result<(), (usize, String)> {
        self.rows
            .sort_by(|a, b| a.threshold.total_cmp(&b.threshold));
        self.rows
            .dedup_by(|a, b| (a.threshold, a.figures) == (b.threshold, b.figures));
        let model = quoted(model);
        if let Some([first, second]) = self
            .rows
            .array_windows()
            .find(|[a, b]| a.threshold == b.threshold)
        {
            let why = format!(
                "{model} has other figures for the threshold {} on line {}",
                first.threshold, first.line
            );
            return Err((second.line, why));
        }
        let sensitivities = self
            .rows
            .iter()
            .filter_map(|row| Some((row.figures[0]?, row.line)));
        match Vec::from_iter(sensitivities)
            .array_windows()
            .find(|[a, b]| a.0 < b.0)
        {
            Some([(_, lower), (_, line)]) => Err((
                *line,
                format!(
                    "the sensitivity of {model} is higher than at the lower threshold on line {lower}"
                ),
            )),
            None => Ok(()),
        }
    }
}

/// On one line.
fn words(cell: Cell<'_>) -> Result<String, String> {
    let spaced = Vec::from_iter(cell.text()?.split_whitespace()).join(" ");
    if spaced.contains(char::REPLACEMENT_CHARACTER) {
        return Err(cell.error("is not in UTF-8; save the file as CSV UTF-8"));
    }
    Ok(spaced)
}

/// A spreadsheet may change the case of what is typed.
fn spelt_as_in<'a>(models: &[&'a str], model: &'a str) -> &'a str {
    let alike = Vec::from_iter(
        models
            .iter()
            .filter(|known| known.eq_ignore_ascii_case(model)),
    );
    match alike[..] {
        [only] => only,
        _ => model,
    }
}

fn rate(cell: Cell<'_>) -> Result<f64, String> {
    match cell.number()? {
        number if number < 0.0 => Err(cell.error("is negative")),
        number => Ok(number),
    }
}
