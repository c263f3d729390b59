//! What every site desires and runs, and who is still exposed to a recall.

mod exposure;
mod filter;
mod history;
mod inventory;
mod overview;
mod row;
mod running;
mod selector;
mod sought;

pub use exposure::{Exposure, SiteExposure, State};
pub use filter::Filter;
pub use history::{History, Log, Query, SitePeriod, Span, Timeline};
pub use inventory::{Inventory, ListedMonitor, Pod, Runtimes, Survey};
pub use overview::{Fleet, Progress};
pub use row::Row;
pub use selector::Selector;
pub use sought::Sought;
