//! What each site ran in the past, from records, statuses and logs.

mod coverage;
mod links;
mod log;
mod looks;
mod past;
mod query;
mod reader;
mod record;
mod rollout;
mod span;
mod timeline;
mod totals;

pub use past::{Gap, Past};
pub use query::{History, NotRecorded, Query, Selection};
pub use reader::Reader;
pub use span::Span;
pub use timeline::{SitePeriod, Timeline, monitor_name};
pub use totals::SiteTotal;
