//! The answer of `history`, as text, JSON or CSV.

mod json;
mod spreadsheet;
mod terminal;

pub use json::published;
pub use spreadsheet::csv;
pub use terminal::text;
