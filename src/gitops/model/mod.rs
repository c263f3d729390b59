//! Argo CD's, Flux's and Helm's objects, with the fields that decide what is rendered.

pub mod argo;
mod definition;
pub mod flux;
mod go_fields;
pub mod helm;
mod json;
mod object;
mod typed;

pub use definition::{Definition, Kind, Stage};
pub use go_fields::with_usual_case;
pub use json::{Fields, at, each_leaf, map_scalars, parse, scalars, with_go_escapes};
pub use object::Object;
pub use typed::typed;
