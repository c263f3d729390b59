//! Which URLs, revisions and sources mean files that are on this machine.

mod checkout;
mod url;

pub use checkout::{Checkout, LocalSource, SourceArgument};
pub use url::without_credentials;
