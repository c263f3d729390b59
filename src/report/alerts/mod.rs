//! The answer of `alerts`, as text, JSON or CSV.

mod published;
mod terminal;
pub(super) mod words;

pub use published::{csv, published};
pub use terminal::text;
