//! What each site ran in the past, from statuses or from the server's logs.

mod log;
mod query;
mod timeline;

pub use log::Log;
pub use query::{History, Query, Span};
pub use timeline::{SitePeriod, Timeline, monitor_name};
