//! Finds the roots, and the applications that they lead to.

mod app;
mod catalog;
mod forest;
mod independent;
mod overlays;
mod recursion;
mod roots;

pub use app::App;
pub use forest::{Explorer, Forest, Scope, Stages};
pub use independent::independent;
pub use roots::{Roots, none_found, stored_definitions};
