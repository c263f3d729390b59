//! One cell, as text or as a number.

use std::fmt;

use crate::text::quoted;

/// Either may mark the decimals, and then the other marks the thousands.
pub(super) const MARKS: [char; 2] = ['.', ','];

#[derive(Clone, Copy)]
pub struct Cell<'a> {
    pub(super) heading: &'static str,
    pub(super) text: &'a str,
    /// `None` if the file does not show which it has.
    pub(super) decimal_mark: Option<char>,
}

impl<'a> Cell<'a> {
    /// Without the spaces around it.
    pub fn text(self) -> Result<&'a str, String> {
        match self.text {
            "" => Err(format!("{} is empty", self.heading)),
            text => Ok(text),
        }
    }

    /// A finite number, with a decimal point or a decimal comma.
    pub fn number(self) -> Result<f64, String> {
        let text = self.text()?;
        let parsed = match text.contains(',') {
            true => text.replace(',', ".").parse::<f64>(),
            false => text.parse(),
        };
        match parsed {
            Ok(_) if self.may_be_thousands() => Err(self.error(
                "may be thousands or a fraction; write no thousands separator, and fewer or more than 3 decimals",
            )),
            Ok(number) if number.is_finite() => Ok(number),
            _ => Err(self.error("is no number; expected one such as 30 or 29.5")),
        }
    }

    /// A number from 0 to 1, which may be written as `62%`.
    pub fn share(self) -> Result<f64, String> {
        let text = self.text()?;
        let share = match text.strip_suffix('%').map(str::trim_end) {
            // Dividing 1.1 by 100 gives 0.011000000000000001.
            Some(text) => (Self { text, ..self }.number().ok())
                .and_then(|percent| format!("{percent}e-2").parse().ok()),
            None => self.number().ok(),
        };
        (share.filter(|share| (0.0..=1.0).contains(share)))
            .ok_or_else(|| self.error("is no number from 0 to 1; write 62% or 0.62"))
    }

    pub fn unless_empty(self) -> Option<Self> {
        (!self.text.is_empty()).then_some(self)
    }

    /// `cause` says what the value is, as in "is negative".
    pub fn error(self, cause: impl fmt::Display) -> String {
        format!("{} {} {cause}", self.heading, quoted(self.text))
    }

    /// As `1,234` is, unless this file's decimal mark is the comma.
    fn may_be_thousands(self) -> bool {
        MARKS.into_iter().any(|mark| {
            self.text.split_once(mark).is_some_and(|(before, after)| {
                Some(mark) != self.decimal_mark
                    && (1..=3).contains(&before.len())
                    && before != "0"
                    && after.len() == 3
            })
        })
    }
}
