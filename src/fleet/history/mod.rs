//! What each site ran in the past, from records, statuses and logs.

mod approved;
mod coverage;
mod links;
mod log;
mod looks;
mod past;
mod query;
mod reader;
mod record;
mod rollout;
mod soak;
mod span;
mod stretch;
mod timeline;
mod totals;

pub use approved::PolicyTerm;
pub use past::{Gap, Past};
pub use query::{History, NotRecorded, Query, Selection};
pub use reader::Reader;
pub use soak::{SoakProgress, SoakState};
pub use span::Span;
pub use stretch::Stretch;
pub use timeline::{SitePeriod, Timeline, monitor_name};
pub use totals::SiteTotal;
