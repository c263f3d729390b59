//! The record of what ran where, and the server's log lines: their formats, the chain that links the entries, and which
//! entries a look at a monitor adds.

mod account;
mod batch;
mod chain;
mod change;
mod decision;
mod draft;
mod ledger;
mod line;
mod link;
mod look;
mod period;
mod policy;
mod values;
mod verifier;
mod wrapping;

pub use account::Account;
pub use batch::{Batch, RECORD_KIND, RECORD_PLURAL, record_resource_definition};
pub use chain::{Chain, Checkpoint};
pub use change::{Author, Change};
pub use decision::{Answer, Decision};
pub use draft::{Draft, Pace, Sight};
pub use ledger::Ledger;
pub use line::{Entry, Line, MAX_LINE_BYTES, NotALine};
pub use link::{Hash, Link};
pub use look::{Look, Namespaces};
pub use period::LoggedPeriod;
pub use policy::{PolicyEntry, SignatureCheck};
pub use verifier::Verifier;
pub use wrapping::{Found, LineFinder};

/// Of entries and `decision` lines. It rises only if a field changes its meaning.
pub const VERSION: u32 = 1;
