//! What every site desires and runs. `audit`, `fleet` and `exposure` are three views of one [`Survey`].

mod audit;
mod evidence;
mod exposure;
mod filter;
mod history;
mod overview;
mod readings;
mod row;
mod selector;
mod sought;
mod survey;

pub use audit::audit;
pub use exposure::{Exposure, SiteExposure, State};
pub use filter::Filter;
pub use history::{History, Log, Query, SitePeriod, Span, Timeline};
pub use overview::{Fleet, Progress};
pub use readings::{Inventory, ListedMonitor, Pod, Readings, Runtimes};
pub use row::Row;
pub use selector::parse_selector;
pub use sought::Sought;
pub use survey::Survey;
